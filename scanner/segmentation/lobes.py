"""Join a neutrophil's lobes, which a threshold sees as separate specks."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.features.regions import Points, moments

_LOBE_UM2 = 22.0
_NEUTROPHIL_UM2 = 65.0
_REACH_UM = 6.0


def join_lobes(labels: NDArray[np.int32], regions: Points, um_per_px: float) -> None:
    """Give close, lobe-sized objects one label and a thread between them, in place."""
    lobe_area, whole_area = _LOBE_UM2 / um_per_px**2, _NEUTROPHIL_UM2 / um_per_px**2
    _join_all(labels, regions, lobe_area, whole_area, round(_REACH_UM / um_per_px))


@njit(cache=True, nogil=True)
def _join_all(
    labels: NDArray, regions: Points, lobe_area: float, whole_area: float, reach: int
) -> None:
    count = len(regions.starts)
    areas, owners = np.zeros(count, np.int64), np.zeros(count, np.int32)
    centres = np.zeros((count, 2), np.int64)
    for label in range(1, count):
        xy = regions.xy[regions.starts[label - 1] : regions.starts[label]]
        if 0 < len(xy) <= lobe_area:
            x, y = moments(xy)[:2]
            if labels[round(y), round(x)] == label:
                areas[label], centres[label, 0], centres[label, 1] = len(xy), round(x), round(y)
    for label in range(1, count):
        if not areas[label]:
            continue
        owners[label] = label
        other = _nearest_earlier(labels, centres, areas, label, reach)
        owner = owners[other]
        if (
            other
            and areas[owner] + areas[label] <= whole_area
            and _bridge(labels, centres, label, other, owner)
        ):
            owners[label] = owner
            areas[owner] += areas[label]
    for label in range(1, count):
        if owners[label] and owners[label] != label:
            for index in range(regions.starts[label - 1], regions.starts[label]):
                labels[regions.xy[index, 1], regions.xy[index, 0]] = owners[label]


@njit(error_model="numpy")
def _nearest_earlier(
    labels: NDArray, centres: NDArray, areas: NDArray, label: int, reach: int
) -> int:
    """The nearest lobe with a lower label whose centre is within reach, or 0."""
    x, y = centres[label, 0], centres[label, 1]
    nearest, least = 0, reach * reach + 1
    for v in range(max(y - reach, 0), min(y + reach + 1, labels.shape[0]), 2):
        for u in range(max(x - reach, 0), min(x + reach + 1, labels.shape[1]), 2):
            other = labels[v, u]
            if other and other < label and areas[other]:
                squared = (centres[other, 0] - x) ** 2 + (centres[other, 1] - y) ** 2
                if squared < least:
                    nearest, least = other, squared
    return nearest


@njit(error_model="numpy")
def _bridge(labels: NDArray, centres: NDArray, label: int, other: int, owner: int) -> bool:
    """Draw a thread between two lobes' centres, unless another object is in the way."""
    dx, dy = centres[other, 0] - centres[label, 0], centres[other, 1] - centres[label, 1]
    steps = max(abs(dx), abs(dy))
    for draw in (False, True):
        for step in range(1, steps):
            x = centres[label, 0] + round(dx * step / steps)
            y = centres[label, 1] + round(dy * step / steps)
            under = labels[y, x]
            if under and under != label and under != other and under != owner:
                return False
            if draw:
                labels[y, x] = owner
    return True
