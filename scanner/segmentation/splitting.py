"""Cut labelled regions into nuclei: at gaps, and at necks between round bodies."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.features.regions import MAX_BOX_PER_PIXEL, Points, bounds, group_pixels

_NECK = 0.9
"""A neck is at most this share of the width of the smaller body."""
_BODY_RADIUS_UM = 2.4
_THREAD_RADIUS_UM = 1.2
_STRAIGHT, _DIAGONAL = 5, 7  # chamfer steps, whose ratio is near the root of 2


def split_touching(labels: NDArray[np.int32], um_per_px: float) -> None:
    """Relabel in place, so that each label is one solid, connected body.

    This is a watershed of the distance to the region's edge. Two basins stay apart only if both
    are as thick as a nucleus and a neck lies between them, so a dented nucleus or a string of
    lobes stays whole. Threads are dropped. Label numbers may be left unused.
    """
    steps_per_um = _STRAIGHT / um_per_px
    _split_all(
        labels,
        group_pixels(labels),
        _BODY_RADIUS_UM * steps_per_um,
        _THREAD_RADIUS_UM * steps_per_um,
    )


@njit(cache=True, nogil=True)
def _split_all(labels: NDArray, regions: Points, body: float, thin: float) -> None:
    count = 0
    for region in range(len(regions.starts) - 1):
        xy = regions.xy[regions.starts[region] : regions.starts[region + 1]]
        if not len(xy):
            continue
        left, top, right, bottom = bounds(xy)
        width, height = right - left + 3, bottom - top + 3
        sprawling = width * height > MAX_BOX_PER_PIXEL * len(xy)
        count += sprawling
        for index in range(len(xy)):
            labels[xy[index, 1], xy[index, 0]] = count * sprawling
        if sprawling:
            continue
        depth = _solid(xy, left - 1, top - 1, width, height)
        _measure_depth(depth, width)
        basins, found = _basins(depth, width, body, thin)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                basin = basins[(y - top + 1) * width + x - left + 1]
                if basin and not labels[y, x]:
                    labels[y, x] = count + basin
        count += found


@njit(cache=True, nogil=True)
def _solid(xy: NDArray, left: int, top: int, width: int, height: int) -> NDArray:
    """A flat mask of the pixels that the region hems in on all four sides, so without holes."""
    sides = np.zeros(width * height, np.int32)
    for index in range(len(xy)):
        sides[(xy[index, 1] - top) * width + xy[index, 0] - left] = 15
    for y in range(1, height - 1):
        for pixel in range(y * width + 1, (y + 1) * width):
            sides[pixel] |= (sides[pixel - 1] & 1) | (sides[pixel - width] & 2)
    for y in range(height - 2, 0, -1):
        for pixel in range((y + 1) * width - 2, y * width - 1, -1):
            sides[pixel] |= (sides[pixel + 1] & 4) | (sides[pixel + width] & 8)
    for pixel in range(len(sides)):
        sides[pixel] = sides[pixel] == 15
    return sides


@njit(cache=True, nogil=True)
def _measure_depth(depth: NDArray, width: int) -> None:
    """Turn a flat mask with an empty border into each pixel's distance from the outside."""
    for pixel in range(len(depth)):
        if depth[pixel]:
            straight = min(depth[pixel - 1], depth[pixel - width])
            diagonal = min(depth[pixel - width - 1], depth[pixel - width + 1])
            depth[pixel] = min(straight + _STRAIGHT, diagonal + _DIAGONAL)
    for pixel in range(len(depth) - 1, 0, -1):
        if depth[pixel]:
            straight = min(depth[pixel + 1], depth[pixel + width])
            diagonal = min(depth[pixel + width - 1], depth[pixel + width + 1])
            depth[pixel] = min(depth[pixel], straight + _STRAIGHT, diagonal + _DIAGONAL)


@njit(cache=True, nogil=True)
def _basins(depth: NDArray, width: int, body: float, thin: float) -> tuple[NDArray, int]:
    """Number the bodies from 1, flooding from the deepest pixel outwards."""
    order = _deepest_first(depth)
    basins = np.zeros(len(depth), np.int32)
    roots, peaks = np.zeros(len(order) + 1, np.int32), np.zeros(len(order) + 1, np.int32)
    steps = (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1)
    count = 0
    for pixel in order:
        own, mixed = basins[pixel], False
        for step in steps:
            other = basins[np.uint64(pixel + step)]
            mixed |= (other != 0) & (own != 0) & (other != own)
            own = max(own, other)
        if mixed:
            own = _settle(depth, basins, roots, peaks, pixel, steps, body)
        elif not own:
            count += 1
            own = roots[count] = count
            peaks[own] = depth[pixel]
        basins[pixel] = own
    found = 0
    for basin in range(1, count + 1):
        if roots[basin] != basin:
            roots[basin] = roots[roots[basin]]
        else:
            found += peaks[basin] >= thin
            roots[basin] = found if peaks[basin] >= thin else 0
    for pixel in order:
        basins[pixel] = roots[basins[pixel]]
    return basins, found


@njit
def _settle(
    depth: NDArray,
    basins: NDArray,
    roots: NDArray,
    peaks: NDArray,
    pixel: int,
    steps: tuple[int, ...],
    body: float,
) -> int:
    """Where basins meet, merge those with no neck between, and follow the deepest neighbour."""
    own = deepest = 0
    for step in steps:
        other = basins[pixel + step]
        while roots[other] != other:
            roots[other] = roots[roots[other]]
            other = roots[other]
        if other and own and other != own:
            elder, younger = min(own, other), max(own, other)
            if peaks[younger] < body or depth[pixel] > _NECK * peaks[younger]:
                own = other = roots[younger] = elder
        if other and depth[pixel + step] > deepest:
            own, deepest = other, depth[pixel + step]
    return own


@njit(cache=True, nogil=True)
def _deepest_first(depth: NDArray) -> NDArray:
    deepest = 0
    for value in depth:
        deepest = max(deepest, value)
    starts = np.zeros(deepest + 2, np.int32)
    for value in depth:
        starts[deepest - value + 1] += 1
    for rank in range(deepest):
        starts[rank + 1] += starts[rank]
    order = np.zeros(starts[deepest], np.int32)
    for pixel in range(len(depth)):
        if depth[pixel]:
            order[starts[deepest - depth[pixel]]] = pixel
            starts[deepest - depth[pixel]] += 1
    return order
