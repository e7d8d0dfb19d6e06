"""Thickness maps of cytoplasm, nuclei and dirt, from which every virtual cell is put together.

A sprite is a square that spans `REACH` radii to each side of its centre. It holds as much stain
as a disc of radius 1 and thickness 1, whatever its outline and texture.
"""

from collections.abc import Callable
from enum import IntEnum
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from simulators.view import Floats, Image

REACH = 1.5
VARIANTS = 64


class Shape(IntEnum):
    SQUAME = 0
    DENSE_CYTOPLASM = 1
    KOILOCYTE = 2
    NUCLEUS = 3
    ATYPICAL_NUCLEUS = 4
    LOBED_NUCLEUS = 5
    GRANULES = 6
    FLAKE = 7
    SPECKS = 8
    BLUSH = 9


def draw_sprites() -> list[Image]:
    """`VARIANTS` sprites of each shape, in the order of `Shape`. They are the same on every run."""
    painters: dict[Shape, Callable[[Generator], Image]] = {
        Shape.SQUAME: _squame,
        Shape.DENSE_CYTOPLASM: _dense_cytoplasm,
        Shape.KOILOCYTE: _koilocyte,
        Shape.NUCLEUS: _nucleus,
        Shape.ATYPICAL_NUCLEUS: _atypical_nucleus,
        Shape.LOBED_NUCLEUS: _lobed_nucleus,
        Shape.GRANULES: _granules,
        Shape.FLAKE: _flake,
        Shape.SPECKS: _specks,
        Shape.BLUSH: _blush,
    }
    rng = np.random.default_rng(0)
    return [_normalised(painters[shape](rng)) for shape in Shape for _ in range(VARIANTS)]


def _squame(rng: Generator) -> Image:
    """A thin polygonal plate: creased, grainy, and often with an edge turned over."""
    plate = _polygon(rng, 160, corners=_count(rng, 5, 9), rounding=rng.uniform(2, 5))
    thickness = plate * (0.65 + rng.uniform(0.3, 0.9) * np.exp(-2.2 * _radius(160) ** 2))
    for _ in range(rng.choice(4, p=[0.2, 0.35, 0.3, 0.15])):
        thickness = _fold(rng, thickness)
    creases = _creases(rng, 160, _count(rng, 6, 26))
    thickness = _crumpled(rng, thickness * (1 + creases), rng.uniform(0.8, 2))
    outline = np.minimum(3 * thickness, 1)
    curl = np.maximum(0.9 + 1.1 * _noise(rng, 160, 14), 0)
    rim = np.maximum(outline - _blur(outline, 1.6), 0) * curl
    granules = _dots(rng, 160, int(250 * rng.random() ** 3)) * outline
    return thickness * _mottle(rng, 160, 0.15, rng.uniform(0.1, 0.26)) + 2.4 * rim + granules


def _dense_cytoplasm(rng: Generator) -> Image:
    body = _crumpled(rng, _polygon(rng, 64, corners=_count(rng, 6, 11), rounding=4), 0.5)
    return body * (0.25 + 0.75 * _blur(body, 3)) * _mottle(rng, 64, 0.17, 0.14)


def _koilocyte(rng: Generator) -> Image:
    """Cytoplasm that is more or less cleared round the nucleus, and dense beyond that."""
    body = _polygon(rng, 128, corners=_count(rng, 5, 9), rounding=5)
    cavity = _blur(_blob(rng, 128, rng.uniform(0.55, 0.68), roughness=0.08), rng.uniform(1.5, 4))
    wall = np.maximum(_blur(cavity, 5) - cavity, 0)
    halo = rng.uniform(0.1, 0.6) * (3 * wall - cavity)
    thickness = _crumpled(rng, body * (1 + halo) * (1 + _creases(rng, 128, 7)), 1.2)
    return thickness * _mottle(rng, 128, 0.16, 0.14)


def _nucleus(rng: Generator) -> Image:
    """A smooth oval of fine, even chromatin."""
    body = _blob(rng, 48, 1.0, roughness=0.025)
    membrane = body - _blur(body, 2.5) * body
    return (body + 0.4 * membrane) * np.exp(0.17 * _noise(rng, 48, 4))


def _atypical_nucleus(rng: Generator) -> Image:
    """An irregular outline round coarse, clumped chromatin."""
    body = _blob(rng, 96, 1.0, roughness=rng.uniform(0.03, 0.07))
    membrane = body - _blur(body, 3) * body
    chromatin = 0.12 * _noise(rng, 96, 16) + rng.uniform(0.18, 0.28) * _noise(rng, 96, 5)
    return _blur((body + 0.4 * membrane) * np.exp(chromatin), 1)


def _lobed_nucleus(rng: Generator) -> Image:
    """Two to four lobes on a curled thread."""
    count = rng.choice([2, 3, 4], p=[0.2, 0.5, 0.3])
    angles = np.cumsum(rng.uniform(1.25, 1.65, count))
    centres = _ring(angles, rng.uniform(0.55, 0.8, count))
    centres -= centres.mean(axis=0)
    lobes = np.zeros((48, 48), np.uint8)
    cv2.polylines(lobes, [_texels(centres, 48)], False, 170, 2, cv2.LINE_AA, 4)
    for centre in _texels(centres, 48).tolist():
        half_axes = (256 * rng.uniform([0.48, 0.36], [0.62, 0.48])).astype(int).tolist()
        turn, shade = rng.uniform(0, 180), rng.uniform(200, 255)
        cv2.ellipse(lobes, centre, half_axes, turn, 0, 360, shade, -1, cv2.LINE_AA, 4)
    return lobes * np.exp(0.1 * _noise(rng, 48, 5))


def _granules(rng: Generator) -> Image:
    """A loose heap of protein, bacteria or broken cells."""
    heap = _blur(_blob(rng, 96, 0.9, roughness=0.15), 6)
    return np.maximum(heap * (0.7 * _noise(rng, 96, 14) + _noise(rng, 96, 4) + 1.3) - 0.6, 0)


def _flake(rng: Generator) -> Image:
    shard = _polygon(rng, 48, corners=_count(rng, 3, 6), rounding=1)
    return shard * np.exp(0.4 * _noise(rng, 48, 8))


def _specks(rng: Generator) -> Image:
    return _dots(rng, 96, _count(rng, 15, 60))


def _blush(rng: Generator) -> Image:
    """A soft patch, where cytoplasm has taken up a second dye."""
    return np.maximum(1 - _radius(32) ** 2 / 1.6, 0) ** 2 * np.exp(0.4 * _noise(rng, 32, 7))


def _polygon(rng: Generator, side: int, corners: int, rounding: float) -> Image:
    angles = (np.arange(corners) + rng.uniform(-0.33, 0.33, corners)) * 2 * np.pi / corners
    sharp = _filled(_ring(angles, rng.uniform(0.92, 1.25, corners)), side)
    ragged = 0.06 * _noise(rng, side, side / 8) + 0.015 * _noise(rng, side, side / 30)
    return np.clip((_blur(sharp, rounding) - 0.5 + ragged) * 2.5 * rounding + 0.5, 0, 1)


def _blob(rng: Generator, side: int, radius: float, roughness: float) -> Image:
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    orders = np.arange(2, 8)[:, None]
    waves = np.cos(orders * angles + rng.uniform(0, 2 * np.pi, orders.shape))
    wobble = (rng.normal(size=orders.shape) * 2 / orders * waves).sum(axis=0)
    return _filled(_ring(angles, radius * np.clip(1 + roughness * wobble, 0.6, 1.3)), side)


def _fold(rng: Generator, thickness: Image) -> Image:
    """Turn what lies beyond a random line back over the rest."""
    side = len(thickness)
    normal = _ring(rng.uniform(0, 2 * np.pi, 1), np.ones(1))[0]
    distance = normal.sum() * (side - 1) / 2 + rng.uniform(0.62, 0.95) * side / (2 * REACH)
    mirror = np.column_stack([np.eye(2) - 2 * np.outer(normal, normal), 2 * distance * normal])
    steps = np.arange(side)
    kept = np.clip(distance - normal[0] * steps - normal[1] * steps[:, None], 0, 1)
    return ((thickness + cv2.warpAffine(thickness, mirror, (side, side))) * kept).astype(np.float32)


def _creases(rng: Generator, side: int, count: int) -> Image:
    """Ridges that mostly run one way."""
    lines = np.zeros((side, side), np.uint8)
    headings = rng.uniform(0, np.pi) + rng.normal(0, 0.7, (count, 1))
    headings = headings + np.cumsum(rng.normal(0, 0.17, (count, 10)), axis=1)
    steps = _ring(headings.ravel(), np.array(0.11)).reshape(count, 10, 2)
    paths = np.cumsum(steps, axis=1) - steps.sum(axis=1, keepdims=True) / 2
    for path in _texels(paths + rng.uniform(-0.8, 0.8, (count, 1, 2)), side):
        shade = 50 + 205 * rng.random() ** 2
        cv2.polylines(lines, [path[rng.integers(6) :]], False, shade, 1, cv2.LINE_AA, 4)
    ridges = lines.astype(np.float32) / 255
    strength = np.maximum(0.8 + 0.5 * _noise(rng, side, 12), 0)
    return (1.3 * ridges + 1.4 * _blur(ridges, 2)) * strength


def _crumpled(rng: Generator, thickness: Image, texels: float) -> Image:
    side = len(thickness)
    steps = np.arange(side, dtype=np.float32)
    across, down = (texels * (_noise(rng, side, 24) + 0.35 * _noise(rng, side, 7)) for _ in "xy")
    return cv2.remap(thickness, steps + across, steps[:, None] + down, cv2.INTER_LINEAR)


def _mottle(rng: Generator, side: int, broad: float, fine: float) -> Image:
    grain = 0.6 * _noise(rng, side, 5) + _noise(rng, side, 2)
    return np.exp(broad * _noise(rng, side, side / 9) + fine * grain)


def _dots(rng: Generator, side: int, count: int) -> Image:
    dots = np.zeros((side, side), np.float32)
    places = _ring(rng.uniform(0, 2 * np.pi, count), 1.25 * rng.random(count) ** 0.6)
    columns, rows = _texels(places, side).T // 16
    dots[rows, columns] = 1 + 7 * rng.random(count) ** 3
    return _blur(dots, 0.8)


def _normalised(thickness: Image) -> Image:
    """Clear the corners, which turning would clip, and set the amount of stain."""
    side = len(thickness)
    sprite = thickness * np.clip((0.97 * REACH - _radius(side)) * 12, 0, 1)
    return (sprite * (np.pi * (side / (2 * REACH)) ** 2 / sprite.sum())).astype(np.float32)


def _count(rng: Generator, least: int, beyond: int) -> int:
    return int(rng.integers(least, beyond))


def _ring(angles: Floats, radii: Floats) -> Floats:
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _texels(points: Floats, side: int) -> NDArray[np.int32]:
    """In sixteenths of a texel, as OpenCV draws with ``shift=4``."""
    return np.rint(16 * (points * side / (2 * REACH) + (side - 1) / 2)).astype(np.int32)


def _filled(outline: Floats, side: int) -> Image:
    mask = np.zeros((side, side), np.uint8)
    cv2.fillPoly(mask, [_texels(outline, side)], 255, cv2.LINE_AA, 4)
    return mask.astype(np.float32) / 255


@cache
def _radius(side: int) -> Image:
    steps = ((np.arange(side) - (side - 1) / 2) * 2 * REACH / side).astype(np.float32)
    return np.hypot(steps, steps[:, None])


def _noise(rng: Generator, side: int, grain: float) -> Image:
    """Smooth noise of about unit spread, with features `grain` texels wide."""
    knots = round(side / grain) + 1
    coarse = rng.standard_normal((knots, knots), np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def _blur(image: Image, sigma: float) -> Image:
    return cv2.GaussianBlur(image, (0, 0), sigma)
