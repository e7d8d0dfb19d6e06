"""Making the planned tiles of one picture."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import cv2
import numpy as np

from scanner.geometry import Transform
from scanner.imaging.codec import encode, encode_as_tiff, suffix_of
from scanner.imaging.faults import explaining_image_faults
from scanner.imaging.previews import thumbnail
from scanner.imaging.samples import Pixels
from scanner.readers.imported import ImportedImage
from scanner.readers.sources import Box, Raster, Source
from scanner.tiles import Take

_GLANCE_UM_PER_PX = 4.1
"""The coarsest view in which a lymphocyte still darkens a whole pixel."""
_SPECK_UM = 48.0
_SPECK_CONTRAST = 0.05
_NOISE_LEVELS = 5


@dataclass(frozen=True)
class FieldReader:
    """Threads may share it."""

    source: Source
    image: ImportedImage
    raster: Raster | None
    """None if the file's own bytes are the tile."""
    lossless: bool

    def read(self, site_number: int, box: Box) -> Take | None:
        """The tile, or None if it is a part of a large picture that shows only glass."""
        placement = Transform(x0=box.left_px, y0=box.top_px).then(self.image.placement)
        with explaining_image_faults():
            if self.raster is None:
                data = self.source.path.read_bytes()
                return Take(site_number, data, suffix_of(data), *box[2:], placement)
            pixels = (
                self.raster.read(box)
                if self.source.fits_one_tile
                else _unless_empty(self.raster, box, placement.scale)
            )
        if pixels is None:
            return None
        encoded = encode_as_tiff(pixels) if self.lossless else encode(pixels)
        return Take(site_number, *encoded, *box[2:], placement, thumbnail=thumbnail(pixels))


@contextmanager
def reading(source: Source, image: ImportedImage, lossless: bool) -> Iterator[FieldReader]:
    """A field stays as it is. Tiles cut from a lossless picture are lossless too."""
    if source.is_whole_file and source.fits_one_tile:
        yield FieldReader(source, image, None, True)
        return
    with explaining_image_faults():
        raster = source.open()
    with closing(raster):
        yield FieldReader(
            source, image, raster, lossless or source.fits_one_tile or not source.lossy
        )


def _unless_empty(raster: Raster, box: Box, um_per_px: float) -> Pixels | None:
    if raster.is_filler(box):
        return None
    scales = [um_per_px * downsample for downsample in raster.downsamples]
    glance = max((scale for scale in scales if scale <= _GLANCE_UM_PER_PX), default=um_per_px)
    level = scales.index(glance)
    if level and raster.is_filler(box, level):  # a level that was never drawn hides nothing
        level = 0
    pixels = raster.read(box, level)
    if _is_bare_glass(pixels, scales[level]):
        return None
    return raster.read(box) if level else pixels


def _is_bare_glass(pixels: Pixels, um_per_px: float) -> bool:
    """True unless some speck is darker than its surroundings. One faint nucleus keeps a tile."""
    factor = max(1, min(int(_GLANCE_UM_PER_PX / 2 / um_per_px), *pixels.shape[:2]))
    small = cv2.resize(pixels, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    side = int(_SPECK_UM / (um_per_px * factor)) | 1
    ground = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    dips = cv2.subtract(ground, small)
    limits = np.maximum(cv2.convertScaleAbs(ground, alpha=_SPECK_CONTRAST), _NOISE_LEVELS)
    return not (dips > limits).any()
