"""From a prepared image to measured objects: the part that screening and training share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scanner.features.outlines import corners, trace_contours
from scanner.features.regions import Points
from scanner.features.table import by_name, measure
from scanner.imaging.prepared import Prepared
from scanner.segmentation.segment import segment

_LARGEST_NUCLEUS_UM2 = 400
_TWO_NUCLEI_UM2 = 80


@dataclass(frozen=True, eq=False)
class Measured:
    """One row for each object. Positions are in the prepared image's pixels."""

    centres_px: NDArray[np.float64]
    outlines_px: Points
    features: NDArray[np.float32]

    @property
    def clump(self) -> NDArray[np.bool_]:
        """As dark as nuclei, but too large for one, or large and lumpy."""
        columns = by_name(self.features)
        area = columns["area_um2"]
        lumpy = (area > _TWO_NUCLEI_UM2) & (columns["convexity"] < 0.88)
        return (columns["relative_density"] > 0.75) & (lumpy | (area > _LARGEST_NUCLEUS_UM2))


def find_and_measure(image: Prepared, segmenter: str = "threshold") -> Measured:
    objects = segment(image, segmenter)
    contours = trace_contours(objects.labels, objects.regions)
    features = measure(image, objects.labels, objects.regions, contours)
    return Measured(objects.centres_px, corners(contours), features)
