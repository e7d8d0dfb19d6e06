"""One cell's picture into nucleus, cytoplasm and background, after Chankong et al. (2014)."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.segmentation.cmeans import (
    CELL_SHARE,
    NUCLEUS_SHARE,
    Clustering,
    fuzzy_centres,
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


class Patched:
    """A picture's grey levels, over-clustered into patches that two thresholds then merge.

    Each threshold is a share of the mean of the patches' centres.
    """

    def __init__(self, rgb: NDArray[np.uint8], clustering: Clustering = fuzzy_centres) -> None:
        grey = _smooth_grey(rgb)
        self._centres = clustering(grey)
        self._patch = patches(grey, self._centres)
        self._objects: dict[int, Mask] = {}

    def masks(self, nucleus: float = NUCLEUS_SHARE, cell: float = CELL_SHARE) -> CellMasks:
        # The paper is silent on both: the brightest patch is always background, and where
        # smoothing leaves no nucleus the next patch is admitted.
        brightest = int(self._patch.max())
        counts = range(patches_below(nucleus, self._centres), brightest)
        nuclei = filter(np.any, map(self._darkest, counts))
        return _masks(
            next(nuclei, self._darkest(min(counts.start, brightest))),
            self._darkest(min(patches_below(cell, self._centres), brightest)),
        )

    def _darkest(self, count: int) -> Mask:
        if count not in self._objects:
            self._objects[count] = _central_object(self._patch < count)
        return self._objects[count]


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


def _smooth_grey(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(cv2.medianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), _MEDIAN_PX))


def _masks(nucleus: Mask, cell: Mask) -> CellMasks:
    return CellMasks(nucleus, (cell | nucleus) & nucleus.any())


def _central_object(mask: Mask) -> Mask:
    """Fill holes, open and close; then keep the object whose centroid is nearest the middle."""
    margin = _RADIUS_PX + 1
    solid: NDArray = np.pad(mask, margin).view(np.uint8)
    outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(solid, outlines, -1, 1, cv2.FILLED)
    for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
        solid = cv2.morphologyEx(solid, operation, disc(_RADIUS_PX))
    count, labels, _, centroids = cv2.connectedComponentsWithStats(solid)
    if count < 2:
        return np.zeros_like(mask)
    offsets = np.linalg.norm(centroids[1:] - (np.array(solid.shape[::-1]) - 1) / 2, axis=1)
    return np.asarray(labels[margin:-margin, margin:-margin] == 1 + offsets.argmin())
