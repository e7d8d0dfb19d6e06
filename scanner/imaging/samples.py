"""From a file's samples to 8-bit RGB or grey, so that every lossless form of a field is equal."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


def brightest(samples: NDArray[Any]) -> int:
    return int((samples[..., :-1] if _has_alpha(samples) else samples).max())


def significant_bits(highest: int, declared: int | None = None) -> int:
    """How many low bits of 16-bit samples the camera filled.

    The choice is among whole camera depths, so a dim image stays dim and is never stretched.
    """
    depths = (declared, 16) if declared and 8 <= declared < 16 else (8, 12, 16)
    return next(bits for bits in depths if highest < 2**bits)


def to_8_bits(samples: NDArray[Any], bits: int) -> Pixels:
    if bits < 8:
        return (samples.astype(np.uint16) * 255 // (2**bits - 1)).astype(np.uint8)
    if samples.dtype == np.uint8:
        return samples
    return np.minimum(samples >> (bits - 8), 255).astype(np.uint8)


def to_rgb_or_grey(pixels: Pixels) -> Pixels:
    """Drop alpha, showing what is wholly transparent as bare glass; grey in colour is grey."""
    if _has_alpha(pixels):
        *colours, alpha = cv2.split(pixels)
        pixels = np.asarray(cv2.merge(colours))
        if 0 < cv2.countNonZero(alpha) < alpha.size:  # some cameras leave the fourth byte at zero
            pixels[alpha == 0] = 255
    if pixels.ndim == 3 and _is_grey(pixels[::16, ::16]) and _is_grey(pixels):
        pixels = pixels[..., 0]
    return np.require(pixels, requirements=("C", "W"))


def _has_alpha(samples: NDArray[Any]) -> bool:
    return samples.ndim == 3 and samples.shape[2] in (2, 4)


def _is_grey(pixels: Pixels) -> bool:
    return bool((pixels[..., 1:] == pixels[..., :1]).all())
