"""The edge of each object, as the chain of its outermost pixels."""

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, signed
from scanner.features.regions import Points, Regions

# The eight neighbours, clockwise from the right.
_DX = np.array([1, 1, 0, -1, -1, -1, 0, 1])
_DY = np.array([0, 1, 1, 1, 0, -1, -1, -1])


def trace_contours(labels: NDArray[np.int32], regions: Regions) -> Points:
    """Walk once round each object, in steps to one of eight neighbours. Holes are ignored."""
    pixels = int((regions.runs[:, 2] - regions.runs[:, 1]).sum())
    chain = np.empty((2 * pixels, 2), np.int32)  # a thread is walked there and back
    starts = np.zeros(regions.size + 1, np.int64)
    _trace_all(labels, regions, chain, starts)
    return Points(chain[: starts[-1]], starts)


def corners(contours: Points) -> Points:
    """The same outlines without the points that lie on a straight run."""
    kept = Points(np.empty_like(contours.xy), np.zeros_like(contours.starts))
    _keep_corners(contours, kept)
    return Points(kept.xy[: kept.starts[-1]], kept.starts)


@kernel
def _trace_all(labels: NDArray, regions: Regions, chain: NDArray, starts: NDArray) -> None:
    height, width = labels.shape
    count = 0
    for region in range(len(starts) - 1):
        y = first_y = signed(regions.runs[regions.starts[region], 0])
        x = first_x = signed(regions.runs[regions.starts[region], 1])
        label, heading, first_heading = labels[y, x], 2, -1
        while True:
            # Turn clockwise from the outside to the first neighbour that belongs.
            u, v, lone = x, y, True
            for turn in range(heading + 6, heading + 14):
                heading = turn & 7
                u, v = x + _DX[heading], y + _DY[heading]
                if 0 <= u < width and 0 <= v < height and labels[v, u] == label:
                    lone = False
                    break
            if x == first_x and y == first_y and heading == first_heading:
                break
            chain[count, 0], chain[count, 1] = x, y
            count += 1
            if lone:
                break
            x, y, first_heading = u, v, heading if first_heading < 0 else first_heading
        starts[region + 1] = count


@kernel
def _keep_corners(contours: Points, kept: Points) -> None:
    xy = contours.xy
    count = 0
    for region in range(len(contours.starts) - 1):
        first, last = contours.starts[region], contours.starts[region + 1] - 1
        for at in range(first, last + 1):
            kept.xy[count, 0], kept.xy[count, 1] = xy[at, 0], xy[at, 1]
            after = at + 1 if at < last else first
            count += (
                (at == first)
                | (xy[at - 1, 0] + xy[after, 0] != 2 * xy[at, 0])
                | (xy[at - 1, 1] + xy[after, 1] != 2 * xy[at, 1])
            )
        kept.starts[region + 1] = count
