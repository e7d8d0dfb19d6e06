"""A cell's rim is darker than the glass, so it passes a local threshold, in many small patches."""

import numpy as np
from numpy.typing import NDArray

from scanner.features.regions import Moments
from scanner.imaging.prepared import BLANK

_PALE = 0.55
"""A share of the density of the image's clear nuclei."""
_FAINT_STAIN_OD = 0.3
_FAINT_STAIN_VOTES = 3
_SHARP_PER_UM, _VISIBLE_PER_UM, _FAINT_PER_UM = 15.0, 6.5, 2.5
_SMALLEST_UM2, _ENLARGED_UM2, _LARGEST_UM2 = 20.0, 50.0, 400.0


def is_cytoplasm(
    moments: Moments, edge_per_um: NDArray, grey: NDArray, um_per_px: float
) -> NDArray[np.bool_]:
    """Whether each region is far paler than the nuclei, with neither their edge nor their shape.

    `grey` is its mean in `Prepared.grey`, and `edge_per_um` the enhanced step on its weakest side.
    """
    density = -np.log10(np.maximum(grey, 0.5) / BLANK)
    long_px, short_px = moments.radii
    bulkiness = np.pi * long_px * short_px / np.maximum(moments.area, 1)
    area_um2 = moments.area * um_per_px**2
    oval = (bulkiness < 1.04) & (long_px < 1.6 * short_px)
    sharp = edge_per_um > _SHARP_PER_UM
    # An abnormal nucleus may be pale, soft and dented, but it is then large.
    enlarged = (area_um2 > _ENLARGED_UM2) & (bulkiness < 1.2) & (long_px < 2 * short_px)
    like_a_nucleus = (area_um2 < _LARGEST_UM2) & (
        sharp | oval & (edge_per_um > _VISIBLE_PER_UM) | enlarged & (edge_per_um > _FAINT_PER_UM)
    )
    clear = like_a_nucleus & oval & sharp & (area_um2 > _SMALLEST_UM2)
    # Where few nuclei are clear, assume a faint stain, so that none is lost.
    typical = np.median(np.append(density[clear], [_FAINT_STAIN_OD] * _FAINT_STAIN_VOTES))
    return (density < _PALE * typical) & ~like_a_nucleus
