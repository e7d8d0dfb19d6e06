"""The stitched slide as a tiled, pyramidal TIFF: OME's kind, or the kind that OpenSlide reads."""

import math
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import IO, Any

import cv2
import imagecodecs
import numpy as np
from tifffile import TiffWriter

from scanner.imaging.codec import encode
from scanner.imaging.mosaic import Mosaic
from scanner.imaging.samples import Pixels
from scanner.jobs import Progress, usable_cores

TILE_PX = 512

_SHARED_LEVEL = 3
"""The level whose four quarters, each about one camera field, are drawn in parallel."""
_CLASSIC_TIFF_BYTES = 4_000_000_000

Key = tuple[int, int, int]
"""A TIFF tile's level, row and column."""


def write_pyramid(
    path: Path, mosaic: Mosaic, description: str, *, ome: bool, lossless: bool, progress: Progress
) -> None:
    """Each level halves the one before. Memory does not grow with the slide."""
    with (
        tempfile.TemporaryFile(dir=path.parent) as spool,
        ThreadPoolExecutor(min(4, usable_cores()), "pyramid") as pool,
    ):
        pyramid = _Pyramid(mosaic, lossless, spool, pool, progress)
        pyramid.draw((pyramid.levels - 1, 0, 0))
        with TiffWriter(path, bigtiff=spool.tell() > _CLASSIC_TIFF_BYTES, ome=ome) as tiff:
            for level in range(pyramid.levels):
                width_px, height_px = mosaic.size_px(2**level)
                px_per_cm = 1e4 / (mosaic.um_per_px * 2**level)
                tiff.write(
                    pyramid.encoded_tiles(level),
                    shape=(height_px, width_px, 3),
                    dtype=np.uint8,
                    photometric="rgb",
                    tile=(TILE_PX, TILE_PX),
                    compression="zlib" if lossless else "jpeg",
                    predictor=lossless,
                    resolution=(px_per_cm, px_per_cm),
                    resolutionunit="centimeter",
                    subfiletype=1 if level else 0,
                    software="papscan",
                    **({"metadata": None} if level else _first_page(pyramid, description, ome)),
                )


def _first_page(pyramid: "_Pyramid", description: str, ome: bool) -> dict[str, Any]:
    if not ome:
        return {"description": description, "metadata": None}
    scale = dict.fromkeys(("PhysicalSizeX", "PhysicalSizeY"), round(pyramid.mosaic.um_per_px, 9))
    metadata = {"axes": "YXS", "Description": description, "SignificantBits": 8, **scale}
    return {"subifds": pyramid.levels - 1, "metadata": metadata}


@dataclass
class _Pyramid:
    """Draws depth first, so that each field is decoded about once; TIFF's order comes later."""

    mosaic: Mosaic
    lossless: bool
    spool: IO[bytes]
    pool: Executor
    progress: Progress
    _spooled: dict[Key, tuple[int, int]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def levels(self) -> int:
        return 1 + math.ceil(math.log2(max(self._grid(0))))

    def draw(self, key: Key) -> Pixels:
        """Spool this tile and all beneath it, and return its part of the picture."""
        level, row, column = key
        if level:
            pixels = self._from_quarters(key)
        else:
            left_px, top_px = column * TILE_PX, row * TILE_PX
            width_px = min(TILE_PX, self.mosaic.width_px - left_px)
            height_px = min(TILE_PX, self.mosaic.height_px - top_px)
            pixels = self.mosaic.region(left_px, top_px, width_px, height_px)
        data = self._encode(_padded(pixels, TILE_PX))
        with self._lock:
            self._spooled[key] = (self.spool.tell(), self.spool.write(data))
        if level >= min(_SHARED_LEVEL, self.levels - 1):
            total = sum(math.prod(self._grid(level)) for level in range(self.levels))
            self.progress("Exporting", len(self._spooled), total)
        return pixels

    def encoded_tiles(self, level: int) -> Iterator[bytes]:
        for row, column in product(*map(range, self._grid(level))):
            offset, length = self._spooled[level, row, column]
            self.spool.seek(offset)
            yield self.spool.read(length)

    def _grid(self, level: int) -> tuple[int, int]:
        width_px, height_px = self.mosaic.size_px(2**level)
        return math.ceil(height_px / TILE_PX), math.ceil(width_px / TILE_PX)

    def _from_quarters(self, key: Key) -> Pixels:
        level, row, column = key
        rows, columns = (
            range(2 * at, min(2 * at + 2, count))
            for at, count in zip((row, column), self._grid(level - 1), strict=True)
        )
        keys = list(product([level - 1], rows, columns))
        drawn = self.pool.map(self.draw, keys) if level == _SHARED_LEVEL else map(self.draw, keys)
        halves = map(_halved, drawn)
        return np.vstack([np.hstack([next(halves) for _ in columns]) for _ in rows])

    def _encode(self, pixels: Pixels) -> bytes:
        if self.lossless:
            steps = imagecodecs.delta_encode(pixels, axis=1)
            return bytes(imagecodecs.deflate_encode(steps.tobytes(), 1))
        return encode(pixels)[0]


def _padded(pixels: Pixels, multiple_px: int) -> Pixels:
    below, beside = (-side % multiple_px for side in pixels.shape[:2])
    if not below and not beside:
        return pixels
    return np.asarray(cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_REPLICATE))


def _halved(pixels: Pixels) -> Pixels:
    even = _padded(pixels, 2)
    return np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
