"""The paper's method as one would write it in scikit-image: the peer, and the features' oracle.

    python -m benchmarks.skimage_peer DATABASE IMAGE...

It reads, enhances, thresholds, splits, measures, classifies and stores, with a process for each
core. It does less than papscan: one threshold serves every object, it takes only the cheap context
features, and it makes no copy, thumbnail or summary. OpenCV stands in where scikit-image has no
function, for the contour's pixels and the enclosing circle.
"""

import sqlite3
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.distance import pdist
from skimage import exposure, feature, filters, io, measure, morphology, segmentation

from scanner.classifiers.cascade import Cascade
from scanner.classifiers.model import SHIPPED
from scanner.features.names import FEATURES
from scanner.jobs import usable_cores

UM_PER_PX = 0.55
_WHITE = 240


def shape_features(region: Any, um_per_px: float) -> dict[str, float]:
    mask, area = region.image, region.area
    padded = np.pad(mask, 1).view(np.uint8)
    contour = cv2.findContours(padded, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0] - 1
    distances = np.hypot(*(contour[:, ::-1] - region.centroid_local).T)
    length, moments = cv2.arcLength(contour, closed=True), region.moments_central
    ia, ib = np.multiply(region.inertia_tensor_eigvals, area)
    ra, rb = region.axis_major_length / 2, max(region.axis_minor_length / 2, 3**-0.5)

    rows, columns = (np.argwhere(mask) - region.centroid_local).T
    cos, sin = np.cos(region.orientation), np.sin(region.orientation)
    half_length, half_width = np.sqrt(3 * np.array([ia, ib]) / area + 1 / 4)
    along, across = abs(rows * cos + columns * sin), abs(columns * cos - rows * sin)
    shared = ((along <= half_length) & (across <= half_width)).sum()
    rectangle = 4 * half_length * half_width
    return {
        "area_um2": area * um_per_px**2,
        "distance_um": distances.mean() * um_per_px,
        "sigma_um": distances.std() * um_per_px,
        "roundness": 1 - distances.std() / distances.mean(),
        "sides": 1.4111 * (distances.mean() / distances.std()) ** 0.4724,
        "circularity": min(1, area / (np.pi * distances.max() ** 2)),
        "convexity": area / morphology.convex_hull_image(mask, offset_coordinates=False).sum(),
        "contour_length_um": length * um_per_px,
        "compactness": max(1, length**2 / (4 * np.pi * area)),
        "diameter_um": pdist(contour).max() * um_per_px,
        "radius_um": (cv2.minEnclosingCircle(contour)[1] + 0.5) * um_per_px,
        "rectangularity": np.clip(1 - (area + rectangle - 2 * shared) / rectangle, 0, 1),
        "m11_um4": moments[1, 1] * um_per_px**4,
        "m20_um4": moments[2, 0] * um_per_px**4,
        "m02_um4": moments[0, 2] * um_per_px**4,
        "ia_um4": ia * um_per_px**4,
        "ib_um4": ib * um_per_px**4,
        "anisometry": ra / rb,
        "bulkiness": np.pi * ra * rb / area,
        "structure_factor": np.pi * ra * ra / area - 1,
    }


def texture_features(region: Any) -> dict[str, float]:
    values = region.image_intensity[region.image]
    counts = np.unique(values, return_counts=True)[1]
    bits = -counts / len(values) * np.log2(counts / len(values))
    darker = np.argmax(2 * counts.cumsum() >= len(values)) + 1
    levels = np.where(region.image, region.image_intensity >> 2, 64)  # 64 is outside
    pairs = feature.graycomatrix(levels, [1], [0], levels=65, symmetric=True)[:64, :64]
    return {
        "mean": values.mean(),
        "deviation": values.std(),
        "entropy": bits.sum(),
        "anisotropy": -bits[:darker].sum() / bits.sum() if len(bits) > 1 else -0.5,
        "energy": feature.graycoprops(pairs, "ASM").item(),
        "correlation": feature.graycoprops(pairs, "correlation").item(),
        "homogeneity": feature.graycoprops(pairs, "homogeneity").item(),
        "contrast": feature.graycoprops(pairs, "contrast").item(),
    }


def _segment(grey: NDArray[np.uint8]) -> NDArray[np.int32]:
    base = ndimage.uniform_filter(grey, 5)
    counts = exposure.histogram(base, source_range="dtype")[0]
    share = np.minimum(counts / counts.mean(), 1)  # unclipped, it finds objects in bare glass
    equalised = np.cumsum(share + 1 - share.mean(), dtype=np.float32)[base]
    enhanced = filters.median((equalised + grey - base).clip(0, 255).astype(np.uint8))
    dark = enhanced < filters.threshold_local(enhanced, 41, "mean", offset=25)
    mask = morphology.opening(dark, morphology.disk(3, decomposition="sequence"))
    depth = ndimage.distance_transform_edt(mask)
    smooth = filters.gaussian(depth, 1.5)
    seeds = measure.label(mask & (smooth == ndimage.maximum_filter(smooth, 9)))
    return segmentation.watershed(-depth, seeds, mask=mask)


def _screen(path: str) -> list[tuple[float, ...]]:
    pixels = np.atleast_3d(io.imread(path))
    mixed = pixels[..., :2].mean(axis=2, dtype=np.float32)
    grey = (mixed * (_WHITE / np.quantile(mixed[::16, ::16], 0.95))).clip(1, 255).astype(np.uint8)
    rows, centres = [], []
    for region in measure.regionprops(_segment(grey), grey):
        if region.area * UM_PER_PX**2 >= 9:
            row = shape_features(region, UM_PER_PX) | texture_features(region)
            row["density_od"] = -np.log10(row["mean"] / _WHITE)
            rows.append([row.get(name, 0.0) for name in FEATURES])
            centres.append(region.centroid)
    table = np.reshape(rows, (-1, len(FEATURES)))
    cascade = Cascade.from_json((SHIPPED / "cascade-pap.json").read_bytes(), FEATURES)
    return np.column_stack([np.reshape(centres, (-1, 2)), table, *cascade.classify(table)]).tolist()


def main(database: str, *paths: str) -> None:
    columns = ("y", "x", *FEATURES, "kind", "score")
    with closing(sqlite3.connect(database)) as db, ProcessPoolExecutor(usable_cores()) as pool:
        db.execute(f"CREATE TABLE cells ({', '.join(columns)})")
        for rows in pool.map(_screen, paths):
            db.executemany(f"INSERT INTO cells VALUES ({', '.join('?' * len(columns))})", rows)
            db.commit()


if __name__ == "__main__":
    main(*sys.argv[1:])
