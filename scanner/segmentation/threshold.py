"""The paper's segmenter: equalise, median-filter, and threshold adaptively."""

import cv2
import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.imaging.prepared import Prepared, sample
from scanner.segmentation.enhance import enhance
from scanner.segmentation.levels import Rating, best_regions

P = dict(
    window=25.0,
    offset=4.0,
    min_area=14.0,
    max_area=340.0,
    min_edge=5.0,
    size_power=0.16,
    bulk=1.8,
    stretch=1.9,
    edge_power=0.7,
    full=120.0,
    noise=1.5,
    dark=100,
    cut=0.35,
    left=8.0,
    disc=5.0,
    ldark=100.0,
)


def find_nuclei(image: Prepared) -> NDArray[np.int32]:
    """Label every region that is darker than its surroundings, each at its own threshold.

    Regions are chosen at half size, which is four times cheaper and calms the chromatin. Their
    outlines are then drawn at full size.
    """
    fine = enhance(image.grey)
    coarse = _halve(fine)
    step_um = 2 * image.um_per_px
    window = 2 * round(P["window"] / step_um / 2) + 1
    darker = cv2.subtract(cv2.blur(coarse, (window, window)), coarse)
    allowed = darker > P["offset"]
    allowed |= coarse < P["dark"]
    allowed[[0, -1]] = allowed[:, [0, -1]] = False
    rating = Rating(
        P["min_area"] / step_um**2,
        P["max_area"] / step_um**2,
        max(P["min_edge"] * step_um, P["noise"] * _noise(image.grey)),
        P["size_power"],
        P["bulk"],
        P["stretch"],
        P["edge_power"],
        P["full"] / step_um**2,
    )
    regions = best_regions(coarse, allowed, rating)
    taken = cv2.dilate((regions > 0).view(np.uint8), _disc(3))
    left = ((darker > P["left"]) | (coarse < P["ldark"])) & allowed & (taken == 0)
    left = cv2.morphologyEx(
        left.view(np.uint8), cv2.MORPH_OPEN, _disc(2 * round((P["disc"] / step_um - 1) / 2) + 1)
    )
    np.add(
        cv2.connectedComponents(left, connectivity=4)[1],
        regions.max(),
        out=regions,
        where=left.view(bool),
    )
    labels = np.zeros(fine.shape, np.int32)
    _draw(fine, regions, _edge_levels(coarse, regions, regions.max(), P["cut"]), labels)
    return labels


def _disc(diameter_px: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter_px, diameter_px)))


def _halve(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Average 2 x 2 blocks, and add a border of one pixel."""
    even = cv2.copyMakeBorder(
        image, 0, image.shape[0] % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE
    )
    half = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.copyMakeBorder(half, 1, 1, 1, 1, cv2.BORDER_REPLICATE))


def _noise(grey: NDArray[np.uint8]) -> float:
    """The typical step between neighbouring pixels."""
    if grey.shape[1] < 2:
        return 0.0
    return float(np.median(np.abs(sample(grey[:, 1:]).astype(np.int16) - sample(grey[:, :-1]))))


@njit(cache=True, nogil=True, error_model="numpy")
def _edge_levels(coarse: NDArray, regions: NDArray, count: int, cut: float) -> NDArray:
    """For each region, the grey level halfway across its edge."""
    totals, steps = np.zeros(count + 1), np.zeros(count + 1)
    for y in range(1, coarse.shape[0] - 1):
        for x in range(1, coarse.shape[1] - 1):
            region = regions[y, x]
            if region:
                for v, u in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)):
                    if regions[v, u] != region:
                        totals[region] += (1 - cut) * coarse[y, x] + cut * coarse[v, u]
                        steps[region] += 1
    for region in range(1, count + 1):
        totals[region] /= steps[region]
    return totals


@njit(cache=True, nogil=True)
def _draw(fine: NDArray, regions: NDArray, levels: NDArray, labels: NDArray) -> None:
    """Give each region the pixels under it, or next to it, that are below its level."""
    height, width = fine.shape
    for row in range(1, regions.shape[0] - 1):
        for column in range(1, regions.shape[1] - 1):
            region = regions[row, column]
            if region:
                for y in range(max(2 * row - 3, 0), min(2 * row + 1, height)):
                    for x in range(max(2 * column - 3, 0), min(2 * column + 1, width)):
                        if fine[y, x] <= levels[region]:
                            labels[y, x] = region
