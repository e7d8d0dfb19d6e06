"""Finding one picture of the glass in others."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.geometry import Transform
from scanner.imaging.appearance import Plane
from scanner.imaging.correction import WHITE

MATCH_UM = 4.0
"""The pixel size at which glass is compared."""

_TURNS_DEG = (0, -1, 1, -2, 2)
_FULL_CONTRAST = 0.04
"""Anything stronger counts no more, so that no single dark thing decides a match."""
_MIN_CORRELATION = 0.55
_MIN_EVIDENCE = 12.0
"""Fisher's z of the correlation, times the root of how much both pictures show."""
_SURE_EVIDENCE = 25.0
_MIN_FITTED_CORRELATION = 0.88
"""A few cells on other glass can look alike. Short of sure evidence, the fit must be this close."""
_MIN_SHIFT_CORRELATION = 0.5
_SHIFT_SIDE_PX = 512
_MIN_OVERLAP_PX = 8
_MIN_OVERLAP_ENERGY = 40.0
"""About that of half a squamous cell, or six bare nuclei."""


class Picture(NamedTuple):
    pixels: NDArray[np.uint8]
    placement: Transform


@dataclass(frozen=True)
class Ground:
    """The pattern that cells make on a square of glass, as far as pictures show it."""

    pattern: Plane
    seen: Plane
    placement: Transform

    @classmethod
    def around(
        cls, x_um: float, y_um: float, reach_um: float, pictures: Iterable[Picture]
    ) -> "Ground":
        side_px = 2 * math.ceil(reach_um / MATCH_UM) + 1
        corner_um = MATCH_UM * (side_px // 2)
        placement = Transform.similarity(MATCH_UM, 0, x_um - corner_um, y_um - corner_um)
        pattern, seen = np.zeros((2, side_px, side_px), np.float32)
        for picture in pictures:
            small, small_placement = _shrunk(picture, MATCH_UM / picture.placement.scale)
            onto = small_placement.then(placement.inverse())
            covered = _warped(np.ones_like(small), onto, side_px) > 0.99
            pattern[covered] = _warped(pattern_of(small), onto, side_px)[covered]
            seen[covered] = 1
        return cls(pattern, seen, placement)


def locate(view: Ground, ground: Ground) -> Transform | None:
    """The shift and slight turn from the view's um to the ground's, or None for other glass."""
    seen_in_ground = cv2.matchTemplate(ground.pattern**2, view.seen, cv2.TM_CCORR)
    seen_in_view = cv2.matchTemplate(ground.seen, view.pattern**2, cv2.TM_CCORR)
    shown = np.maximum(np.minimum(seen_in_ground, seen_in_view), 0)
    norm = np.sqrt(np.maximum(seen_in_ground, 1) * np.maximum(seen_in_view, 1))
    middle_px = len(view.pattern) // 2
    for turn_deg in _TURNS_DEG:
        to_middle = Transform().shifted(-middle_px, -middle_px)
        turn = to_middle.then(Transform.similarity(1, turn_deg, middle_px, middle_px))
        turned = _warped(view.pattern, turn, len(view.pattern))
        correlation = cv2.matchTemplate(ground.pattern, turned, cv2.TM_CCORR) / norm
        evidence = np.arctanh(np.clip(correlation, 0, 0.95)) * np.sqrt(shown)
        _, best, _, (x_px, y_px) = cv2.minMaxLoc(evidence * (correlation > _MIN_CORRELATION))
        if best > _MIN_EVIDENCE:
            onto, fit = _refined(view, ground, turn.shifted(x_px, y_px))
            if best > _SURE_EVIDENCE or fit > _MIN_FITTED_CORRELATION:
                return view.placement.inverse().then(onto).then(ground.placement)
    return None


def shift_px(
    before: NDArray[np.uint8], after: NDArray[np.uint8], expected_px: NDArray[np.float64]
) -> NDArray[np.float64] | None:
    """How far the content moved between two frames, or None if it was lost from view."""
    shrink = max(1.0, max(before.shape) / _SHIFT_SIDE_PX)
    first, to_full = _shrunk(Picture(before, Transform()), shrink)
    second, _ = _shrunk(Picture(after, Transform()), shrink)
    scales, size = np.array([to_full.xx, to_full.yy]), np.array(first.shape[::-1])
    left, top = corner = (
        np.round(size / 4 - expected_px / scales / 2).clip(0, size // 2).astype(int)
    )
    template = pattern_of(first)[top : top + size[1] // 2, left : left + size[0] // 2]
    fit = cv2.matchTemplate(pattern_of(second), template, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(fit[1:-1, 1:-1])
    if best < _MIN_SHIFT_CORRELATION:
        return None
    around = fit[y : y + 3, x : x + 3]
    found = np.array([x + 1 + _vertex(*around[1]), y + 1 + _vertex(*around[:, 1])])
    return (found - corner) * scales


def overlaps_agree(
    first: NDArray[np.floating],
    second: NDArray[np.floating],
    corner_px: tuple[int, int],
    slack_px: int,
) -> bool | None:
    """Whether two patterns show the same where they overlap. None if too little is there.

    The second's top-left corner lies at `corner_px` of the first, give or take `slack_px`.
    """
    x_px, y_px = corner_px
    height_px, width_px = first.shape[0] - abs(y_px), first.shape[1] - abs(x_px)
    if min(height_px, width_px) < _MIN_OVERLAP_PX:
        return None
    margin = min(slack_px, height_px // 4, width_px // 4)
    parts = (
        pattern[max(top, 0) :, max(left, 0) :][:height_px, :width_px].astype(np.float32)
        for pattern, left, top in ((first, x_px, y_px), (second, -x_px, -y_px))
    )
    inner = np.s_[margin:-margin, margin:-margin]
    poorer, richer = sorted(parts, key=lambda part: cv2.norm(part[inner]))
    if cv2.norm(richer[inner], cv2.NORM_L2SQR) < _MIN_OVERLAP_ENERGY:
        return None
    fit = cv2.matchTemplate(poorer, richer[inner], cv2.TM_CCOEFF_NORMED)
    return bool(fit.max() >= _MIN_SHIFT_CORRELATION)


def _refined(view: Ground, ground: Ground, onto: Transform) -> tuple[Transform, float]:
    """To a fraction of a pixel and of a degree, with the correlation there."""
    start = np.array(onto, np.float32).reshape(2, 3)
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)
    mask = ground.seen.astype(np.uint8)
    try:
        fit, warp = cv2.findTransformECC(
            view.pattern, ground.pattern, start, cv2.MOTION_EUCLIDEAN, criteria, mask, 3
        )
    except cv2.error:
        return onto, 0.0
    return Transform(*warp.ravel().tolist()), fit


def _shrunk(picture: Picture, factor: float) -> tuple[Plane, Transform]:
    pixels = picture.pixels
    green = cv2.extractChannel(pixels, 1) if pixels.ndim == 3 else pixels
    size = [max(1, round(side / factor)) for side in green.shape[::-1]]
    small = np.asarray(cv2.resize(green, size, interpolation=cv2.INTER_AREA), np.float32)
    small /= WHITE
    return small, enlarging(small.shape, *green.shape[::-1]).then(picture.placement)


def enlarging(shape: tuple[int, ...], width_px: int, height_px: int) -> Transform:
    """From the pixels of a reduced picture of that shape to those of the full one."""
    return Transform.enlarging(width_px / shape[1], height_px / shape[0])


def pattern_of(image: Plane) -> Plane:
    """The outlines of cells and nuclei, free of the light and of how dark they are."""
    band = cv2.GaussianBlur(image, (0, 0), 0.8) - cv2.GaussianBlur(image, (0, 0), 2.5)
    return np.tanh(band / _FULL_CONTRAST, dtype=np.float32)


def _warped(image: Plane, onto: Transform, side_px: int) -> Plane:
    matrix = np.array(onto).reshape(2, 3)
    return np.asarray(cv2.warpAffine(image, matrix, (side_px, side_px)), np.float32)


def _vertex(before: float, at: float, after: float) -> float:
    return 0.5 * (before - after) / min(before - 2 * at + after, -1e-9)
