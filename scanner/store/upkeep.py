"""Checking the database, and deleting slides and tiles."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select, update

from scanner.errors import InputError
from scanner.store import audit, thumbnails
from scanner.store.barcodes import clean_barcode, slide_id_of
from scanner.store.database import Store
from scanner.store.reports import read_versions
from scanner.store.schema.base import now
from scanner.store.schema.glass import scans, sites, slides, tiles
from scanner.store.schema.people import places
from scanner.store.schema.results import cells, marks, runs, summaries
from scanner.store.schema.upkeep import remnants
from scanner.store.tiles import scan_folder

FLAGGED_CELLS_KEPT = 100


def scans_with_tiles(store: Store, barcodes: Collection[str] = ()) -> dict[int, str]:
    """The barcode of each scan, voided or not, that should have its files. No barcodes: all."""
    query = select(scans.c.id, slides.c.barcode).join(slides).where(scans.c.pruned_at.is_(None))
    with store.read() as db:
        if barcodes:
            query = query.where(slides.c.id.in_([slide_id_of(db, name) for name in barcodes]))
        return {scan.id: scan.barcode for scan in db.execute(query.order_by(scans.c.id))}


def is_summed_up(store: Store, scan_id: int) -> bool:
    with store.read() as db:
        return (
            db.scalar(select(runs.c.id).join(summaries).where(runs.c.scan_id == scan_id))
            is not None
        )


def database_faults(store: Store) -> list[str]:
    with store.read() as db:
        faults = list(db.exec_driver_sql("PRAGMA integrity_check(10)").scalars())
    return [] if faults == ["ok"] else faults


def stray_folders(store: Store) -> list[Path]:
    """Tile folders that no scan owns, as a deletion that was cut short leaves them."""
    folders = sorted(scan_folder(store, 0).parent.glob("*/"))
    owned = {scan_folder(store, scan_id) for scan_id in scans_with_tiles(store)}
    return [folder for folder in folders if folder not in owned]


def remove_slide(store: Store, barcode: str, person: str, reason: str, signed_too: bool) -> None:
    """The rows go first: files without rows are only waste, but rows without files are damage."""
    with store.write() as db:
        slide_id = slide_id_of(db, barcode)
        signed = len(read_versions(db, slide_id))
        if signed and not signed_too:
            raise InputError(
                f"Slide '{barcode}' has a signed report, which a lab must usually keep for years.",
                "Free its space with --tiles-only, or delete the report too with --signed-too.",
            )
        scan_ids = db.scalars(select(scans.c.id).where(scans.c.slide_id == slide_id)).all()
        db.exec_driver_sql("PRAGMA secure_delete = ON")  # or the name lingers in free pages
        db.execute(delete(slides).where(slides.c.id == slide_id))
        _log(db, person, "delete slide", barcode, reason, scans=len(scan_ids), reports=signed)
    _remove_files(store, scan_ids)


def remove_tiles(
    store: Store,
    barcode: str,
    scan_ids: Collection[int],
    kept: dict[int, bytes],
    person: str,
    reason: str,
) -> None:
    """Delete the scans' tile files, keeping a remnant for some of the tiles, by id."""
    with store.write() as db:
        for tile_id, picture in kept.items():
            db.execute(insert(remnants).values(tile_id=tile_id, picture=picture))
        db.execute(update(scans).where(scans.c.id.in_(scan_ids)).values(pruned_at=now()))
        _log(db, person, "delete tiles", barcode, reason, scans=len(scan_ids))
    _remove_files(store, scan_ids)


def points_worth_keeping(store: Store, scan_id: int) -> dict[int, list[tuple[float, float]]]:
    """By tile id: every run's gallery and worst flagged cells, and each place with a verdict."""
    marked = select(cells.c.tile_id, cells.c.x_px, cells.c.y_px).select_from(cells.join(marks))
    judged = select(places.c.tile_id, places.c.x_px, places.c.y_px)
    judged = judged.select_from(places.join(tiles).join(sites))
    queries = [judged.where(sites.c.scan_id == scan_id)]
    points_px = defaultdict(list)
    with store.read() as db:
        for run_id in db.scalars(select(runs.c.id).where(runs.c.scan_id == scan_id)).all():
            in_run = marked.where(marks.c.run_id == run_id)
            worst = in_run.where(marks.c.flagged).order_by(cells.c.score.desc())
            queries += [in_run.where(marks.c.gallery_rank > 0), worst.limit(FLAGGED_CELLS_KEPT)]
        for query in queries:
            for tile_id, x_px, y_px in db.execute(query):
                points_px[tile_id].append((x_px, y_px))
    return points_px


def _log(db: Connection, person: str, action: str, barcode: str, reason: str, **more: int) -> None:
    audit.record(db, person, action, clean_barcode(barcode), reason=reason, **more)


def _remove_files(store: Store, scan_ids: Iterable[int]) -> None:
    with store.explaining_faults():
        for scan_id in scan_ids:
            for folder in (scan_folder(store, scan_id), thumbnails.folder(store, scan_id)):
                if folder.exists():
                    shutil.rmtree(folder)
