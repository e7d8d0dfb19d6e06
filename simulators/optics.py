"""The objective: what defocus does to the picture of a layer."""

import math

import cv2
import numpy as np

from simulators.view import Image, Layer, View

_MAX_SIGMA_PX = 64.0
"""Beyond this, a blurred field is featureless already."""
_COARSE_SIGMA_PX = 0.8
"""A blur of several times this is drawn with as many times larger pixels."""
_MAX_FACTOR = 16


def blur_sigma_um(defocus_um: float, depth_of_field_um: float) -> float:
    """The cone of light widens with the aperture that gives this depth of field."""
    aperture = math.sqrt(0.71 / depth_of_field_um)
    return 0.4 * aperture * abs(defocus_um)


class Projection:
    """One layer through the objective, to be drawn in pieces small enough for the CPU's cache."""

    def __init__(self, layer: Layer, field: View, defocus_sigma_um: float) -> None:
        sigma_px = min(math.hypot(layer.blur_um, defocus_sigma_um) / field.um_per_px, _MAX_SIGMA_PX)
        self._factor = 2 ** int(math.log2(np.clip(sigma_px / _COARSE_SIGMA_PX, 1, _MAX_FACTOR)))
        # Larger pixels, and enlarging them again, do some of the blurring.
        self._sigma_px = math.sqrt(sigma_px**2 - (self._factor**2 - 1) / 4) / self._factor
        self._margin_px = round(2.6 * self._sigma_px)
        self._layer = layer.near(field.padded((self._margin_px + 2) * self._factor))

    def draw(self, view: View) -> Image:
        """The transmittance in a part of the field."""
        if self._factor == 1:
            return self._blurred(view)
        factor = self._factor
        coarse = self._blurred(view.coarser(factor).padded(1))
        enlarged = cv2.resize(coarse, None, fx=factor, fy=factor)
        return enlarged[factor : factor + view.height_px, factor : factor + view.width_px]

    def _blurred(self, view: View) -> Image:
        margin = self._margin_px
        image = self._layer.transmittance(view.padded(margin))
        if margin:
            cv2.GaussianBlur(image, (2 * margin + 1,) * 2, self._sigma_px, image)
        return image[margin : margin + view.height_px, margin : margin + view.width_px]
