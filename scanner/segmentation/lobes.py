"""Join a neutrophil's lobes, which a threshold sees as separate specks."""

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, step
from scanner.features.regions import group_pixels

_LOBE_UM2 = 22.0
_NEUTROPHIL_UM2 = 65.0
_REACH_UM = 6.0


def join_lobes(labels: NDArray[np.int32], um_per_px: float) -> None:
    """Give close, lobe-sized objects one label and a thread between them, in place."""
    regions = group_pixels(labels)
    # From here on, arrays are indexed by label.
    area, x, y = (np.append(0, column.round()).astype(np.int64) for column in regions.moments()[:3])
    own = np.arange(len(area))
    lobe_area = area * ((area <= _LOBE_UM2 / um_per_px**2) & (labels[y, x] == own))
    owners = own.copy()
    whole_area, reach = _NEUTROPHIL_UM2 / um_per_px**2, round(_REACH_UM / um_per_px)
    _join_all(labels, x, y, lobe_area, whole_area, reach, owners)
    joined = owners != own
    regions.select(joined[1:]).paint(labels, owners[joined])


@kernel
def _join_all(
    labels: NDArray,
    x: NDArray,
    y: NDArray,
    areas: NDArray,
    whole_area: float,
    reach: int,
    owners: NDArray,
) -> None:
    for label in range(1, len(areas)):
        other = _nearest_earlier(labels, x, y, areas, label, reach) if areas[label] else 0
        owner = owners[other]
        if (
            other
            and areas[owner] + areas[label] <= whole_area
            and _bridge(labels, x, y, owners, label, other)
        ):
            owners[label] = owner
            areas[owner] += areas[label]


@step
def _nearest_earlier(
    labels: NDArray, x: NDArray, y: NDArray, areas: NDArray, label: int, reach: int
) -> int:
    """The nearest lobe with a lower label whose centre is within reach, or 0."""
    nearest, least = 0, reach * reach + 1
    for v in range(max(y[label] - reach, 0), min(y[label] + reach + 1, labels.shape[0]), 2):
        for u in range(max(x[label] - reach, 0), min(x[label] + reach + 1, labels.shape[1]), 2):
            other = labels[v, u]
            if other < label and areas[other]:
                dx, dy = x[other] - x[label], y[other] - y[label]
                if dx * dx + dy * dy < least:
                    nearest, least = other, dx * dx + dy * dy
    return nearest


@step
def _bridge(
    labels: NDArray, x: NDArray, y: NDArray, owners: NDArray, label: int, other: int
) -> bool:
    """Draw a thread between two lobes' centres, unless another object is in the way."""
    dx, dy = x[other] - x[label], y[other] - y[label]
    length = max(abs(dx), abs(dy))
    for draw in range(2):
        for along in range(1, length):
            u, v = x[label] + round(dx * along / length), y[label] + round(dy * along / length)
            under = labels[v, u]
            if under and under != label and owners[under] != owners[other]:
                return False
            if draw:
                labels[v, u] = owners[other]
    return True
