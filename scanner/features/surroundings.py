"""What lies round an object, sampled along rays that start at its edge."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.features.density import density_at, density_tables
from scanner.features.regions import Points, moments
from scanner.imaging.prepared import Prepared

_RAYS = 16
_STOPS_UM = np.array([2.4, 4.5, 7.5, 11.0, 16.0, 22.0])
"""Distances beyond the edge. The first is the ring, just clear of the object's blur."""
_BARE_OD = 0.03
_CROWDING_STOPS = 4


def measure_surroundings(
    image: Prepared, labels: NDArray[np.int32], pixels: Points, contours: Points
) -> dict[str, NDArray]:
    colours, stops_px = np.atleast_3d(image.pixels), _STOPS_UM / image.um_per_px
    ring, spread, reach_px, crowding = _measure_all(
        colours, density_tables(image), labels, pixels, contours, stops_px
    ).T
    return {
        "ring_od": ring,
        "ring_spread_od": spread,
        "cytoplasm_um": reach_px * image.um_per_px,
        "crowding": crowding,
    }


@njit(cache=True, nogil=True, error_model="numpy")
def _measure_all(
    colours: NDArray,
    tables: NDArray,
    labels: NDArray,
    pixels: Points,
    contours: Points,
    stops: NDArray,
) -> NDArray:
    table = np.zeros((len(pixels.starts) - 1, 4))
    samples, ordered = np.zeros((_RAYS, len(stops))), np.zeros(_RAYS)
    for index in range(len(table)):
        x, y = moments(pixels.xy[pixels.starts[index] : pixels.starts[index + 1]])[:2]
        contour = contours.xy[contours.starts[index] : contours.starts[index + 1]]
        table[index, 3] = _cast_rays(colours, tables, labels, contour, x, y, stops, samples)
        table[index, 0], table[index, 1] = _ring(samples, ordered)
        table[index, 2] = _reach(samples, stops, max(table[index, 0] / 2, _BARE_OD))
    return table


@njit(error_model="numpy")
def _cast_rays(
    colours: NDArray,
    tables: NDArray,
    labels: NDArray,
    contour: NDArray,
    x: float,
    y: float,
    stops: NDArray,
    samples: NDArray,
) -> float:
    """Fill `samples` with ODs, NaN on an object. Return the share of near stops on one."""
    covered = 0
    for ray in range(_RAYS):
        start = ray * len(contour) // _RAYS
        dx, dy = contour[start, 0] - x, contour[start, 1] - y
        length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
        for stop in range(len(stops)):
            stretch = 1 + stops[stop] / length
            u = min(max(int(x + dx * stretch + 0.5), 0), labels.shape[1] - 1)
            v = min(max(int(y + dy * stretch + 0.5), 0), labels.shape[0] - 1)
            samples[ray, stop] = (
                np.nan if labels[v, u] else density_at(colours, tables, np.uint64(u), np.uint64(v))
            )
            covered += labels[v, u] != 0 and stop < _CROWDING_STOPS
    return covered / (_RAYS * _CROWDING_STOPS)


@njit(error_model="numpy")
def _ring(samples: NDArray, ordered: NDArray) -> tuple[float, float]:
    """The mean and the range of the middle half of the first stop's ODs."""
    count = 0
    for ray in range(_RAYS):
        if not math.isnan(samples[ray, 0]):
            slot = count
            while slot and ordered[slot - 1] > samples[ray, 0]:
                ordered[slot] = ordered[slot - 1]
                slot -= 1
            ordered[slot] = samples[ray, 0]
            count += 1
    if not count:
        return 0.0, 0.0
    first, last = count // 4, count - 1 - count // 4
    total = 0.0
    for slot in range(first, last + 1):
        total += ordered[slot]
    return total / (last - first + 1), ordered[last] - ordered[first]


@njit(error_model="numpy")
def _reach(samples: NDArray, stops: NDArray, least_od: float) -> float:
    """How far the rays get, on average, before the stain fades."""
    total = 0.0
    for ray in range(_RAYS):
        stop = 0
        while stop < len(stops) and not samples[ray, stop] < least_od:
            stop += 1
        total += stops[stop - 1] if stop else 0.0
    return total / _RAYS
