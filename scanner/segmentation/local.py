"""What the single-cell methods need before they can work on a whole tile."""

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.imaging.prepared import Prepared

SURROUND = 170
"""The level of an object's surroundings in `against_surroundings`."""

_CELL_UM = 25.0
_PALEST_NUCLEUS = 0.9 * SURROUND
_SMOOTHING_UM = 1.1
_MEDIAN_UM = 1.4


def against_surroundings(pixels: NDArray[np.uint8], um_per_px: float) -> NDArray[np.uint8]:
    """Median-filter, and divide by the mean of about one cell's width.

    The papers cluster one cell, or a few. On a tile a nucleus in pale cytoplasm is lighter than
    folded cytoplasm elsewhere, so no single set of clusters fits until that is evened out.
    """
    smooth = np.maximum(cv2.medianBlur(pixels, _odd_px(_MEDIAN_UM, um_per_px)), 1)
    window = _odd_px(_CELL_UM, um_per_px)
    return np.asarray(cv2.divide(smooth, cv2.blur(smooth, (window, window)), scale=SURROUND))


def label_nuclei(dark: NDArray[np.bool_], image: Prepared) -> NDArray[np.int32]:
    """Open and close the mask, and label it. Noise on bare glass clusters too, so drop that."""
    stained = against_surroundings(image.grey, image.um_per_px) < _PALEST_NUCLEUS
    mask: NDArray = (dark & stained).view(np.uint8)
    element = disc(max(1, round(_SMOOTHING_UM / image.um_per_px)))
    for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
        mask = cv2.morphologyEx(mask, operation, element)
    return np.asarray(cv2.connectedComponents(mask, connectivity=4)[1])


def disc(radius_px: int) -> NDArray[np.uint8]:
    y, x = np.ogrid[-radius_px : radius_px + 1, -radius_px : radius_px + 1]
    return np.asarray(x * x + y * y <= radius_px**2, np.uint8)


def _odd_px(size_um: float, um_per_px: float) -> int:
    return 2 * round((size_um / um_per_px - 1) / 2) + 1
