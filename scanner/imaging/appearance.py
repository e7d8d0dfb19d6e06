"""What a corrected picture shows: its light, its detail and how sharp that is."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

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
_ALIKE = 0.8
_NOISY = 1e-5
"""With this much fine contrast from noise alone, no two exposures are equal."""
SPARSE_COVER = 0.05
"""Dust on the coverslip can darken up to this much of an empty field."""


class Appearance:
    """Measures of one picture, each worked out when first asked for.

    All are taken in the green, where both stains absorb, and relative to the white.
    """

    def __init__(self, pixels: NDArray[np.uint8], um_per_px: float) -> None:
        green = cv2.extractChannel(pixels, 1) if pixels.ndim == 3 else pixels
        binning = max(1, min(round(_FINE_UM / um_per_px), min(green.shape) // (2 * _STEP**2)))
        self._fine = _binned(_whole_blocks(green, binning * _STEP**2), binning) / np.float32(WHITE)
        self._medium_um = um_per_px * binning * _STEP
        self.medium = _binned(self._fine, _STEP)
        """The share of light that passes, at about 4 um a pixel."""

    @cached_property
    def brightness(self) -> float:
        """That of the background: 1 is as calibrated."""
        return float(np.quantile(self.medium[::2, ::2], 0.95))

    @cached_property
    def cover(self) -> float:
        """The share of the field that is darker than its background, in focus or not."""
        return float(np.mean(self.medium < _STAINED * self.brightness))

    @cached_property
    def fine_contrast(self) -> float:
        """Peaks narrowly at best focus."""
        return _mean_energy(self._fine) / float(self.medium.mean() + 1e-6) ** 2

    @cached_property
    def coarse_contrast(self) -> float:
        """Still slopes towards the cells from far out of focus, and hardly sees dust."""
        return _mean_energy(_binned(self.medium, 2)) / float(self.medium.mean() + 1e-6) ** 2

    @cached_property
    def sharpness(self) -> float | None:
        """The share of the edges' contrast that is finer than 4 um. None for blank glass.

        Being a ratio, it depends little on how many cells there are or how dark they are.
        """
        slope, sharpness = self._edges
        if np.count_nonzero(slope) < _MIN_EDGE_BLOCKS:
            return 0.0 if self.cover > SPARSE_COVER else None
        overall = float(np.average(sharpness, weights=slope**2))
        only_shadows = self.cover < _FEW_CELLS_COVER and overall < _SHADOW_SHARPNESS
        return None if only_shadows else overall

    def resembles(self, other: "Appearance") -> bool:
        """Whether both show the same cells in the same places, or are one frame twice."""
        if min(self.cover, other.cover) < _FEW_CELLS_COVER / 2:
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
        slope = np.sqrt(medium) / (self._medium_um * max(self.brightness, 0.1))
        sharpness = 1 - medium / np.maximum(fine, medium + 1e-12)
        return np.where(slope > _EDGE_SLOPE_PER_UM, slope, 0), sharpness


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
    energy = np.zeros_like(image)
    np.square(image[:, 1:] - image[:, :-1], out=energy[:, 1:])
    energy[1:] += np.square(image[1:] - image[:-1])
    return np.asarray(cv2.GaussianBlur(_binned(energy, side_px), (3, 3), 0.5), np.float32)
