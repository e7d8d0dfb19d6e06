"""The 20 shape features of Su et al. (2016), as HALCON defines them."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.features.hull import convex_hull, diameter, enclosing_radius, pixels_inside
from scanner.features.regions import Points, moments

# A pixel is a unit square, not a point. Where a formula would divide by zero, these stand in.
_PIXEL_VARIANCE = 1 / 12
_LEAST_LENGTH_PX = 0.01


def measure_shape(pixels: Points, contours: Points, um_per_px: float) -> dict[str, NDArray]:
    area, m20, m11, m02, ia, ib, distance, sigma, farthest, length, hull_area, span, radius, fit = (
        _measure_all(pixels, contours).T
    )
    ra, rb = (2 * np.sqrt(np.maximum(axis / area, _PIXEL_VARIANCE)) for axis in (ia, ib))
    anisometry, bulkiness = ra / rb, np.pi * ra * rb / area
    unevenness = np.maximum(sigma, _LEAST_LENGTH_PX) / np.maximum(distance, _LEAST_LENGTH_PX)
    return {
        "area_um2": area * um_per_px**2,
        "distance_um": distance * um_per_px,
        "sigma_um": sigma * um_per_px,
        "roundness": 1 - sigma / np.maximum(distance, _LEAST_LENGTH_PX),
        "sides": 1.4111 * unevenness**-0.4724,
        "circularity": area / np.maximum(np.pi * farthest**2, area),
        "convexity": area / hull_area,
        "contour_length_um": length * um_per_px,
        "compactness": np.maximum(length**2 / (4 * np.pi * area), 1),
        "diameter_um": span * um_per_px,
        "radius_um": (radius + 0.5) * um_per_px,
        "rectangularity": np.clip(fit, 0, 1),
        "m11_um4": m11 * um_per_px**4,
        "m20_um4": m20 * um_per_px**4,
        "m02_um4": m02 * um_per_px**4,
        "ia_um4": ia * um_per_px**4,
        "ib_um4": ib * um_per_px**4,
        "anisometry": anisometry,
        "bulkiness": bulkiness,
        "structure_factor": anisometry * bulkiness - 1,
    }


@njit(cache=True, nogil=True, error_model="numpy")
def _measure_all(pixels: Points, contours: Points) -> NDArray:
    table = np.zeros((len(pixels.starts) - 1, 14))
    for index in range(len(table)):
        xy = pixels.xy[pixels.starts[index] : pixels.starts[index + 1]]
        contour = contours.xy[contours.starts[index] : contours.starts[index + 1]]
        x, y, m02, m11, m20 = moments(xy)
        gap = math.sqrt((m20 - m02) ** 2 / 4 + m11 * m11)
        ia, ib = (m20 + m02) / 2 + gap, max((m20 + m02) / 2 - gap, 0.0)
        hull = convex_hull(xy)
        values = (
            (float(len(xy)), m20, m11, m02, ia, ib)  # noqa: RUF005 (numba cannot unpack here)
            + _radial(contour, x, y)
            + (pixels_inside(hull), diameter(hull), enclosing_radius(hull))
            + (_rectangle_fit(xy, x, y, ia, ib, math.atan2(2 * m11, m02 - m20) / 2),)
        )
        for column in range(len(values)):
            table[index, column] = values[column]
    return table


@njit(error_model="numpy")
def _radial(contour: NDArray, x: float, y: float) -> tuple[float, float, float, float]:
    """The mean, deviation and maximum of the distance from the centre, and the contour's length."""
    total = squares = farthest = length = 0.0
    for index in range(len(contour)):
        squared = (contour[index, 0] - x) ** 2 + (contour[index, 1] - y) ** 2
        total, squares, farthest = (
            total + math.sqrt(squared),
            squares + squared,
            max(farthest, squared),
        )
        dx, dy = (
            contour[index, 0] - contour[index - 1, 0],
            contour[index, 1] - contour[index - 1, 1],
        )
        length += math.sqrt(dx * dx + dy * dy)
    mean = total / len(contour)
    return (
        mean,
        math.sqrt(max(squares / len(contour) - mean * mean, 0.0)),
        math.sqrt(farthest),
        length,
    )


@njit(error_model="numpy")
def _rectangle_fit(xy: NDArray, x: float, y: float, ia: float, ib: float, angle: float) -> float:
    """1 less the mismatch with the rectangle of the same moments, as a share of its area."""
    half_length = math.sqrt(3 * (ia / len(xy) + _PIXEL_VARIANCE))
    half_width = math.sqrt(3 * (ib / len(xy) + _PIXEL_VARIANCE))
    cos, sin = math.cos(angle), math.sin(angle)
    shared = 0
    for index in range(len(xy)):
        dx, dy = xy[index, 0] - x, xy[index, 1] - y
        shared += (abs(dx * cos + dy * sin) <= half_length) & (
            abs(dy * cos - dx * sin) <= half_width
        )
    return (2 * shared - len(xy)) / (4 * half_length * half_width)
