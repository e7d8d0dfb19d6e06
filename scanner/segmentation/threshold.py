"""The paper's segmenter: equalise, median-filter, and threshold adaptively."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.imaging.prepared import Prepared, sample
from scanner.segmentation.enhance import enhance
from scanner.segmentation.levels import Limits, best_regions

# Levels are those of the enhanced image.
_WINDOW_UM = 25.0
_BELOW_MEAN = 8
_DARK = 100
_MIN_AREA_UM2, _MAX_AREA_UM2 = 13.0, 340.0
_MIN_EDGE_PER_UM = 5.0
_MIN_EDGE_OVER_NOISE = 1.5
_LEFTOVER_DIAMETER_UM = 5.5
_OUTLINE_AT = 0.35
"""How far the outline lies from a region's last pixel towards the first one outside."""


def find_nuclei(image: Prepared) -> NDArray[np.int32]:
    """Label every region that is darker than its surroundings, each at its own threshold.

    Regions are chosen at half size, which is four times cheaper and calms the chromatin. Their
    outlines are then drawn at full size.
    """
    fine = enhance(image.grey)
    coarse, step_um = _halve(fine), 2 * image.um_per_px
    candidates = _candidates(coarse, step_um)
    min_edge = max(_MIN_EDGE_PER_UM * step_um, _MIN_EDGE_OVER_NOISE * _noise(image.grey))
    limits = Limits(_MIN_AREA_UM2 / step_um**2, _MAX_AREA_UM2 / step_um**2, min_edge)
    regions = best_regions(coarse, candidates, limits)
    count = _add_leftovers(regions, candidates, step_um)
    labels = np.zeros(fine.shape, np.int32)
    _draw(fine, regions, _outline_levels(coarse, regions, count), labels)
    return labels


def _halve(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Average 2 x 2 blocks, and add a border of one pixel."""
    height, width = image.shape
    even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    half = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.copyMakeBorder(half, 1, 1, 1, 1, cv2.BORDER_REPLICATE))


def _candidates(image: NDArray[np.uint8], um_per_px: float) -> NDArray[np.bool_]:
    """Pixels below their neighbourhood's mean, or as dark as the middle of a clump."""
    window = _odd(_WINDOW_UM / um_per_px)
    mask = (cv2.subtract(cv2.blur(image, (window, window)), image) > _BELOW_MEAN) | (image < _DARK)
    mask[[0, -1]] = mask[:, [0, -1]] = False
    return mask


def _noise(grey: NDArray[np.uint8]) -> float:
    """The typical step between neighbouring pixels."""
    if grey.shape[1] < 2:
        return 0.0
    return float(np.median(cv2.absdiff(sample(grey[:, 1:]), sample(grey[:, :-1]))))


def _add_leftovers(
    regions: NDArray[np.int32], candidates: NDArray[np.bool_], um_per_px: float
) -> int:
    """Label the thick patches that no threshold isolates, and return the highest label.

    They are pale nuclei pressed against darker things, and clumps.
    """
    taken = cv2.dilate((regions > 0).view(np.uint8), _disc(3))
    free = (candidates & (taken == 0)).view(np.uint8)
    thick = cv2.morphologyEx(free, cv2.MORPH_OPEN, _disc(_odd(_LEFTOVER_DIAMETER_UM / um_per_px)))
    count, patches = cv2.connectedComponents(thick, connectivity=4)
    last = int(regions.max())
    np.add(patches, last, out=regions, where=thick.view(bool))
    return last + count - 1


def _odd(size_px: float) -> int:
    return 2 * int(size_px / 2) + 1


def _disc(diameter_px: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter_px, diameter_px)))


@njit(cache=True, nogil=True, error_model="numpy")
def _outline_levels(coarse: NDArray, regions: NDArray, count: int) -> NDArray:
    """For each region, the mean grey level along its outline."""
    totals, steps = np.zeros(count + 1), np.zeros(count + 1)
    for y in range(1, coarse.shape[0] - 1):
        for x in range(1, coarse.shape[1] - 1):
            region = regions[y, x]
            if not region:
                continue
            for v, u in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)):
                if regions[v, u] != region:
                    totals[region] += (1 - _OUTLINE_AT) * coarse[y, x] + _OUTLINE_AT * coarse[v, u]
                    steps[region] += 1
    for region in range(1, count + 1):
        totals[region] /= steps[region]
    return totals


@njit(cache=True, nogil=True)
def _draw(fine: NDArray, regions: NDArray, levels: NDArray, labels: NDArray) -> None:
    """Give each region the pixels under it, or free and next to it, that are below its level."""
    height, width = fine.shape
    for row in range(1, regions.shape[0] - 1):
        for column in range(1, regions.shape[1] - 1):
            region = regions[row, column]
            if not region:
                continue
            level = levels[region]
            top = max(2 * row - 2 - (regions[row - 1, column] == 0), 0)
            left = max(2 * column - 2 - (regions[row, column - 1] == 0), 0)
            bottom = min(2 * row + (regions[row + 1, column] == 0), height)
            right = min(2 * column + (regions[row, column + 1] == 0), width)
            for y in range(top, bottom):
                for x in range(left, right):
                    if fine[y, x] <= level:
                        labels[y, x] = region
