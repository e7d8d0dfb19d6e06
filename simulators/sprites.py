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
    }
    rng = np.random.default_rng(0)
    return [_normalised(painters[shape](rng)) for shape in Shape for _ in range(VARIANTS)]


def _squame(rng: Generator) -> Image:
    """A thin polygonal plate, creased, and often with an edge turned over."""
    plate = _polygon(rng, 192, corners=rng.integers(5, 9), rounding=rng.uniform(3, 9))
    thickness = plate * (0.8 + 0.45 * np.exp(-2.5 * _radius(192) ** 2))
    for _ in range(rng.choice(3, p=[0.4, 0.4, 0.2])):
        thickness = _fold(rng, thickness)
    outline = np.minimum(2 * thickness, 1)
    rim = np.maximum(outline - _blur(outline, 1.3), 0) * np.maximum(1 + _noise(rng, 192, 20), 0)
    texture = 0.11 * _noise(rng, 192, 22) + 0.05 * _noise(rng, 192, 6) + 0.05 * _noise(rng, 192, 2)
    creases = _creases(rng, 192, rng.integers(2, 14))
    return thickness * np.exp(texture) * (1 + creases) + 0.8 * rim


def _dense_cytoplasm(rng: Generator) -> Image:
    body = _polygon(rng, 96, corners=rng.integers(7, 11), rounding=7)
    texture = 0.12 * _noise(rng, 96, 14) + 0.06 * _noise(rng, 96, 3)
    return body * (0.4 + 0.6 * _blur(body, 4)) * np.exp(texture)


def _koilocyte(rng: Generator) -> Image:
    """Cytoplasm with a clear cavity round the nucleus, and a dense wall round that."""
    body = _polygon(rng, 96, corners=rng.integers(6, 9), rounding=4)
    cavity = _blur(_blob(rng, 96, rng.uniform(0.45, 0.58), roughness=0.08), 1)
    wall = np.maximum(_blur(cavity, 3) - cavity, 0)
    texture = 0.13 * _noise(rng, 96, 12) + 0.06 * _noise(rng, 96, 2)
    return body * (1 - 0.65 * cavity + 1.2 * wall + _creases(rng, 96, 3)) * np.exp(texture)


def _nucleus(rng: Generator) -> Image:
    """A smooth oval of fine, even chromatin."""
    body = _blob(rng, 48, 1.0, roughness=0.018)
    membrane = body - _blur(body, 2) * body
    return (body + 0.3 * membrane) * np.exp(0.09 * _noise(rng, 48, 4))


def _atypical_nucleus(rng: Generator) -> Image:
    """An irregular outline round coarse, clumped chromatin."""
    body = _blob(rng, 96, 1.0, roughness=rng.uniform(0.03, 0.07))
    membrane = body - _blur(body, 3) * body
    chromatin = 0.08 * _noise(rng, 96, 18) + rng.uniform(0.11, 0.18) * _noise(rng, 96, 6)
    return (body + 0.3 * membrane) * np.exp(chromatin)


def _lobed_nucleus(rng: Generator) -> Image:
    """Two to four lobes on a curled thread."""
    count = rng.choice([2, 3, 4], p=[0.2, 0.5, 0.3])
    angles = np.cumsum(rng.uniform(1.25, 1.65, count))
    centres = _ring(angles, rng.uniform(0.55, 0.8, count))
    centres -= centres.mean(axis=0)
    lobes = np.zeros((48, 48), np.uint8)
    cv2.polylines(lobes, [_texels(centres, 48)], False, 170, 2, cv2.LINE_AA, 4)
    for centre in _texels(centres, 48):
        half_axes = (256 * rng.uniform([0.48, 0.36], [0.62, 0.48])).astype(int)
        turn, shade = rng.uniform(0, 180), rng.uniform(200, 255)
        cv2.ellipse(lobes, centre, half_axes, turn, 0, 360, shade, -1, cv2.LINE_AA, 4)
    return lobes * np.exp(0.1 * _noise(rng, 48, 5))


def _granules(rng: Generator) -> Image:
    """A loose heap of protein, bacteria or broken cells."""
    heap = _blur(_blob(rng, 96, 0.9, roughness=0.15), 6)
    return np.maximum(heap * (0.7 * _noise(rng, 96, 14) + _noise(rng, 96, 4) + 1.3) - 0.6, 0)


def _flake(rng: Generator) -> Image:
    shard = _polygon(rng, 48, corners=rng.integers(3, 6), rounding=1)
    return shard * np.exp(0.4 * _noise(rng, 48, 8))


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
    distance = normal.sum() * (side - 1) / 2 + rng.uniform(0.68, 0.95) * side / (2 * REACH)
    mirror = np.column_stack([np.eye(2) - 2 * np.outer(normal, normal), 2 * distance * normal])
    steps = np.arange(side)
    kept = np.clip(distance - normal[0] * steps - normal[1] * steps[:, None], 0, 1)
    return ((thickness + cv2.warpAffine(thickness, mirror, (side, side))) * kept).astype(np.float32)


def _creases(rng: Generator, side: int, count: int) -> Image:
    lines = np.zeros((side, side), np.uint8)
    for _ in range(count):
        headings = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.17, rng.integers(4, 12)))
        path = rng.uniform(-0.8, 0.8, 2) + np.cumsum(_ring(headings, np.array(0.11)), axis=0)
        cv2.polylines(lines, [_texels(path, side)], False, rng.uniform(60, 255), 1, cv2.LINE_AA, 4)
    ridges = lines.astype(np.float32) / 255
    strength = np.maximum(0.6 + 0.4 * _noise(rng, side, 16), 0)
    return (0.7 * _blur(ridges, 0.8) + 0.9 * _blur(ridges, 2.5)) * strength


def _normalised(thickness: Image) -> Image:
    """Clear the corners, which turning would clip, and set the amount of stain."""
    side = len(thickness)
    sprite = thickness * np.clip((0.97 * REACH - _radius(side)) * 12, 0, 1)
    return (sprite * (np.pi * (side / (2 * REACH)) ** 2 / sprite.sum())).astype(np.float32)


def _ring(angles: Floats, radii: Floats) -> Floats:
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _texels(points: Floats, side: int) -> np.ndarray:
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
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC), np.float32)


def _blur(image: Image, sigma: float) -> Image:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.float32)
