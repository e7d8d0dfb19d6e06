"""A label image regrouped by object, so that per-object loops cost only the object's own pixels."""

from itertools import pairwise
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

    def select(self, keep: NDArray[np.bool_]) -> "Points":
        sizes = np.diff(self.starts)
        xy = self.xy.compress(keep.repeat(sizes), axis=0)
        return Points(xy, np.append(0, sizes[keep].cumsum()))

    def split(self) -> list[NDArray[np.int32]]:
        starts = self.starts.tolist()
        return [self.xy[start:stop] for start, stop in pairwise(starts)]


def group_pixels(labels: NDArray[np.int32]) -> Points:
    """The pixels of labels 1, 2, ... up to the highest, each in reading order."""
    return Points(*_group(_runs(labels)))


@njit(cache=True, nogil=True)
def _runs(labels: NDArray) -> NDArray:
    """A row of (label, y, first x, length) for each stretch of one label along a row."""
    runs = np.empty((labels.size, 4), np.int32)  # pages that are never touched cost nothing
    changes = np.zeros(labels.shape[1] + 1, np.int32)
    count = 0
    for y in range(labels.shape[0]):
        row = labels[y]
        found = previous = 0
        for x in range(len(row)):
            changes[np.uint64(found)] = x
            found += row[x] != previous
            previous = row[x]
        changes[found] = len(row)
        for change in range(found):
            x = changes[change]
            runs[count, 0], runs[count, 1], runs[count, 2] = row[x], y, x
            runs[count, 3] = changes[change + 1] - x
            count += row[x] != 0
    return runs[:count]


@njit(cache=True, nogil=True)
def _group(runs: NDArray) -> tuple[NDArray, NDArray]:
    count = 0
    for run in range(len(runs)):
        count = max(count, runs[run, 0])
    starts = np.zeros(count + 2, np.int64)
    for run in range(len(runs)):
        starts[runs[run, 0] + 1] += runs[run, 3]
    for label in range(count + 1):
        starts[label + 1] += starts[label]
    xy = np.empty((starts[-1], 2), np.int32)
    for run in range(len(runs)):
        label, y, x, length = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        for step in range(length):
            slot = np.uint64(starts[label] + step)
            xy[slot, 0], xy[slot, 1] = x + step, y
        starts[label] += length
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
