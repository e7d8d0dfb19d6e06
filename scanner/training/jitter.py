"""Random changes that stand for another lab's stain, optics and camera."""

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.second_look import CROP_PX, density, levels

Image = NDArray[np.float32]

DENSITY_OF_LEVEL = density(np.arange(256))
_STAINED_DENSITY = 0.12
_NOISE_ROWS = 40 * CROP_PX


class Palette(NamedTuple):
    """The root of the second moment of a field's stain colours, and its inverse.

    One field's `root` after another's `inverse` gives the second field the colours of the first.
    """

    root: NDArray[np.float64]
    inverse: NDArray[np.float64]


def palette_of(densities: NDArray) -> Palette:
    colours = densities.reshape(-1, 3).astype(np.float64)
    colours = np.vstack([colours[colours.mean(axis=1) > _STAINED_DENSITY], np.ones(3)])
    moment = colours.T @ colours
    spreads, axes = np.linalg.eigh(moment / np.trace(moment) + 4e-4 * np.eye(3))
    return Palette((axes * spreads**0.5) @ axes.T, (axes * spreads**-0.5) @ axes.T)


def to_density(rgb: NDArray[np.uint8]) -> Image:
    return np.asarray(cv2.LUT(rgb, DENSITY_OF_LEVEL))


class Jitter(Random):
    """A seeded source of changes to crops of `CROP_PX` a side."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.arrays = np.random.default_rng(seed)
        colour, shade = (self.arrays.normal(size=(_NOISE_ROWS, CROP_PX, n)) for n in (3, 1))
        self._noise = (0.6 * colour + shade).astype(np.float32)

    def chance(self, share: float) -> bool:
        return self.random() < share

    def factor(self, spread: float) -> float:
        return math.exp(self.gauss(0, spread))

    def placing(self, xy_px: NDArray, zoom: float, shake_px: float) -> NDArray[np.float64]:
        """An affine map onto a crop: turned, perhaps mirrored, and with `xy_px` near its middle."""
        angle, stretch = self.uniform(0, math.tau), self.factor(0.05)
        across, down = zoom * stretch * self.choice((-1, 1)), zoom / stretch
        cos, sin = math.cos(angle), math.sin(angle)
        x, y = xy_px.tolist()
        return np.array(
            [
                (a, b, (CROP_PX - 1) / 2 + self.gauss(0, shake_px) - a * x - b * y)
                for a, b in ((across * cos, -across * sin), (down * sin, down * cos))
            ]
        )

    def restain(self, densities: Image, recolour: NDArray | None = None) -> Image:
        """Mix the channels' densities, change their strength, misjudge the white, or go grey."""
        mix = self.arrays.normal(0, (0.04, 0.04, 0.04, 0.02), (3, 4))
        mix[:, :3] += np.eye(3) if recolour is None else recolour
        mix *= self.factor(0.25)
        mix[:, 3] += self.gauss(0, 0.03)
        if self.chance(0.1):  # as if under other cells
            mix[:, 3] += self.uniform(0, 0.7) * self.arrays.uniform(0.7, 1.3, 3)
        if self.chance(0.17):
            mix[:] = mix.mean(axis=0)
        return np.asarray(cv2.transform(densities, mix))

    def photograph(self, densities: Image) -> NDArray[np.uint8]:
        """Blur or sharpen, and add glare, noise and at times JPEG's blocks."""
        light = cv2.exp(-densities)
        blurred = cv2.GaussianBlur(light, (7, 7), self.uniform(0.7, 1.6))
        blur = self.uniform(0.5, 1) if self.chance(0.3) else self.uniform(-0.7, 0.4)
        glare = self.uniform(0, 0.1) if self.chance(0.25) else 0
        light = cv2.addWeighted(light, 1 - blur, blurred, blur, glare)
        top = self.randrange(_NOISE_ROWS - CROP_PX)
        rgb = levels(cv2.scaleAdd(self._noise[top : top + CROP_PX], self.uniform(0, 0.012), light))
        if self.chance(0.15):
            quality = cv2.IMWRITE_JPEG_QUALITY, self.randint(60, 95)
            return np.asarray(cv2.imdecode(cv2.imencode(".jpg", rgb, quality)[1], cv2.IMREAD_COLOR))
        return rgb


def warp(image: NDArray, placing: NDArray, border: int = cv2.BORDER_REPLICATE) -> NDArray:
    return cv2.warpAffine(image, placing, (CROP_PX, CROP_PX), borderMode=border)
