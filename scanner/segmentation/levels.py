"""Give each dark object its own threshold.

As a threshold rises, dark regions appear, grow and merge. Each region is rated at each level by how
sharp its edge is and how like an ellipse it is, and wins if it beats the sum of the best regions
inside it. So touching nuclei stay apart, while a large nucleus outvotes its own chromatin.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, signed, step, unsigned
from scanner.features.regions import PIXEL_VARIANCE


class Limits(NamedTuple):
    """What can be a nucleus. Areas are in pixels, and the edge is in grey levels a pixel."""

    min_area: float
    full_area: float
    """Above this, size counts against a region: it may be a whole small cell."""
    max_area: float
    min_edge: float


_BULK_PENALTY = 1.8
_STRETCH_PENALTY = 1.9
_GROWTH, _DECLINE = 0.35, -0.6
"""The powers of its area by which a region's worth rises up to the full area, and then falls."""
_EDGE_WEIGHTS = np.sqrt(np.arange(256.0))
"""Steps are averaged as roots, so an edge that is sharp all round beats one sharp in places."""

_LEVEL_SHIFT = 2
_LEVELS = 256 >> _LEVEL_SHIFT
# Each region is a row of sums, which add up when regions merge, and a row of links.
_AREA, _X, _Y, _XX, _XY, _YY, _BORDER, _EDGE, _VALUE = range(9)
_PARENT, _ROOT, _MERGED_AT, _WON_AT, _TOUCHED_AT = range(5)


def best_regions(
    image: NDArray[np.uint8], allowed: NDArray[np.bool_], limits: Limits
) -> NDArray[np.int32]:
    """Label the winning regions among the allowed pixels, which must avoid the image's border."""
    pixels = np.flatnonzero(allowed)
    levels = image.ravel().take(pixels) >> _LEVEL_SHIFT
    order = pixels.take(levels.argsort(kind="stable"))
    starts = np.append(0, np.bincount(levels, minlength=_LEVELS).cumsum())
    # Pages that are never touched cost nothing, so these are sized for the worst case.
    sums = np.empty((len(order) + 1, 9))
    links = np.empty((len(order) + 1, 5), np.int32)
    labels = np.zeros(image.shape, np.int32)
    areas = np.arange(limits.max_area + 1)
    size = areas / limits.full_area
    worth = size ** np.where(size < 1, _GROWTH, _DECLINE)
    count = _flood(
        image, order, starts, limits, worth, sums, links, np.empty_like(order), labels.ravel()
    )
    _keep_winners(pixels, levels, links, *np.zeros((2, count + 1), np.int32), labels.ravel())
    return labels


@kernel
def _flood(
    image: NDArray,
    order: NDArray,
    starts: NDArray,
    limits: Limits,
    size_worth: NDArray,
    sums: NDArray,
    links: NDArray,
    touched: NDArray,
    regions: NDArray,
) -> int:
    """Add pixels from dark to light, noting the last level at which each region won."""
    width, grey = image.shape[1], image.ravel()
    count = _begin(sums, links, 0)
    for level in range(1, _LEVELS + 1):
        changed = 0
        for index in range(starts[level - 1], starts[level]):
            pixel = order[index]
            border, edge = _edge_change(grey, regions, pixel, width)
            region = 0
            for offset in (-width, -1, 1, width):
                other = signed(regions[unsigned(pixel + offset)])
                while links[other, _ROOT] != other:
                    links[other, _ROOT] = links[links[other, _ROOT], _ROOT]
                    other = links[other, _ROOT]
                if other and region and other != region:
                    region = _merge(sums, links, min(region, other), max(region, other), level)
                else:
                    region = max(region, other)
            if not region:
                region = count = _begin(sums, links, count + 1)
            regions[pixel] = region
            y = np.uint32(pixel) // np.uint32(width)
            _add(sums, region, pixel - y * width, signed(y), border, edge)
            if links[region, _TOUCHED_AT] != level:
                links[region, _TOUCHED_AT] = level
                touched[changed] = region
                changed += 1
        for region in touched[:changed]:
            value = 0.0 if links[region, _PARENT] else _rate(sums, region, limits, size_worth)
            if value > sums[region, _VALUE]:
                sums[region, _VALUE] = value
                links[region, _WON_AT] = level
    return count


@step
def _begin(sums: NDArray, links: NDArray, region: int) -> int:
    for column in range(sums.shape[1]):
        sums[region, column] = 0
    for column in range(links.shape[1]):
        links[region, column] = 0
    links[region, _ROOT] = region
    return region


@step
def _edge_change(grey: NDArray, regions: NDArray, pixel: int, width: int) -> tuple[int, float]:
    """What a new pixel adds to the length and to the sharpness of its region's edge."""
    border, edge = 0, 0.0
    for offset in (-width, -1, 1, width):
        neighbour = unsigned(pixel + offset)
        sign = 1 - 2 * (regions[neighbour] != 0)
        border += sign
        edge += sign * _EDGE_WEIGHTS[np.uint8(abs(signed(grey[neighbour]) - grey[pixel]))]
    return border, edge


@step
def _merge(sums: NDArray, links: NDArray, elder: int, younger: int, level: int) -> int:
    links[younger, _PARENT] = links[younger, _ROOT] = elder
    links[younger, _MERGED_AT] = level
    for column in range(sums.shape[1]):
        sums[elder, column] += sums[younger, column]
    return elder


@step
def _add(sums: NDArray, region: int, x: int, y: int, border: int, edge: float) -> None:
    sums[region, _AREA] += 1
    sums[region, _X] += x
    sums[region, _Y] += y
    sums[region, _XX] += x * x
    sums[region, _XY] += x * y
    sums[region, _YY] += y * y
    sums[region, _BORDER] += border
    sums[region, _EDGE] += edge


@step
def _rate(sums: NDArray, region: int, limits: Limits, size_worth: NDArray) -> float:
    area = sums[region, _AREA]
    if not limits.min_area <= area <= limits.max_area:
        return 0.0
    root = sums[region, _EDGE] / sums[region, _BORDER]
    x, y = sums[region, _X] / area, sums[region, _Y] / area
    xx = sums[region, _XX] / area - x * x + PIXEL_VARIANCE
    yy = sums[region, _YY] / area - y * y + PIXEL_VARIANCE
    xy = sums[region, _XY] / area - x * y
    spread = np.sqrt(xx * yy - xy * xy)
    bulk = max(4 * np.pi * spread / area - 1, 0.0)  # 0 for any ellipse
    stretch = (xx + yy) / (2 * spread) - 1  # 0 for a disc
    edge = root * root / (1 + _BULK_PENALTY * bulk + _STRETCH_PENALTY * stretch)
    if edge < limits.min_edge:
        return 0.0
    rating = edge * size_worth[int(area)]
    return rating * np.sqrt(rating)  # so that several middling parts do not beat one clear whole


@kernel
def _keep_winners(
    pixels: NDArray,
    levels: NDArray,
    links: NDArray,
    winners: NDArray,
    numbers: NDArray,
    regions: NDArray,
) -> None:
    """Replace each pixel's region by the number of the winner that holds it, or by 0.

    Numbers go in reading order, so that later loops over objects find their pixels in the cache.
    """
    for region in range(1, len(winners)):
        parent = links[region, _PARENT]
        if parent and links[parent, _WON_AT] >= links[region, _MERGED_AT]:
            winners[region], links[region, _WON_AT] = winners[parent], links[parent, _WON_AT]
        else:
            winners[region] = region
    count = 0
    for index in range(len(pixels)):
        region = regions[pixels[index]]
        winner = winners[region] if levels[index] < links[region, _WON_AT] else 0
        if winner and not numbers[winner]:
            count += 1
            numbers[winner] = count
        regions[pixels[index]] = numbers[winner]
