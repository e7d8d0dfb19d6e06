"""Fits the shipped nucleus probe, on CRIC alone: `python -m scanner.training.cells.probe DATA`."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from scanner.features.dinov2 import cover, embed
from scanner.imaging.codec import decode
from scanner.screening.single_cell import standardise
from scanner.segmentation.cell import Mask
from scanner.segmentation.outline import nucleus_at
from scanner.segmentation.probe import WEIGHTS_FILE
from scanner.training.datasets import Field
from scanner.training.public_sets import CREDITS, cric

_CROPS_A_FIELD = 2
_MARGINS = (0.15, 2.5)
"""The least and the most room round a nucleus, in its own diameters."""
_PENALTY = 1000


def fit_probe(fields: Sequence[Field]) -> dict[str, object]:
    """Regress each patch's share of nucleus on its features. The outlines are model-labelled."""
    rng = np.random.default_rng(0)
    crops = [crop for field in fields for crop in _crops(field, rng)]
    patches = np.vstack([embed(rgb).late for rgb, _ in crops], dtype=float)
    ridge = Ridge(_PENALTY).fit(patches, np.concatenate([cover(mask) for _, mask in crops]))
    return {
        "data": f"CRIC: {CREDITS['CRIC']}",
        "intercept": round(ridge.intercept_, 6),
        "weights": ridge.coef_.round(6).tolist(),
    }


def read_field(field: Field) -> tuple[NDArray[np.uint8], NDArray[np.floating]]:
    """Its pixels and its labelled points, at the scale of the single-cell methods."""
    pixels = decode(field.path.read_bytes())
    rgb = standardise(pixels, field.um_per_px)
    return rgb, field.points_px * rgb.shape[1] / pixels.shape[1]


def _crops(field: Field, rng: np.random.Generator) -> Iterator[tuple[NDArray[np.uint8], Mask]]:
    """Cropped tightly or widely, and abnormal cells first, since they are the rarer."""
    rgb, points_px = read_field(field)
    order = np.argsort(rng.random(len(points_px)) - field.abnormal)
    for point in points_px[order[:_CROPS_A_FIELD]]:
        nucleus = nucleus_at(rgb, point)
        if nucleus.any():
            x, y, width, height = cv2.boundingRect(nucleus.view(np.uint8))
            room = np.exp(rng.uniform(*np.log(_MARGINS))) * (width + height) / 2
            up, down, left, right = (room * rng.uniform(0.3, 1.7, 4)).astype(int)
            crop = np.s_[max(y - up, 0) : y + height + down, max(x - left, 0) : x + width + right]
            yield rgb[crop], nucleus[crop]


if __name__ == "__main__":
    WEIGHTS_FILE.write_text(json.dumps(fit_probe(cric(Path(sys.argv[1])))) + "\n")
