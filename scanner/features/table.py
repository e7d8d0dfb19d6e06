"""All the features of all the objects in an image."""

import numpy as np
from numpy.typing import NDArray

from scanner.features.density import measure_density
from scanner.features.names import FEATURES
from scanner.features.regions import Points, Regions
from scanner.features.shape import measure_shape
from scanner.features.surroundings import measure_surroundings
from scanner.features.texture import measure_texture
from scanner.imaging.prepared import Prepared

Columns = dict[str, NDArray]

_USUAL_AREA_UM2 = 40.0
_USUAL_DENSITY_OD = 0.6
_USUAL_VOTES = 3


def measure(
    image: Prepared, labels: NDArray[np.int32], regions: Regions, contours: Points
) -> NDArray[np.float32]:
    """A row for each object and a column for each of `FEATURES`, from the unenhanced pixels."""
    columns = measure_shape(regions, contours, image.um_per_px)
    columns |= measure_texture(image.grey, regions)
    columns |= measure_surroundings(image, labels, regions, contours)
    columns |= measure_density(image, labels, regions, columns["ring_od"])
    columns |= _against_typical(columns)
    return np.stack([columns[name] for name in FEATURES], axis=1, dtype=np.float32)


def by_name(features: NDArray) -> Columns:
    return dict(zip(FEATURES, features.T, strict=True))


def _against_typical(columns: Columns) -> Columns:
    """Size and density against the image's own clear, round nuclei, which evens out the stain."""
    area, density = columns["area_um2"], columns["density_od"]
    clear = (
        (area > 20)
        & (columns["convexity"] > 0.95)
        & (columns["anisometry"] < 1.6)
        & (columns["edge_od"] > 0.1)
    )
    return {
        "relative_area": area / _typical(area[clear], _USUAL_AREA_UM2),
        "relative_density": density / _typical(density[clear], _USUAL_DENSITY_OD),
    }


def _typical(values: NDArray, usual: float) -> float:
    """The median, held near the usual value when there are few, so a lone nucleus can stand out."""
    return float(np.median(np.append(values, [usual] * _USUAL_VOTES)))
