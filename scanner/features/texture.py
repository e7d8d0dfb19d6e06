"""The 8 texture features of Su et al. (2016), as HALCON defines them."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.features.names import TEXTURE_FEATURES
from scanner.features.regions import Points

_SHIFT = 2
_LEVELS = 256 >> _SHIFT


def measure_texture(grey: NDArray[np.uint8], pixels: Points) -> dict[str, NDArray]:
    """Co-occurrence counts neighbours along rows, both inside the object, at 64 levels."""
    return dict(zip(TEXTURE_FEATURES, _measure_all(grey, pixels).T, strict=True))


@njit(cache=True, nogil=True)
def _measure_all(grey: NDArray, pixels: Points) -> NDArray:
    table = np.zeros((len(pixels.starts) - 1, 8))
    pairs = np.zeros((_LEVELS, _LEVELS), np.int32)
    counts = np.zeros(256, np.int64)
    for index in range(len(table)):
        xy = pixels.xy[pixels.starts[index] : pixels.starts[index + 1]]
        values = _histogram_features(grey, xy, counts) + _cooccurrence_features(grey, xy, pairs)
        for column in range(len(values)):
            table[index, column] = values[column]
    return table


@njit(error_model="numpy")
def _histogram_features(
    grey: NDArray, xy: NDArray, counts: NDArray
) -> tuple[float, float, float, float]:
    """Mean, deviation, entropy and anisotropy. `counts` is left empty, as it came."""
    for index in range(len(xy)):
        counts[grey[xy[index, 1], xy[index, 0]]] += 1
    total = squares = seen = 0
    entropy = darker_half = 0.0
    for level in range(256):
        count = counts[level]
        if count:
            counts[level] = 0
            total, squares = total + count * level, squares + count * level * level
            entropy -= count / len(xy) * math.log2(count / len(xy))
            if 2 * seen < len(xy):
                darker_half = entropy
            seen += count
    mean = total / len(xy)
    deviation = math.sqrt(max(squares / len(xy) - mean * mean, 0.0))
    return mean, deviation, entropy, -darker_half / entropy if entropy else -0.5


@njit(error_model="numpy")
def _cooccurrence_features(
    grey: NDArray, xy: NDArray, pairs: NDArray
) -> tuple[float, float, float, float]:
    """Energy, correlation, homogeneity and contrast. `pairs` is left empty, as it came."""
    count = total = squares = contrast = 0
    energy = homogeneity = 0.0
    for clearing in (False, True):
        for index in range(1, len(xy)):
            x, y = xy[index, 0], xy[index, 1]
            if xy[index - 1, 0] != x - 1 or xy[index - 1, 1] != y:
                continue
            one, other = np.int64(grey[y, x - 1] >> _SHIFT), np.int64(grey[y, x] >> _SHIFT)
            low, high = min(one, other), max(one, other)
            if clearing:
                # Off the diagonal a pair fills two cells once; on it, one cell twice.
                energy += float(pairs[low, high]) ** 2 * (4 if low == high else 2)
                pairs[low, high] = 0
            else:
                pairs[low, high] += 1
                count, total, squares = count + 2, total + low + high, squares + low**2 + high**2
                contrast += 2 * (high - low) ** 2
                homogeneity += 2 / (1 + (high - low) ** 2)
    if not count:
        return 1.0, 1.0, 1.0, 0.0
    variance = squares / count - (total / count) ** 2
    correlation = 1 - contrast / count / (2 * variance) if variance > 1e-9 else 1.0
    return energy / count / count, correlation, homogeneity / count, contrast / count
