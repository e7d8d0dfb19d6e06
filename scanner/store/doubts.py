"""What happens when records change under someone: a refused edit, or a report to amend."""

from sqlalchemy import ColumnElement, Connection, func, select, update

from scanner.errors import InputError
from scanner.store.schema.people import reports


class ConflictError(InputError):
    """Someone else got there first, and nothing was overwritten."""


def doubt_report(db: Connection, slide_id: int, reason: str) -> None:
    """Mark the slide's standing report, if it has one, for amendment. Its content is untouched."""
    doubts = func.coalesce(reports.c.needs_amendment, "")
    said_already = func.instr(doubts, reason) > 0
    marked = update(reports).where(_standing(slide_id), ~said_already)
    db.execute(marked.values(needs_amendment=func.trim(doubts.concat(f" {reason}"))))


def lift_doubt(db: Connection, slide_id: int, reason: str) -> None:
    rest = func.nullif(func.trim(func.replace(reports.c.needs_amendment, reason, "")), "")
    db.execute(update(reports).where(_standing(slide_id)).values(needs_amendment=rest))


def _standing(slide_id: int) -> ColumnElement[bool]:
    newest = select(func.max(reports.c.id)).where(reports.c.slide_id == slide_id)
    return reports.c.id == newest.correlate(None).scalar_subquery()
