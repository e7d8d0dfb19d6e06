"""The edge of each object, as the chain of its outermost pixels."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.features.regions import Points

# The eight neighbours, clockwise from the right.
_DX = (1, 1, 0, -1, -1, -1, 0, 1)
_DY = (0, 1, 1, 1, 0, -1, -1, -1)


def trace_contours(labels: NDArray[np.int32], pixels: Points) -> Points:
    """Walk once round each object, in steps to one of eight neighbours. Holes are ignored."""
    return Points(*_trace_all(labels, pixels))


def corners(contours: Points) -> Points:
    """The same outlines without the points that lie on a straight run."""
    return Points(*_corners(contours))


@njit(cache=True, nogil=True)
def _trace_all(labels: NDArray, pixels: Points) -> tuple[NDArray, NDArray]:
    chain = np.empty((2 * len(pixels.xy), 2), np.int32)  # a thread is walked there and back
    starts = np.zeros(len(pixels.starts), np.int64)
    count = 0
    for index in range(len(starts) - 1):
        first_x, first_y = pixels.xy[pixels.starts[index], 0], pixels.xy[pixels.starts[index], 1]
        x, y = np.int64(first_x), np.int64(first_y)
        heading = first_heading = _next_heading(labels, x, y, 0)
        while True:
            chain[count, 0], chain[count, 1] = x, y
            count += 1
            if heading < 0:
                break
            x, y = x + _DX[heading], y + _DY[heading]
            heading = _next_heading(labels, x, y, heading + 6)
            if x == first_x and y == first_y and heading == first_heading:
                break
        starts[index + 1] = count
    return chain[:count], starts


@njit(inline="always")
def _next_heading(labels: NDArray, x: int, y: int, start: int) -> int:
    """The first neighbour of the same object, turning clockwise; -1 for a lone pixel."""
    for turn in range(start, start + 8):
        u, v = x + _DX[turn & 7], y + _DY[turn & 7]
        if 0 <= u < labels.shape[1] and 0 <= v < labels.shape[0] and labels[v, u] == labels[y, x]:
            return turn & 7
    return -1


@njit(cache=True, nogil=True)
def _corners(contours: Points) -> tuple[NDArray, NDArray]:
    xy = contours.xy
    kept = np.empty((len(xy), 2), np.int32)
    starts = np.zeros(len(contours.starts), np.int64)
    count = 0
    for index in range(len(starts) - 1):
        first, last = contours.starts[index], contours.starts[index + 1] - 1
        for at in range(first, last + 1):
            kept[count, 0], kept[count, 1] = xy[at, 0], xy[at, 1]
            after = at + 1 if at < last else first
            count += (
                at == first
                or xy[at - 1, 0] + xy[after, 0] != 2 * xy[at, 0]
                or xy[at - 1, 1] + xy[after, 1] != 2 * xy[at, 1]
            )
        starts[index + 1] = count
    return kept[:count], starts
