"""Dark- and flat-field correction, which also balances the white."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.compiling import kernel

WHITE = 235
"""The level of blank glass in a corrected picture. The rest is room for noise and lamp drift."""

Map = NDArray[np.float32]

_MAP_SIDE_PX = 128


def shrink_to_map(frame: NDArray[Any]) -> Map:
    """A frame at the resolution of a dark or flat field: enough for shading, free of noise."""
    size = [min(side, _MAP_SIDE_PX) for side in frame.shape[1::-1]]
    small = cv2.resize(frame.astype(np.float32, copy=False), size, interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.float32)


class Correction:
    """Turns counts of any bit depth into 8-bit pixels that are linear in transmitted light.

    `dark` holds the counts with no light, and `flat` what blank glass adds to them.
    """

    def __init__(self, dark: Map, flat: Map, width_px: int) -> None:
        # Widened here and interpolated between rows on the way, the maps stay in the CPU's cache.
        def widened(values: Map) -> Map:
            wide = cv2.resize(values, (width_px, len(values)))
            return np.asarray(wide, np.float32).reshape(len(values), -1)

        self._dark = widened(dark)
        self._gain = np.float32(WHITE) / widened(np.maximum(flat, 1))

    def __call__(self, counts: NDArray[Any]) -> NDArray[np.uint8]:
        pixels = np.empty(counts.shape, np.uint8)
        rows = np.ascontiguousarray(counts).reshape(len(counts), -1)
        _correct(rows, self._dark, self._gain, pixels.reshape(rows.shape))
        return pixels


@kernel
def _correct(counts: NDArray[Any], dark: Map, gain: Map, pixels: NDArray[np.uint8]) -> None:
    last = len(gain) - 1
    for y in range(len(counts)):
        place = min(max((y + 0.5) * len(gain) / len(counts) - 0.5, 0.0), last)
        above, below = gain[int(place)], gain[min(int(place) + 1, last)]
        share, floor = np.float32(place % 1), dark[round(place)]
        source, target = counts[y], pixels[y]
        for x in range(len(source)):
            value = (np.float32(source[x]) - floor[x]) * (above[x] + share * (below[x] - above[x]))
            target[x] = np.int32(min(max(value + np.float32(0.5), np.float32(0)), np.float32(255)))
