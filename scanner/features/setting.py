"""Our own measurements of one nucleus in its picture: size, stain, grain and surroundings."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

SIZE_FEATURES = (
    *("log_area", "log_width", "log_length", "solidity"),
    *("log_picture_area", "log_picture_width", "log_picture_length", "share_of_picture"),
)
"""A picture cropped to its cell is as large as the cell, so its size stands in for an outline."""
_BLURS_PX = (0.8, 1.6, 3.2, 6.4)
SETTING_FEATURES = (
    *SIZE_FEATURES,
    *(f"{what}_{c}" for what in ("core", "ring", "over_ring", "over_glass") for c in "rgb"),
    *(f"{what}_{blur}" for blur in _BLURS_PX for what in ("grain", "ring_grain", "skew")),
    *("rim", "core_spread", "ring_spread", "log_edge"),
)

_CORE_DEPTH_PX = 3
_RIM_DEPTH_PX = 5
_RING_PX = (2, 10)
_FLOOR = 1e-4

Mask = NDArray[np.bool_]


def measure_setting(rgb: NDArray[np.uint8], nucleus: Mask) -> NDArray[np.float64]:
    """In the order of `SETTING_FEATURES`. The nucleus must not be empty."""
    contours = cv2.findContours(nucleus.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outline = max(contours, key=len)
    depth, distance = (
        cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3) for mask in (nucleus, ~nucleus)
    )
    core = depth > min(_CORE_DEPTH_PX, depth.max() / 2)
    ring = (distance > _RING_PX[0]) & (distance < _RING_PX[1])
    ring = ring if ring.any() else nucleus
    density = -np.log((rgb + np.float32(1)) / 256)
    inside, around = density[core].mean(axis=0), np.median(density[ring], axis=0)
    glass = np.quantile(density, 0.03, axis=(0, 1))
    values = [*_sizes(nucleus, outline), *inside, *around, *(inside - around), *(inside - glass)]

    grey = density.mean(axis=2)
    blurred = [cv2.GaussianBlur(grey, (0, 0), blur) for blur in _BLURS_PX]
    for finer, coarser in pairwise([grey, *blurred]):
        band = finer - coarser
        grain, ring_grain = band[core].std() + _FLOOR, band[ring].std() + _FLOOR
        skew = np.mean((band[core] - band[core].mean()) ** 3) / grain**3
        values += [np.log(grain), np.log(ring_grain), skew]
    rim = grey[nucleus & (depth < _RIM_DEPTH_PX)].mean() - grey[depth > depth.max() / 2].mean()
    edges = np.hypot(cv2.Sobel(blurred[0], -1, 1, 0), cv2.Sobel(blurred[0], -1, 0, 1))
    edge = edges[outline[:, 0, 1], outline[:, 0, 0]].mean()
    return np.array([*values, rim, grey[core].std(), grey[ring].std(), np.log(edge + _FLOOR)])


def _sizes(nucleus: Mask, outline: NDArray) -> list[float]:
    sides = np.sort(cv2.minAreaRect(outline)[1]) + 1
    solidity = cv2.contourArea(outline) / max(cv2.contourArea(cv2.convexHull(outline)), 1)
    picture = np.log([nucleus.size, *sorted(nucleus.shape)])
    return [*np.log([nucleus.sum(), *sides]), solidity, *picture, nucleus.mean()]
