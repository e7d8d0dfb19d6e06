"""Nuclei as one class of a Gaussian mixture of colours, after Ihlow et al. (2011)."""

import warnings
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from scanner.imaging.prepared import Prepared
from scanner.segmentation.local import against_surroundings, label_nuclei

_SEED_SHARE = 0.03
"""The darkest pixels, which start the class of nuclei."""
_SAMPLES = 4096
_ITERATIONS = 4
_VARIANCE_FLOOR = 1e-4
_COLOUR_BITS = 6

# The paper stops early on purpose. A `catch_warnings` block would not be safe on threads.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.mixture")

Colours = NDArray[np.floating]


def _convert(rgb: Colours, code: int) -> Colours:
    return np.asarray(cv2.cvtColor(rgb[None].astype(np.float32), code)[0], float)


def _hsv(rgb: Colours) -> Colours:
    return _convert(rgb, cv2.COLOR_RGB2HSV) / (360, 1, 1)


def _polar_hsv(rgb: Colours) -> Colours:
    """Hue as an angle and saturation as a radius, so that red has no seam."""
    hue, saturation, value = _hsv(rgb).T
    angle = 2 * np.pi * hue
    return np.column_stack([saturation * np.cos(angle), saturation * np.sin(angle), value])


COLOUR_SPACES: dict[str, Callable[[Colours], Colours]] = {
    "RGB": lambda rgb: rgb,
    "Lab": lambda rgb: _convert(rgb, cv2.COLOR_RGB2Lab) / 100,
    "HSV": _hsv,
    "polar HSV": _polar_hsv,
}
"""Each takes RGB rows from 0 to 1, and gives rows of about that range."""


def find_nuclei(image: Prepared) -> NDArray[np.int32]:
    """The paper's best setting, three classes in RGB, on a whole tile."""
    pixels = against_surroundings(image.pixels, image.um_per_px)
    rgb = pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)
    return label_nuclei(nucleus_pixels(rgb), image)


def nucleus_pixels(rgb: NDArray[np.uint8], classes: int = 3, space: str = "RGB") -> NDArray:
    """A mask of the pixels that fall to the class which began as the darkest."""
    colours: NDArray = rgb.reshape(-1, 3)
    if len(colours) > _SAMPLES:
        colours = colours[np.random.default_rng(0).integers(len(colours), size=_SAMPLES)]
    colours = colours / 255
    if len(colours) * _SEED_SHARE < 2 or not np.ptp(colours, axis=0).any():
        return np.zeros(rgb.shape[:2], bool)
    convert = COLOUR_SPACES[space]
    mixture = _fit(convert(colours[np.argsort(colours.sum(axis=1), kind="stable")]), classes)
    # A tile has millions of pixels but few colours, so each colour is classified once.
    shape = (1 << _COLOUR_BITS,) * 3
    codes = np.ravel_multi_index(tuple(np.moveaxis(rgb >> (8 - _COLOUR_BITS), 2, 0)), shape)
    is_nucleus = np.zeros(np.prod(shape), bool)
    is_nucleus[codes] = True
    present = np.flatnonzero(is_nucleus)
    palette = (np.column_stack(np.unravel_index(present, shape)) + 0.5) / shape
    is_nucleus[present] = mixture.predict(convert(palette)) == 0
    return is_nucleus[codes]


def _fit(darkest_first: Colours, classes: int) -> GaussianMixture:
    """The paper starts from regions marked by hand; we start from bands of brightness."""
    cuts = np.linspace(_SEED_SHARE, 1, classes)[:-1] * len(darkest_first)
    bands = np.split(darkest_first, cuts.astype(int))
    spreads = [np.cov(band.T) + _VARIANCE_FLOOR * np.eye(3) for band in bands]
    return GaussianMixture(
        classes,
        tol=0,
        reg_covar=_VARIANCE_FLOOR,
        max_iter=_ITERATIONS,
        weights_init=[len(band) / len(darkest_first) for band in bands],
        means_init=[band.mean(axis=0) for band in bands],
        precisions_init=np.linalg.inv(spreads),
    ).fit(darkest_first)
