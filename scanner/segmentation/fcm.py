"""Chankong's patch-based fuzzy C-means, on a whole tile."""

import numpy as np
from numpy.typing import NDArray

from scanner.imaging.prepared import Prepared
from scanner.segmentation.cmeans import NUCLEUS_SHARE, fuzzy_centres, patches, patches_below
from scanner.segmentation.local import against_surroundings, label_nuclei


def find_nuclei(image: Prepared) -> NDArray[np.int32]:
    grey = against_surroundings(image.grey, image.um_per_px)
    centres = fuzzy_centres(grey)
    return label_nuclei(patches(grey, centres) < patches_below(NUCLEUS_SHARE, centres), image)
