"""Sprites placed on the glass, and their drawing: where they overlap, optical densities add."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numba
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from simulators.sprites import REACH, VARIANTS, draw_sprites
from simulators.view import Floats, Image, View

_LEVELS = 5
_STAMP = np.dtype(
    [
        ("centre_um", "f8", 2),
        ("reach_um", "f8"),
        ("to_sprite", "f4", (2, 2)),  # From um on the glass to the sprite's radii.
        ("density", "f4", 3),
        ("sprite", "i4"),
    ]
)


def stamp(
    rng: Generator,
    shape: ArrayLike,
    centres_um: Floats,
    radii_um: ArrayLike,
    stretch: ArrayLike,
    density: ArrayLike,
) -> NDArray[np.void]:
    """One random variant of `shape` at each centre, turned and mirrored at random.

    Each holds the stain of a disc of its radius and (red, green, blue) optical density. `stretch`
    is the ratio of its long axis to its short one.
    """
    count = len(centres_um)
    stamps = np.zeros(count, _STAMP)
    long_um, short_um = radii_um * np.sqrt(stretch), radii_um / np.sqrt(stretch)
    squeeze = np.zeros((count, 2, 2))
    squeeze[:, 0, 0], squeeze[:, 1, 1] = 1 / long_um, rng.choice([-1, 1], count) / short_um
    stamps["to_sprite"] = _random_turns(rng, count) @ squeeze @ _random_turns(rng, count)
    stamps["centre_um"] = centres_um
    stamps["reach_um"] = REACH * long_um
    stamps["density"] = density
    stamps["sprite"] = np.asarray(shape) * VARIANTS + rng.integers(VARIANTS, size=count)
    return stamps


def _random_turns(rng: Generator, count: int) -> Floats:
    angles = rng.uniform(0, 2 * np.pi, count)
    cos, sin = np.cos(angles), np.sin(angles)
    return np.stack([cos, -sin, sin, cos], axis=1).reshape(count, 2, 2)


@dataclass(frozen=True)
class StampLayer:
    stamps: NDArray[np.void]
    """Sorted by y."""
    rows_um: Floats
    blur_um: float = 0.3

    @classmethod
    def of(cls, *batches: NDArray[np.void]) -> StampLayer:
        stamps = np.concatenate([np.zeros(0, _STAMP), *batches])
        stamps = stamps.take(np.argsort(stamps["centre_um"][:, 1]))
        return cls(stamps, stamps["centre_um"][:, 1].copy())

    def near(self, view: View) -> StampLayer:
        middle_um = view.origin_um[1] + view.axes[1] @ (view.width_px, view.height_px) / 2
        span_um = np.abs(view.axes[1]) @ (view.width_px, view.height_px) / 2 + _LARGEST_REACH_UM
        first, last = np.searchsorted(self.rows_um, [middle_um - span_um, middle_um + span_um])
        strip = self.stamps[first:last]
        return StampLayer.of(strip[view.touches(strip["centre_um"], strip["reach_um"])])

    def transmittance(self, view: View) -> Image:
        logarithm = np.zeros((view.height_px, view.width_px, 3), np.float32)
        centres_px = view.to_pixels(self.stamps["centre_um"])
        _absorb(logarithm, self.stamps, centres_px, view.axes, *_atlas())
        cv2.exp(logarithm, logarithm)
        return logarithm


_LARGEST_REACH_UM = 200.0


class _Atlas(NamedTuple):
    """Every sprite at `_LEVELS` sizes, each half the last, and each with a clear border."""

    texels: Image
    starts: NDArray[np.int64]
    sides: NDArray[np.int64]


@cache
def _atlas() -> _Atlas:
    levels = [
        cv2.resize(sprite, (len(sprite) >> level,) * 2, interpolation=cv2.INTER_AREA)
        for sprite in draw_sprites()
        for level in range(_LEVELS)
    ]
    bordered = [cv2.copyMakeBorder(level, 1, 1, 1, 1, cv2.BORDER_CONSTANT) for level in levels]
    sides = np.array([len(level) for level in bordered])
    starts = np.cumsum(sides**2) - sides**2
    texels = np.concatenate([level.ravel() for level in bordered], dtype=np.float32)
    return _Atlas(texels, starts.reshape(-1, _LEVELS), sides.reshape(-1, _LEVELS))


@numba.njit(nogil=True, cache=True, fastmath=True)
def _absorb(
    logarithm: Image,
    stamps: NDArray[np.void],
    centres_px: Floats,
    axes: Floats,
    texels: Image,
    starts: NDArray[np.int64],
    sides: NDArray[np.int64],
) -> None:
    """Take each stamp's absorbance from the natural logarithm of the transmittance."""
    height, width, _ = logarithm.shape
    um_per_px = math.hypot(axes[0, 0], axes[0, 1])
    for index in range(len(stamps)):
        item, (centre_x, centre_y) = stamps[index], centres_px[index]
        reach_px = item["reach_um"] / um_per_px + 2
        top, bottom = max(int(centre_y - reach_px), 0), min(int(centre_y + reach_px) + 1, height)
        if top >= bottom:
            continue
        turn = item["to_sprite"]
        ux = turn[0, 0] * axes[0, 0] + turn[0, 1] * axes[1, 0]
        uy = turn[0, 0] * axes[0, 1] + turn[0, 1] * axes[1, 1]
        vx = turn[1, 0] * axes[0, 0] + turn[1, 1] * axes[1, 0]
        vy = turn[1, 0] * axes[0, 1] + turn[1, 1] * axes[1, 1]
        # The finest level whose texels no pixel steps over, so that no stain is missed.
        texels_per_px = math.sqrt(abs(ux * vy - uy * vx)) * sides[item["sprite"], 0] / (2 * REACH)
        level = min(max(int(math.log2(texels_per_px) + 0.35), 0), _LEVELS - 1)
        start, side = starts[item["sprite"], level], sides[item["sprite"], level]
        sprite = texels[start : start + side * side].reshape(side, side)
        scale, middle = (side - 2) / (2 * REACH), (side - 1) / 2
        ux, uy, vx, vy = ux * scale, uy * scale, vx * scale, vy * scale
        for y in range(top, bottom):
            # The stretch of this row that lies in the sprite's inscribed circle.
            u, v = uy * (y - centre_y) - ux * centre_x, vy * (y - centre_y) - vx * centre_x
            pace = ux * ux + vx * vx
            nearest = -(u * ux + v * vx) / pace
            spare = (middle - 0.01) ** 2 - (u + ux * nearest) ** 2 - (v + vx * nearest) ** 2
            if spare <= 0:
                continue
            half = math.sqrt(spare / pace)
            left, right = max(math.ceil(nearest - half), 0), min(math.ceil(nearest + half), width)
            if left < right:
                u, v = middle + u + ux * left, middle + v + vx * left
                _absorb_row(logarithm[y, left:right], sprite, u, v, ux, vx, item["density"])


@numba.njit(nogil=True, cache=True, fastmath=True, inline="always")
def _absorb_row(
    row: Image, sprite: Image, u: float, v: float, du: float, dv: float, density: Image
) -> None:
    ln10, one = np.float32(math.log(10)), np.uint32(1)
    red, green, blue = density[0] * ln10, density[1] * ln10, density[2] * ln10
    for x in range(len(row)):
        column, line = np.uint32(u), np.uint32(v)
        across, down = np.float32(u - column), np.float32(v - line)
        upper, lower = sprite[line, column], sprite[line + one, column]
        upper += across * (sprite[line, column + one] - upper)
        lower += across * (sprite[line + one, column + one] - lower)
        thickness = upper + down * (lower - upper)
        row[x, 0] -= thickness * red
        row[x, 1] -= thickness * green
        row[x, 2] -= thickness * blue
        u, v = u + du, v + dv
