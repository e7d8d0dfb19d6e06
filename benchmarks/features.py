"""The 28 features against Nyxus and scikit-image, on the same labels of one crowded real tile."""

from collections.abc import Iterator

import numpy as np
from nyxus import Nyxus
from skimage.measure import regionprops

from benchmarks.mosaics import UM_PER_PX, mosaics
from benchmarks.skimage_peer import shape_features, texture_features
from benchmarks.table import Row, median_s
from scanner.features.outlines import trace_contours
from scanner.features.regions import group_pixels
from scanner.features.shape import measure_shape
from scanner.features.texture import measure_texture
from scanner.imaging.prepared import prepare
from scanner.jobs import usable_cores
from scanner.segmentation.segment import segment

_NEAREST_IN_NYXUS = (
    *("AREA_PIXELS_COUNT", "PERIMETER", "CIRCULARITY", "COMPACTNESS", "SOLIDITY", "ROUNDNESS"),
    *("MAJOR_AXIS_LENGTH", "MINOR_AXIS_LENGTH", "DIAMETER_MIN_ENCLOSING_CIRCLE"),
    *("MEAN", "STANDARD_DEVIATION", "ENTROPY"),
    *("GLCM_ASM", "GLCM_CORRELATION", "GLCM_IDM", "GLCM_CONTRAST"),
)


def measure() -> Iterator[Row]:
    image = prepare(next(mosaics(1)), UM_PER_PX, UM_PER_PX)
    grey, labels = image.grey, segment(image).labels
    nyxus = Nyxus(
        list(_NEAREST_IN_NYXUS), n_feature_calc_threads=usable_cores(), coarse_gray_depth=64
    )
    nyxus_input = grey.astype(np.uint32), labels.astype(np.uint32)

    def ours() -> object:
        regions = group_pixels(labels)
        shape = measure_shape(regions, trace_contours(labels, regions), UM_PER_PX)
        return shape | measure_texture(grey, regions)

    def by_skimage() -> object:
        regions = regionprops(labels, grey)
        return [shape_features(each, UM_PER_PX) | texture_features(each) for each in regions]

    ours_s = median_s(ours, 15)
    what = f"The 28 features of {labels.max()} objects, on one thread"
    for peer, peer_s, target in (
        (
            f"Nyxus, {len(_NEAREST_IN_NYXUS)} like features on every core",
            median_s(lambda: nyxus.featurize(*nyxus_input), 3),
            "20x",
        ),
        ("scikit-image, the same 28", median_s(by_skimage, 1), ""),
    ):
        measured = f"{1000 * ours_s:.1f} ms: **{peer_s / ours_s:.0f}x**"
        yield Row(what, measured, f"{peer}: {peer_s:.2f} s", target)
