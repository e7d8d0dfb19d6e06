"""Pictures of one cell each, with a diagnosis: Herlev's, or a lab's own."""

import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scanner.errors import ImageError, InputError
from scanner.jobs import Progress, counting
from scanner.readers.finding import printable_name
from scanner.screening.single_cell import describe
from scanner.training.public_sets import HerlevCell, herlev
from scanner.workflows.classifying import check_pixel_size, find_cell_pictures, read_cell

HERLEV_FILE = "herlev.zip"
NORMAL, ABNORMAL = "normal", "abnormal"
COLUMNAR = "normal_columnar"
_BETHESDA = {
    "normal_superficiel": NORMAL,
    "normal_intermediate": NORMAL,
    COLUMNAR: NORMAL,
    "light_dysplastic": "LSIL",
    "moderate_dysplastic": "HSIL",
    "severe_dysplastic": "HSIL",
    "carcinoma_in_situ": "SCC",
}
PROBLEMS: dict[int, dict[str, str]] = {
    2: {name: NORMAL if grade == NORMAL else ABNORMAL for name, grade in _BETHESDA.items()},
    4: _BETHESDA,
    7: {name: name for name in _BETHESDA},
}
"""By their number of classes: the class of each of Herlev's diagnoses, the mildest first."""

MIN_CELLS = 6
"""Of each diagnosis."""

HERLEV_LAYOUT = f"""DIR/{HERLEV_FILE}, holding at least {MIN_CELLS} cells of each class as
    CLASS/A-B-NNN.BMP      a cell
    CLASS/A-B-NNN-d.bmp    its mask
  where CLASS is {", ".join(_BETHESDA)}"""
OWN_LAYOUT = f"""DIR/CLASS/PATIENT/picture.png, or DIR/CLASS/picture.png,
  with two classes or more, and at least {MIN_CELLS} pictures of each"""


class Described(NamedTuple):
    """One entry for each cell."""

    rows: NDArray[np.float32]
    """All NaN where the method found no cell."""
    diagnoses: NDArray[np.str_]
    groups: NDArray[np.str_]
    """The patient or capture run."""

    def take(self, chosen: NDArray) -> "Described":
        return Described(*(column[chosen] for column in self))

    def ungrouped(self) -> "Described":
        """Every cell on its own, which makes any split a random one."""
        return self._replace(groups=np.arange(len(self.rows)).astype(str))

    @property
    def usable(self) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite(self.rows).reshape(len(self.rows), -1).all(axis=1))


class LabelledCell(NamedTuple):
    diagnosis: str
    group: str
    rgb: NDArray[np.uint8]


Cells = Sequence[LabelledCell | HerlevCell]


@contextmanager
def expecting(data: Path, layout: str) -> Iterator[None]:
    """Answer a missing or misshapen folder with the layout that it should have."""
    remedy = f"The layout expected is\n  {layout}"
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, remedy) from error
    except (OSError, zipfile.BadZipFile, LookupError, ValueError, TypeError) as error:
        raise InputError(f"The data in {data} cannot be read ({error}).", remedy) from error


def read_herlev(data: Path) -> list[HerlevCell]:
    with expecting(data, HERLEV_LAYOUT):
        cells = herlev(data)
        counts = Counter(cell.diagnosis for cell in cells)
        if unknown := counts.keys() - _BETHESDA.keys():
            raise ValueError(f"{min(unknown)} is not a class")
        _check_counts({name: counts[name] for name in _BETHESDA})
        if len({cell.group for cell in cells}) < 2:
            raise ValueError("all its cells are of one capture run")
        for cell in cells:
            if cell.nucleus.shape != cell.rgb.shape[:2] or not cell.nucleus.any():
                raise ValueError(f"the mask of {cell.name} does not mark its nucleus")
    return cells


def read_own(data: Path, um_per_px: float | None, progress: Progress) -> list[LabelledCell]:
    """A picture outside any patient's folder is a group of its own."""
    with expecting(data, f"{OWN_LAYOUT}; or\n  {HERLEV_LAYOUT}"):
        root = data.resolve()
        places = {
            path: [printable_name(part) for part in path.relative_to(root).parts]
            for path in find_cell_pictures([root]).values()
        }
        if stray := [path for path, parts in places.items() if len(parts) < 2]:
            raise InputError(f"{stray[0]} is in no class's folder.", "")
        _check_counts(Counter(parts[0] for parts in places.values()))
    um_per_px = check_pixel_size(um_per_px)
    cells = []
    for path, parts in counting(progress, "Reading", list(places.items())):
        group = parts[1] if len(parts) > 2 else "/".join(parts)
        try:
            cells.append(LabelledCell(parts[0], group, read_cell(path, um_per_px)))
        except ImageError as error:
            raise ImageError(f"{path}: {error.cause}", error.remedy) from error
    return cells


def describe_cells(cells: Cells, family: str, progress: Progress) -> Described:
    def attempt(rgb: NDArray[np.uint8]) -> NDArray | None:
        try:
            return describe(rgb, family)
        except ImageError:
            return None

    return tabulate(cells, [attempt(cell.rgb) for cell in counting(progress, "Measuring", cells)])


def tabulate(cells: Cells, rows: Sequence[NDArray | None]) -> Described:
    found = [row for row in rows if row is not None]
    if 2 * len(found) < len(rows):
        raise InputError(
            f"Only {len(found)} of {len(rows)} pictures show a cell.",
            "Check the pictures and their pixel size.",
        )
    missing = np.full(found[0].shape, np.nan, np.float32)
    return Described(
        np.array([missing if row is None else row for row in rows], np.float32),
        np.array([cell.diagnosis for cell in cells]),
        np.array([cell.group for cell in cells]),
    )


def _check_counts(counts: Mapping[str, int]) -> None:
    if len(counts) < 2:
        raise InputError("There is only one class.", "")
    for name, count in counts.items():
        if count < MIN_CELLS:
            raise InputError(f"The class {name} has too few cells: {count}.", "")
