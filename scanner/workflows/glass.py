"""Holding the glass on the stage against the tiles in the store."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from scanner.acquisition.glass import Point, StoredField, Visit, find_glass, is_same_glass
from scanner.acquisition.microscope import Microscope
from scanner.acquisition.plan import Area, Layout
from scanner.acquisition.tiling import Reading
from scanner.errors import ScanError, StoreError
from scanner.geometry import Transform
from scanner.imaging.codec import decode, decode_to_size
from scanner.imaging.previews import THUMBNAIL_REDUCTION
from scanner.store.database import Store
from scanner.store.pictures import read_thumbnail
from scanner.store.scans import Scan, last_scanned
from scanner.store.tiles import Tile, current_tiles, read_tile


def scanned_area(scan: Scan) -> Area:
    """Where its cells are, whatever area the profile names today."""
    assert scan.layout
    return Layout.from_record(scan.layout).area


def stored_fields(store: Store, scan_id: int) -> list[StoredField]:
    """A scan's good tiles, as far as their files are still there."""
    return [
        StoredField(
            tile.placement,
            tile.width_px,
            tile.height_px,
            Reading.from_record(tile.reading).spread.whole,
            partial(_read, store, tile),
        )
        for tile in current_tiles(store, scan_id)
        if tile.good and tile.reading and (store.folder / tile.path).exists()
    ]


def require_glass(
    scope: Microscope, barcode: str, fields: list[StoredField], visit: Visit, near_um: Point
) -> Transform:
    """From the slide's stored um to the stage's, wherever it now sits in the holder."""
    to_stage = find_glass(scope, fields, visit, near_um)
    if to_stage is None:
        raise ScanError(
            f"The glass on the stage is not the one that was scanned as '{barcode}'.",
            "Load that slide, the same way round and seated in the holder's corner.",
        )
    return to_stage


def refuse_last_glass(
    store: Store, scope: Microscope, barcode: str, instrument_name: str, visit: Visit
) -> None:
    """A slide that was left on the stage must not be filed under the next barcode."""
    for scan in last_scanned(store, instrument_name, other_than=barcode):
        if is_same_glass(scope, stored_fields(store, scan.id), visit):
            raise ScanError(
                f"The glass on the stage was just scanned as '{scan.barcode}', "
                f"so it is not scanned as '{barcode}'.",
                "Change the slide. If the earlier barcode was the wrong one, void that scan.",
            )


def _read(store: Store, tile: Tile, reduction: int) -> NDArray[np.uint8] | None:
    try:
        if reduction >= THUMBNAIL_REDUCTION:
            return decode(read_thumbnail(store, tile))
        size_px = tile.width_px // reduction, tile.height_px // reduction
        return decode_to_size(read_tile(store, tile), *size_px)
    except StoreError:
        return None
