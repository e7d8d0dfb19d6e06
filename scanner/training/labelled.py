"""A lab's own labels: a table of points on its images, or its pathologists' verdicts."""

from collections import defaultdict
from pathlib import Path, PureWindowsPath

import numpy as np

from scanner.errors import InputError
from scanner.readers.finding import Found, find_images
from scanner.readers.sources import Source
from scanner.readers.survey import survey_images
from scanner.readers.tables import Row, read_table
from scanner.screening.recipe import Recipe
from scanner.store.database import Store
from scanner.store.labels import training_labels
from scanner.store.scans import get_scan
from scanner.store.terms import Category, Grade, Verdict
from scanner.store.tiles import get_tile
from scanner.training.datasets import Coverage, Field, Label

POINT_COLUMNS = {
    "image": ("file", "filename", "image name", "image file", "image filename"),
    "x": ("x_px", "nucleus x"),
    "y": ("y_px", "nucleus y"),
    "label": ("class", "verdict", "bethesda", "bethesda system"),
    "slide": ("barcode", "slide id"),
    "patient": ("group", "case", "patient id"),
}
_WORDS = {
    Label.ABNORMAL: (
        *Grade,
        *Category,
        "abnormal",
        "positive",
        "1",
        "CIN1",
        "CIN2",
        "CIN3",
        "cancer",
    ),
    Label.NORMAL: (
        *("normal", "benign", "negative", "0", "NILM", "NL"),
        "negative for intraepithelial lesion",
        "negative for intraepithelial lesion or malignancy",
    ),
    Label.OTHER: ("other", "junk", "debris", "leukocyte", "lymphocyte", "neutrophil", "not-a-cell"),
}


def label_named(word: str) -> Label | None:
    """What a Bethesda category or a plain word means, however it is cased or hyphenated."""
    meanings = {_bare(known): label for label, words in _WORDS.items() for known in words}
    return meanings.get(_bare(word))


def fields_in_table(
    path: Path, um_per_px: float | None, partial: bool, recipe: Recipe
) -> list[Field]:
    """The images that a table names, from a folder with one table in it or from the table itself.

    Unless the labels are `partial`, whatever has no point in those images is not abnormal.
    """
    table = _table_in(path) if path.is_dir() else path
    rows = read_table(table, POINT_COLUMNS, required=("image", "x", "y", "label"))
    if not rows:
        raise InputError(f"{table.name} has no rows.", "Give one row for each labelled nucleus.")
    rows_of = _rows_by_image(rows, table.parent)
    found = Found({str(file): file for file in rows_of}, [])
    survey = survey_images(found, um_per_px, recipe.check_scale)
    fields = []
    for file, own in rows_of.items():
        if refusal := survey.refused.get(str(file)):
            raise own[0].error(f"{file.name} cannot be used. {refusal.cause}", refusal.remedy)
        source = survey.sources.get(str(file))
        if source is None or not source.is_whole_file:
            raise own[0].error(f"{file.name} is not a single field.", _JUDGE_IN_WORKSTATION)
        fields.append(_field(own, source, survey.um_per_px[str(file)], partial))
    return fields


def fields_in_store(store: Store) -> list[Field]:
    """Each tile that has a verdict. Only the judged places are known."""
    labels_of = defaultdict(list)
    for label in training_labels(store):
        labels_of[label.tile].append(label)
    if not labels_of:
        raise InputError(
            "The store holds no pathologist's verdict on a real slide.",
            "Judge some cells in the workstation, or name a folder of labelled images.",
        )
    meaning = {Verdict.ABNORMAL: Label.ABNORMAL, Verdict.BENIGN: Label.NORMAL}
    first_barcode: dict[str, str] = {}
    fields = []
    for tile_id, labels in labels_of.items():
        tile, barcode = get_tile(store, tile_id), get_scan(store, labels[0].scan).barcode
        fields.append(
            Field(
                store.folder / tile.path,
                tile.placement.scale,
                first_barcode.setdefault(labels[0].group, barcode),
                Coverage.SOME,
                np.array([(label.x_px, label.y_px) for label in labels]),
                np.array([meaning.get(label.verdict, Label.OTHER) for label in labels]),
                slide=barcode,
            )
        )
    return fields


_JUDGE_IN_WORKSTATION = "Import it with `papscan analyze`, and judge its cells in the workstation."


def _bare(word: str) -> str:
    """Only its letters and digits, but -1 is not 1."""
    return ("-" if word.startswith("-") else "") + "".join(filter(str.isalnum, word)).casefold()


def _table_in(folder: Path) -> Path:
    tables = sorted(file for file in folder.glob("[!.]*") if file.suffix.lower() == ".csv")
    if len(tables) != 1:
        raise InputError(
            f"{folder} holds {len(tables) or 'no'} CSV files.",
            "Name the table of points, which has the columns image, x, y, label and slide.",
        )
    return tables[0]


def _rows_by_image(rows: list[Row], folder: Path) -> dict[Path, list[Row]]:
    """An image is named by as much of the end of its path as tells it from the others."""
    files_ending = defaultdict(list)
    for file in find_images([folder], skipping=Path()).images.values():
        parts = [part.casefold() for part in file.parts]
        for start in range(len(parts)):
            files_ending[tuple(parts[start:])].append(file)
    rows_of = defaultdict(list)
    for row in rows:
        name = row.text("image")
        ending = PureWindowsPath(name.casefold()).parts
        files = files_ending[tuple("/" if part == "\\" else part for part in ending)]
        if not files:
            raise row.error(
                f"there is no image {name} in or under {folder.resolve()}.", "Check the name."
            )
        if len(files) > 1:
            raise row.error(f"{len(files)} images are named {name}.", "Give its folder too.")
        rows_of[files[0]].append(row)
    return rows_of


def _field(rows: list[Row], source: Source, um_per_px: float, partial: bool) -> Field:
    """A normal row with no point says that the whole image is normal."""
    marked = [row for row in rows if row["x"] or row["y"] or _label(row) is not Label.NORMAL]
    points_px = [(row.decimal("x"), row.decimal("y")) for row in marked]
    for row, (x_px, y_px) in zip(marked, points_px, strict=True):
        if not (0 <= x_px <= source.width_px and 0 <= y_px <= source.height_px):
            raise row.error(
                f"({x_px:g}, {y_px:g}) lies outside {source.path.name}, which is "
                f"{source.width_px} x {source.height_px} pixels.",
                "Give positions in the image's own pixels, from its top left corner.",
            )
    slide = _the_one("slide", rows) or source.path.parent.name
    return Field(
        source.path,
        um_per_px,
        _the_one("patient", rows) or slide,
        Coverage.SOME if partial and len(marked) == len(rows) else Coverage.ALL_ABNORMAL,
        np.array(points_px).reshape(-1, 2),
        np.array([_label(row) for row in marked], np.int64),
        slide=_the_one("slide", rows),
        simulated=source.simulated,
    )


def _label(row: Row) -> Label:
    label = label_named(row.text("label"))
    if label is None:
        raise row.error(
            f"'{row['label']}' is not a known label.",
            "Write normal, abnormal, other, or a Bethesda category such as NILM or HSIL.",
        )
    return label


def _the_one(column: str, rows: list[Row]) -> str:
    given = [row for row in rows if row[column]]
    for row in given:
        if row[column] != given[0][column]:
            raise row.error(
                f"{row['image']} has the {column} '{row[column]}' here, "
                f"and '{given[0][column]}' in row {given[0].number}.",
                "Correct one of them.",
            )
    return given[0][column] if given else ""
