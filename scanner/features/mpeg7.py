"""The three global MPEG-7 descriptors of Camargo et al. (2013), from RGB pixels."""

import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn

Pixels = NDArray[np.uint8]
Codes = NDArray[np.int64]

_GRID = 8
_ZIGZAG = ((0, 0, 1, 2, 1, 0), (0, 1, 0, 0, 1, 2))
_LUMA_DC = ((0, 64, 96, 160, 192, 256), (0, 16, 32, 96, 112, 128))
_CHROMA_DC = ((64, 96, 112, 144, 160, 192), (0, 8, 16, 48, 56, 64))
_AC_SIZE = ((0, 64, 128, 256), (0, 64, 96, 128))
"""The standard's quantisers are straight between these knots."""

_HAAR_AXES = (2, 1, 0, 2, 1, 0, 2, 2)  # of a histogram indexed by value, saturation and hue

_MIN_SIDE_PX = 70
_BLOCKS = 1100
_EDGE_THRESHOLD = 11
_EDGE_FILTERS = np.array(
    [
        [1, -1, 1, -1],
        [1, 1, -1, -1],
        [math.sqrt(2), 0, 0, -math.sqrt(2)],
        [0, math.sqrt(2), -math.sqrt(2), 0],
        [2, -2, -2, 2],
    ]
)
_EDGE_LEVELS = np.array(
    [
        [0.010867, 0.057915, 0.099526, 0.144849, 0.195573, 0.260504, 0.358031, 0.530128],
        [0.012266, 0.069934, 0.125879, 0.182307, 0.243396, 0.314563, 0.411728, 0.564319],
        [0.004193, 0.025852, 0.046860, 0.068519, 0.093286, 0.123490, 0.161505, 0.228960],
        [0.004174, 0.025924, 0.046232, 0.067163, 0.089655, 0.115391, 0.151904, 0.217745],
        [0.006778, 0.051667, 0.108650, 0.166257, 0.224226, 0.285691, 0.356375, 0.450972],
    ]
)
"""A row each for vertical, horizontal, 45 degree, 135 degree and non-directional edges."""


def colour_layout(rgb: Pixels) -> Codes:
    """Six Y, three Cb and three Cr coefficients of the picture's 8 x 8 thumbnail."""
    red, green, blue = np.moveaxis(_at_least(rgb, _GRID) / 256, 2, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    y = _lowest_frequencies(219 * luma + 16)
    codes = [_quantise(y[0] // 8, _LUMA_DC) // 2, *_quantise_ac(np.trunc(y[1:] / 2))]
    for difference in (0.564 * (blue - luma), 0.713 * (red - luma)):
        chroma = _lowest_frequencies(224 * difference + 128)
        codes += [min(_quantise(chroma[0] // 8, _CHROMA_DC), 63), *_quantise_ac(chroma[1:3])]
    return np.array(codes)


def scalable_colour(rgb: Pixels) -> Codes:
    """The 256 Haar coefficients of an HSV histogram, the coarsest first.

    The standard's last step, which reorders them and subtracts constants, is left out.
    """
    hsv = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV_FULL)
    counts = cv2.calcHist([hsv], [2, 1, 0], None, [4, 4, 16], [0, 256] * 3).reshape(4, 4, 16)
    eleven_bits = np.round(2047 * counts / counts.sum())
    sums = np.round(15 * np.minimum(1, eleven_bits / 818.8) ** 0.4).astype(np.int64)
    differences = []
    for axis in _HAAR_AXES:
        first, second = (sums.take(range(start, sums.shape[axis], 2), axis) for start in (0, 1))
        sums = first + second
        differences.append(second - first)
    return np.concatenate([sums, *reversed(differences)], axis=None)


def edge_histogram(rgb: Pixels) -> Codes:
    """For each of 4 x 4 parts of the picture, its share of five kinds of edge, in three bits."""
    grey = _at_least(rgb, _MIN_SIDE_PX).mean(axis=2)
    half = max(1, min(int(math.sqrt(grey.size / _BLOCKS) / 2), min(grey.shape) // 16))
    rows, columns = (side // (2 * half) for side in grey.shape)
    blocks = grey[: 2 * half * rows, : 2 * half * columns].reshape(rows, 2, half, columns, 2, half)
    quadrants = blocks.mean(axis=(2, 5)).swapaxes(1, 2).reshape(rows, columns, 4)
    responses = np.abs(quadrants @ _EDGE_FILTERS.T).round(6)
    part_row, part_column = (
        np.arange(count) * 2 * half * 4 // side
        for count, side in zip((rows, columns), grey.shape, strict=True)
    )
    parts = 4 * part_row[:, None] + part_column
    bins = (5 * parts + responses.argmax(axis=2))[responses.max(axis=2) >= _EDGE_THRESHOLD]
    shares = np.bincount(bins, minlength=80).reshape(16, 5) / np.bincount(parts.ravel())[:, None]
    return np.abs(shares[..., None] - _EDGE_LEVELS).argmin(axis=2).ravel()


DESCRIPTORS: dict[str, Callable[[Pixels], Codes]] = {
    "Color Layout": colour_layout,
    "Scalable Color": scalable_colour,
    "Edge Histogram": edge_histogram,
}
DESCRIPTOR_COLUMNS = dict(
    zip(DESCRIPTORS, (range(12), range(12, 268), range(268, 348)), strict=True)
)
"""Where each lies when all three are laid end to end."""


def _at_least(rgb: Pixels, side_px: int) -> Pixels:
    zoom = side_px / min(rgb.shape[:2])
    return rgb if zoom <= 1 else np.asarray(cv2.resize(rgb, None, fx=zoom, fy=zoom))


def _lowest_frequencies(channel: NDArray) -> NDArray[np.float64]:
    means = channel.round()
    for axis, side in enumerate(channel.shape):
        starts = -(-np.arange(_GRID) * side // _GRID)
        sizes = np.expand_dims(np.diff(starts, append=side), 1 - axis)
        means = np.add.reduceat(means, starts, axis) / sizes
    return dctn(means, norm="ortho").round()[_ZIGZAG]


def _quantise(values: NDArray, knots: tuple[tuple[int, ...], tuple[int, ...]]) -> NDArray:
    return np.interp(values, *knots).astype(np.int64)


def _quantise_ac(values: NDArray) -> Codes:
    clipped = np.clip(values, -256, 239).astype(np.int64)
    return (np.sign(clipped) * _quantise(np.abs(clipped), _AC_SIZE) + 132) // 8
