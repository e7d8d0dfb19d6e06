"""The paper's preprocessing. Its result only guides segmentation; nothing is measured on it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.imaging.prepared import sample

_DETAIL_PX = 5
_EQUALISED_SHARE = 0.25
_SHADOW = 50
"""The grey level below which the fixed curve is nearly straight, and above which it is a log."""


def enhance(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Set the fine detail aside, equalise the rest, put the detail back, and median-filter."""
    base = cv2.blur(grey, (_DETAIL_PX, _DETAIL_PX))
    tones = _equalised_tones(base)
    # tones[base] + (grey - base), in two passes that stay within 8 bits.
    lift = np.clip(tones - np.arange(256) + 128, 0, 255).round().astype(np.uint8)
    restored = cv2.addWeighted(grey, 1, cv2.LUT(base, lift), 1, -128)
    return np.asarray(cv2.medianBlur(restored, 3))


def _equalised_tones(grey: NDArray) -> NDArray[np.float64]:
    """A tone curve that spreads the crowded grey levels, within limits.

    Bare glass fills most of a field, and plain equalisation would spend the whole range on its
    noise. So the histogram is clipped at its mean, and blended with a fixed curve that opens the
    shadows, where crowded nuclei lie.
    """
    counts = np.bincount(sample(grey).ravel(), minlength=256)
    share = np.minimum(counts / counts.mean(), 1)
    equalised = np.cumsum(share + 1 - share.mean()) / 256
    opened = np.log1p(np.arange(256) / _SHADOW) / np.log1p(255 / _SHADOW)
    return 255 * (_EQUALISED_SHARE * equalised + (1 - _EQUALISED_SHARE) * opened)
