"""An object's convex hull, and the sizes that follow from it. Points are pixel centres."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.features.regions import row_ends

_SCATTER = 7919  # a prime; in their own order, a hull's points are the circle's worst case


@njit(cache=True, nogil=True)
def convex_hull(xy: NDArray) -> NDArray:
    """The hull's corners, from pixels in reading order: down the right side and up the left."""
    ends = row_ends(xy)
    rows = len(ends)
    hull = np.zeros((2 * rows + 2, 2), np.int64)
    hull[0, 0] = ends[0, 0]
    count = 1
    for step in range(2 * rows):
        row, side = (step, 1) if step < rows else (2 * rows - 1 - step, 0)
        x = ends[row, side]
        if ends[row, 0] > ends[row, 1] or (x == hull[count - 1, 0] and row == hull[count - 1, 1]):
            continue
        while count > 1:
            ax, ay = (
                hull[count - 1, 0] - hull[count - 2, 0],
                hull[count - 1, 1] - hull[count - 2, 1],
            )
            bx, by = x - hull[count - 1, 0], row - hull[count - 1, 1]
            if ax * by > ay * bx or (ax * by == ay * bx and ax * bx + ay * by < 0):
                break
            count -= 1
        hull[count, 0], hull[count, 1] = x, row
        count += 1
    return hull[: max(count - 1, 1)]


@njit(cache=True, nogil=True)
def pixels_inside(hull: NDArray) -> float:
    """How many pixel centres lie in or on the hull, by Pick's theorem."""
    twice_area = on_edge = 0
    for index in range(len(hull)):
        x, y, last_x, last_y = (
            hull[index, 0],
            hull[index, 1],
            hull[index - 1, 0],
            hull[index - 1, 1],
        )
        twice_area += last_x * y - x * last_y
        on_edge += math.gcd(x - last_x, y - last_y)
    return (abs(twice_area) + on_edge) / 2 + 1


@njit(cache=True, nogil=True)
def diameter(hull: NDArray) -> float:
    longest = 0
    for one in range(len(hull)):
        for other in range(one):
            dx, dy = hull[one, 0] - hull[other, 0], hull[one, 1] - hull[other, 1]
            longest = max(longest, dx * dx + dy * dy)
    return math.sqrt(longest)


@njit(cache=True, nogil=True, error_model="numpy")
def enclosing_radius(hull: NDArray) -> float:
    """The radius of the smallest circle round the hull, by Welzl's incremental method."""
    points = np.zeros(len(hull), np.complex128)
    for index in range(len(hull)):
        corner = index * _SCATTER % len(hull)
        points[index] = complex(hull[corner, 0], hull[corner, 1])
    centre, squared = points[0], 0.0
    for one in range(len(points)):
        if _norm(points[one] - centre) <= squared + 1e-7:
            continue
        centre, squared = points[one], 0.0
        for two in range(one):
            if _norm(points[two] - centre) <= squared + 1e-7:
                continue
            centre = (points[one] + points[two]) * 0.5
            squared = _norm(points[one] - centre)
            for three in range(two):
                if _norm(points[three] - centre) > squared + 1e-7:
                    a, b = points[two] - points[one], points[three] - points[one]
                    cross = a.real * b.imag - a.imag * b.real
                    offset = (_norm(b) * a - _norm(a) * b) * complex(0, 0.5 / cross)
                    centre, squared = points[one] + offset, _norm(offset)
    return math.sqrt(squared)


@njit
def _norm(point: complex) -> float:
    return point.real * point.real + point.imag * point.imag
