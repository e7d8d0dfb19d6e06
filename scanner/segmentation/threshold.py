"""The paper's segmenter: equalise, median-filter, and threshold adaptively."""

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, signed, unsigned
from scanner.features.regions import Regions, group_pixels
from scanner.imaging.prepared import Prepared, sample
from scanner.segmentation.cytoplasm import is_cytoplasm
from scanner.segmentation.enhance import enhance
from scanner.segmentation.levels import Limits, best_regions

# Levels are those of the enhanced image.
_WINDOW_UM = 35.0
_BELOW_MEAN = 10
_DARK = 90
_MIN_AREA_UM2, _FULL_AREA_UM2, _MAX_AREA_UM2 = 13.0, 110.0, 400.0
_MIN_EDGE_PER_UM = 3.0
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
    pixel_um2 = step_um**2
    limits = Limits(
        _MIN_AREA_UM2 / pixel_um2, _FULL_AREA_UM2 / pixel_um2, _MAX_AREA_UM2 / pixel_um2, min_edge
    )
    found = best_regions(coarse, candidates, limits)
    _add_leftovers(found, candidates, step_um)
    regions = group_pixels(found)
    edges, inside, outside = sides = np.zeros((3, 4, regions.size))
    grey = np.zeros(regions.size)
    _measure_edges(coarse, image.grey, found, regions, sides, grey)
    weakest_edge = ((outside - inside) / edges).min(axis=0) / step_um
    keep = ~is_cytoplasm(regions.moments(), weakest_edge, grey, step_um)
    levels = (inside + _OUTLINE_AT * (outside - inside)).sum(axis=0) / edges.sum(axis=0)
    labels = np.zeros(fine.shape, np.int32)
    _draw(fine, found, regions.select(keep), levels[keep], labels)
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
) -> None:
    """Label the thick patches that no threshold isolates.

    They are pale nuclei pressed against darker things, nuclei with cleared centres, and clumps.
    """
    taken = cv2.dilate((regions > 0).view(np.uint8), _disc(3))
    solid = cv2.morphologyEx(candidates.view(np.uint8), cv2.MORPH_CLOSE, _disc(3))
    solid[[0, -1]] = solid[:, [0, -1]] = 0
    free = cv2.subtract(solid, taken)
    thick = cv2.morphologyEx(free, cv2.MORPH_OPEN, _disc(_odd(_LEFTOVER_DIAMETER_UM / um_per_px)))
    patches = cv2.connectedComponents(thick)[1]
    np.add(patches, regions.max(), out=regions, where=thick.view(bool))


def _odd(size_px: float) -> int:
    return 2 * int(size_px / 2) + 1


def _disc(diameter_px: int) -> NDArray[np.uint8]:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter_px, diameter_px)))


@kernel
def _measure_edges(
    coarse: NDArray, grey: NDArray, found: NDArray, regions: Regions, sides: NDArray, means: NDArray
) -> None:
    """Measure each region's mean unenhanced grey, and its edge as it faces each of four ways.

    `sides` gets the edge's length, and the sums of the levels just inside it and just outside.
    """
    runs = regions.runs
    for region in range(len(means)):
        total = area = 0
        for run in range(regions.starts[region], regions.starts[region + 1]):
            y = signed(runs[run, 0])
            for x in range(signed(runs[run, 1]), runs[run, 2]):
                total, area = total + signed(grey[2 * y - 2, 2 * x - 2]), area + 1
                for side, (v, u) in enumerate(((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1))):
                    if found[unsigned(v), unsigned(u)] != region + 1:
                        sides[0, side, region] += 1
                        sides[1, side, region] += coarse[y, x]
                        sides[2, side, region] += coarse[v, u]
        means[region] = total / area


@kernel
def _draw(
    fine: NDArray, found: NDArray, regions: Regions, levels: NDArray, labels: NDArray
) -> None:
    """Give each region the pixels under it, or free and next to it, that are below its level."""
    (height, width), runs = fine.shape, regions.runs
    for region in range(len(levels)):
        level = int(levels[region])
        for run in range(regions.starts[region], regions.starts[region + 1]):
            row, first, stop = runs[run, 0], runs[run, 1], runs[run, 2]
            own = found[row, first]
            for y in range(max(2 * row - 3, 0), min(2 * row + 1, height)):
                for x in range(max(2 * first - 3, 0), min(2 * stop - 1, width)):
                    u = unsigned(x)
                    under = found[(y >> 1) + 1, unsigned((x >> 1) + 1)]
                    takes = (fine[y, u] <= level) & ((under == own) | (under == 0))
                    labels[y, u] = region + 1 if takes else labels[y, u]
