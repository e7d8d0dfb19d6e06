"""Reading a TIFF of any size a region at a time."""

import math
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import TiffFile, TiffPage, TiffPages

from scanner.imaging.samples import Pixels, to_rgb_or_grey
from scanner.imaging.tiffs import page_bits, page_pixels
from scanner.readers.sources import Box, Raster, check_fits_memory

_BAND_PX = 4096
"""No region is taller."""
_SEGMENTS_SAMPLED = 64

PageKey = tuple[int, int | None]
"""A page's place in the file, then its place among that page's SubIFDs."""


class TiffRaster(Raster):
    """`levels` has each level's pages, largest first: one, or the red, green and blue ones."""

    def __init__(self, path: Path, levels: Sequence[Sequence[PageKey]], bits: int | None) -> None:
        self._tiff = TiffFile(path)
        try:
            self._tiff.filehandle.set_lock(True)
            self._levels = [[_Plane(page_at(self._tiff, key)) for key in keys] for keys in levels]
            full = self._levels[0]
            # Once for the whole picture, or a dark tile would be scaled unlike its neighbours.
            self._bits = max(page_bits(plane.page, plane.sample(), bits) for plane in full)
        except BaseException:
            self.close()
            raise
        width_px = full[0].page.imagewidth
        self.downsamples = [width_px / planes[0].page.imagewidth for planes in self._levels]

    def read(self, box: Box, level: int = 0) -> Pixels:
        planes = [plane.read(self._at(box, level), self._bits) for plane in self._levels[level]]
        return to_rgb_or_grey(planes[0] if len(planes) == 1 else np.dstack(planes))

    def is_filler(self, box: Box, level: int = 0) -> bool:
        return all(plane.is_filler(self._at(box, level)) for plane in self._levels[level])

    def close(self) -> None:
        self._tiff.close()

    def _at(self, box: Box, level: int) -> Box:
        left, top, width, height = (int(side / self.downsamples[level]) for side in box)
        return Box(left, top, max(1, width), max(1, height))


def page_at(tiff: TiffFile, key: PageKey) -> TiffPage:
    page = tiff.pages.get(key[0]).aspage()
    return page if key[1] is None else TiffPages(page).get(key[1]).aspage()


def check_band(page: TiffPage) -> None:
    """A strip spans the picture, so a row of regions needs all the strips that it crosses."""
    rows = page.tilelength if page.is_tiled else min(page.imagelength, page.rowsperstrip + _BAND_PX)
    if not page.is_memmappable:
        check_fits_memory(rows * (page.tilewidth or page.imagewidth))


class _Plane:
    """One page, whose segments are its tiles or strips."""

    def __init__(self, page: TiffPage) -> None:
        self.page = page
        self._mapped = page.is_memmappable and not page.is_tiled
        self._height_px = page.tilelength or min(page.rowsperstrip, page.imagelength)
        self._width_px = page.tilewidth or page.imagewidth
        self._rows = math.ceil(page.imagelength / self._height_px)
        self._columns = math.ceil(page.imagewidth / self._width_px)
        self._decode = page.decode
        self._one_at_a_time = threading.Lock()
        strips = math.ceil(_BAND_PX / self._height_px) + 1
        self._strip = lru_cache(strips)(self._segment)
        self._is_flat = lru_cache(8)(self._decodes_flat)

    def read(self, box: Box, bits: int) -> Pixels:
        left, top = box.left_px, box.top_px
        right = min(left + box.width_px, self.page.imagewidth)
        bottom = min(top + box.height_px, self.page.imagelength)
        if self._mapped:
            return page_pixels(self.page, self._uncompressed(left, top, right, bottom), bits)
        shape = (bottom - top, right - left, self.page.samplesperpixel)
        samples = np.empty(shape, self.page.dtype)
        for row, column in self._segments_in(box):
            y, x = row * self._height_px - top, column * self._width_px - left
            part = samples[max(0, y) : y + self._height_px, max(0, x) : x + self._width_px]
            if (segment := self._cached_segment(row, column)) is None:
                part[:] = 2**self.page.bitspersample - 1
            else:
                part[:] = segment[max(0, -y) :, max(0, -x) :][: len(part), : part.shape[1]]
        return page_pixels(self.page, samples, bits)

    def is_filler(self, box: Box) -> bool:
        """Scanners leave out the tiles that they skip, or repeat one blank tile."""
        if not self.page.is_tiled or self.page.shaped[0] > 1:
            return False
        indices = [row * self._columns + column for row, column in self._segments_in(box)]
        if len({self.page.databytecounts[index] for index in indices}) > 1:
            return False
        first = self._encoded(indices[0])
        return all(self._encoded(index) == first for index in indices) and self._is_flat(first)

    def sample(self) -> Iterator[Any]:
        """Parts from all over the page, read only if they are asked for."""
        if self._mapped:
            step = math.ceil(self.page.imagelength / _SEGMENTS_SAMPLED)
            for top in range(0, self.page.imagelength, step):
                yield self._uncompressed(0, top, self.page.imagewidth, top + 1)
            return
        present = np.flatnonzero(self.page.databytecounts[: self._rows * self._columns])
        for index in present[:: len(present) // _SEGMENTS_SAMPLED + 1].tolist():
            yield self._cached_segment(*divmod(index, self._columns))

    def _segments_in(self, box: Box) -> Iterator[tuple[int, int]]:
        left, top, width, height = box
        rows = min(self._rows, math.ceil((top + height) / self._height_px))
        columns = min(self._columns, math.ceil((left + width) / self._width_px))
        return product(range(top // self._height_px, rows), range(left // self._width_px, columns))

    def _decodes_flat(self, data: bytes) -> bool:
        return not data or not np.ptp(self._decoded(data, 0), axis=(0, 1)).any()

    def _uncompressed(self, left: int, top: int, right: int, bottom: int) -> NDArray[Any]:
        """Mapped afresh each time, so that the pages read do not stay in this process's memory."""
        tiff, dtype = self.page.parent, np.dtype(self.page.dtype)
        planes = np.memmap(
            tiff.filehandle.path,
            dtype.newbyteorder(tiff.byteorder),
            "r",
            self.page.dataoffsets[0],
            self.page.shaped,
        )
        return np.concatenate(planes[:, 0, top:bottom, left:right], axis=2, dtype=dtype)

    def _cached_segment(self, row: int, column: int) -> NDArray[Any] | None:
        if self.page.is_tiled:
            return self._segment(row, column)
        with self._one_at_a_time:
            return self._strip(row, column)

    def _segment(self, row: int, column: int) -> NDArray[Any] | None:
        """None where a sparse file has left it out."""
        planes = []
        for plane in range(self.page.shaped[0]):
            index = (plane * self._rows + row) * self._columns + column
            if not (data := self._encoded(index)):
                return None
            planes.append(self._decoded(data, index))
        return planes[0] if len(planes) == 1 else np.concatenate(planes, axis=2)

    def _encoded(self, index: int) -> bytes:
        file = self.page.parent.filehandle
        with file.lock:
            file.seek(self.page.dataoffsets[index])
            return file.read(self.page.databytecounts[index])

    def _decoded(self, data: bytes, index: int) -> NDArray[Any]:
        tables = {"jpegtables": self.page.jpegtables, "jpegheader": self.page.jpegheader}
        return np.asarray(self._decode(data, index, **tables)[0])[0]
