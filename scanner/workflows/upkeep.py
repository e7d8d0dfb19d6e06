"""Checking a store, and deleting from it."""

import threading
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scanner.errors import ImageError, InputError
from scanner.jobs import Progress, counting, no_progress, stopping
from scanner.store import upkeep
from scanner.store.backups import copy_tile
from scanner.store.database import Store
from scanner.store.tiles import LostTileError, Tile, every_take, mark_lost, read_tile, verify_tiles

KEPT_SIDE_UM = 128.0
"""The square that is kept around a cell when its tile is deleted."""


class TileFault(NamedTuple):
    slide: str
    tile: str
    fault: str
    """missing or damaged"""
    repaired: bool


@dataclass(frozen=True)
class Checkup:
    tiles_checked: int
    tile_faults: list[TileFault]
    database_faults: list[str]
    stray_folders: list[Path]

    @property
    def sound(self) -> bool:
        return not self.database_faults and all(fault.repaired for fault in self.tile_faults)


def check_store(
    store: Store,
    barcodes: Collection[str] = (),
    repair_from: str | Path | None = None,
    *,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> Checkup:
    """Hold tiles against their checksums, and with no slide named, check the database too.

    A slide with a lost tile is incomplete until the tile is back. `repair_from` is a backup.
    """
    if repair_from and not Path(repair_from).is_dir():
        raise InputError(f"There is no backup in {repair_from}.", "Check the name.")
    progress = stopping(progress, stop)
    if not barcodes and (database_faults := upkeep.database_faults(store)):
        return Checkup(0, [], database_faults, [])
    scans = upkeep.scans_with_tiles(store, barcodes)
    checked, faults = 0, []
    for scan_id, barcode in counting(progress, "Checking", scans.items()):
        checked += len(every_take(store, scan_id))
        faults += [
            _fault(store, barcode, tile, repair_from) for tile in verify_tiles(store, scan_id)
        ]
    return Checkup(checked, faults, [], [] if barcodes else upkeep.stray_folders(store))


def delete_slide(
    store: Store, barcode: str, person: str, reason: str, *, signed_too: bool = False
) -> None:
    """Delete a slide's scans, cells, verdicts and case. The log keeps who did it, and why."""
    upkeep.remove_slide(store, barcode, person, _checked(reason), signed_too)


def delete_tiles(store: Store, barcode: str, person: str, reason: str) -> None:
    """Free a slide's disk space, keeping its cells, verdicts, gallery and reports."""
    reason = _checked(reason)
    scan_ids = list(upkeep.scans_with_tiles(store, [barcode]))
    if not scan_ids:
        raise InputError(f"Slide '{barcode}' has no tiles to delete.", "Nothing was changed.")
    if not upkeep.is_summed_up(store, scan_ids[-1]):
        raise InputError(
            f"The last scan of slide '{barcode}' is unfinished, and has no gallery yet.",
            "Let it finish or resume it, or delete the whole slide.",
        )
    kept = {}
    for scan_id in scan_ids:
        points_px = upkeep.points_worth_keeping(store, scan_id)
        for tile in every_take(store, scan_id):
            if tile.id in points_px and (remnant := _remnant(store, tile, points_px[tile.id])):
                kept[tile.id] = remnant
    upkeep.remove_tiles(store, barcode, scan_ids, kept, person, reason)


def _fault(store: Store, barcode: str, tile: Tile, backup: str | Path | None) -> TileFault:
    file = store.folder / tile.path
    fault = "damaged" if file.exists() else "missing"
    with store.explaining_faults():
        repaired = backup is not None and copy_tile(Path(backup) / tile.path, file, tile.sha256)
    if repaired:
        mark_lost(store, tile.id, False)
    return TileFault(barcode, tile.path, fault, repaired)


def _checked(reason: str) -> str:
    if not reason.strip():
        raise InputError("A deletion needs a reason, for the log.", "Give one.")
    return reason.strip()


def _remnant(store: Store, tile: Tile, points_px: list[tuple[float, float]]) -> bytes | None:
    """The tile at its own size, so that crops work as before, but dark except around the points."""
    import numpy as np

    from scanner.imaging.codec import decode, encode
    from scanner.imaging.mosaic import MISSING_RGB

    try:
        pixels = decode(read_tile(store, tile))
    except (LostTileError, ImageError):
        return None
    remnant = np.full_like(pixels, MISSING_RGB[0][0])
    reach_px = round(KEPT_SIDE_UM / 2 / tile.placement.scale)
    for x_px, y_px in points_px:
        rows, columns = (
            slice(max(0, round(at) - reach_px), round(at) + reach_px) for at in (y_px, x_px)
        )
        remnant[rows, columns] = pixels[rows, columns]
    return encode(remnant, lossless=True)[0]
