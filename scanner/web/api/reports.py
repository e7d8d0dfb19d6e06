"""Signing out, and the report as a PDF."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from scanner.store.terms import Adequacy, Category, Examined
from scanner.web.api.slides import CaseForm
from scanner.web.context import PATHOLOGISTS, Barcode, Form, Here, Id, Line, Person
from scanner.workflows.reporting import report_pdf
from scanner.workflows.signout import Finding, Seen, hold_for_second_review, sign_out

router = APIRouter(tags=["reports"], dependencies=[PATHOLOGISTS])


class FindingForm(Form):
    adequacy: Adequacy
    category: Category | None = None
    examined: frozenset[Examined]
    adequacy_note: str = ""
    specimen: Line = ""
    transformation_zone: bool | None = None
    other_findings: str = ""
    comment: str = ""
    amendment_reason: str = ""


class Signing(Form):
    """A finding, with the case, run and newest report version (or 0) that the signer saw."""

    finding: FindingForm
    case: CaseForm
    run: Id | None
    version: Annotated[int, Field(ge=0, le=10_000)]


class Holding(Form):
    reason: Line


@router.post("/slides/{slide_id}/reports")
def sign(barcode: Barcode, form: Signing, person: Person, here: Here) -> dict[str, int]:
    """Sign the slide out, or amend its report."""
    seen = Seen(form.case.case(), form.run, form.version)
    return {"version": sign_out(here.store, barcode, Finding(**dict(form.finding)), person, seen)}


@router.post("/slides/{slide_id}/hold", status_code=204)
def hold(barcode: Barcode, form: Holding, person: Person, here: Here) -> None:
    """Ask for a second reviewer, who then has to sign."""
    hold_for_second_review(here.store, barcode, person.username, form.reason)


@router.get("/slides/{slide_id}/report.pdf", response_class=Response)
def report(barcode: Barcode, person: Person, here: Here, version: Id | None = None) -> Response:
    """That version, else the newest, else the machine's findings marked as not signed."""
    pdf = report_pdf(here.store, barcode, version)
    here.log(person.username, "print report", barcode)
    return Response(pdf, media_type="application/pdf")
