"""A label image regrouped by object, so that per-object loops cost only the object's own pixels."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, signed, step, unsigned

MAX_BOX_PER_PIXEL = 16
"""No loop visits the bounding box of an object that sprawls more, which keeps time linear."""

PIXEL_VARIANCE = 1 / 12
"""A pixel is a unit square, not a point."""

_FAR = 1 << 30


class Points(NamedTuple):
    """A chain of points for each object: that of object `i` is `xy[starts[i] : starts[i + 1]]`."""

    xy: NDArray[np.int32]
    starts: NDArray[np.int64]

    def split(self) -> list[NDArray[np.int32]]:
        return [self.xy[start:stop] for start, stop in pairwise(self.starts.tolist())]


class Regions(NamedTuple):
    """The pixels of each object: those of object `i` are `runs[starts[i] : starts[i + 1]]`."""

    runs: NDArray[np.int32]
    """Stretches along a row, in reading order, as (y, first x, the x after the last)."""
    starts: NDArray[np.int64]

    @property
    def size(self) -> int:
        """The number of objects."""
        return len(self.starts) - 1

    def select(self, keep: NDArray[np.bool_]) -> "Regions":
        sizes = np.diff(self.starts)
        runs = self.runs.compress(keep.repeat(sizes), axis=0)
        return Regions(runs, np.append(0, sizes[keep].cumsum()))

    def moments(self) -> "Moments":
        table = np.zeros((6, self.size))
        _moments(self, table)
        return Moments(*table)

    def paint(self, labels: NDArray[np.int32], values: NDArray[np.integer]) -> None:
        """Fill each object with its value."""
        _paint(self, values.astype(np.int32), labels)


class Moments(NamedTuple):
    """Each object's area and centroid, and the sums of dx dx, dx dy and dy dy about that."""

    area: NDArray[np.float64]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    xx: NDArray[np.float64]
    xy: NDArray[np.float64]
    yy: NDArray[np.float64]

    @property
    def principal(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The second moments along the long axis and along the short one."""
        middle, gap = (self.xx + self.yy) / 2, np.hypot((self.xx - self.yy) / 2, self.xy)
        return middle + gap, np.maximum(middle - gap, 0)

    @property
    def radii(self) -> tuple[NDArray[np.float64], ...]:
        """The half-axes of the ellipse with the same moments, but no thinner than a pixel."""
        area = np.maximum(self.area, 1)
        return tuple(
            2 * np.sqrt(np.maximum(axis / area, PIXEL_VARIANCE)) for axis in self.principal
        )


def group_pixels(labels: NDArray[np.int32]) -> Regions:
    """The pixels of labels 1, 2, ... up to the highest. An unused label has none."""
    found = np.empty((labels.size + 1, 4), np.int32)  # pages that are never touched cost nothing
    found = found[: _find_runs(labels, np.empty(labels.shape[1] + 1, np.int32), found)]
    starts = np.bincount(found[:, 3], minlength=1).cumsum()
    runs = np.empty((len(found), 3), np.int32)
    _sort_runs(found, starts.copy(), runs)
    return Regions(runs, starts)


@kernel
def _find_runs(labels: NDArray, changes: NDArray, found: NDArray) -> int:
    """Note (y, first x, the x after the last, label) for each run, and return their number."""
    count = 0
    for y in range(labels.shape[0]):
        row = labels[y]
        changed = previous = 0
        for x in range(len(row)):
            changes[unsigned(changed)] = x
            changed += row[x] != previous
            previous = row[x]
        changes[changed] = len(row)
        for change in range(changed):
            x = changes[change]
            found[count, 0], found[count, 1], found[count, 2] = y, x, changes[change + 1]
            found[count, 3] = row[x]
            count += row[x] != 0
    return count


@kernel
def _sort_runs(found: NDArray, slots: NDArray, runs: NDArray) -> None:
    for run in range(len(found)):
        region = found[run, 3] - 1
        for column in range(3):
            runs[slots[region], column] = found[run, column]
        slots[region] += 1


@kernel
def _moments(regions: Regions, table: NDArray) -> None:
    for region in range(table.shape[1]):
        runs = runs_of(regions, region)
        if not len(runs):
            continue
        area = x = y = xx = xy = yy = 0.0
        for run in range(len(runs)):
            # About the first pixel, since far from it the sums of squares would lose their digits.
            length = float(runs[run, 2] - runs[run, 1])
            dx, dy = runs[run, 1] - runs[0, 1] + (length - 1) / 2, runs[run, 0] - runs[0, 0]
            area, x, y = area + length, x + length * dx, y + length * dy
            xx += length * (dx * dx + (length * length - 1) / 12)
            xy, yy = xy + length * dx * dy, yy + length * dy * dy
        table[0, region] = area
        table[1, region], table[2, region] = runs[0, 1] + x / area, runs[0, 0] + y / area
        table[3, region], table[5, region] = xx - x * x / area, yy - y * y / area
        table[4, region] = xy - x * y / area


@kernel
def _paint(regions: Regions, values: NDArray, labels: NDArray) -> None:
    runs = regions.runs
    for region in range(len(values)):
        for run in range(regions.starts[region], regions.starts[region + 1]):
            for x in range(runs[run, 1], runs[run, 2]):
                labels[runs[run, 0], unsigned(x)] = values[region]


@step
def runs_of(regions: Regions, region: int) -> NDArray:
    return regions.runs[regions.starts[region] : regions.starts[region + 1]]


@step
def row_ends(runs: NDArray, ends: NDArray) -> tuple[int, int, int]:
    """Note the first and last x of each row from the top; in a row with no pixel, reversed.

    Returns the number of rows, and the leftmost and rightmost x.
    """
    rows = runs[-1, 0] - runs[0, 0] + 1
    for row in range(rows):
        ends[row, 0], ends[row, 1] = _FAR, -_FAR
    left, right = _FAR, -_FAR
    for run in range(len(runs)):
        row, first, last = runs[run, 0] - runs[0, 0], signed(runs[run, 1]), runs[run, 2] - 1
        ends[row, 0], ends[row, 1] = min(ends[row, 0], first), last
        left, right = min(left, first), max(right, last)
    return rows, left, right


def room_for_rows(regions: Regions) -> NDArray[np.int64]:
    """Scratch space in which `row_ends` can work on any of the objects."""
    return np.empty((regions.runs[:, 0].max(initial=0) + 1, 2), np.int64)
