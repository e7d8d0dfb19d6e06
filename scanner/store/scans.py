"""Scans and their planned sites."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, insert, select, update

from scanner.errors import InputError
from scanner.store.barcodes import clean_barcode, find_slide_id, slide_id_of
from scanner.store.cases import ensure_slide, keep_simulation_apart
from scanner.store.database import Store
from scanner.store.schema.glass import scans, sites, slides, tiles
from scanner.tiles import Site


@dataclass(frozen=True)
class Scan:
    id: int
    slide_id: int
    barcode: str
    imported: bool
    simulated: bool
    profile: dict[str, Any] | None
    calibration: dict[str, Any] | None
    layout: dict[str, Any] | None
    problem: str | None
    started_at: datetime
    voided_at: datetime | None
    pruned_at: datetime | None


class BarcodeInUseError(InputError):
    def __init__(self, barcode: str, remedy: str = "Choose another name.") -> None:
        super().__init__(
            f"The store already has a slide '{barcode}', and it was not changed.", remedy
        )


def create_scan(
    store: Store,
    barcode: str,
    plan: Iterable[Site],
    *,
    imported: bool = False,
    simulated: bool = False,
    profile: dict[str, Any] | None = None,
    calibration: dict[str, Any] | None = None,
    layout: dict[str, Any] | None = None,
    rescan: bool = False,
) -> int:
    """Write a scan and its whole plan. Only a `rescan` may join a slide that has a scan."""
    barcode = clean_barcode(barcode)
    with store.write() as db:
        slide_id = ensure_slide(db, barcode)
        if not rescan and db.execute(_live_scans().where(slides.c.id == slide_id)).first():
            raise BarcodeInUseError(barcode)
        keep_simulation_apart(db, slide_id, barcode, simulated)
        scan = insert(scans).values(
            slide_id=slide_id,
            imported=imported,
            simulated=simulated,
            profile=profile,
            calibration=calibration,
            layout=layout,
        )
        scan_id = db.execute(scan.returning(scans.c.id)).scalar_one()
        _add_sites(db, scan_id, plan)
    return scan_id


def extend_plan(store: Store, scan_id: int, more: Iterable[Site]) -> None:
    with store.write() as db:
        _add_sites(db, scan_id, more)


def note_scan_problem(store: Store, scan_id: int, problem: str | None) -> None:
    """Give a reason that keeps the scan incomplete whatever its tiles, or clear it."""
    with store.write() as db:
        db.execute(update(scans).where(scans.c.id == scan_id).values(problem=problem))


def note_site_problem(store: Store, scan_id: int, site_number: int, problem: str) -> None:
    """Say why a site got no tile."""
    site = (sites.c.scan_id == scan_id) & (sites.c.number == site_number)
    with store.write() as db:
        db.execute(update(sites).where(site).values(problem=problem))


def get_scan(store: Store, scan_id: int) -> Scan:
    with store.read() as db:
        return Scan(**db.execute(_scans().where(scans.c.id == scan_id)).one()._mapping)


def scans_of(store: Store, barcode: str) -> list[Scan]:
    """A slide's scans, newest first, without the voided ones."""
    with store.read() as db:
        rows = db.execute(_live_scans().where(slides.c.id == slide_id_of(db, barcode)))
        return [Scan(**row._mapping) for row in rows]


def earlier_scans(store: Store, barcode: str) -> list[Scan]:
    """Like `scans_of`, but a barcode that the store has never met has none."""
    with store.read() as db:
        rows = db.execute(_live_scans().where(slides.c.id == find_slide_id(db, barcode)))
        return [Scan(**row._mapping) for row in rows]


def last_scanned(store: Store, instrument: str, other_than: str) -> list[Scan]:
    """The scans that last took a tile, on any instrument and on this one, of other slides."""
    query = (
        select(scans, slides.c.barcode)
        .select_from(tiles.join(sites).join(scans).join(slides))
        .where(~scans.c.imported, scans.c.voided_at.is_(None))
        .where(slides.c.barcode != clean_barcode(other_than))
        .order_by(tiles.c.id.desc())
        .limit(1)
    )
    here = query.where(scans.c.profile["name"].as_string() == instrument)
    with store.read() as db:
        rows = [*db.execute(query), *db.execute(here)]
    return list({row.id: Scan(**row._mapping) for row in rows}.values())


def planned_sites(store: Store, scan_id: int) -> list[Site]:
    columns = (sites.c[field.name] for field in fields(Site))
    query = select(*columns).where(sites.c.scan_id == scan_id).order_by(sites.c.number)
    with store.read() as db:
        return [Site(*row) for row in db.execute(query)]


def _scans() -> Select[Any]:
    return select(scans, slides.c.barcode).join(slides).order_by(scans.c.id.desc())


def _live_scans() -> Select[Any]:
    return _scans().where(scans.c.voided_at.is_(None))


def _add_sites(db: Connection, scan_id: int, plan: Iterable[Site]) -> None:
    if rows := [asdict(site) | {"scan_id": scan_id} for site in plan]:
        db.execute(insert(sites), rows)
