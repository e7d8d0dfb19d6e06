"""The list of slides, each with the scan and run that it shows."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, exists, func, select, true

from scanner.errors import NotFoundError
from scanner.store.barcodes import slide_id_of
from scanner.store.database import Store
from scanner.store.schema.glass import scans, sites, slides, tiles
from scanner.store.schema.results import cells, marks, runs, screenings, summaries
from scanner.store.tiles import is_current, scan_folder
from scanner.vocabulary import SUSPICIOUS_PRIORITY, Kind, Status

_good_take = tiles.alias()
_LOST_SINCE_SCREENED = (
    select(screenings.c.run_id, func.count(tiles.c.site_id.distinct()).label("sites"))
    .select_from(tiles.join(screenings))
    .where(
        tiles.c.id.in_(select(tiles.c.id).where(tiles.c.lost == true()).correlate(None)),
        ~exists().where(
            _good_take.c.site_id == tiles.c.site_id,
            ~_good_take.c.lost,
            _good_take.c.fault.is_(None),
        ),
    )
    .group_by(screenings.c.run_id + 0)
)
"""For each run, how many of the sites that it screened have no sound tile now."""


@dataclass(frozen=True)
class SlideResult:
    slide: str
    status: Status
    tiles_planned: int
    tiles_done: int
    cells: int
    epithelial: int
    flagged: int
    priority: float
    simulated: bool
    scanned_at: datetime
    scan: int
    run: int | None
    notes: list[str]
    details: dict[str, Any]

    @property
    def urgency(self) -> tuple[float, float]:
        floor = 0.0 if self.status is Status.COMPLETE else SUSPICIOUS_PRIORITY
        return max(self.priority, floor), self.priority


def list_slides(store: Store) -> list[SlideResult]:
    """Every scanned slide, the most urgent first, and the oldest first among equals."""
    results = _results(store, shown_runs().order_by(scans.c.id))
    return sorted(results, key=lambda result: result.urgency, reverse=True)


def get_slide(store: Store, barcode: str) -> SlideResult:
    with store.read() as db:
        slide_id = slide_id_of(db, barcode)
    results = _results(store, shown_runs().where(slides.c.id == slide_id))
    if not results:
        raise NotFoundError(f"Slide '{barcode}' has no scan.", "Scan it first.")
    return results[0]


def get_run(store: Store, run_id: int) -> SlideResult:
    """One run's result, whether or not its slide shows it."""
    return _results(store, _all_runs().where(runs.c.id == run_id))[0]


def shown_runs() -> Select[Any]:
    """For each slide its newest run that is finished and not incomplete, else its newest."""
    scan, run, summary = scans.alias(), runs.alias(), summaries.alias()
    whole = func.coalesce(summary.c.status, Status.INCOMPLETE) != Status.INCOMPLETE

    def best(column: ColumnElement[int]) -> ColumnElement[int]:
        return (
            select(column)
            .select_from(scan.outerjoin(run).outerjoin(summary))
            .where(scan.c.slide_id == slides.c.id, scan.c.voided_at.is_(None))
            .order_by(whole.desc(), scan.c.id.desc(), run.c.id.desc())
            .limit(1)
            .scalar_subquery()
        )

    return _all_runs().where(scans.c.id == best(scan.c.id), runs.c.id.is_(best(run.c.id)))


def _all_runs() -> Select[Any]:
    return select(
        slides.c.barcode.label("slide"),
        scans.c.simulated,
        scans.c.started_at.label("scanned_at"),
        scans.c.id.label("scan"),
        runs.c.id.label("run"),
        scans.c.pruned_at,
        *(column for column in summaries.c if column.name != "run_id"),
    ).select_from(slides.join(scans).outerjoin(runs).outerjoin(summaries))


def _results(store: Store, query: Select[Any]) -> list[SlideResult]:
    with store.read() as db:
        lost = {row.run_id: row.sites for row in db.execute(_LOST_SINCE_SCREENED)}
        return [_result(store, db, row, lost) for row in db.execute(query).all()]


def _result(store: Store, db: Connection, row: Row[Any], lost: dict[int, int]) -> SlideResult:
    values = row._asdict()
    pruned_at, finished_at = values.pop("pruned_at"), values.pop("finished_at")
    if finished_at is None:
        return SlideResult(**values | _so_far(db, row.scan, row.run))
    values["status"] = Status(row.status)
    result = SlideResult(**values)
    if pruned_at:
        return result
    gone = lost.get(row.run, 0) + _tiles_gone(store, db, row.scan, finished_at)
    if not gone:
        return result
    note = f"{gone} of its tile files are missing or damaged. `papscan check` names them."
    return replace(
        result,
        status=Status.INCOMPLETE,
        tiles_done=min(result.tiles_done, result.tiles_planned - gone),
        notes=[*result.notes, note] if result.status is Status.INCOMPLETE else [note],
    )


def _so_far(db: Connection, scan_id: int, run_id: int | None) -> dict[str, Any]:
    """The counts of a run that is under way or was cut short. Overlaps still count twice."""

    def count(table: Any, *conditions: ColumnElement[bool]) -> int:
        return db.execute(select(func.count()).select_from(table).where(*conditions)).scalar_one()

    screened = (screenings.c.run_id == run_id, screenings.c.problem.is_(None))
    good = (is_current(), tiles.c.fault.is_(None), ~tiles.c.lost)
    return {
        "status": Status.INCOMPLETE,
        "tiles_planned": count(sites, sites.c.scan_id == scan_id),
        "tiles_done": count(screenings.join(tiles), *screened, *good),
        "cells": count(cells, cells.c.run_id == run_id),
        "epithelial": count(cells, cells.c.run_id == run_id, cells.c.kind == Kind.EPITHELIAL),
        "flagged": count(marks, marks.c.run_id == run_id, marks.c.flagged),
        "priority": 0.0,
        "notes": ["It is still being scanned or screened, or was cut short."],
        "details": {},
    }


def _tiles_gone(store: Store, db: Connection, scan_id: int, finished_at: datetime) -> int:
    """Deleting a file touches its folder, so one `stat` clears an undisturbed scan."""
    folder, finished_s = scan_folder(store, scan_id), finished_at.timestamp()
    present = set()
    with suppress(OSError):
        if folder.stat().st_mtime <= finished_s:
            return 0
        present = {file.name for file in folder.iterdir()}
    paths = select(tiles.c.path).join(sites).where(sites.c.scan_id == scan_id)
    expected = db.scalars(paths.where(is_current(), ~tiles.c.lost))
    gone = sum(path.rpartition("/")[2] not in present for path in expected)
    if not gone:  # a copied store has all its folders touched; look through each only once
        with suppress(OSError):
            os.utime(folder, (int(finished_s),) * 2)
    return gone
