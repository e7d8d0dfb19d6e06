"""A marker-controlled watershed of the gradient, Chankong's comparator, on a whole tile."""

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.imaging.prepared import Prepared
from scanner.segmentation.local import SURROUND, against_surroundings, disc, label_nuclei

_CORE_BELOW = 0.75 * SURROUND
_OUTSIDE_ABOVE = 0.88 * SURROUND
_NUCLEUS, _OUTSIDE = 1, 2


def find_nuclei(image: Prepared) -> NDArray[np.int32]:
    """Flood from spots far darker than their surroundings, and from all that is hardly darker."""
    grey = against_surroundings(image.grey, image.um_per_px)
    cores = cv2.morphologyEx((grey < _CORE_BELOW).view(np.uint8), cv2.MORPH_OPEN, disc(1))
    markers = np.select([cores > 0, grey > _OUTSIDE_ABOVE], [_NUCLEUS, _OUTSIDE])
    return label_nuclei(flood(grey, markers) == _NUCLEUS, image)


def flood(grey: NDArray[np.uint8], markers: NDArray[np.integer]) -> NDArray[np.int32]:
    """Grow the numbered markers until they meet on edges, which get -1."""
    # OpenCV gives the outermost pixels to no basin.
    edged = cv2.cvtColor(np.pad(grey, 1, mode="edge"), cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.watershed(edged, np.pad(markers, 1).astype(np.int32))[1:-1, 1:-1])
