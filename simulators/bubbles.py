"""Air under the coverslip: a dark, refracting rim round a haze of unmounted cells."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numba
import numpy as np

from simulators.optics import Projection
from simulators.view import Floats, Image, Layer, View

_HAZE_SIGMA_UM = 5.0
_HAZE_TRANSMITTANCE = 0.85
_RIM_UM = 9.0


@dataclass(frozen=True)
class Bubbles:
    """A layer, seen through them."""

    beneath: Layer
    discs_um: Floats
    """Rows of x, y and radius."""

    @property
    def blur_um(self) -> float:
        return self.beneath.blur_um

    def near(self, view: View) -> Layer:
        beneath = self.beneath.near(view.padded(math.ceil(5 * _HAZE_SIGMA_UM / view.um_per_px)))
        discs_um = self.discs_um[view.touches(self.discs_um[:, :2], self.discs_um[:, 2:])]
        return Bubbles(beneath, discs_um) if len(discs_um) else beneath

    def transmittance(self, view: View) -> Image:
        image = self.beneath.transmittance(view)
        haze = Projection(self.beneath, view, _HAZE_SIGMA_UM).draw(view)
        for disc_um in self.discs_um:
            x_px, y_px = view.to_pixels(disc_um[:2])
            _cover(image, haze, x_px, y_px, disc_um[2], view.um_per_px)
        return image


@numba.njit(nogil=True, cache=True, fastmath=True)
def _cover(
    image: Image, haze: Image, x_px: float, y_px: float, radius_um: float, um_per_px: float
) -> None:
    height, width, _ = image.shape
    for y in range(height):
        for x in range(width):
            depth_um = radius_um - math.sqrt((x - x_px) ** 2 + (y - y_px) ** 2) * um_per_px
            if depth_um <= 0:
                continue
            inside = min(depth_um / um_per_px, 1.0)
            passed = _HAZE_TRANSMITTANCE * min(0.08 + (depth_um / _RIM_UM) ** 4, 1.0)
            for channel in range(3):
                change = np.float32(passed) * haze[y, x, channel] - image[y, x, channel]
                image[y, x, channel] += inside * change
