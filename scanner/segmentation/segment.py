"""From an image to its objects, by any of the segmenters."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np
from numba import njit
from numpy.typing import NDArray

from scanner.features.regions import Points, group_pixels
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
    pixels: Points

    def __len__(self) -> int:
        return len(self.pixels.starts) - 1

    @property
    def centres_px(self) -> NDArray[np.float64]:
        """(x, y) rows."""
        xy, starts = self.pixels
        return np.add.reduceat(xy, starts[:-1], dtype=np.float64) / np.diff(starts)[:, None]


def segment(image: Prepared, segmenter: str = "threshold") -> Objects:
    """Find regions, split touching nuclei, join lobes, and drop specks."""
    labels = SEGMENTERS[segmenter](image)
    split_touching(labels, image.um_per_px)
    join_lobes(labels, group_pixels(labels), image.um_per_px)
    pixels = _drop_specks(labels, group_pixels(labels), MIN_AREA_UM2 / image.um_per_px**2)
    return Objects(labels, Points(*pixels))


@njit(cache=True, nogil=True)
def _drop_specks(labels: NDArray, regions: Points, min_area: float) -> tuple[NDArray, NDArray]:
    """Number the large enough regions from 1 and pack their pixels, both in place."""
    xy = regions.xy
    starts = np.zeros(len(regions.starts), np.int64)
    count = packed = 0
    for region in range(len(starts) - 1):
        start, stop = regions.starts[region], regions.starts[region + 1]
        keep = stop - start >= min_area
        count += keep
        for index in range(start, stop):
            labels[xy[index, 1], xy[index, 0]] = count * keep
            xy[packed, 0], xy[packed, 1] = xy[index, 0], xy[index, 1]
            packed += keep
        starts[count] = packed
    return xy[:packed], starts[: count + 1]
