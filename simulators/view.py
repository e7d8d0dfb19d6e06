"""A grid of pixels laid on the glass, and what can be seen through one."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Image = NDArray[Any]
"""Of float32. OpenCV's annotations do not carry the type through."""


def rotation(degrees: float) -> Floats:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


@dataclass(frozen=True)
class View:
    """Pixel (x, y) has its centre at ``axes @ (x, y) + origin_um``. Pixels are square."""

    axes: Floats
    origin_um: Floats
    width_px: int
    height_px: int

    @property
    def um_per_px(self) -> float:
        return math.hypot(*self.axes[0])

    def to_pixels(self, points_um: Floats) -> Floats:
        return (points_um - self.origin_um) @ self.axes / self.um_per_px**2

    def window(self, left: int, top: int, width_px: int, height_px: int) -> View:
        return View(self.axes, self.origin_um + self.axes @ (left, top), width_px, height_px)

    def padded(self, margin_px: int) -> View:
        both = 2 * margin_px
        return self.window(-margin_px, -margin_px, self.width_px + both, self.height_px + both)

    def coarser(self, factor: int) -> View:
        """The same ground, with each square of `factor` pixels as one."""
        return replace(
            self,
            axes=self.axes * factor,
            origin_um=self.origin_um + self.axes.sum(axis=1) * (factor - 1) / 2,
            width_px=math.ceil(self.width_px / factor),
            height_px=math.ceil(self.height_px / factor),
        )

    def touches(self, centres_um: Floats, reach_um: Floats) -> NDArray[np.bool_]:
        """Which things may show, given a column of radii or their reach along each pixel axis."""
        half = np.array([self.width_px, self.height_px]) / 2
        beyond_px = np.abs(self.to_pixels(centres_um) - half) - half
        along_x, along_y = (beyond_px < reach_um / self.um_per_px + 2).T
        return along_x & along_y


class Layer(Protocol):
    """Something flat that absorbs light."""

    @property
    def blur_um(self) -> float:
        """The sigma that the lens adds to it at best focus."""

    def near(self, view: View) -> Layer:
        """The part that can show in `view`, for drawing it piece by piece."""

    def transmittance(self, view: View) -> Image:
        """The share of red, green and blue light that passes: (height, width, 3)."""
