"""A label image regrouped by object, so that per-object loops cost only the object's own pixels."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

MAX_BOX_PER_PIXEL = 16
"""No loop visits the bounding box of an object that sprawls more, which keeps time linear."""

_FAR = 1 << 30


class Points(NamedTuple):
    """A list of pixels for each object: those of object `i` are `xy[starts[i] : starts[i + 1]]`."""

    xy: NDArray[np.int32]
    starts: NDArray[np.int64]

    def split(self) -> list[NDArray[np.int32]]:
        starts = self.starts.tolist()
        return [self.xy[start:stop] for start, stop in zip(starts, starts[1:], strict=False)]


def group_pixels(labels: NDArray[np.int32]) -> Points:
    """The pixels of labels 1, 2, ... up to the highest, each in reading order."""
    return Points(*_group(labels, int(labels.max(initial=0))))


@njit(cache=True, nogil=True)
def _group(labels: NDArray, count: int) -> tuple[NDArray, NDArray]:
    starts = np.zeros(count + 2, np.int64)
    for label in labels.ravel():
        if label:
            starts[label + 1] += 1
    for label in range(count + 1):
        starts[label + 1] += starts[label]
    xy = np.zeros((starts[-1], 2), np.int32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            if label:
                xy[starts[label], 0], xy[starts[label], 1] = x, y
                starts[label] += 1
    return xy, starts[:-1]


@njit(cache=True, nogil=True)
def moments(xy: NDArray) -> tuple[float, float, float, float, float]:
    """The centroid (x, y), then the sums of dx dx, dx dy and dy dy about it."""
    x = y = xx = xy_sum = yy = 0.0
    for index in range(len(xy)):
        dx, dy = float(xy[index, 0] - xy[0, 0]), float(xy[index, 1] - xy[0, 1])
        x, y = x + dx, y + dy
        xx, xy_sum, yy = xx + dx * dx, xy_sum + dx * dy, yy + dy * dy
    count = len(xy)
    return (
        xy[0, 0] + x / count,
        xy[0, 1] + y / count,
        xx - x * x / count,
        xy_sum - x * y / count,
        yy - y * y / count,
    )


@njit(cache=True, nogil=True)
def bounds(xy: NDArray) -> tuple[int, int, int, int]:
    """The left, top, right and bottom pixels, inclusive."""
    left = right = np.int64(xy[0, 0])
    top = bottom = np.int64(xy[0, 1])
    for index in range(len(xy)):
        left, right = min(left, xy[index, 0]), max(right, xy[index, 0])
        top, bottom = min(top, xy[index, 1]), max(bottom, xy[index, 1])
    return left, top, right, bottom


@njit(cache=True, nogil=True)
def row_ends(xy: NDArray) -> NDArray:
    """The first and last x of each row from the top. A row with no pixel has them reversed."""
    ends = np.zeros((xy[-1, 1] - xy[0, 1] + 1, 2), np.int64)
    for row in range(len(ends)):
        ends[row, 0], ends[row, 1] = _FAR, -_FAR
    for index in range(len(xy)):
        row = xy[index, 1] - xy[0, 1]
        ends[row, 0], ends[row, 1] = min(ends[row, 0], xy[index, 0]), xy[index, 0]
    return ends
