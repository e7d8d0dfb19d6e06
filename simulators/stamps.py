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

_LARGEST_REACH_UM = 100.0
_LEVELS = 5
_LEVEL = np.dtype([("start", "i8"), ("side", "i8"), ("reach", "f8")])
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
    radii_um: Floats | float,
    stretch: Floats | float,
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
        return StampLayer.of(strip[view.touches(strip["centre_um"], strip["reach_um"][:, None])])

    def transmittance(self, view: View) -> Image:
        logarithm = np.zeros((view.height_px, view.width_px, 3), np.float32)
        centres_px = view.to_pixels(self.stamps["centre_um"])
        _absorb(logarithm, self.stamps, centres_px, view.axes, *_atlas())
        cv2.exp(logarithm, logarithm)
        return logarithm


class _Atlas(NamedTuple):
    """Every sprite at `_LEVELS` sizes, each half the last, and each with a clear border."""

    texels: Image
    sizes: NDArray[np.void]
    """By sprite and level: where its texels start, its side, and the radius that holds stain."""


@cache
def _atlas() -> _Atlas:
    levels, reaches = [], []
    for sprite in draw_sprites():
        stained = cv2.findNonZero(sprite).reshape(-1, 2) - (len(sprite) - 1) / 2
        reach = math.sqrt((stained**2 @ (1, 1)).max())
        for level in range(_LEVELS):
            side = len(sprite) >> level
            shrunk = cv2.resize(sprite, (side, side), interpolation=cv2.INTER_AREA)
            levels.append(cv2.copyMakeBorder(shrunk, 1, 1, 1, 1, cv2.BORDER_CONSTANT))
            reaches.append(min(reach / 2**level + 1.5, side / 2 + 0.49))
    sides = np.array([len(level) for level in levels])
    sizes = np.rec.fromarrays([np.cumsum(sides**2) - sides**2, sides, reaches], _LEVEL)
    texels = np.concatenate([level.ravel() for level in levels], dtype=np.float32)
    return _Atlas(texels, np.asarray(sizes).reshape(-1, _LEVELS))


@numba.njit(nogil=True, cache=True, fastmath=True)
def _absorb(
    logarithm: Image,
    stamps: NDArray[np.void],
    centres_px: Floats,
    axes: Floats,
    texels: Image,
    sizes: NDArray[np.void],
) -> None:
    """Take each stamp's absorbance from the natural logarithm of the transmittance."""
    height, width, _ = logarithm.shape
    um_per_px = math.hypot(axes[0, 0], axes[0, 1])
    thickness = np.empty(width, np.float32)
    for number in range(len(stamps)):
        item, centre_x, centre_y = stamps[number], centres_px[number, 0], centres_px[number, 1]
        reach_px = item["reach_um"] / um_per_px + 2
        top, bottom = max(int(centre_y - reach_px), 0), min(int(centre_y + reach_px) + 1, height)
        if top >= bottom:
            continue
        chosen, ux, uy, vx, vy = _texel_steps(item["to_sprite"], axes, sizes[item["sprite"]])
        level = sizes[item["sprite"], chosen]
        sprite, side, middle = texels[level["start"] :], level["side"], (level["side"] - 1) / 2
        red, green, blue = item["density"] * np.float32(math.log(10))
        for y in range(top, bottom):
            u, v = uy * (y - centre_y) - ux * centre_x, vy * (y - centre_y) - vx * centre_x
            left, right = _chord(u, v, ux, vx, level["reach"], width)
            u, v = middle + u + ux * left, middle + v + vx * left
            _sample(thickness, right - left, sprite, side, u, v, ux, vx)
            row = logarithm[y, left:right].reshape(-1)
            for x in range(right - left):
                row[3 * x] -= thickness[x] * red
                row[3 * x + 1] -= thickness[x] * green
                row[3 * x + 2] -= thickness[x] * blue


@numba.njit(nogil=True, cache=True, fastmath=True)
def _texel_steps(
    to_sprite: Image, axes: Floats, levels: NDArray[np.void]
) -> tuple[int, float, float, float, float]:
    """The level whose texels suit the pixels, and how far u and v move for a step in x and y."""
    ux = to_sprite[0, 0] * axes[0, 0] + to_sprite[0, 1] * axes[1, 0]
    uy = to_sprite[0, 0] * axes[0, 1] + to_sprite[0, 1] * axes[1, 1]
    vx = to_sprite[1, 0] * axes[0, 0] + to_sprite[1, 1] * axes[1, 0]
    vy = to_sprite[1, 0] * axes[0, 1] + to_sprite[1, 1] * axes[1, 1]
    texels_per_px = math.sqrt(abs(ux * vy - uy * vx)) * levels[0]["side"] / (2 * REACH)
    level = min(max(int(math.log2(texels_per_px) + 0.2), 0), _LEVELS - 1)
    scale = (levels[level]["side"] - 2) / (2 * REACH)
    return level, ux * scale, uy * scale, vx * scale, vy * scale


@numba.njit(nogil=True, cache=True, fastmath=True)
def _chord(u: float, v: float, du: float, dv: float, radius: float, width: int) -> tuple[int, int]:
    """The range of x, within the row, for which (u + x du, v + x dv) lies within `radius`."""
    pace = du * du + dv * dv
    nearest = -(u * du + v * dv) / pace
    half = math.sqrt(max(radius**2 - (u + du * nearest) ** 2 - (v + dv * nearest) ** 2, 0) / pace)
    left, right = math.ceil(nearest - half), math.ceil(nearest + half)
    return min(max(left, 0), width), min(max(right, 0), width)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _sample(
    thickness: Image, count: int, sprite: Image, side: int, u: float, v: float, du: float, dv: float
) -> None:
    """Interpolate along a line, in fixed point. Unsigned indices spare numba's wrap-around."""
    unit, one, stride = np.float32(2.0**-24), np.uint64(1), np.uint64(side)
    fixed_u, fixed_v, step_u, step_v = (
        int(u * 2**24),
        int(v * 2**24),
        int(du * 2**24),
        int(dv * 2**24),
    )
    for x in range(count):
        at = np.uint64((fixed_v >> 24) * side + (fixed_u >> 24))
        across, down = np.float32(fixed_u & 0xFFFFFF) * unit, np.float32(fixed_v & 0xFFFFFF) * unit
        upper, lower = sprite[at], sprite[at + stride]
        upper += across * (sprite[at + one] - upper)
        lower += across * (sprite[at + stride + one] - lower)
        thickness[x] = upper + down * (lower - upper)
        fixed_u, fixed_v = fixed_u + step_u, fixed_v + step_v
