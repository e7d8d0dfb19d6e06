"""What lies round an object, sampled along rays that start at its edge."""

import math

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel
from scanner.features.density import colours_and_tables, density_at
from scanner.features.regions import Points, Regions
from scanner.imaging.prepared import Prepared

_RAYS = 16
_STOPS_UM = np.array([2.4, 4.5, 7.5, 11.0, 16.0, 22.0])
"""Distances beyond the edge. The first is the ring, just clear of the object's blur."""
_BARE_OD = 0.03
_CROWDING_STOPS = 4
_COVERED = 1000.0
"""Added to the OD of a stop that falls on an object, so it sorts last and never counts as bare."""


def measure_surroundings(
    image: Prepared, labels: NDArray[np.int32], regions: Regions, contours: Points
) -> dict[str, NDArray]:
    moments, stops_px = regions.moments(), _STOPS_UM / image.um_per_px
    samples = np.empty((len(_STOPS_UM), regions.size, _RAYS), np.float32)
    _cast_rays(
        *colours_and_tables(image), labels, contours, moments.x, moments.y, stops_px, samples
    )
    ring, spread = _middle_half(samples[0])
    return {
        "ring_od": ring,
        "ring_spread_od": spread,
        "cytoplasm_um": _reach_um(samples, np.maximum(ring / 2, _BARE_OD)),
        "crowding": (samples[:_CROWDING_STOPS] > _COVERED / 2).mean(axis=(0, 2)),
    }


@kernel
def _cast_rays(
    colours: NDArray,
    tables: NDArray,
    labels: NDArray,
    contours: Points,
    x: NDArray,
    y: NDArray,
    stops: NDArray,
    samples: NDArray,
) -> None:
    for region in range(len(x)):
        start, stop = contours.starts[region], contours.starts[region + 1]
        for ray in range(_RAYS):
            at = start + ray * (stop - start) // _RAYS
            dx, dy = contours.xy[at, 0] - x[region], contours.xy[at, 1] - y[region]
            per_px = 1 / max(math.sqrt(dx * dx + dy * dy), 1e-9)
            for index in range(len(stops)):
                stretch = 1 + stops[index] * per_px
                u = min(max(int(x[region] + dx * stretch + 0.5), 0), labels.shape[1] - 1)
                v = min(max(int(y[region] + dy * stretch + 0.5), 0), labels.shape[0] - 1)
                covered = labels[v, u] != 0
                samples[index, region, ray] = density_at(colours, tables, u, v) + covered * _COVERED


def _middle_half(ring: NDArray) -> tuple[NDArray, NDArray]:
    """The mean and the range of the middle half of each row's free stops; 0 if it has none."""
    ordered = np.sort(ring)
    free = (ordered < _COVERED / 2).sum(axis=1, keepdims=True)
    first, last, rank = free // 4, free - 1 - free // 4, np.arange(_RAYS)
    middle = (first <= rank) & (rank <= last)
    spread = np.take_along_axis(ordered, last, 1) - np.take_along_axis(ordered, first, 1)
    mean = (ordered * middle).sum(axis=1, dtype=np.float64) / np.maximum(middle.sum(axis=1), 1)
    return mean, np.where(free, spread, 0)[:, 0]


def _reach_um(samples: NDArray, least_od: NDArray) -> NDArray[np.float64]:
    """How far the rays get, on average, before the stain fades."""
    going = np.ones(samples.shape[1:], bool)
    total_um = np.zeros(len(least_od))
    for stop, step_um in zip(samples, np.diff(_STOPS_UM, prepend=0), strict=True):
        going &= stop >= least_od[:, None]
        total_um += step_um * going.sum(axis=1)
    return total_um / _RAYS
