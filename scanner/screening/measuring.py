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
    contours = trace_contours(objects.labels, objects.pixels)
    features = measure(image, objects.labels, objects.pixels, contours)
    keep = ~_is_cytoplasm(features)
    return Measured(objects.centres_px[keep], corners(contours).select(keep), features[keep])


def _is_cytoplasm(features: NDArray) -> NDArray[np.bool_]:
    """A cell's rim is darker than the glass, so it passes a local threshold, in small patches.

    These are far paler than the nuclei, and hardly darker than their own darker side.
    """
    columns = by_name(features)
    contrast_od = columns["density_od"] - columns["ring_od"] - columns["ring_spread_od"]
    smooth = (columns["convexity"] > 0.95) & (columns["anisometry"] < 1.6)
    faint = contrast_od < np.where(smooth, 0.03, 0.11)
    return faint & (columns["relative_density"] < 0.55) & (columns["area_um2"] < 120)
