"""Air under the coverslip, known by its rim: a thin, dark, circular line."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.imaging.correction import WHITE

_PIXEL_UM = 3.0
_RIM_LEVEL = 0.4 * WHITE
"""A rim bends away light of every colour, where a stain lets one through."""
_MIN_ARC_UM = 170.0
_MAX_RADIUS_UM = 8_000.0
_RIM_HALF_WIDTH_UM = 12.0
_MIN_SHARE_ON_RIM = 0.6
_TRIALS = 20

Circle = tuple[float, float, float]


def bubble_share(pixels: NDArray[np.uint8], um_per_px: float) -> float:
    """The share of a corrected picture that lies inside bubbles."""
    stride = max(1, round(_PIXEL_UM / um_per_px))
    size = [side // stride for side in pixels.shape[1::-1]]
    small = np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST))
    dark = cv2.inRange(small, (0,) * 3, (_RIM_LEVEL,) * 3)
    pixel_um = um_per_px * stride
    inside = np.zeros_like(dark)
    for outline in cv2.findContours(dark, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if len(outline) * pixel_um >= 2 * _MIN_ARC_UM and (rim := _rim(outline, pixel_um)):
            x_px, y_px, radius_px = (round(length_um / pixel_um) for length_um in rim)
            expected, seen = np.zeros((2, *dark.shape), np.uint8)
            cv2.circle(expected, (x_px, y_px), radius_px, 1)
            cv2.drawContours(seen, [outline], 0, 1, round(2 * _RIM_HALF_WIDTH_UM / pixel_um))
            # A fibre ends within the picture, and a rim does not.
            if np.count_nonzero(expected & seen) > _MIN_SHARE_ON_RIM * np.count_nonzero(expected):
                cv2.circle(inside, (x_px, y_px), radius_px, 1, cv2.FILLED)
    return float(inside.mean())


def _rim(outline: NDArray[Any], pixel_um: float) -> Circle | None:
    """The circle that most of an outline hugs, if it does so for long enough."""
    points_um = outline.reshape(-1, 2) * pixel_um
    rng = np.random.default_rng(0)
    trials = (_fit(points_um[rng.integers(len(points_um), size=4)]) for _ in range(_TRIALS))
    hugging_um = max((_near(points_um, circle) for circle in trials), key=len)
    if len(hugging_um) < _MIN_SHARE_ON_RIM * len(points_um):
        return None
    circle = _fit(hugging_um)
    long_enough = np.hypot(*np.ptp(hugging_um, axis=0)) >= _MIN_ARC_UM
    return circle if long_enough and _MIN_ARC_UM / 2 < circle[2] < _MAX_RADIUS_UM else None


def _fit(points_um: NDArray[np.floating]) -> Circle:
    terms = np.column_stack([2 * points_um, np.ones(len(points_um))])
    x_um, y_um, rest = np.linalg.lstsq(terms, (points_um**2).sum(axis=1))[0]
    return x_um, y_um, np.sqrt(max(rest + x_um**2 + y_um**2, 0))


def _near(points_um: NDArray[np.floating], circle: Circle) -> NDArray[np.floating]:
    distances_um = np.hypot(*(points_um - circle[:2]).T)
    return points_um[np.abs(distances_um - circle[2]) < _RIM_HALF_WIDTH_UM]
