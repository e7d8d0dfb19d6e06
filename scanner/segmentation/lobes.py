"""Join a neutrophil's lobes, which a threshold sees as separate specks."""

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, signed, step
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
    owners, partners = own.copy(), np.zeros_like(own)
    whole_area, reach = _NEUTROPHIL_UM2 / um_per_px**2, round(_REACH_UM / um_per_px)
    _join_all(labels, x, y, lobe_area, whole_area, reach, owners, partners)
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
    partners: NDArray,
) -> None:
    """Tie each lobe to the nearest one outside its group, while the group stays small enough."""
    for label in range(1, len(areas)):
        other = _nearest_stranger(labels, x, y, areas, owners, label, reach) if areas[label] else 0
        ours, theirs = _owner(owners, label), _owner(owners, other)
        if (
            other
            and areas[ours] + areas[theirs] <= whole_area
            and _thread(labels, x, y, label, other, 0)
        ):
            owners[ours], partners[label] = theirs, other
            areas[theirs] += areas[ours]
    for label in range(1, len(areas)):
        owners[label] = _owner(owners, label)
        if partners[label]:
            _thread(labels, x, y, label, partners[label], owners[label])


@step
def _owner(owners: NDArray, label: int) -> int:
    while owners[label] != label:
        label = owners[label]
    return label


@step
def _nearest_stranger(
    labels: NDArray, x: NDArray, y: NDArray, areas: NDArray, owners: NDArray, label: int, reach: int
) -> int:
    """The nearest lobe of another group whose centre is within reach, or 0."""
    nearest, least, ours = 0, reach * reach + 1, _owner(owners, label)
    for v in range(max(y[label] - reach, 0), min(y[label] + reach + 1, labels.shape[0]), 2):
        for u in range(max(x[label] - reach, 0), min(x[label] + reach + 1, labels.shape[1]), 2):
            other = signed(labels[v, u])
            if areas[other] and _owner(owners, other) != ours:
                dx, dy = x[other] - x[label], y[other] - y[label]
                if dx * dx + dy * dy < least:
                    nearest, least = other, dx * dx + dy * dy
    return nearest


@step
def _thread(labels: NDArray, x: NDArray, y: NDArray, label: int, other: int, ink: int) -> bool:
    """Fill the gap between two lobes' centres with `ink`, and say whether the way was clear."""
    dx, dy = x[other] - x[label], y[other] - y[label]
    length, clear = max(abs(dx), abs(dy)), True
    for along in range(1, length):
        u, v = x[label] + round(dx * along / length), y[label] + round(dy * along / length)
        if labels[v, u]:
            clear &= labels[v, u] == label or labels[v, u] == other
        else:
            labels[v, u] = ink
    return clear
