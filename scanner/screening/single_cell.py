"""From a picture of one cell to the numbers that each single-cell method classifies."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.errors import ImageError
from scanner.features.cell import measure_cell
from scanner.features.dinov2 import Patches, cover, embed
from scanner.features.mpeg7 import DESCRIPTORS
from scanner.features.names import NUCLEAR_FEATURES
from scanner.features.outlines import trace_contours
from scanner.features.regions import group_pixels
from scanner.features.setting import measure_setting
from scanner.features.shape import measure_shape
from scanner.features.streams import smear_net_streams
from scanner.features.texture import measure_texture
from scanner.imaging.prepared import prepare
from scanner.segmentation.cell import UM_PER_PX, Mask, Patched
from scanner.segmentation.outline import find_nucleus
from scanner.segmentation.probe import nucleus_chances

WIDTH_RANGE_UM = (4.0, 200.0)
"""From less than any nucleus to more than any squamous cell."""

_MIN_CONTRAST = 0.08

Pixels = NDArray[np.uint8]


def check_size(width_px: int, height_px: int, um_per_px: float) -> None:
    sides_um = width_px * um_per_px, height_px * um_per_px
    if min(sides_um) < WIDTH_RANGE_UM[0] or max(sides_um) > WIDTH_RANGE_UM[1]:
        raise ImageError(
            "At {:.0f} x {:.0f} um it is not the size of one cell.".format(*sides_um),
            "Check --um-per-px, or use `papscan analyze` for whole fields.",
        )


def standardise(pixels: Pixels, um_per_px: float) -> Pixels:
    """RGB pixels at the scale that every single-cell method works at."""
    resampled = prepare(pixels, um_per_px, UM_PER_PX).pixels
    return resampled if resampled.ndim == 3 else np.dstack([resampled] * 3)


def describe(rgb: Pixels, family: str) -> NDArray[np.float32]:
    """Raises ImageError if the standardised picture shows no cell."""
    darkest, brightest = np.quantile(cv2.medianBlur(rgb, 7).mean(axis=2), [0.001, 0.99])
    if brightest - darkest <= _MIN_CONTRAST * max(brightest, 64):
        raise ImageError("It is blank.", "Give a picture of one stained cell.")
    return _DESCRIPTIONS[family](rgb).astype(np.float32)


def describe_nucleus(rgb: Pixels, patches: Patches, nucleus: Mask) -> NDArray[np.floating]:
    """Our own method's view: measurements, then DINOv2's view of the nucleus and of everything."""
    inside = np.average(patches.middle, axis=0, weights=cover(nucleus) + 1e-9)
    return np.concatenate([measure_setting(rgb, nucleus), inside, patches.last.mean(axis=0)])


def _found(nucleus: Mask) -> Mask:
    if not nucleus.any():
        raise ImageError("No nucleus was found.", "Check --um-per-px and the focus.")
    return nucleus


def _chankong(rgb: Pixels) -> NDArray:
    nucleus, cell = Patched(rgb).masks()
    return measure_cell(rgb, _found(nucleus), cell)


def _su(rgb: Pixels) -> NDArray:
    labels = _found(find_nucleus(rgb)).astype(np.int32)
    regions = group_pixels(labels)
    columns = measure_shape(regions, trace_contours(labels, regions), UM_PER_PX)
    columns |= measure_texture(prepare(rgb, UM_PER_PX, UM_PER_PX).grey, regions)
    return np.concatenate([columns[name] for name in NUCLEAR_FEATURES])


def _dinov2(rgb: Pixels) -> NDArray:
    patches = embed(rgb)
    nucleus = find_nucleus(rgb, nucleus_chances(patches, rgb.shape))
    return describe_nucleus(rgb, patches, _found(nucleus))


_DESCRIPTIONS: dict[str, Callable[[Pixels], NDArray]] = {
    "chankong": _chankong,
    "camargo": lambda rgb: np.concatenate([each(rgb) for each in DESCRIPTORS.values()]),
    "devaraj": smear_net_streams,
    "su": _su,
    "dinov2": _dinov2,
}
