"""From an image to its objects, by any of the segmenters."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np
from numpy.typing import NDArray

from scanner.features.regions import Regions, group_pixels
from scanner.imaging.prepared import Prepared
from scanner.segmentation import threshold
from scanner.segmentation.lobes import join_lobes
from scanner.segmentation.splitting import split_touching

Segmenter = Callable[[Prepared], NDArray[np.int32]]
"""Gives a label image with 0 for background. Its regions may still touch, or have holes."""


def _on_first_use(module: str) -> Segmenter:
    """Some need scikit-learn or scikit-fuzzy, which take a second to load."""
    return lambda image: import_module(f"scanner.segmentation.{module}").find_nuclei(image)


SEGMENTERS: dict[str, Segmenter] = {"threshold": threshold.find_nuclei} | {
    name: _on_first_use(name) for name in ("fcm", "em", "watershed")
}

MIN_AREA_UM2 = 9.0


@dataclass(frozen=True)
class Objects:
    labels: NDArray[np.int32]
    """Object `i` has the label `i + 1`."""
    regions: Regions

    def __len__(self) -> int:
        return self.regions.size

    @property
    def centres_px(self) -> NDArray[np.float64]:
        """(x, y) rows."""
        moments = self.regions.moments()
        return np.column_stack([moments.x, moments.y])


def segment(image: Prepared, segmenter: str = "threshold") -> Objects:
    """Find regions, split touching nuclei, join lobes, and drop specks."""
    labels = SEGMENTERS[segmenter](image)
    split_touching(labels, image.um_per_px)
    join_lobes(labels, image.um_per_px)
    regions = group_pixels(labels)
    keep = regions.moments().area * image.um_per_px**2 >= MIN_AREA_UM2
    regions.paint(labels, keep * keep.cumsum())
    return Objects(labels, regions.select(keep))
