"""The stitched slides that are open in viewers."""

import math
import threading
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from cachetools import LRUCache

from scanner.imaging.mosaic import Mosaic
from scanner.imaging.previews import for_screen
from scanner.imaging.samples import Pixels
from scanner.store.coverage import picture_version
from scanner.store.database import Store
from scanner.store.pictures import open_mosaic
from scanner.store.places import Layout

TILE_PX = 256

_SLIDES_KEPT_OPEN = 6
_COARSE_LEVELS = 4
"""Each of their tiles spans dozens of stored ones, so they are cut from one kept picture."""


@dataclass(frozen=True)
class View:
    version: Hashable
    mosaic: Mosaic
    layout: Layout

    @cached_property
    def coarse(self) -> dict[int, Pixels]:
        return _coarse_levels(self.mosaic)

    def tile(self, level: int, column: int, row: int) -> bytes:
        """A JPEG. Level 0 has every pixel, and each next level half as many across."""
        corner_px = (column * TILE_PX, row * TILE_PX)
        kept = self.coarse.get(level)
        if kept is not None and max(corner_px) < len(kept):
            return for_screen(kept[corner_px[1] :, corner_px[0] :][:TILE_PX, :TILE_PX])
        return for_screen(self.mosaic.region(*corner_px, TILE_PX, TILE_PX, 2**level))


def _coarse_levels(mosaic: Mosaic) -> dict[int, Pixels]:
    """Up to the level at which the whole slide is one tile."""
    top = math.ceil(math.log2(max(mosaic.width_px, mosaic.height_px, TILE_PX) / TILE_PX))
    finest = max(0, top + 1 - _COARSE_LEVELS)
    side_px = TILE_PX << (top - finest)
    pictures = {finest: mosaic.region(0, 0, side_px, side_px, 2**finest)}
    for level in range(finest, top):
        size_px = (len(pictures[level]) // 2,) * 2
        pictures[level + 1] = np.asarray(
            cv2.resize(pictures[level], size_px, interpolation=cv2.INTER_AREA)
        )
    return pictures


class Views:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._open: LRUCache[tuple[int, int | None], View] = LRUCache(_SLIDES_KEPT_OPEN)
        self._lock = threading.Lock()

    def get(self, scan_id: int, run_id: int | None, *, refresh: bool = False) -> View:
        """With `refresh`, as when a viewer opens, tiles that came or went since are noticed."""
        key = (scan_id, run_id)
        with self._lock:
            known = self._open.get(key)
            if known is None or refresh:
                version = picture_version(self._store, *key)
                if known is None or known.version != version:
                    self._open[key] = self._load(version, *key)
            return self._open[key]

    def _load(self, version: Hashable, scan_id: int, run_id: int | None) -> View:
        mosaic = open_mosaic(self._store, scan_id, run_id)
        with self._store.read() as db:
            return View(version, mosaic, Layout(db, scan_id, run_id))
