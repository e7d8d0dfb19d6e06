"""Fuzzy C-means against scikit-fuzzy on every pixel, and each segmenter on a whole tile."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from skfuzzy.cluster import cmeans

from benchmarks.mosaics import UM_PER_PX, mosaics
from benchmarks.table import Row, median_s
from scanner.imaging.prepared import prepare
from scanner.segmentation.cell import Patched
from scanner.segmentation.cmeans import (
    CLUSTERS,
    FUZZIFIER,
    MAX_ITERATIONS,
    TOLERANCE,
    Clustering,
    fuzzy_centres,
)
from scanner.segmentation.segment import SEGMENTERS, segment
from scanner.training.cells.metrics import zsi
from scanner.training.public_sets import HerlevCell, herlev

_EVERY = 30
"""All of Herlev would take scikit-fuzzy half an hour."""


def measure() -> Iterator[Row]:
    cv2.setNumThreads(1)
    cells = herlev(Path(os.environ["PAPSCAN_DATA"]))[::_EVERY]
    (ours_s, ours), (peer_s, peer) = (_run(cells, each) for each in (fuzzy_centres, _every_pixel))
    yield Row(
        f"Fuzzy C-means of {len(cells)} Herlev cells",
        f"{ours_s:.2f} s, {peer_s / ours_s:.0f}x; {ours}",
        f"scikit-fuzzy on every pixel: {peer_s:.1f} s; {peer}",
        "50x, at the same ZSI",
    )
    tiles = [prepare(pixels, UM_PER_PX, UM_PER_PX) for pixels in mosaics(3)]
    for name in SEGMENTERS:
        slowest_s = max(median_s(partial(segment, tile, name), 3) for tile in tiles)
        what = f"`{name}` on the slowest of three real 2048² tiles, one thread"
        yield Row(what, f"{slowest_s:.2f} s", target="under 1 s")


def _every_pixel(grey: NDArray[np.uint8]) -> NDArray[np.float64]:
    pixels = grey.reshape(1, -1).astype(float)
    return np.sort(
        cmeans(pixels, CLUSTERS, FUZZIFIER, TOLERANCE, MAX_ITERATIONS, seed=0)[0].ravel()
    )


def _run(cells: list[HerlevCell], clustering: Clustering) -> tuple[float, str]:
    """The processor time up to the patches, and the mean ZSI of the masks made from them."""
    start_s = time.process_time()
    patched = [Patched(cell.rgb, clustering) for cell in cells]
    taken_s = time.process_time() - start_s
    scores = [
        (zsi(found.nucleus, cell.nucleus), zsi(found.cell, cell.nucleus | cell.cytoplasm))
        for cell, found in zip(cells, map(Patched.masks, patched), strict=True)
    ]
    return taken_s, "ZSI {:.3f} and {:.3f}".format(*np.mean(scores, axis=0))
