"""What every image format is read into: one picture, described by its header alone."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scanner.errors import ImageError
from scanner.geometry import Transform
from scanner.imaging.codec import decode
from scanner.imaging.samples import Pixels

MAX_FIELD_PIXELS = 25_000_000
MAX_FIELD_SIDE_PX = 8192
"""A larger picture is cut into tiles."""
MAX_PIXELS_IN_MEMORY = 200_000_000
MAX_STREAMED_PIXELS = 100_000_000_000
MAX_STREAMED_SIDE_PX = 1_000_000

UM_PER_PX_RANGE = (0.05, 10.0)
"""Wider than any light microscope's, and finer than any screen's or printer's dots."""


class Box(NamedTuple):
    left_px: int
    top_px: int
    width_px: int
    height_px: int


class Raster(ABC):
    """An open picture. Threads may share it."""

    downsamples: Sequence[float] = (1.0,)
    """How much each level of its pyramid is reduced."""

    @abstractmethod
    def read(self, box: Box, level: int = 0) -> Pixels:
        """RGB or grey pixels. The box is in full-size pixels at every level."""

    def is_filler(self, box: Box, level: int = 0) -> bool:
        """True if the file shows, without being decoded, that the box is all of one colour."""
        return False

    @abstractmethod
    def close(self) -> None: ...


class DecodedRaster(Raster):
    """A format that can only be decoded whole."""

    def __init__(self, path: Path) -> None:
        self._pixels = decode(path.read_bytes())

    def read(self, box: Box, level: int = 0) -> Pixels:
        left, top, width, height = box
        return self._pixels[top : top + height, left : left + width]

    def close(self) -> None:
        del self._pixels


@dataclass(frozen=True)
class Source:
    path: Path
    width_px: int
    height_px: int
    open: Callable[[], Raster]
    um_per_px: float | None = None
    """As its metadata says."""
    is_whole_file: bool = True
    """Decoding the file's bytes gives this picture, and they hold no other, such as a label."""
    lossy: bool = False
    stage_um: tuple[float, float] | None = None
    """Where its centre was taken."""
    axes: Transform = Transform()  # noqa: RUF009
    """How its pixels are turned or mirrored on the stage, at unit scale."""
    positions_planned: int = 0
    """How many pictures its acquisition set out to take, if it says."""
    simulated: bool = False

    @property
    def fits_one_tile(self) -> bool:
        sides = (self.width_px, self.height_px)
        return max(sides) <= MAX_FIELD_SIDE_PX and sides[0] * sides[1] <= MAX_FIELD_PIXELS


def believable_size(x_um: float | None, y_um: float | None) -> float | None:
    """The recorded pixel size, unless it is a program's default, such as 72 or 96 dpi."""
    if not x_um or not UM_PER_PX_RANGE[0] <= x_um < UM_PER_PX_RANGE[1]:
        return None
    if y_um and abs(y_um / x_um - 1) > 0.02:
        raise ImageError(
            f"Its pixels are {x_um:.3g} by {y_um:.3g} um, not square.",
            "Resample it to square pixels.",
        )
    return x_um


def check_fits_memory(pixels: int) -> None:
    if pixels > MAX_PIXELS_IN_MEMORY:
        raise ImageError(
            f"It is too large: {pixels / 1e6:,.0f} megapixels would have to be read at once, "
            f"and the limit is {MAX_PIXELS_IN_MEMORY / 1e6:.0f}.",
            "Save it as a tiled TIFF.",
        )


def check_streamable(source: Source) -> None:
    sides = (source.width_px, source.height_px)
    if sides[0] * sides[1] > MAX_STREAMED_PIXELS or max(sides) > MAX_STREAMED_SIDE_PX:
        raise ImageError(
            f"It is too large at {sides[0]:,} x {sides[1]:,} pixels: the limit is "
            f"{MAX_STREAMED_PIXELS / 1e9:.0f} gigapixels, and {MAX_STREAMED_SIDE_PX:,} a side.",
            "Save the cell spot alone, or a lower magnification.",
        )
