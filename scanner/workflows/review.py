"""The worklist: what waits for a pathologist, the most urgent first."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import func, select

from scanner.store.cases import CASE_COLUMNS, Case
from scanner.store.database import Store
from scanner.store.reports import Signed, standing_reports
from scanner.store.scans import scans_of
from scanner.store.schema.base import now
from scanner.store.schema.glass import scans, slides
from scanner.store.schema.people import cases, holds
from scanner.store.slides import SlideResult, get_slide, list_slides


class Stage(StrEnum):
    """Where a slide is on its way to a report."""

    AMEND = "amend"
    RESCANNED = "rescanned"
    HELD = "held"
    UNSIGNED = "unsigned"
    SIGNED = "signed"
    UNSCANNED = "unscanned"


WAITING = frozenset(Stage) - {Stage.SIGNED, Stage.UNSCANNED}


@dataclass(frozen=True)
class WorkItem:
    id: int
    slide: str
    stage: Stage
    days_waiting: int
    """Since its first scan."""
    case: Case
    result: SlideResult | None
    report: Signed | None


def worklist(store: Store, stages: frozenset[Stage] = WAITING, search: str = "") -> list[WorkItem]:
    """Reports to amend come first, since they are already out; then slides by urgency.

    Each word of `search` must occur in the barcode or the case, whatever its case or accents.
    """
    results = {result.slide: result for result in list_slides(store)}
    reports = standing_reports(store)
    live = (scans.c.slide_id == slides.c.id) & scans.c.voided_at.is_(None)
    first_scanned = select(func.min(scans.c.started_at)).where(live).scalar_subquery()
    query = select(
        slides.c.id, slides.c.barcode, first_scanned, holds.c.person, *CASE_COLUMNS
    ).select_from(slides.outerjoin(cases).outerjoin(holds))
    with store.read() as db:
        rows = db.execute(query.order_by(slides.c.id.desc())).all()

    words, items = _folded(search).split(), []
    for slide_id, barcode, scanned_at, holder, *case in rows:
        result, report = results.get(barcode), reports.get(barcode)
        stage = stage_of(result, report, held=holder is not None)
        is_empty = not (result or report or any(case))
        if stage in stages and not is_empty and _mentions([barcode, *case[:-1]], words):
            days = _days_since(scanned_at)
            items.append(WorkItem(slide_id, barcode, stage, days, Case(*case), result, report))
    rank = {barcode: place for place, barcode in enumerate(results)}
    return sorted(items, key=lambda item: _order(item, rank.get(item.slide, 0)))


def shown_result(store: Store, barcode: str) -> SlideResult | None:
    """None for a slide that awaits its scan, or whose scans were all voided or moved away."""
    return get_slide(store, barcode) if scans_of(store, barcode) else None


def stage_of(result: SlideResult | None, report: Signed | None, *, held: bool) -> Stage:
    if report and report.needs_amendment:
        return Stage.AMEND
    if held:
        return Stage.HELD
    if report:
        return Stage.RESCANNED if result and _shows_more(result, report) else Stage.SIGNED
    return Stage.UNSIGNED if result else Stage.UNSCANNED


def _shows_more(result: SlideResult, report: Signed) -> bool:
    """Whether it has fields that the signer never saw: of a new scan, or of a resumed one."""
    is_resumed = result.scan == report.scan and result.run != report.run
    has_grown = is_resumed and result.tiles_done > (report.tiles_done or 0)
    return has_grown or result.scanned_at > report.signed_at


def _order(item: WorkItem, rank: int) -> tuple[int, float]:
    if item.stage is Stage.SIGNED and item.report:
        return 2, -item.report.signed_at.timestamp()
    return {Stage.AMEND: 0, Stage.UNSCANNED: 3}.get(item.stage, 1), rank


def _days_since(time: datetime | None) -> int:
    return (now().astimezone().date() - time.astimezone().date()).days if time else 0


def _mentions(values: list[object], words: list[str]) -> bool:
    text = _folded(" ".join(str(value) for value in values if value)) if words else ""
    return all(word in text for word in words)


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
