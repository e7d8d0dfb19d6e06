"""Slide scanners' own formats, through OpenSlide."""

from functools import partial
from pathlib import Path

import numpy as np
import openslide

from scanner.errors import ImageError
from scanner.imaging.samples import Pixels, to_rgb_or_grey
from scanner.readers.sources import Box, Raster, Source, believable_size


class _SlideRaster(Raster):
    def __init__(self, path: Path) -> None:
        self._slide = openslide.OpenSlide(path)
        self.downsamples = self._slide.level_downsamples

    def read(self, box: Box, level: int = 0) -> Pixels:
        size = [max(1, int(side / self.downsamples[level])) for side in box[2:]]
        region = self._slide.read_region((box.left_px, box.top_px), level, (size[0], size[1]))
        return to_rgb_or_grey(np.asarray(region))

    def close(self) -> None:
        self._slide.close()


def whole_slide_sources(path: Path, dicom_series: set[str]) -> list[Source]:
    """The slide, unless it is in `dicom_series` already: each file of a series opens all of it."""
    path.open("rb").close()  # OpenSlide calls a file that it may not read unsupported
    try:
        slide = openslide.OpenSlide(path)
    except openslide.OpenSlideUnsupportedFormatError as error:
        raise ImageError(
            "It is cut off, or not a whole-slide file that OpenSlide knows.",
            "Copy it again, or convert it to a tiled TIFF.",
        ) from error
    with slide:
        facts, (width_px, height_px) = dict(slide.properties), slide.dimensions
    if series := facts.get("dicom.SeriesInstanceUID"):
        if series in dicom_series:
            return []
        dicom_series.add(series)
    size_um = (float(facts.get(f"openslide.mpp-{axis}", 0)) for axis in "xy")
    source = Source(
        path,
        width_px,
        height_px,
        partial(_SlideRaster, path),
        um_per_px=believable_size(*size_um),
        is_whole_file=False,
        lossy=True,
    )
    return [source]
