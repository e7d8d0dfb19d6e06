"""Our own way to find the nucleus in one cell's picture: the best of its level curves."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.segmentation.cell import UM_PER_PX, Mask
from scanner.segmentation.local import disc

_AREA_UM2 = (10.0, 650.0)
_LEVELS = 25
_BULK_PENALTY = 15.0
_OFFSET_PENALTY = 5.0
_SIZE_POWER = 0.15
_REACH_UM = 12.0
_USUAL_RADIUS_UM = 3.5


def find_nucleus(rgb: NDArray[np.uint8], chances: NDArray[np.floating] | None = None) -> Mask:
    """The sharpest, most elliptic and most central dark region, or an empty mask.

    Given each pixel's chance of being nucleus, regions that agree with those are preferred.
    """
    grey: NDArray = cv2.medianBlur(cv2.addWeighted(rgb[..., 0], 0.3, rgb[..., 1], 0.7, 0), 7)
    density = cv2.GaussianBlur(np.log(grey + 20.0), (0, 0), 1.5)
    edges = np.hypot(cv2.Sobel(density, -1, 1, 0), cv2.Sobel(density, -1, 0, 1))
    edges[[0, -1]] = edges[:, [0, -1]] = 0
    best, highest = np.zeros(grey.shape, bool), 0.0
    for curve in _level_curves(grey):
        rating = _rate(curve, edges)
        if rating <= highest:
            continue
        mask = cv2.drawContours(np.zeros_like(grey), [curve], 0, 1, cv2.FILLED).view(bool)
        if chances is not None:
            rating *= 2 * chances[mask].sum() / (chances.sum() + mask.sum())
        if rating > highest:
            best, highest = mask, rating
    return best


def nucleus_at(rgb: NDArray[np.uint8], xy_px: NDArray[np.floating]) -> Mask:
    """The nucleus at a labelled point of a whole field."""
    x, y = xy_px.round().astype(int)
    reach = round(_REACH_UM / UM_PER_PX)
    window = np.s_[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
    near = np.zeros(rgb[window].shape[:2], np.float32)
    cv2.circle(near, (min(x, reach), min(y, reach)), round(_USUAL_RADIUS_UM / UM_PER_PX), 1, -1)
    nucleus = np.zeros(rgb.shape[:2], bool)
    nucleus[window] = find_nucleus(rgb[window], near)
    return nucleus


def _level_curves(grey: NDArray[np.uint8]) -> Iterator[NDArray]:
    darkest, bright = np.quantile(grey, [0.001, 0.9])
    for level in np.linspace(darkest, bright, _LEVELS + 1)[1:]:
        dark = cv2.morphologyEx((grey < level).view(np.uint8), cv2.MORPH_OPEN, disc(5))
        for curve in cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            if _AREA_UM2[0] < cv2.contourArea(curve) * UM_PER_PX**2 < _AREA_UM2[1]:
                yield curve


def _rate(curve: NDArray, edges: NDArray) -> float:
    moments = cv2.moments(curve)
    area = moments["m00"]
    # The root rewards an edge all the way round over a strong one on one side.
    sharpness = np.sqrt(edges[curve[:, 0, 1], curve[:, 0, 0]]).mean() ** 2
    spread = np.sqrt(moments["mu20"] * moments["mu02"] - moments["mu11"] ** 2)
    bulk = 4 * np.pi * spread / area**2 - 1  # 0 for any ellipse
    offset = np.array([moments["m01"], moments["m10"]]) / area / edges.shape - 0.5
    centrality = np.exp(-_OFFSET_PENALTY * offset @ offset)
    return float(sharpness * centrality * area**_SIZE_POWER / (1 + _BULK_PENALTY * bulk))
