"""The 20 shape features of Su et al. (2016), as HALCON defines them."""

import math

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel
from scanner.features.hull import measure_hulls
from scanner.features.regions import PIXEL_VARIANCE, Moments, Points, Regions

_LEAST_LENGTH_PX = 0.01  # stands in where a formula would divide by zero


def measure_shape(regions: Regions, contours: Points, um_per_px: float) -> dict[str, NDArray]:
    moments = regions.moments()
    area, (ia, ib), (ra, rb) = moments.area, moments.principal, moments.radii
    hull_area, diameter, radius = measure_hulls(regions)
    distance, sigma, farthest, length = radial = np.zeros((4, regions.size))
    _measure_contours(contours, moments.x, moments.y, radial)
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
        "diameter_um": diameter * um_per_px,
        "radius_um": (radius + 0.5) * um_per_px,
        "rectangularity": _rectangularity(regions, moments),
        "m11_um4": moments.xy * um_per_px**4,
        "m20_um4": moments.yy * um_per_px**4,
        "m02_um4": moments.xx * um_per_px**4,
        "ia_um4": ia * um_per_px**4,
        "ib_um4": ib * um_per_px**4,
        "anisometry": anisometry,
        "bulkiness": bulkiness,
        "structure_factor": anisometry * bulkiness - 1,
    }


@kernel
def _measure_contours(contours: Points, x: NDArray, y: NDArray, table: NDArray) -> None:
    """The mean, deviation and maximum of the distance from the centre, and the contour's length."""
    xy = contours.xy
    for region in range(len(x)):
        start, stop = contours.starts[region], contours.starts[region + 1]
        total = squares = farthest = length = 0.0
        before = stop - 1
        for at in range(start, stop):
            across, down = xy[at, 0] - x[region], xy[at, 1] - y[region]
            squared = across * across + down * down
            total, squares = total + math.sqrt(squared), squares + squared
            farthest = max(farthest, squared)
            dx, dy = xy[at, 0] - xy[before, 0], xy[at, 1] - xy[before, 1]
            length += math.sqrt(dx * dx + dy * dy)
            before = at
        mean = table[0, region] = total / (stop - start)
        table[1, region] = math.sqrt(max(squares / (stop - start) - mean * mean, 0.0))
        table[2, region], table[3, region] = math.sqrt(farthest), length


def _rectangularity(regions: Regions, moments: Moments) -> NDArray[np.float64]:
    """1 less the mismatch with the rectangle of the same moments, as a share of its area."""
    half_length, half_width = np.sqrt(3 * (moments.principal / moments.area + PIXEL_VARIANCE))
    angle = np.arctan2(2 * moments.xy, moments.xx - moments.yy) / 2
    rectangles = [moments.x, moments.y, np.cos(angle), np.sin(angle), half_length, half_width]
    shared = np.zeros(regions.size)
    _count_within(regions, np.column_stack(rectangles), shared)
    return np.clip((2 * shared - moments.area) / (4 * half_length * half_width), 0, 1)


@kernel
def _count_within(regions: Regions, rectangles: NDArray, counts: NDArray) -> None:
    runs = regions.runs
    for region in range(len(counts)):
        x, y, cos, sin, half_length, half_width = rectangles[region]
        count = 0
        for run in range(regions.starts[region], regions.starts[region + 1]):
            dy = runs[run, 0] - y
            for column in range(runs[run, 1], runs[run, 2]):
                along, across = (column - x) * cos + dy * sin, dy * cos - (column - x) * sin
                count += (abs(along) <= half_length) & (abs(across) <= half_width)
        counts[region] = count
