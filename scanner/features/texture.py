"""The 8 texture features of Su et al. (2016), as HALCON defines them."""

import math

import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel, signed, unsigned
from scanner.features.names import TEXTURE_FEATURES
from scanner.features.regions import Regions

_SHIFT = 2
_LEVELS = 256 >> _SHIFT
_CLOSENESS = 1 / (1 + np.arange(_LEVELS) ** 2)
_COUNT_BITS = np.arange(256) * np.log2(np.maximum(np.arange(256), 1))
"""n log2 n for the small counts that fill nearly every histogram."""


def measure_texture(grey: NDArray[np.uint8], regions: Regions) -> dict[str, NDArray]:
    """Co-occurrence counts neighbours along rows, both inside the object, at 64 levels."""
    table = np.zeros((len(TEXTURE_FEATURES), regions.size))
    _histogram_features(grey, regions, np.zeros(256, np.int64), table[:4])
    _cooccurrence_features(grey, regions, np.zeros((_LEVELS, _LEVELS), np.int64), table[4:])
    return dict(zip(TEXTURE_FEATURES, table, strict=True))


@kernel
def _histogram_features(grey: NDArray, regions: Regions, counts: NDArray, table: NDArray) -> None:
    """Mean, deviation, entropy and anisotropy."""
    runs = regions.runs
    for region in range(table.shape[1]):
        area = total = squares = lightest = 0
        darkest = 255
        for run in range(regions.starts[region], regions.starts[region + 1]):
            for x in range(runs[run, 1], runs[run, 2]):
                level = signed(grey[runs[run, 0], unsigned(x)])
                counts[level] += 1
                area, total, squares = area + 1, total + level, squares + level * level
                darkest, lightest = min(darkest, level), max(lightest, level)
        seen, bits, darker_bits, area_bits = 0, 0.0, 0.0, math.log2(area)
        for level in range(darkest, lightest + 1):
            count, counts[level] = counts[level], 0
            own_bits = _COUNT_BITS[count] if count < len(_COUNT_BITS) else count * math.log2(count)
            bits += count * area_bits - own_bits
            darker_bits = bits if 2 * seen < area else darker_bits
            seen += count
        mean = table[0, region] = total / area
        table[1, region] = math.sqrt(max(squares / area - mean * mean, 0.0))
        table[2, region] = bits / area if darkest < lightest else 0.0
        table[3, region] = -darker_bits / bits if darkest < lightest else -0.5


@kernel
def _cooccurrence_features(grey: NDArray, regions: Regions, pairs: NDArray, table: NDArray) -> None:
    """Energy, correlation, homogeneity and contrast. Each pair counts both ways."""
    runs = regions.runs
    for region in range(table.shape[1]):
        count = total = squares = contrast = energy = 0
        homogeneity = 0.0
        for run in range(regions.starts[region], regions.starts[region + 1]):
            for x in range(runs[run, 1] + 1, runs[run, 2]):
                one = signed(grey[runs[run, 0], unsigned(x - 1)] >> _SHIFT)
                other = signed(grey[runs[run, 0], unsigned(x)] >> _SHIFT)
                low, high = min(one, other), max(one, other)
                # Off the diagonal a pair fills two cells once; on it, one cell twice.
                energy += (2 * pairs[low, high] + 1) * (4 if low == high else 2)
                pairs[low, high] += 1
                count, total = count + 2, total + low + high
                squares += low * low + high * high
                contrast += 2 * (high - low) * (high - low)
                homogeneity += 2 * _CLOSENESS[high - low]
        for run in range(regions.starts[region], regions.starts[region + 1]):
            for x in range(runs[run, 1] + 1, runs[run, 2]):
                one = signed(grey[runs[run, 0], unsigned(x - 1)] >> _SHIFT)
                other = signed(grey[runs[run, 0], unsigned(x)] >> _SHIFT)
                pairs[min(one, other), max(one, other)] = 0
        variance = squares / count - (total / count) * (total / count) if count else 0.0
        table[0, region] = energy / count / count if count else 1.0
        table[1, region] = 1 - contrast / count / (2 * variance) if variance > 1e-9 else 1.0
        table[2, region] = homogeneity / count if count else 1.0
        table[3, region] = contrast / count if count else 0.0
