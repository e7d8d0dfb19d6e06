"""Cut labelled regions into nuclei: at gaps, and at necks between round bodies."""

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, signed, step, unsigned
from scanner.features.regions import (
    MAX_BOX_PER_PIXEL,
    Regions,
    group_pixels,
    room_for_rows,
    row_ends,
    runs_of,
)

_NECK = 0.94
"""A neck is at most this share of the width of the smaller body."""
_BODY_RADIUS_UM = 2.4
_THREAD_RADIUS_UM = 1.2
_ELLIPSE_BULKINESS = 1.025
"""A region that fills the ellipse of its moments this well has no neck."""
_STRAIGHT, _DIAGONAL = 5, 7  # chamfer steps, whose ratio is near the root of 2


def split_touching(labels: NDArray[np.int32], um_per_px: float) -> None:
    """Relabel in place, so that each label is one solid, connected body.

    This is a watershed of the distance to the region's edge. Two basins stay apart only if both
    are as thick as a nucleus and a neck lies between them, so a dented nucleus or a string of
    lobes stays whole. Threads are dropped. Label numbers may be left unused.
    """
    regions = group_pixels(labels)
    moments = regions.moments()
    long_px, short_px = moments.radii
    elliptic = np.pi * long_px * short_px < _ELLIPSE_BULKINESS * moments.area
    single = elliptic & (short_px * um_per_px > 1.5 * _THREAD_RADIUS_UM) & _unbroken(regions)
    doubtful = ~single & (moments.area > 0)
    to_split = regions.select(doubtful)
    height, width = labels.shape
    _split_all(
        labels,
        to_split,
        moments.area[doubtful],
        regions.size,
        _BODY_RADIUS_UM * _STRAIGHT / um_per_px,
        _THREAD_RADIUS_UM * _STRAIGHT / um_per_px,
        room_for_rows(to_split),
        np.empty((6, (height + 2) * (width + 2)), np.int32),  # untouched pages cost nothing
    )


def _unbroken(regions: Regions) -> NDArray[np.bool_]:
    """Whether each region has one run a row, which touches the one above: no gap and no hole."""
    y, first, stop = regions.runs.T
    breaks = (np.diff(y) != 1) | (first[1:] > stop[:-1]) | (stop[1:] < first[:-1])
    before = np.append(0, breaks.cumsum())
    return before[regions.starts[:-1]] == before[regions.starts[1:] - 1]


@kernel
def _split_all(
    labels: NDArray,
    regions: Regions,
    areas: NDArray,
    last_label: int,
    body: float,
    thin: float,
    ends: NDArray,
    room: NDArray,
) -> None:
    """Draw each region's bodies. Each is worked on in a flat box with an empty border."""
    for region in range(len(areas)):
        runs = runs_of(regions, region)
        top, (rows, left, right) = runs[0, 0], row_ends(runs, ends)
        width = right - left + 3
        size, origin = width * (rows + 2), (top - 1) * width + left - 1
        if size > MAX_BOX_PER_PIXEL * areas[region]:
            continue
        own = labels[top, runs[0, 1]]
        depth, basins = room[0][:size], room[1][:size]
        _fill(runs, origin, width, depth)
        _measure_depth(depth, width)
        order = room[2][: _sort_deepest_first(depth, room[3], room[2])]
        found = _flood(depth, order, width, body, thin, basins, room[4], room[5])
        for y in range(top, top + rows):
            for x in range(left, right + 1):
                basin = basins[unsigned(y * width + x - origin)]
                if labels[y, unsigned(x)] == 0 or labels[y, unsigned(x)] == own:
                    labels[y, unsigned(x)] = last_label + basin if basin else 0
        last_label += found


@step
def _fill(runs: NDArray, origin: int, width: int, sides: NDArray) -> None:
    """Mark the pixels that the region hems in on all four sides, so that it has no holes."""
    for pixel in range(len(sides)):
        sides[pixel] = 0
    for run in range(len(runs)):
        for x in range(runs[run, 1], runs[run, 2]):
            sides[unsigned(runs[run, 0] * width + x - origin)] = 15
    for first in range(width, len(sides) - width, width):
        beside = 0
        for pixel in range(first, first + width):
            beside = sides[unsigned(pixel)] | (beside & 1) | (sides[unsigned(pixel - width)] & 2)
            sides[unsigned(pixel)] = beside
    for first in range(len(sides) - 2 * width, 0, -width):
        beside = 0
        for pixel in range(first + width - 1, first - 1, -1):
            beside = sides[unsigned(pixel)] | (beside & 4) | (sides[unsigned(pixel + width)] & 8)
            sides[unsigned(pixel)] = beside
    for pixel in range(len(sides)):
        sides[pixel] = len(sides) * _STRAIGHT * (sides[pixel] == 15)


@step
def _measure_depth(depth: NDArray, width: int) -> None:
    """Lower each marked pixel to its distance from the outside, in one sweep down and one up."""
    for way in (1, -1):
        pixel, beside = width + 1 if way > 0 else len(depth) - width - 2, 0
        for _ in range(len(depth) - 2 * width - 2):
            behind = pixel - way * width
            diagonal = min(depth[unsigned(behind - 1)], depth[unsigned(behind + 1)]) + _DIAGONAL
            nearest = min(depth[unsigned(behind)] + _STRAIGHT, diagonal)
            beside = min(min(signed(depth[unsigned(pixel)]), nearest), beside + _STRAIGHT)
            depth[unsigned(pixel)] = beside
            pixel += way


@step
def _sort_deepest_first(depth: NDArray, starts: NDArray, order: NDArray) -> int:
    """List the pixels by counting sort, and return how many lie inside."""
    deepest = 0
    for pixel in range(len(depth)):
        deepest = max(deepest, signed(depth[pixel]))
    for rank in range(deepest + 2):
        starts[rank] = 0
    for pixel in range(len(depth)):
        starts[unsigned(deepest - depth[pixel] + 1)] += 1
    for rank in range(deepest):
        starts[rank + 1] += starts[rank]
    inside = starts[deepest]
    for pixel in range(len(depth)):
        rank = deepest - depth[pixel]
        order[unsigned(starts[unsigned(rank)])] = pixel
        starts[unsigned(rank)] += 1
    return inside


@step
def _flood(
    depth: NDArray,
    order: NDArray,
    width: int,
    body: float,
    thin: float,
    basins: NDArray,
    roots: NDArray,
    peaks: NDArray,
) -> int:
    """Number the bodies from 1, flooding from the deepest pixel outwards, and count them."""
    for pixel in range(len(basins)):
        basins[pixel] = 0
    steps = (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1)
    count = roots[0] = 0
    for pixel in order:
        own, least = 0, len(basins)
        for offset in steps:
            other = signed(basins[unsigned(pixel + offset)])
            own, least = max(own, other), min(least, other if other else least)
        if not own:
            count += 1
            own = roots[count] = count
            peaks[own] = depth[pixel]
        elif least != own:
            own = _settle(depth, basins, roots, peaks, pixel, steps, body)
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
    return found


@step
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
    for offset in steps:
        other = signed(basins[pixel + offset])
        while roots[other] != other:
            roots[other] = roots[roots[other]]
            other = roots[other]
        if other and own and other != own:
            elder, younger = min(own, other), max(own, other)
            if peaks[younger] < body or depth[pixel] > _NECK * peaks[younger]:
                own = other = roots[younger] = elder
        if other and depth[pixel + offset] > deepest:
            own, deepest = other, depth[pixel + offset]
    return own
