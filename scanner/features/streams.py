"""The two pictures that Smear-net is shown, after Devaraj et al. (2024)."""

import cv2
import numpy as np
from numpy.typing import NDArray

SIZE_PX = 96

_UPPER_SHARE = 0.5
"""The paper's beta: no grey level counts for more than this share of the commonest."""
_LOWER_CHANCE = 1e-4
_CANNY_THRESHOLDS = (100, 200)

Grey = NDArray[np.uint8]


def smear_net_streams(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The equalised picture and its edge map, as (2, 96, 96) values from 0 to 1."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    method = cv2.INTER_AREA if min(grey.shape) > SIZE_PX else cv2.INTER_LINEAR
    equalised = equalise(np.asarray(cv2.resize(grey, (SIZE_PX, SIZE_PX), interpolation=method)))
    return np.stack([equalised / 255, edge_map(equalised)]).astype(np.float32)


def equalise(grey: Grey) -> Grey:
    """Weighted histogram equalisation: common levels are capped, and the rarest ignored."""
    chances = np.bincount(grey.ravel(), minlength=256) / grey.size
    upper = _UPPER_SHARE * chances.max()
    weighted = np.clip((chances - _LOWER_CHANCE) / (upper - _LOWER_CHANCE), 0, 1) * upper
    return np.round(255 * weighted.cumsum() / weighted.sum()).astype(np.uint8)[grey]


def edge_map(grey: Grey) -> NDArray[np.float32]:
    """Nearness to an edge, by Euclid, laid over depth within the dark foreground, by chamfer."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 1)
    to_edge = cv2.distanceTransform(
        255 - cv2.Canny(smooth, *_CANNY_THRESHOLDS), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    foreground = cv2.threshold(smooth, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    depth = cv2.distanceTransform(foreground, cv2.DIST_L2, cv2.DIST_MASK_3)
    return np.asarray((1 / (1 + to_edge) + depth / max(depth.max(), 1)) / 2, np.float32)
