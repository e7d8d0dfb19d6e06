"""Verdicts. They are only ever added, and each person's newest on a place stands."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, case, exists, insert, select

from scanner.errors import InputError, NotFoundError
from scanner.store.database import Store
from scanner.store.doubts import doubt_report, lift_doubt
from scanner.store.places import SAME_NUCLEUS_UM, Layout, Point, cell_at, link, places_of
from scanner.store.schema.glass import scans, sites, tiles
from scanner.store.schema.people import place_cells, places, reports, verdicts
from scanner.store.schema.results import cells, runs
from scanner.store.terms import Category, Grade, Role, Verdict

WITHDRAWN = "withdrawn"

_VERDICTS_IN_SCANS = verdicts.join(places).join(tiles).join(sites).join(scans)


@dataclass(frozen=True)
class Given:
    """One entry in a place's history."""

    place: int
    verdict: str
    grade: str | None
    person: str
    given_at: datetime


def place_of_cell(store: Store, cell_id: int) -> int:
    """The place that stands for a cell, made on first use."""
    with store.write() as db:
        return _place_of_cell(db, cell_id)


def place_at(store: Store, run_id: int, x_um: float, y_um: float) -> int:
    """The place at a position on the slide, such as a cell that the machine missed."""
    with store.write() as db:
        scan_id = db.execute(select(runs.c.scan_id).where(runs.c.id == run_id)).scalar_one()
        layout = Layout(db, scan_id, run_id)
        if cell_id := cell_at(db, layout, run_id, x_um, y_um):
            return _place_of_cell(db, cell_id)
        for place_id, point in places_of(db, scan_id).items():
            if math.dist(layout.on_slide_um(point), (x_um, y_um)) <= SAME_NUCLEUS_UM:
                return place_id
        if points := layout.in_tiles(x_um, y_um):
            return _add_place(db, points[0])
    raise InputError("The scan has no picture of that position.", "Mark a cell that you can see.")


def give_verdict(
    store: Store,
    place_id: int,
    verdict: Verdict | None,
    person: str,
    *,
    grade: Grade | None = None,
    role: Role = Role.PATHOLOGIST,
) -> None:
    """Add a person's word on a place; None withdraws theirs. Nobody else's is touched."""
    if grade and verdict is not Verdict.ABNORMAL:
        raise InputError("Only an abnormal cell has a grade.", "Leave the grade out.")
    owner = select(scans.c.slide_id).select_from(places.join(tiles).join(sites).join(scans))
    row = {"place_id": place_id, "person": person, "role": role, "grade": grade}
    with store.write() as db:
        slide_id = db.scalar(owner.where(places.c.id == place_id))
        if slide_id is None:
            raise NotFoundError("That cell is no longer in the store.", "Open the slide again.")
        db.execute(insert(verdicts), row | {"verdict": verdict or WITHDRAWN})
        _check_against_report(db, slide_id)


def verdict_history(store: Store, place_id: int) -> list[Given]:
    """Everything that was said of a place, oldest first."""
    with store.read() as db:
        rows = db.execute(select_given().where(verdicts.c.place_id == place_id))
        return [Given(*row) for row in rows]


def select_given() -> Select:
    """Rows for `Given`, oldest first."""
    columns = (verdicts.c[name] for name in ("verdict", "grade", "person", "given_at"))
    return select(verdicts.c.place_id, *columns).order_by(verdicts.c.id)


def stands() -> ColumnElement[bool]:
    """True of a verdict that its person has neither replaced nor withdrawn."""
    later = verdicts.alias()
    replaced = exists().where(
        later.c.place_id == verdicts.c.place_id,
        later.c.person == verdicts.c.person,
        later.c.id > verdicts.c.id,
    )
    return (verdicts.c.verdict != WITHDRAWN) & ~replaced


def gravest_first() -> tuple[ColumnElement[Any], ...]:
    """An order for several people's verdicts on one place; the newest leads among equals."""
    gravity = {verdict.value: rank for rank, verdict in enumerate(Verdict)}
    return case(gravity, value=verdicts.c.verdict), verdicts.c.id.desc()


def _check_against_report(db: Connection, slide_id: int) -> None:
    """A report that found nothing is in doubt for as long as a later verdict contradicts it."""
    newest = select(reports.c.category, reports.c.signed_at).where(reports.c.slide_id == slide_id)
    report = db.execute(newest.order_by(reports.c.id.desc())).first()
    if report is None or report.category not in (Category.NILM, None):
        return
    contradiction = (
        select(verdicts.c.id)
        .select_from(_VERDICTS_IN_SCANS)
        .where(scans.c.slide_id == slide_id, verdicts.c.given_at > report.signed_at)
        .where(verdicts.c.verdict == Verdict.ABNORMAL, stands())
    )
    mark = doubt_report if db.scalar(contradiction) else lift_doubt
    mark(db, slide_id, "A cell was called abnormal after it was signed.")


def _place_of_cell(db: Connection, cell_id: int) -> int:
    if known := db.scalar(select(place_cells.c.place_id).where(place_cells.c.cell_id == cell_id)):
        return known
    columns = (cells.c.run_id, cells.c.tile_id, cells.c.x_px, cells.c.y_px)
    cell = db.execute(select(*columns).where(cells.c.id == cell_id)).first()
    if cell is None:
        raise NotFoundError(f"The store has no cell {cell_id}.", "Open the slide again.")
    place_id = _add_place(db, Point(*cell[1:]))
    link(db, place_id, cell.run_id, cell_id)
    return place_id


def _add_place(db: Connection, point: Point) -> int:
    row = insert(places).values(tile_id=point.tile, x_px=point.x_px, y_px=point.y_px)
    return db.execute(row.returning(places.c.id)).scalar_one()
