"""The stitched slides that are open in viewers."""

import math
import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass, field

from scanner.imaging.mosaic import Mosaic
from scanner.imaging.previews import for_screen
from scanner.store.coverage import picture_version
from scanner.store.database import Store
from scanner.store.pictures import open_mosaic
from scanner.store.places import Layout

TILE_PX = 256

_SLIDES_KEPT_OPEN = 6
_COARSE_LEVELS = 4
"""Their few tiles are kept, since each is drawn from dozens of stored ones."""


@dataclass(frozen=True)
class View:
    version: Hashable
    mosaic: Mosaic
    layout: Layout
    _coarse: dict[tuple[int, int, int], bytes] = field(default_factory=dict)

    def tile(self, level: int, column: int, row: int) -> bytes:
        """A JPEG. Level 0 has every pixel, and each next level half as many across."""
        if jpeg := self._coarse.get((level, column, row)):
            return jpeg
        box = (column * TILE_PX, row * TILE_PX, TILE_PX, TILE_PX)
        jpeg = for_screen(self.mosaic.region(*box, 2**level))
        if level >= self.levels - _COARSE_LEVELS and max(column, row) < 2**_COARSE_LEVELS:
            self._coarse[level, column, row] = jpeg
        return jpeg

    @property
    def levels(self) -> int:
        longest_px = max(self.mosaic.width_px, self.mosaic.height_px, TILE_PX)
        return math.ceil(math.log2(longest_px / TILE_PX)) + 1


class Views:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._open: OrderedDict[tuple[int, int | None], View] = OrderedDict()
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
            self._open.move_to_end(key)
            if len(self._open) > _SLIDES_KEPT_OPEN:
                self._open.popitem(last=False)
            return self._open[key]

    def _load(self, version: Hashable, scan_id: int, run_id: int | None) -> View:
        mosaic = open_mosaic(self._store, scan_id, run_id)
        with self._store.read() as db:
            return View(version, mosaic, Layout(db, scan_id, run_id))
