"""Made-up pictures of what is not Pap cytology: tissue sections, other stains, photos and print."""

import string

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.training.jitter import Image, to_density

Rng = np.random.Generator

_SIDE_PX = 256
# The densities of each stain in red, green and blue, after Ruifrok and Johnston (2001).
_HAEMATOXYLIN = np.array([0.65, 0.70, 0.29])
_EOSIN = np.array([0.07, 0.99, 0.11])
_DAB = np.array([0.27, 0.57, 0.78])
_THIONIN = np.array([0.75, 0.62, 0.20])


def foreign_picture(rng: Rng, pap: NDArray[np.uint8]) -> Image:
    """Densities of one such picture at half size, perhaps made from the halved Pap field."""
    drawn = (_tissue, _tissue, _bare_nuclei, _dead_leaves, _dead_leaves, _noise, _print)
    derived = (_fluorescent, _miscoloured)
    index = rng.integers(len(drawn) + len(derived))
    picture = drawn[index](rng) if index < len(drawn) else derived[index - len(drawn)](rng, pap)
    return np.ascontiguousarray(picture, np.float32)


def _clouds(rng: Rng, across_px: float, down_px: float, channels: int = 1) -> NDArray:
    """Smooth noise of unit spread."""
    shape = max(2, int(_SIDE_PX / down_px)), max(2, int(_SIDE_PX / across_px)), channels
    noise = rng.standard_normal(shape, np.float32)
    return np.atleast_3d(cv2.resize(noise, (_SIDE_PX,) * 2, interpolation=cv2.INTER_CUBIC))


def _nuclei(rng: Rng, spacing_px: float) -> NDArray:
    layer = np.zeros((_SIDE_PX, _SIDE_PX), np.float32)
    radius_px = rng.uniform(2, 6)
    for x, y in rng.uniform(0, _SIDE_PX, (int((_SIDE_PX / spacing_px) ** 2), 2)).tolist():
        axes = (2 * radius_px * rng.uniform(0.6, 1.5, 2)).tolist()
        cv2.ellipse(layer, ((x, y), axes, rng.uniform(0, 180)), rng.uniform(0.5, 1.2), -1)
    return cv2.GaussianBlur(layer, (0, 0), 0.7)[..., None] * (1 + 0.15 * _clouds(rng, 2, 2))


def _tissue(rng: Rng) -> NDArray:
    """A section in H&E, or stained brown by an antibody."""
    fibres = _clouds(rng, rng.uniform(1.5, 6), rng.uniform(2, 20)) * rng.uniform(0.1, 0.5)
    stroma = (1 + fibres + 0.3 * _clouds(rng, 25, 25)).clip(0)
    present = (3 * _clouds(rng, 40, 40) + rng.uniform(2, 6)).clip(0, 1)
    counterstain = (_EOSIN if rng.random() < 0.6 else _DAB) + rng.uniform(0, 0.5) * _HAEMATOXYLIN
    nuclei = _nuclei(rng, rng.uniform(9, 30)) * _HAEMATOXYLIN * rng.uniform(0.5, 1.8)
    return present * (stroma * counterstain * rng.uniform(0.2, 1) + nuclei)


def _bare_nuclei(rng: Rng) -> NDArray:
    """A Feulgen slide, in thionin or in Schiff's magenta."""
    stain = _THIONIN if rng.random() < 0.7 else _EOSIN + 0.3 * _HAEMATOXYLIN
    return _nuclei(rng, rng.uniform(20, 60)) * stain * rng.uniform(0.6, 1.6)


def _dead_leaves(rng: Rng) -> NDArray:
    """Overlapping shaded shapes of all sizes, which have the statistics of a photograph."""
    canvas = np.full((_SIDE_PX, _SIDE_PX, 3), rng.uniform(0, 255))
    colours = rng.uniform(0, 220, (12, 1)) + rng.normal(0, rng.uniform(5, 60), (12, 3))
    for size_px in np.sort(rng.uniform(2, 12) / rng.uniform(1e-3, 1, 150) ** 0.7)[::-1]:
        centre, colour = rng.uniform(0, _SIDE_PX, 2), rng.choice(colours) * rng.uniform(0.7, 1.3)
        corners = centre + rng.normal(0, size_px, (rng.integers(3, 12), 2))
        cv2.fillConvexPoly(canvas, cv2.convexHull(corners.astype(np.int32)), colour.tolist())
    shading = 0.2 * _clouds(rng, 50, 50) + rng.uniform(0, 0.15) * _clouds(rng, 2, 4)
    return _density(cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 2)) * np.exp(shading))


def _noise(rng: Rng) -> NDArray:
    grain_px = np.exp(rng.uniform(0, 3))
    noise = _clouds(rng, grain_px, grain_px, rng.choice((1, 3))) * np.ones(3)
    return _density(rng.uniform(90, 220) + rng.uniform(15, 70) * noise)


def _print(rng: Rng) -> NDArray:
    canvas = np.full((_SIDE_PX, _SIDE_PX, 3), rng.integers(190, 250), np.uint8)
    size, ink = np.exp(rng.uniform(-1.6, 0.5)), rng.uniform(0, 90, 3).tolist()
    for y in range(0, _SIDE_PX, int(size * rng.uniform(28, 60))):
        line = "".join(rng.choice(list(string.ascii_letters + string.digits + " " * 12), 80))
        cv2.putText(canvas, line, (0, y), int(rng.integers(5)), size, ink, 1, cv2.LINE_AA)
    return _density(canvas)


def _fluorescent(rng: Rng, pap: NDArray[np.uint8]) -> NDArray:
    """Bright on black."""
    glow = 245.0 - pap if rng.random() < 0.5 else 245 * _nuclei(rng, rng.uniform(15, 50))
    return _density(glow * rng.uniform(0.3, 1.6, 3))


def _miscoloured(rng: Rng, pap: NDArray[np.uint8]) -> NDArray:
    """The right shapes, but with brown or green nuclei, which haematoxylin never gives."""
    if rng.random() < 0.5:
        return to_density(pap)[..., rng.choice([(2, 1, 0), (1, 2, 0), (0, 2, 1), (2, 0, 1)])]
    shade = to_density(pap).mean(axis=2, keepdims=True)
    return shade * 1.8 * (_DAB if rng.random() < 0.6 else np.array([0.7, 0.25, 0.65]))


def halve(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _density(canvas: NDArray) -> NDArray:
    return to_density(canvas.clip(0, 255).astype(np.uint8))
