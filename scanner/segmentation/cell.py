"""One cell's picture into nucleus, cytoplasm and background, after Chankong et al. (2014)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_fill_holes

from scanner.segmentation.cmeans import (
    CELL_SHARE,
    NUCLEUS_SHARE,
    Clustering,
    fuzzy_centres,
    hard_centres,
    patches,
    patches_below,
)
from scanner.segmentation.local import disc
from scanner.segmentation.watershed import flood

UM_PER_PX = 0.201
"""The scale at which the paper's sizes in pixels hold."""

_MEDIAN_PX = 7
_RADIUS_PX = 7

Mask = NDArray[np.bool_]


class CellMasks(NamedTuple):
    """Both are empty if the picture holds no nucleus."""

    nucleus: Mask
    cell: Mask
    """The whole cell, with its nucleus."""


def by_patches(rgb: NDArray[np.uint8], clustering: Clustering = fuzzy_centres) -> CellMasks:
    """Over-cluster the grey levels, and merge the patches by two thresholds on their centres."""
    grey = _smooth_grey(rgb)
    centres = clustering(grey)
    patch = patches(grey, centres)
    # Where smoothing leaves no nucleus the paper is silent; we admit the next patch.
    counts = range(patches_below(NUCLEUS_SHARE, centres), patch.max() + 1)
    nuclei = (_central_object(patch < count) for count in counts)
    nucleus = next(filter(np.any, nuclei), np.zeros(grey.shape, bool))
    return _masks(nucleus, _central_object(patch < patches_below(CELL_SHARE, centres)))


def by_watershed(rgb: NDArray[np.uint8]) -> CellMasks:
    """Flood the gradient from the darkest, the middling and the brightest pixels."""
    grey = _smooth_grey(rgb)
    darkest, dark, middle, bright, brightest = np.quantile(grey, [0.01, 0.05, 0.5, 0.6, 0.95])
    markers = np.zeros(grey.shape, np.int32)
    middling = cv2.erode(((grey >= middle) & (grey <= bright)).view(np.uint8), disc(1))
    markers[middling > 0] = 2
    markers[grey >= brightest] = 3
    markers[(grey <= min(dark, darkest + (middle - darkest) / 4)) & (grey < middle)] = 1
    basins = flood(grey, markers)
    return _masks(_central_object(basins == 1), _central_object(basins != 3))


CELL_SEGMENTERS: dict[str, Callable[[NDArray[np.uint8]], CellMasks]] = {
    "fcm": by_patches,
    "hcm": partial(by_patches, clustering=hard_centres),
    "watershed": by_watershed,
}


def _smooth_grey(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(cv2.medianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), _MEDIAN_PX))


def _masks(nucleus: Mask, cell: Mask) -> CellMasks:
    return CellMasks(nucleus, (cell | nucleus) & nucleus.any())


def _central_object(mask: Mask) -> Mask:
    """Fill holes, open and close; then keep the object whose centroid is nearest the middle."""
    margin = _RADIUS_PX + 1
    solid = np.pad(binary_fill_holes(mask), margin).view(np.uint8)
    for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
        solid = cv2.morphologyEx(solid, operation, disc(_RADIUS_PX))
    count, labels, _, centroids = cv2.connectedComponentsWithStats(solid)
    if count < 2:
        return np.zeros_like(mask)
    offsets = np.linalg.norm(centroids[1:] - (np.array(solid.shape[::-1]) - 1) / 2, axis=1)
    return np.asarray(labels[margin:-margin, margin:-margin] == 1 + offsets.argmin())
