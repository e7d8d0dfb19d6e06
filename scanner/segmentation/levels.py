"""Give each dark object its own threshold.

As a threshold rises, dark regions appear, grow and merge. Each region is rated at each level by how
sharp its edge is and how like an ellipse it is, and wins if it beats the sum of the best regions
inside it. So touching nuclei stay apart, while a large nucleus outvotes its own chromatin.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray


class Rating(NamedTuple):
    """What makes a region a nucleus. Areas are in pixels, and edges in grey levels a pixel."""

    min_area: float
    max_area: float
    min_edge: float
    size_power: float
    bulk_penalty: float
    stretch_penalty: float
    edge_power: float
    full_area: float


_LEVEL_SHIFT = 2
_LEVELS = 256 >> _LEVEL_SHIFT
_AREA, _X, _Y, _XX, _XY, _YY, _BORDER, _EDGE, _VALUE = range(9)
_PARENT, _ROOT, _MERGED_AT, _WON_AT, _TOUCHED_AT = range(5)


def best_regions(
    image: NDArray[np.uint8], allowed: NDArray[np.bool_], rating: Rating
) -> NDArray[np.int32]:
    """Label the winning regions among the allowed pixels, which must avoid the image's border."""
    order, starts = _sort_by_level(image.ravel(), allowed.ravel())
    # Pages that are never touched cost nothing, so these are sized for the worst case.
    sums = np.zeros((len(order) + 1, 9))
    links = np.zeros((len(order) + 1, 5), np.int32)
    labels = np.zeros(image.shape, np.int32)
    weights = np.arange(256.0) ** rating.edge_power
    _flood(
        image.ravel(), image.shape[1], order, starts, rating, weights, sums, links, labels.ravel()
    )
    _keep_winners(image.ravel(), links, labels.ravel())
    return labels


@njit(cache=True, nogil=True)
def _sort_by_level(image: NDArray, allowed: NDArray) -> tuple[NDArray, NDArray]:
    starts = np.zeros(_LEVELS + 2, np.int64)
    for pixel in range(len(image)):
        if allowed[pixel]:
            starts[(image[pixel] >> _LEVEL_SHIFT) + 2] += 1
    for level in range(_LEVELS + 1):
        starts[level + 1] += starts[level]
    order = np.zeros(starts[-1], np.int32)
    for pixel in range(len(image)):
        if allowed[pixel]:
            slot = (image[pixel] >> _LEVEL_SHIFT) + 1
            order[starts[slot]] = pixel
            starts[slot] += 1
    return order, starts


@njit(cache=True, nogil=True, error_model="numpy")
def _flood(
    image: NDArray,
    width: int,
    order: NDArray,
    starts: NDArray,
    rating: Rating,
    weights: NDArray,
    sums: NDArray,
    links: NDArray,
    regions: NDArray,
) -> None:
    """Add pixels from dark to light, noting the last level at which each region won."""
    count = 0
    touched = np.zeros(len(order), np.int32)
    for level in range(1, _LEVELS + 1):
        changed = 0
        for index in range(starts[level - 1], starts[level]):
            pixel = order[index]
            region, border, edge = 0, 0, 0.0
            for step in (-width, -1, 1, width):
                other = regions[pixel + step]
                sign = -1 if other else 1
                border += sign
                edge += sign * weights[abs(np.int64(image[pixel + step]) - image[pixel])]
                if other and other != region:
                    region = _merge(sums, links, region, other, level)
            if not region:
                count += 1
                region = links[count, _ROOT] = count
            regions[pixel] = region
            _add(sums, region, pixel % width, pixel // width, border, edge)
            if links[region, _TOUCHED_AT] != level:
                links[region, _TOUCHED_AT] = level
                touched[changed] = region
                changed += 1
        for region in touched[:changed]:
            value = 0.0 if links[region, _PARENT] else _rate(sums, region, rating)
            if value > sums[region, _VALUE]:
                sums[region, _VALUE] = value
                links[region, _WON_AT] = level


@njit(inline="always")
def _merge(sums: NDArray, links: NDArray, region: int, other: int, level: int) -> int:
    """Join a root region, or none, with another's root. The elder survives."""
    while links[other, _ROOT] != other:
        links[other, _ROOT] = links[links[other, _ROOT], _ROOT]
        other = links[other, _ROOT]
    if region == 0 or region == other:
        return other
    elder, younger = min(region, other), max(region, other)
    links[younger, _PARENT] = links[younger, _ROOT] = elder
    links[younger, _MERGED_AT] = level
    for column in range(sums.shape[1]):
        sums[elder, column] += sums[younger, column]
    return elder


@njit(inline="always")
def _add(sums: NDArray, region: int, x: int, y: int, border: int, edge: float) -> None:
    sums[region, _AREA] += 1
    sums[region, _X] += x
    sums[region, _Y] += y
    sums[region, _XX] += x * x
    sums[region, _XY] += x * y
    sums[region, _YY] += y * y
    sums[region, _BORDER] += border
    sums[region, _EDGE] += edge


@njit(inline="always")
def _rate(sums: NDArray, region: int, rating: Rating) -> float:
    area = sums[region, _AREA]
    if not rating.min_area <= area <= rating.max_area:
        return 0.0
    edge = (sums[region, _EDGE] / sums[region, _BORDER]) ** (1 / rating.edge_power)
    x, y = sums[region, _X] / area, sums[region, _Y] / area
    xx = sums[region, _XX] / area - x * x + 1 / 12
    yy = sums[region, _YY] / area - y * y + 1 / 12
    xy = sums[region, _XY] / area - x * y
    spread = np.sqrt(xx * yy - xy * xy)
    bulk = max(4 * np.pi * spread / area - 1, 0.0)  # 0 for any ellipse
    stretch = (xx + yy) / (2 * spread) - 1  # 0 for a disc
    edge /= 1 + rating.bulk_penalty * bulk + rating.stretch_penalty * stretch
    if edge < rating.min_edge:
        return 0.0
    return edge * min(area, rating.full_area) ** rating.size_power


@njit(cache=True, nogil=True)
def _keep_winners(image: NDArray, links: NDArray, regions: NDArray) -> None:
    """Replace each pixel's region by the number of the winner that holds it, or by 0."""
    labels = np.zeros(len(links), np.int32)
    count = 0
    for region in range(1, len(links)):
        parent = links[region, _PARENT]
        if not links[region, _ROOT]:
            break
        if parent and links[parent, _WON_AT] >= links[region, _MERGED_AT]:
            labels[region] = labels[parent]
            links[region, _WON_AT] = links[parent, _WON_AT]
        elif links[region, _WON_AT]:
            count += 1
            labels[region] = count
    for pixel in range(len(regions)):
        region = regions[pixel]
        inside = (image[pixel] >> _LEVEL_SHIFT) < links[region, _WON_AT]
        regions[pixel] = labels[region] if inside else 0
