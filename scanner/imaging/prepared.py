"""An image made ready for analysis: at the model's scale, with its white known."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel

BLANK = 240
"""The level of bare glass in `Prepared.grey`. The room above it keeps noise from clipping."""

_SAME_SCALE = 0.01
_SAMPLES_A_SIDE = 128


@dataclass(frozen=True)
class Prepared:
    pixels: NDArray[np.uint8]
    """The original RGB or grey values, resampled and otherwise untouched."""
    white: NDArray[np.float32]
    """The level of bare glass in each channel of `pixels`; at least 1."""
    grey: NDArray[np.uint8]
    """Linear in `pixels`, with bare glass at `BLANK` whatever the lamp's colour and power."""
    um_per_px: float
    source_shape: tuple[int, int]

    def to_source(self, xy_px: NDArray) -> NDArray[np.float64]:
        """Map (n, 2) positions here to the pixels of the image that was prepared."""
        return (xy_px + 0.5) * self._shrink - 0.5

    def from_source(self, xy_px: NDArray) -> NDArray[np.float64]:
        return (xy_px + 0.5) / self._shrink - 0.5

    @property
    def _shrink(self) -> NDArray[np.float64]:
        return np.divide(self.source_shape, self.grey.shape)[::-1]


def prepare(pixels: NDArray[np.uint8], um_per_px: float, model_um_per_px: float) -> Prepared:
    """Resample an RGB or grey image to a model's scale, and take the white from it."""
    source_shape = pixels.shape[0], pixels.shape[1]
    zoom = um_per_px / model_um_per_px
    if abs(zoom - 1) > _SAME_SCALE:
        size = [max(1, round(side * zoom)) for side in source_shape[::-1]]
        method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=method))
        um_per_px = model_um_per_px
    pixels = np.require(
        pixels, requirements=["C", "W"]
    )  # numba would compile anew for any other layout
    white = _white(pixels)
    return Prepared(pixels, white, _grey(pixels, white), um_per_px, source_shape)


def sample(image: NDArray) -> NDArray:
    """A sparse grid of pixels, enough for a histogram."""
    rows, columns = (max(1, side // _SAMPLES_A_SIDE) for side in image.shape[:2])
    return image[::rows, ::columns]


def _white(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The typical colour of the brightest tenth, so a glint or a hot pixel does not set it."""
    colours = np.atleast_3d(sample(pixels))
    colours = colours.reshape(-1, colours.shape[2]).astype(np.float32)
    brightness = colours @ np.ones(colours.shape[1], np.float32)
    brightest = colours[brightness >= np.quantile(brightness, 0.9)]
    return np.maximum(np.median(brightest, axis=0), 1)


def _grey(pixels: NDArray[np.uint8], white: NDArray[np.float32]) -> NDArray[np.uint8]:
    gains = BLANK / white
    if pixels.ndim == 2:
        return np.asarray(cv2.convertScaleAbs(pixels, alpha=float(gains[0])))
    # Haematoxylin and thionin absorb both red and green; each counterstain spares one of the two.
    grey = np.empty(pixels.shape[:2], np.uint8)
    _mix_red_and_green(pixels.ravel(), gains[0] / 2, gains[1] / 2, grey.ravel())
    return grey


@kernel
def _mix_red_and_green(rgb: NDArray, red: float, green: float, grey: NDArray) -> None:
    for pixel in range(len(grey)):
        level = np.int32(red * rgb[3 * pixel] + green * rgb[3 * pixel + 1] + np.float32(0.5))
        grey[pixel] = min(level, np.int32(255))
