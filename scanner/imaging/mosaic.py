"""Any region of the stitched slide, at any scale, drawn from placed tiles.

Each pixel comes whole from the tile that it lies deepest in. Nothing is blended, so a nucleus in an
overlap is never doubled, and it is the copy that the summary keeps.
"""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from scanner.errors import PapscanError
from scanner.geometry import Transform
from scanner.imaging.codec import decode_to_size
from scanner.imaging.previews import THUMBNAIL_REDUCTION, band_height_px, only_rows
from scanner.imaging.samples import Pixels

UNSCANNED_RGB = (205, 205, 205)
"""Where no tile was planned."""
MISSING_RGB = ((90, 90, 90), (255, 176, 0))
"""The stripes that stand for a planned tile that cannot be shown."""

_STRIPE_PX = 16
_GLIMPSE_PX = 256
"""A region no taller than this, as a viewer asks for, decodes only the rows that it needs."""
_ROWS_DECODED_TOGETHER = 96
"""A multiple of every height that a band can have."""
_CACHE_BYTES = 200_000_000


@dataclass(frozen=True, eq=False)
class PlacedTile:
    placement: Transform
    """From its pixels to micrometres on the slide."""
    width_px: int
    height_px: int
    read: Callable[[int], bytes] | None
    """Gives the encoded tile, which it may reduce by up to that factor, or raises a PapscanError.

    None if there is no tile to read.
    """


class Mosaic:
    """The smallest upright picture that holds every tile, at the finest tile's pixel size.

    It also spans the `frames`, which are never drawn. Threads may share it, and recently used
    tiles stay decoded.
    """

    def __init__(self, tiles: Sequence[PlacedTile], frames: Sequence[PlacedTile] = ()) -> None:
        self._tiles = tiles
        kept: LRUCache[object, Pixels] = LRUCache(_CACHE_BYTES, lambda pixels: pixels.nbytes)
        self._decoded = cached(kept, lock=threading.Lock())(_decode)
        self._has_bands: dict[int, bool] = {}
        self.um_per_px = min(tile.placement.scale for tile in tiles)
        unshifted = Transform.similarity(1 / self.um_per_px)
        boxes = np.array([_box(tile, tile.placement.then(unshifted)) for tile in (*tiles, *frames)])
        corner = boxes[:, :2].min(axis=0)
        boxes -= np.tile(corner, 2)
        self._boxes = boxes[: len(tiles)]
        self.to_px = unshifted.shifted(*(-0.5 - corner).tolist())
        """From micrometres on the slide to its pixels; (0, 0) is the first pixel's centre."""
        extent = np.ceil(boxes[:, 2:].max(axis=0) - 1e-3)
        self.width_px, self.height_px = int(extent[0]), int(extent[1])
        self.unreadable: set[int] = set()
        """The tiles, by index, that could not be read when they were drawn."""

    def size_px(self, downsample: float = 1) -> tuple[int, int]:
        return math.ceil(self.width_px / downsample), math.ceil(self.height_px / downsample)

    def region(
        self, left_px: int, top_px: int, width_px: int, height_px: int, downsample: float = 1
    ) -> Pixels:
        """RGB pixels of the mosaic reduced by `downsample`; the box is in reduced pixels."""
        picture = np.empty((height_px, width_px, 3), np.uint8)
        cv2.rectangle(picture, (0, 0), (width_px, height_px), UNSCANNED_RGB, cv2.FILLED)
        depth = np.zeros((height_px, width_px), np.float32)
        origin = (left_px, top_px) * 2
        boxes = self._boxes / downsample - origin
        boxes = np.hstack([np.floor(boxes[:, :2] + 1e-3), np.ceil(boxes[:, 2:] - 1e-3)])
        boxes = boxes.clip(0, (width_px, height_px) * 2).astype(int)
        for index in np.flatnonzero((boxes[:, 2:] > boxes[:, :2]).all(axis=1)).tolist():
            left, top, right, bottom = boxes[index].tolist()
            window = np.s_[top:bottom, left:right]
            corner_px = (left_px + left, top_px + top)
            is_glimpse = height_px <= _GLIMPSE_PX
            self._draw(index, picture[window], depth[window], *corner_px, downsample, is_glimpse)
        return picture

    def _draw(
        self,
        index: int,
        picture: Pixels,
        depth: NDArray[np.float32],
        left_px: int,
        top_px: int,
        downsample: float,
        is_glimpse: bool,
    ) -> None:
        tile = self._tiles[index]
        to_tile = (
            Transform(x0=left_px, y0=top_px)
            .then(Transform.enlarging(downsample, downsample))
            .then(self.to_px.inverse())
            .then(tile.placement.inverse())
        )
        inside = _depth_px(tile, to_tile, *depth.shape)
        wanted = _rows_under(tile, to_tile, *depth.shape) if is_glimpse else range(tile.height_px)
        if decoded := self._pixels(index, to_tile.scale, wanted):
            pixels, rows = decoded
            factors = (tile.width_px / pixels.shape[1], len(rows) / pixels.shape[0])
            to_pixels = to_tile.shifted(0, -rows.start).then(
                Transform.enlarging(*factors).inverse()
            )
            drawn = _resample(pixels, to_pixels, *depth.shape)
        else:
            inside = np.minimum(inside, 1e-6)  # any real tile covers it
            drawn = _stripes(left_px, top_px, *depth.shape)
        cv2.copyTo(drawn, (inside > depth).view(np.uint8), picture)
        np.maximum(depth, inside, out=depth)

    def _pixels(self, index: int, shrink: float, rows: range) -> tuple[Pixels, range] | None:
        """Those rows or more, reduced by the largest power of two that loses no wanted detail."""
        reduction = 2 ** max(0, math.floor(math.log2(shrink) + 0.01))
        tile = self._tiles[index]
        if (read := tile.read) is None:
            return None
        try:
            is_part = len(rows) < tile.height_px and reduction < THUMBNAIL_REDUCTION
            if is_part and index not in self._has_bands:
                self._has_bands[index] = band_height_px(read(1)) is not None
            if not (is_part and self._has_bands[index]):
                rows = range(tile.height_px)
            return self._decoded(tile, reduction, rows), rows
        except PapscanError:
            self.unreadable.add(index)
            return None


def _decode(tile: PlacedTile, reduction: int, rows: range) -> Pixels:
    assert tile.read
    data = tile.read(reduction)
    if len(rows) < tile.height_px:
        data, _ = only_rows(data, rows[0], rows[-1])
    size_px = (math.ceil(side_px / reduction) for side_px in (tile.width_px, len(rows)))
    return decode_to_size(data, *size_px)


def _box(tile: PlacedTile, to_px: Transform) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of the tile's outer edge."""
    edges_x, edges_y = (-0.5, tile.width_px - 0.5), (-0.5, tile.height_px - 0.5)
    xs, ys = zip(*(to_px(x, y) for x in edges_x for y in edges_y), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _rows_under(tile: PlacedTile, to_tile: Transform, rows: int, columns: int) -> range:
    """With a margin for interpolation, and rounded so that neighbouring regions share them."""
    ys_px = [to_tile(x, y)[1] for x in (-4, columns + 4) for y in (-4, rows + 4)]
    first, last = (int(np.clip(y_px, 0, tile.height_px - 1)) for y_px in (min(ys_px), max(ys_px)))
    step = _ROWS_DECODED_TOGETHER
    return range(first // step * step, min((last // step + 1) * step, tile.height_px))


def _depth_px(tile: PlacedTile, to_tile: Transform, rows: int, columns: int) -> NDArray[np.float32]:
    """How far inside the tile each pixel reaches; not above zero if it is wholly outside."""
    across, down = np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32)[:, None]
    slack_px = 0.49 * to_tile.scale

    def along(per_column: float, per_row: float, start: float, side_px: int) -> NDArray[np.float32]:
        from_centre = (per_column * across + (start - (side_px - 1) / 2)) + per_row * down
        np.abs(from_centre, out=from_centre)
        return np.subtract(side_px / 2 + slack_px, from_centre, out=from_centre)

    depth = along(*to_tile[:3], tile.width_px)
    return np.minimum(depth, along(*to_tile[3:], tile.height_px), out=depth)


def _resample(pixels: Pixels, to_source: Transform, rows: int, columns: int) -> Pixels:
    drawn = cv2.warpAffine(
        pixels,
        np.reshape(to_source, (2, 3)).round(9),
        (columns, rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(drawn if drawn.ndim == 3 else cv2.cvtColor(drawn, cv2.COLOR_GRAY2RGB))


def _stripes(left_px: int, top_px: int, rows: int, columns: int) -> Pixels:
    diagonal = np.add.outer(np.arange(top_px, top_px + rows), np.arange(left_px, left_px + columns))
    return np.array(MISSING_RGB, np.uint8)[diagonal // _STRIPE_PX % 2]
