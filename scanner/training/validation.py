"""Validating the whole system: the store's slide results against known diagnoses."""

from pathlib import Path
from typing import NamedTuple

from scanner.classifiers.card import Figure
from scanner.classifiers.members import fingerprint, members_of, seen_by, shortened
from scanner.classifiers.model import Model
from scanner.errors import InputError, NotFoundError
from scanner.readers.tables import Row, read_table
from scanner.store.database import Store
from scanner.store.labels import first_slide_of_each_patient
from scanner.store.runs import recipe_of
from scanner.store.scans import get_scan
from scanner.store.slides import SlideResult, get_slide, list_slides
from scanner.store.tiles import current_tiles
from scanner.training import pictures
from scanner.training.datasets import Label
from scanner.training.figures import Evaluation, figure, proportion, resampled
from scanner.training.labelled import POINT_COLUMNS, label_named
from scanner.training.scoring import auc
from scanner.vocabulary import SUSPICIOUS_PRIORITY, Status

_COLUMNS = {
    "barcode": ("slide", "slide id", "slide barcode"),
    "diagnosis": ("known diagnosis", "result", "category", *POINT_COLUMNS["label"], "label"),
}


class _Case(NamedTuple):
    result: SlideResult
    diagnosis: str
    abnormal: bool

    @property
    def suspicious(self) -> bool:
        return self.result.priority >= SUSPICIOUS_PRIORITY


def lists_points(table: Path) -> bool:
    """Whether a table is one of points on images, and so not one of diagnoses."""
    telling = {name: POINT_COLUMNS[name] for name in ("x", "y", "slide")} | {"diagnosis": ()}
    rows = read_table(table, telling, required=())
    return any(row["x"] or row["y"] for row in rows)


def validate_slides(store: Store, table: Path, expected: Model | None = None) -> Evaluation:
    """Judge the results that the slides show, which must all come from one model."""
    cases = _read_cases(store, table)
    model = _the_model(store, cases, expected)
    _refuse_training_slides(store, cases, model)
    abnormal = [case for case in cases if case.abnormal]
    normal = [case for case in cases if not case.abnormal]
    missed = [case for case in abnormal if not case.suspicious]
    unfinished = sum(case.result.status is not Status.COMPLETE for case in cases)
    figures = [
        Figure("Abnormal slides", len(abnormal)),
        Figure("Normal slides", len(normal)),
        Figure("Slides not complete", unfinished),
        *proportion("Sensitivity", len(abnormal) - len(missed), len(abnormal)),
        *proportion("Specificity", sum(not case.suspicious for case in normal), len(normal)),
        *resampled([[case] for case in cases], {"Slide AUC": lambda some: auc(*_priorities(some))}),
        *(
            figure(
                f"Missed: {result.slide} ({diagnosis}, {result.status}), priority", result.priority
            )
            for result, diagnosis, _ in missed
        ),
    ]
    notes = [
        f"A slide counts as suspicious from priority {SUSPICIOUS_PRIORITY}, whatever its status."
    ]
    if any(case.result.simulated for case in cases):
        notes.append("Simulated slides say nothing of accuracy on real ones.")
    curve = pictures.plot({"Slides, by priority": pictures.roc(*_priorities(cases))})
    return Evaluation(figures, {"curves.png": curve}, notes)


def _priorities(cases: list[_Case]) -> tuple[list[float], list[float]]:
    return (
        [case.result.priority for case in cases if case.abnormal],
        [case.result.priority for case in cases if not case.abnormal],
    )


def _read_cases(store: Store, table: Path) -> list[_Case]:
    cases: dict[str, _Case] = {}
    for row in read_table(table, _COLUMNS, required=_COLUMNS):
        case = _case(store, row)
        if cases.setdefault(case.result.slide, case).abnormal != case.abnormal:
            raise row.error(f"{case.result.slide} is both normal and abnormal.", "Keep one row.")
    if not cases:
        raise InputError(f"{table.name} has no rows.", "Give one row for each slide.")
    return list(cases.values())


def _case(store: Store, row: Row) -> _Case:
    label = label_named(row.text("diagnosis"))
    if label not in (Label.NORMAL, Label.ABNORMAL):
        raise row.error(
            f"'{row['diagnosis']}' is not a known diagnosis.",
            "Write normal, abnormal or a Bethesda category, and leave out unsatisfactory slides.",
        )
    try:
        result = get_slide(store, row.text("barcode"))
    except NotFoundError as error:
        raise row.error(error.cause, "Screen it first, or remove the row.") from error
    if result.run is None:
        raise row.error(f"{result.slide} has not been screened.", "Finish it, or remove the row.")
    return _Case(result, row["diagnosis"], label is Label.ABNORMAL)


def _the_model(store: Store, cases: list[_Case], expected: Model | None) -> Model:
    for case in cases:
        assert case.result.run is not None
        model = recipe_of(store, case.result.run).model
        expected = expected or model
        if model.sha256 != expected.sha256:
            raise InputError(
                f"{case.result.slide} was screened by the model {model.card.name!r} "
                f"({model.sha256[:8]}), not by {expected.card.name!r} ({expected.sha256[:8]}).",
                "Screen all the slides with one model, by `papscan reanalyze`.",
            )
    assert expected is not None
    return expected


def _refuse_training_slides(store: Store, cases: list[_Case], model: Model) -> None:
    """A slide is known by its barcode, by its images, or by another slide of its patient."""
    seen = frozenset[str]().union(*(seen_by(model, member) for member in members_of(model)))
    with store.read() as db:
        first_slides = first_slide_of_each_patient(db)

    def patient(result: SlideResult) -> int:
        slide_id = get_scan(store, result.scan).slide_id
        return first_slides.get(slide_id, slide_id)

    learned = {patient(each) for each in list_slides(store) if fingerprint(each.slide) in seen}
    used = [
        result.slide
        for result, *_ in cases
        if patient(result) in learned
        or any(shortened(tile.sha256) in seen for tile in current_tiles(store, result.scan))
    ]
    if used:
        raise InputError(
            f"The model learned from {', '.join(used)}, or from the same patients.",
            "Remove those rows: a model is validated only on slides that are new to it.",
        )
