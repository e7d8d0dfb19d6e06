"""What a corrected picture shows: its light, its detail and how sharp that is."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel
from scanner.imaging.correction import WHITE

Plane = NDArray[np.float32]

_FINE_UM = 1.1
"""Binning to this hides most sensor noise and keeps a nucleus's edge."""
_STEP = 4
"""Fine pixels along a medium pixel, and medium pixels along a block."""
_STAINED = 0.92
"""What passes less of the background's light than this is more than blank glass."""
_EDGE_SLOPE_PER_UM = 0.008
"""Shadows of dust on the coverslip are flatter than this; cells near focus are steeper."""
_MIN_EDGE_BLOCKS = 4
_CRISP = 0.4
_FEW_CELLS_COVER = 0.006
_SHADOW_SHARPNESS = 0.15
_COLOURLESS_WEIGHT = 0.01
"""Enough to focus a grey picture by, and too little for dust to outweigh a few stained cells."""
_MIN_HUE = 0.12
"""Blue differs from green by more than this share of a dye's shade."""
_MIN_SHADE_UM2 = 1_000.0
_ALIKE = 0.8
_NOISY = 1e-5
"""With this much fine contrast from noise alone, no two exposures are equal."""
SPARSE_COVER = 0.05
"""Dust on the coverslip can darken up to this much of an empty field."""


class Appearance:
    """Measures of one picture, each worked out when first asked for.

    They are taken in the green, where both stains absorb, and relative to the white.
    """

    def __init__(self, pixels: NDArray[np.uint8], um_per_px: float) -> None:
        most = min(pixels.shape[:2]) // (2 * _STEP**2)
        self._binning = max(1, min(round(_FINE_UM / um_per_px), most))
        self._pixels = pixels
        self._fine = self._passed(channel=1)
        self.medium_um = um_per_px * self._binning * _STEP
        self.medium = _binned(self._fine, _STEP)
        """The share of light that passes, at about 4 um a pixel."""

    @cached_property
    def brightness(self) -> float:
        """That of the background: 1 is as calibrated."""
        return float(np.quantile(self.medium[::2, ::2], 0.95))

    @cached_property
    def cover(self) -> float:
        """The share of the field that is darker than its background, in focus or not."""
        return float(self._shaded.mean())

    @cached_property
    def is_dyed(self) -> bool:
        """Whether what covers it has a colour, as cells do and dust does not."""
        green, blue = self.medium[self._shaded], self._medium_blue[self._shaded]
        return bool(np.abs(blue - green).sum() > _MIN_HUE * (self.brightness - green).sum())

    @property
    def is_blank(self) -> bool:
        """Too empty to be told from another place."""
        return self.cover < _FEW_CELLS_COVER / 2

    @cached_property
    def fine_contrast(self) -> float:
        """Peaks narrowly at best focus."""
        return _mean_energy(self._fine) / float(self.medium.mean() + 1e-6) ** 2

    @cached_property
    def coarse_contrast(self) -> float:
        """Still slopes towards the cells from far out of focus.

        It is mostly that of green against blue, which every dye has and dust lacks.
        """
        green, blue = _binned(self.medium, 2), _binned(self._medium_blue, 2)
        energy = _mean_energy(green - blue) + _COLOURLESS_WEIGHT * _mean_energy(green)
        return energy / float(self.medium.mean() + 1e-6) ** 2

    @cached_property
    def sharpness(self) -> float | None:
        """The share of the edges' contrast that is finer than 4 um. None for blank glass.

        Being a ratio, it depends little on how many cells there are or how dark they are.
        """
        slope, sharpness = self._edges
        if np.count_nonzero(slope) < _MIN_EDGE_BLOCKS:
            some = self._shaded.sum() * self.medium_um**2 > _MIN_SHADE_UM2
            return 0.0 if self.cover > SPARSE_COVER or (some and self.is_dyed) else None
        overall = float(np.average(sharpness, weights=slope**2))
        only_shadows = self.cover < _FEW_CELLS_COVER and overall < _SHADOW_SHARPNESS
        return None if only_shadows and not self.is_dyed else overall

    def resembles(self, other: "Appearance") -> bool:
        """Whether both show the same cells in the same places, or are one frame twice."""
        if self.is_blank or other.is_blank:
            return np.array_equal(self.medium, other.medium) and self.fine_contrast > _NOISY
        steps, others = np.diff(self.medium), np.diff(other.medium)
        return bool(np.vdot(steps, others) > _ALIKE * cv2.norm(steps) * cv2.norm(others))

    @cached_property
    def detail(self) -> NDArray[np.bool_]:
        """The blocks, about 18 um wide, that hold something in focus."""
        slope, sharpness = self._edges
        return (slope > 0) & (sharpness > _CRISP)

    @cached_property
    def _edges(self) -> tuple[Plane, Plane]:
        """For each block, the slope of its edges (0 if it has none) and their sharpness."""
        fine = _block_energy(self._fine, _STEP**2)
        medium = _block_energy(self.medium, _STEP)
        fine = (fine - np.quantile(fine, 0.05)) * _STEP**2  # the emptiest blocks show the noise
        slope = np.sqrt(medium) / (self.medium_um * max(self.brightness, 0.1))
        sharpness = 1 - medium / np.maximum(fine, medium + 1e-12)
        return np.where(slope > _EDGE_SLOPE_PER_UM, slope, 0), sharpness

    @cached_property
    def _shaded(self) -> NDArray[np.bool_]:
        return self.medium < _STAINED * self.brightness

    @cached_property
    def _medium_blue(self) -> Plane:
        return _binned(self._passed(channel=2), _STEP)

    def _passed(self, channel: int) -> Plane:
        """The share of that light that passes, in fine pixels."""
        pixels = self._pixels
        plane = cv2.extractChannel(pixels, channel) if pixels.ndim == 3 else pixels
        fine = _binned(_whole_blocks(plane, self._binning * _STEP**2), self._binning)
        fine *= np.float32(1 / WHITE)
        return fine


def _whole_blocks(image: NDArray[Any], side_px: int) -> NDArray[Any]:
    height, width = (length - length % side_px for length in image.shape)
    return image[:height, :width]


def _binned(image: NDArray[Any], factor: int) -> Plane:
    size = [side // factor for side in image.shape[::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.float32)


def _mean_energy(image: Plane) -> float:
    across = cv2.norm(image[:, 1:], image[:, :-1], cv2.NORM_L2SQR)
    return (across + cv2.norm(image[1:], image[:-1], cv2.NORM_L2SQR)) / image.size


def _block_energy(image: Plane, side_px: int) -> Plane:
    """The mean squared step between neighbours, shared a little among adjoining blocks."""
    strips = _strip_energy(image, side_px)
    energy = strips.reshape(len(strips), -1, side_px).mean(axis=2) / side_px
    return np.asarray(cv2.GaussianBlur(energy, (3, 3), 0.5), np.float32)


@kernel
def _strip_energy(image: Plane, rows: int) -> Plane:
    """The squared steps to the left and upwards, summed down each strip of so many rows."""
    height, width = image.shape
    strips = np.zeros((height // rows, width), np.float32)
    for y in range(height):
        row, above, sums = image[y], image[max(y - 1, 0)], strips[y // rows]
        sums[0] += (row[0] - above[0]) ** 2
        for x in range(width - 1):
            left, up = row[x + 1] - row[x], row[x + 1] - above[x + 1]
            sums[x + 1] += left * left + up * up
    return strips
