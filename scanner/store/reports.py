"""Signed reports. A row's content never changes; an amendment is the next version."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, delete, exists, insert, select

from scanner.errors import NotFoundError
from scanner.store.barcodes import slide_id_of
from scanner.store.database import Store
from scanner.store.schema.glass import slides
from scanner.store.schema.people import holds, report_pictures, reports
from scanner.store.schema.results import runs, summaries
from scanner.store.terms import Category


@dataclass(frozen=True)
class Signed:
    slide: str
    id: int
    version: int
    run: int | None
    scan: int | None
    tiles_done: int | None
    """Of the signed run, if it was summed up."""
    person: str
    adequacy: str
    category: str | None
    signed_at: datetime
    needs_amendment: str | None

    @property
    def negative(self) -> bool:
        return self.category == Category.NILM


@dataclass(frozen=True)
class Hold:
    """A request for a second reviewer. Whoever made it cannot sign the slide."""

    person: str
    reason: str


def standing_reports(store: Store) -> dict[str, Signed]:
    """Each signed slide's newest version, by barcode."""
    later = reports.alias()
    amended = exists().where(
        later.c.slide_id == reports.c.slide_id, later.c.version > reports.c.version
    )
    with store.read() as db:
        return {row.barcode: Signed(*row) for row in db.execute(_select().where(~amended))}


def versions_of(store: Store, barcode: str) -> list[Signed]:
    """A slide's reports, newest first."""
    with store.read() as db:
        return read_versions(db, slide_id_of(db, barcode))


def read_versions(db: Connection, slide_id: int) -> list[Signed]:
    query = _select().where(reports.c.slide_id == slide_id).order_by(reports.c.version.desc())
    return [Signed(*row) for row in db.execute(query)]


def frozen_content(store: Store, report_id: int) -> tuple[dict[str, Any], list[bytes]]:
    """What was signed, and its pictures in order."""
    pictures = select(report_pictures.c.jpeg).where(report_pictures.c.report_id == report_id)
    with store.read() as db:
        content = db.scalar(select(reports.c.content).where(reports.c.id == report_id))
        if content is None:
            raise NotFoundError("That report is no longer in the store.", "Open the slide again.")
        return content, list(db.scalars(pictures.order_by(report_pictures.c.number)))


def signed_finding(store: Store, report_id: int) -> dict[str, Any]:
    """The pathologist's part alone."""
    with store.read() as db:
        content = db.execute(select(reports.c.content).where(reports.c.id == report_id))
        return content.scalar_one()["finding"]


def add_report(db: Connection, slide_id: int, pictures: list[bytes], **row: Any) -> None:
    """Signing also ends any hold on the slide."""
    new = insert(reports).values(slide_id=slide_id, **row).returning(reports.c.id)
    report_id = db.execute(new).scalar_one()
    for number, jpeg in enumerate(pictures):
        db.execute(insert(report_pictures).values(report_id=report_id, number=number, jpeg=jpeg))
    db.execute(delete(holds).where(holds.c.slide_id == slide_id))


def hold_on(store: Store, barcode: str) -> Hold | None:
    with store.read() as db:
        return read_hold(db, slide_id_of(db, barcode))


def add_hold(db: Connection, slide_id: int, hold: Hold) -> None:
    db.execute(insert(holds).values(slide_id=slide_id, **asdict(hold)))


def read_hold(db: Connection, slide_id: int) -> Hold | None:
    query = select(holds.c.person, holds.c.reason).where(holds.c.slide_id == slide_id)
    row = db.execute(query).first()
    return Hold(*row) if row else None


def _select() -> Select:
    return select(
        *(slides.c.barcode, reports.c.id, reports.c.version, reports.c.run_id, runs.c.scan_id),
        summaries.c.tiles_done,
        *(reports.c[field.name] for field in fields(Signed)[6:]),
    ).select_from(
        reports.join(slides).outerjoin(runs, runs.c.id == reports.c.run_id).outerjoin(summaries)
    )
