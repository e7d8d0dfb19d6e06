"""The pathologist's worklist, and a slide's gallery and verdicts."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any, Self

from fastapi import APIRouter, Query
from pydantic import model_validator

from scanner.store.barcodes import slide_id_of
from scanner.store.cases import Case, get_case, other_slides_of_patient
from scanner.store.cells import CellFilter, get_cell
from scanner.store.ploidy import DnaPoint, dna_points
from scanner.store.reports import Hold, Signed, hold_on, signed_finding, versions_of
from scanner.store.slides import SlideResult, get_slide
from scanner.store.terms import Grade, Verdict
from scanner.store.verdicts import Given, give_verdict, place_at, place_of_cell, verdict_history
from scanner.vocabulary import Status
from scanner.web.context import (
    PATHOLOGISTS,
    Barcode,
    Form,
    Here,
    Id,
    Line,
    Micrometres,
    PathId,
    Person,
    Workstation,
)
from scanner.workflows import gallery
from scanner.workflows.explaining import Explanation, explain_cell
from scanner.workflows.review import WAITING, Stage, WorkItem, shown_result, stage_of, worklist

router = APIRouter(tags=["review"], dependencies=[PATHOLOGISTS])

WORKLIST_LIMIT = 200
GALLERY_LIMIT = 1200


class WorklistQuery(Form):
    search: Line = ""
    stages: frozenset[Stage] = WAITING
    status: Status | None = None
    flagged: bool = False


class Selection(StrEnum):
    RANKED = "ranked"
    CLUMPS = "clumps"
    JUDGED = "judged"
    DNA = "dna"


class Mark(Form):
    run: Id
    x_um: Micrometres
    y_um: Micrometres


class VerdictForm(Form):
    """About one of a cell, a place that has been judged before, or a new mark on the slide."""

    cell: Id | None = None
    place: Id | None = None
    mark: Mark | None = None
    verdict: Verdict | None
    grade: Grade | None = None

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if [self.cell, self.place, self.mark].count(None) != 2:
            raise ValueError("it needs exactly one of cell, place and mark")
        return self


@dataclass(frozen=True)
class Worklist:
    total: int
    slides: list[WorkItem]


@dataclass(frozen=True)
class OtherSlide:
    id: int
    slide: str
    result: SlideResult | None
    report: Signed | None


@dataclass(frozen=True)
class OpenSlide:
    id: int
    slide: str
    stage: Stage
    case: Case
    result: SlideResult | None
    reports: list[Signed]
    finding: dict[str, Any] | None
    """Of the newest report."""
    hold: Hold | None
    patient_slides: list[OtherSlide]


@dataclass(frozen=True)
class Card(gallery.Spot):
    """A gallery entry. One that the machine missed has a place but no cell."""

    cell: int | None
    kind: str | None
    score: float | None
    flagged: bool | None
    clump: bool | None
    area_um2: float | None
    dna_index: float | None

    @classmethod
    def of(cls, shown: gallery.Shown) -> Self:
        measures = ("cell", "kind", "score", "flagged", "clump", "area_um2", "dna_index")
        measured: dict[str, Any] = {name: getattr(shown.cell, name, None) for name in measures}
        return cls(**vars(shown) | measured)


@dataclass(frozen=True)
class Acknowledgement:
    place: int
    history: list[Given]


@router.post("/worklist")
def read_worklist(query: WorklistQuery, here: Here) -> Worklist:
    """Slides that wait for a pathologist, the most urgent first."""
    items = [
        item
        for item in worklist(here.store, query.stages, query.search)
        if query.status is None or (item.result and item.result.status is query.status)
        if not query.flagged or (item.result and item.result.flagged)
    ]
    return Worklist(len(items), items[:WORKLIST_LIMIT])


@router.get("/slides/{slide_id}")
def open_slide(slide_id: PathId, barcode: Barcode, person: Person, here: Here) -> OpenSlide:
    """A slide with its case, its reports, and the patient's other slides."""
    store = here.store
    here.log(person.username, "view slide", barcode)
    result, reports, hold = (
        shown_result(store, barcode),
        versions_of(store, barcode),
        hold_on(store, barcode),
    )
    stage = stage_of(result, reports[0] if reports else None, held=hold is not None)
    others = [_other_slide(here, other) for other in other_slides_of_patient(store, barcode)]
    case, finding = (
        get_case(store, barcode),
        signed_finding(store, reports[0].id) if reports else None,
    )
    return OpenSlide(slide_id, barcode, stage, case, result, reports, finding, hold, others)


@router.get("/slides/{slide_id}/gallery")
def read_gallery(
    barcode: Barcode,
    here: Here,
    show: Selection = Selection.RANKED,
    count: Annotated[int, Query(ge=1, le=GALLERY_LIMIT)] = 30,
    min_dna_index: float = 0,
    max_dna_index: float | None = None,
) -> list[Card]:
    """The top cells or clumps, all judged places, or the top cells in a range of DNA index."""
    result = shown_result(here.store, barcode)
    if result is None:
        shown = []
    elif show is Selection.RANKED:
        shown = gallery.gallery(here.store, result, count)
    elif show is Selection.JUDGED:
        shown = gallery.judged(here.store, result)
    else:
        in_range = CellFilter(min_dna_index=min_dna_index, max_dna_index=max_dna_index)
        only = CellFilter(clump=True) if show is Selection.CLUMPS else in_range
        shown = gallery.ranked(here.store, result, count, only)
    return [Card.of(one) for one in shown]


@router.get("/slides/{slide_id}/cells/{cell_id}")
def read_card(barcode: Barcode, cell_id: PathId, here: Here) -> Card:
    """The gallery entry for any one cell of the slide."""
    return Card.of(gallery.one_cell(here.store, get_cell(here.store, barcode, cell_id)))


@router.get("/slides/{slide_id}/dna")
def read_dna(barcode: Barcode, here: Here) -> list[DnaPoint]:
    """Area and DNA index of a Feulgen slide's highest cells, and of a sample of the rest."""
    return dna_points(here.store, get_slide(here.store, barcode).run)


@router.get("/cells/{cell_id}/explanation")
def explain(cell_id: PathId, here: Here) -> Explanation:
    """A cell against the slide's normal nuclei, its path in the tree, and its score's parts."""
    return explain_cell(here.store, cell_id)


@router.post("/verdicts")
def add_verdict(form: VerdictForm, person: Person, here: Here) -> Acknowledgement:
    """Add a verdict, or with null withdraw one's own. It is on disk when this answers."""
    if form.mark:
        place = place_at(here.store, form.mark.run, form.mark.x_um, form.mark.y_um)
    else:
        place = form.place or place_of_cell(here.store, form.cell or 0)
    give_verdict(here.store, place, form.verdict, person.username, grade=form.grade)
    return Acknowledgement(place, verdict_history(here.store, place))


@router.get("/places/{place_id}/verdicts")
def read_history(place_id: PathId, here: Here) -> list[Given]:
    """Every verdict ever given on a place, the oldest first."""
    return verdict_history(here.store, place_id)


def _other_slide(here: Workstation, barcode: str) -> OtherSlide:
    with here.store.read() as db:
        slide_id = slide_id_of(db, barcode)
    report = next(iter(versions_of(here.store, barcode)), None)
    return OtherSlide(slide_id, barcode, shown_result(here.store, barcode), report)
