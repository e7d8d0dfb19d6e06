"""Slides, their cases and their scans. Whatever may name a patient travels in a request's body."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, Request

from scanner.store.barcodes import clean_barcode, find_slide_id
from scanner.store.cases import Case, get_case, save_case, slide_ids
from scanner.store.coverage import PlannedField, coverage_of
from scanner.store.doubts import ConflictError
from scanner.store.scans import get_scan, scans_of
from scanner.store.slides import SlideResult, list_slides
from scanner.web.context import (
    LAB_STAFF,
    TECHNICIANS,
    Form,
    Here,
    Line,
    PathId,
    Person,
    Workstation,
)
from scanner.workflows.refiling import reassign_scan, void_scan
from scanner.workflows.review import Stage, shown_result, worklist
from scanner.workflows.worklist import import_worklist

router = APIRouter(tags=["slides"])

FOUND_LIMIT = 200


class CaseForm(Form):
    accession: str | None = None
    patient_id: str | None = None
    patient_name: str | None = None
    birth_date: date | None = None
    history: str | None = None

    def case(self) -> Case:
        return Case(**dict(self))


class Named(Form):
    barcode: Line


class CaseChange(Named):
    case: CaseForm
    replacing: CaseForm


class Search(Form):
    search: Line = ""


class Voiding(Form):
    reason: Line


class Reassigning(Voiding, Named):
    rescan: bool = False


@dataclass(frozen=True)
class ListedSlide(SlideResult):
    id: int


@dataclass(frozen=True)
class FiledScan:
    id: int
    started_at: datetime
    imported: bool
    simulated: bool


@dataclass(frozen=True)
class Filed:
    """What a technician needs of a slide. It holds no verdict and no diagnosis."""

    id: int | None
    slide: str
    case: Case
    result: SlideResult | None
    scans: list[FiledScan] | None = None


@dataclass(frozen=True)
class Found:
    total: int
    slides: list[Filed]


@router.get("/slides", dependencies=[LAB_STAFF])
def slides_list(here: Here) -> list[ListedSlide]:
    """What `papscan slides` lists, with the id that other calls take."""
    results, id_of = list_slides(here.store), slide_ids(here.store)
    return [ListedSlide(**vars(result), id=id_of[result.slide]) for result in results]


@router.post("/slides/search", dependencies=[LAB_STAFF])
def search(form: Search, here: Here) -> Found:
    """Slides by barcode or case, scanned or not, the newest first."""
    items = sorted(worklist(here.store, frozenset(Stage), form.search), key=lambda item: -item.id)
    found = [Filed(item.id, item.slide, item.case, item.result) for item in items[:FOUND_LIMIT]]
    return Found(len(items), found)


@router.post("/slides/look-up", dependencies=[LAB_STAFF])
def look_up(form: Named, person: Person, here: Here) -> Filed:
    """What is filed under a barcode, which may be nothing yet."""
    barcode = clean_barcode(form.barcode)
    with here.store.read() as db:
        slide_id = find_slide_id(db, barcode)
    if slide_id is None:
        return Filed(None, barcode, Case(), None, [])
    here.log(person.username, "view case", barcode)
    scans = [
        FiledScan(scan.id, scan.started_at, scan.imported, scan.simulated)
        for scan in scans_of(here.store, barcode)
    ]
    case, result = get_case(here.store, barcode), shown_result(here.store, barcode)
    return Filed(slide_id, barcode, case, result, scans)


@router.put("/cases", dependencies=[LAB_STAFF], status_code=204)
def put_case(form: CaseChange, person: Person, here: Here) -> None:
    """Attach a case to a barcode, unless it has changed from the one that it is `replacing`."""
    case, seen = form.case.case(), form.replacing.case()
    save_case(here.store, form.barcode, case, person.username, replacing=seen)


async def _uploaded(request: Request) -> bytes:
    return await request.body()


@router.post("/cases/import", dependencies=[TECHNICIANS])
def import_cases(
    table: Annotated[bytes, Depends(_uploaded)],
    person: Person,
    here: Here,
    day_first: bool | None = None,
    replace: bool = False,
) -> dict[str, int]:
    """Import a worklist CSV, sent as the body: all of its rows or none."""
    done = import_worklist(
        here.store, table, "The file", person.username, day_first=day_first, replace=replace
    )
    return {"cases": len(done)}


@router.get("/scans/{scan_id}/fields", dependencies=[LAB_STAFF])
def planned_fields(scan_id: PathId, here: Here) -> list[PlannedField]:
    """Every planned field of a scan, in the order of scanning, with its tile or its fault."""
    return coverage_of(here.store, scan_id)


@router.post("/scans/{scan_id}/reassign", dependencies=[TECHNICIANS], status_code=204)
def reassign(scan_id: PathId, form: Reassigning, person: Person, here: Here) -> None:
    """File a scan under another barcode."""
    _refuse_while_scanning(here, scan_id)
    reassign_scan(
        here.store, scan_id, form.barcode, person.username, form.reason, rescan=form.rescan
    )


@router.post("/scans/{scan_id}/void", dependencies=[TECHNICIANS], status_code=204)
def void(scan_id: PathId, form: Voiding, person: Person, here: Here) -> None:
    """Take a scan out of every list."""
    _refuse_while_scanning(here, scan_id)
    void_scan(here.store, scan_id, person.username, form.reason)


def _refuse_while_scanning(here: Workstation, scan_id: int) -> None:
    job = here.desk.running
    if job and job.slide == get_scan(here.store, scan_id).barcode:
        raise ConflictError("That slide is being scanned.", "Stop the scan first.")
