"""C-means of grey levels, fuzzy and hard, as Chankong et al. (2014) use them."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from skfuzzy.cluster import cmeans

CLUSTERS = 7
FUZZIFIER = 2.0
TOLERANCE = 0.005
MAX_ITERATIONS = 1000
NUCLEUS_SHARE = 0.8
CELL_SHARE = 1.2
"""The two thresholds, as shares of the mean of the centres."""

_QUANTILES = 256

Clustering = Callable[[NDArray[np.uint8]], NDArray[np.float64]]
"""Gives the ascending cluster centres of a grey image."""


def fuzzy_centres(grey: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Fuzzy C-means, on evenly spaced quantiles, which stand in for the pixels at any size."""
    levels = _quantiles(grey)
    closeness = 1 / (1 + (levels - _first_centres(levels)[:, None]) ** 2)
    centres = cmeans(levels[None], CLUSTERS, FUZZIFIER, TOLERANCE, MAX_ITERATIONS, init=closeness)
    return np.sort(centres[0].ravel())


def hard_centres(grey: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Hard C-means, or k-means, from the same start as the fuzzy kind."""
    from sklearn.cluster import k_means

    levels, counts = np.unique(grey, return_counts=True)
    if len(levels) <= CLUSTERS:
        return levels.astype(float)
    start = _first_centres(_quantiles(grey))[:, None]
    centres = k_means(levels[:, None], CLUSTERS, sample_weight=counts, init=start, n_init=1)[0]
    return np.sort(centres.ravel())


def patches(grey: NDArray[np.uint8], centres: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Each pixel's cluster, from 0 for the darkest. Its nearest centre has the top membership."""
    nearest = np.abs(np.arange(256)[:, None] - centres).argmin(axis=1)
    return np.asarray(cv2.LUT(grey, nearest.astype(np.uint8)))


def patches_below(share: float, centres: NDArray[np.float64]) -> int:
    return int(np.sum(centres <= share * centres.mean()))


def _quantiles(grey: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Read off the histogram, with each level spread over its own width."""
    below = np.append(0, cv2.calcHist([grey], [0], None, [256], [0, 256]).cumsum(dtype=float))
    ranks = (np.arange(_QUANTILES) + 0.5) * grey.size / _QUANTILES
    return np.interp(ranks, below, np.arange(257) - 0.5)


def _first_centres(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.linspace(levels[0], levels[-1], 2 * CLUSTERS + 1)[1::2]
