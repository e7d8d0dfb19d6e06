"""Why a picture does not count as a good tile."""

from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scanner.imaging.appearance import Appearance
from scanner.imaging.bubbles import bubble_share

MIN_SHARPNESS = 0.45
"""Nearly all real fields lie above this. Blur with a sigma of 2 um brings them below it."""

_MAX_CLIPPED_SHARE = 0.1
_MIN_BRIGHTNESS = 0.5
_MAX_BUBBLE_SHARE = 0.02


class Fault(StrEnum):
    SATURATED = "saturated"
    DARK = "dark"
    BUBBLE = "under a bubble"
    BLURRED = "blurred"
    REPEATED = "the camera repeated another place's picture"
    MISPLACED = "taken when the stage may not have been where it said"


def clipped_share(counts: NDArray[Any], bit_depth: int) -> float:
    """The share of a raw frame that is at the top of the camera's range, in its worst channel."""
    sample = np.atleast_3d(counts[::16, ::16])
    # Cameras that pad or stretch their bits stop just short of the top.
    return float((sample >= 0.995 * (2**bit_depth - 1)).mean(axis=(0, 1)).max())


def exposure_fault(appearance: Appearance, clipped: float) -> Fault | None:
    if clipped > _MAX_CLIPPED_SHARE:
        return Fault.SATURATED
    return Fault.DARK if appearance.brightness < _MIN_BRIGHTNESS else None


def picture_fault(
    pixels: NDArray[np.uint8], um_per_px: float, appearance: Appearance
) -> Fault | None:
    """What hides the cells in a well-exposed picture."""
    if bubble_share(pixels, um_per_px) > _MAX_BUBBLE_SHARE:
        return Fault.BUBBLE
    sharpness = appearance.sharpness
    return Fault.BLURRED if sharpness is not None and sharpness < MIN_SHARPNESS else None
