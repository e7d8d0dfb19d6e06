"""An object's convex hull, and the sizes that follow from it. Points are pixel centres."""

import math

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, step
from scanner.features.regions import Regions, room_for_rows, row_ends, runs_of

_SCATTER = 7919  # a prime; in their own order, a hull's points are the circle's worst case
_SLACK = 1e-7


def measure_hulls(regions: Regions) -> NDArray[np.float64]:
    """Three rows: the pixels in each hull, its diameter, and the radius of the circle round it."""
    table, ends = np.zeros((3, regions.size)), room_for_rows(regions)
    _measure_all(regions, ends, *np.empty((2, 2 * len(ends) + 2, 2), np.int64), table)
    return table


@kernel
def _measure_all(
    regions: Regions, ends: NDArray, corners: NDArray, scattered: NDArray, table: NDArray
) -> None:
    for region in range(table.shape[1]):
        count = _convex_hull(ends, row_ends(runs_of(regions, region), ends)[0], corners)
        for index in range(count):
            corner = index * _SCATTER % count
            scattered[index, 0], scattered[index, 1] = corners[corner, 0], corners[corner, 1]
        table[0, region] = _pixels_inside(corners, count)
        table[1, region] = _diameter(corners, count)
        table[2, region] = _enclosing_radius(scattered, count)


@step
def _convex_hull(ends: NDArray, rows: int, hull: NDArray) -> int:
    """Note the corners, down the right side and up the left to the first again, and count them."""
    hull[0, 0] = hull[1, 0] = ends[0, 0]
    hull[0, 1] = hull[1, 1] = 0
    last = 0
    for turn in range(2 * rows):
        row = turn if turn < rows else 2 * rows - 1 - turn
        x = ends[row, 1] if turn < rows else ends[row, 0]
        if ends[row, 0] > ends[row, 1] or (x == hull[last, 0] and row == hull[last, 1]):
            continue
        while last:
            ax, ay = hull[last, 0] - hull[last - 1, 0], hull[last, 1] - hull[last - 1, 1]
            bx, by = x - hull[last, 0], row - hull[last, 1]
            if ax * by > ay * bx or (ax * by == ay * bx and ax * bx + ay * by < 0):
                break
            last -= 1
        last += 1
        hull[last, 0], hull[last, 1] = x, row
    return last if last else 1


@step
def _pixels_inside(hull: NDArray, count: int) -> float:
    """How many pixel centres lie in or on the hull, by Pick's theorem."""
    twice_area = on_edge = 0
    for index in range(count):
        x, y, next_x, next_y = (
            hull[index, 0],
            hull[index, 1],
            hull[index + 1, 0],
            hull[index + 1, 1],
        )
        twice_area += x * next_y - next_x * y
        on_edge += math.gcd(next_x - x, next_y - y)
    return (abs(twice_area) + on_edge) / 2 + 1


@step
def _diameter(hull: NDArray, count: int) -> float:
    longest = 0
    for one in range(count):
        for other in range(one):
            dx, dy = hull[one, 0] - hull[other, 0], hull[one, 1] - hull[other, 1]
            longest = max(longest, dx * dx + dy * dy)
    return math.sqrt(longest)


@step
def _enclosing_radius(points: NDArray, count: int) -> float:
    """The radius of the smallest circle round the points, by Welzl's incremental method."""
    x, y, squared = 0.0, 0.0, -1.0
    for one in range(count):
        if _squared_distance(points, one, x, y) <= squared + _SLACK:
            continue
        x, y, squared = float(points[one, 0]), float(points[one, 1]), 0.0
        for two in range(one):
            if _squared_distance(points, two, x, y) <= squared + _SLACK:
                continue
            ax, ay = points[two, 0] - points[one, 0], points[two, 1] - points[one, 1]
            x, y = points[one, 0] + ax / 2, points[one, 1] + ay / 2
            squared = _squared_distance(points, one, x, y)
            for three in range(two):
                if _squared_distance(points, three, x, y) > squared + _SLACK:
                    bx, by = points[three, 0] - points[one, 0], points[three, 1] - points[one, 1]
                    a, b, cross = ax * ax + ay * ay, bx * bx + by * by, 2 * (ax * by - ay * bx)
                    x = points[one, 0] + (a * by - b * ay) / cross
                    y = points[one, 1] + (b * ax - a * bx) / cross
                    squared = _squared_distance(points, one, x, y)
    return math.sqrt(squared)


@step
def _squared_distance(points: NDArray, index: int, x: float, y: float) -> float:
    dx, dy = points[index, 0] - x, points[index, 1] - y
    return dx * dx + dy * dy
