"""Measured objects with labels for the cascade, from real fields and from the simulator."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from drivers.protocols import Position
from scanner.features.table import by_name
from scanner.imaging.codec import decode
from scanner.imaging.prepared import Prepared, prepare
from scanner.screening.measuring import find_and_measure
from scanner.training.datasets import Coverage, Field, Label
from scanner.training.scoring import REACH_UM
from scanner.vocabulary import KINDS, Kind, Stain
from simulators.glass import Truth
from simulators.microscope import VirtualCamera
from simulators.settings import SimulatorSettings

UM_PER_PX = 0.55
UNKNOWN = -1
_RAGGED_CONVEXITY = 0.88
_SOFT_FOCUS_UM = 0.55
_FADED = (255 * np.linspace(0, 1, 256) ** 0.5).round().astype(np.uint8)  # half the density
_SEED = 52_000  # far from the seeds of the demo and the tests


class Examples(NamedTuple):
    features: NDArray[np.float32]
    kind: NDArray[np.int64]
    """An index into `KINDS`, or `UNKNOWN`."""
    abnormal: NDArray[np.int64]
    """1, 0 or `UNKNOWN`."""


def join(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def field_examples(field: Field, segmenter: str = "threshold") -> Examples:
    """A field's objects, seen as it is, out of focus, faded, and through a grey camera."""
    pixels = decode(field.path.read_bytes())
    soft = cv2.GaussianBlur(pixels, (0, 0), _SOFT_FOCUS_UM / field.um_per_px)
    views = [pixels, soft, cv2.LUT(pixels, _FADED)]
    if pixels.ndim == 3:
        views.append(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    return join([label_view(field, np.asarray(view), segmenter) for view in views])


def simulated_examples(stain: Stain, tiles: int = 8, segmenter: str = "threshold") -> Examples:
    """Tiles of the virtual specimen, in colour and grey, with the kinds that it drew."""
    return join([_label_simulated(stain, index, segmenter) for index in range(tiles)])


def guess_kinds(features: NDArray) -> NDArray[np.int64]:
    """Tell leukocytes from junk by rule, among objects known not to be epithelial nuclei.

    No real set labels these. A leukocyte's nucleus is small, sharp and at least as dark as its
    neighbours; a lymphocyte's is round, and a neutrophil's is lobed.
    """
    columns = by_name(features)
    leukocyte = (
        (columns["area_um2"] > 12)
        & (columns["diameter_um"] < 13)
        & (columns["relative_density"] > 0.7)
        & (columns["density_od"] > 0.3)
        & (columns["edge_od"] > 0.13)
        & (columns["redness"] < 0.6)
    )
    smooth = (columns["convexity"] > 0.97) & (columns["anisometry"] < 1.25)
    kinds = [KINDS.index(kind) for kind in (Kind.LYMPHOCYTE, Kind.NEUTROPHIL)]
    return np.select([leukocyte & smooth, leukocyte], kinds, KINDS.index(Kind.JUNK))


def label_view(field: Field, pixels: NDArray[np.uint8], segmenter: str) -> Examples:
    """The objects in one rendering of a field, labelled from its points."""
    image = prepare(pixels, field.um_per_px, UM_PER_PX)
    found = find_and_measure(image, segmenter)
    xy_px = image.to_source(found.centres_px)
    objects, points, clear = _match(cdist(xy_px, field.points_px) * field.um_per_px)
    clear &= xy_px[:, 0] <= field.labelled_width_px
    guessed = guess_kinds(found.features)
    # Where normal nuclei have no points, a ragged object is still none of them.
    ragged = by_name(found.features)["convexity"] < _RAGGED_CONVEXITY
    no_nucleus = (field.coverage is Coverage.ALL_NUCLEI) | (
        ragged & (field.coverage is Coverage.ALL_ABNORMAL)
    )
    kind = np.where(clear & no_nucleus, guessed, UNKNOWN)
    abnormal = np.where(clear & (field.coverage is not Coverage.SOME), 0, UNKNOWN)
    kind[objects] = np.where(
        field.epithelial[points], KINDS.index(Kind.EPITHELIAL), guessed[objects]
    )
    abnormal[objects] = np.where(
        field.labels[points] == Label.UNGRADED, UNKNOWN, field.abnormal[points]
    )
    return Examples(found.features, kind, abnormal)


def simulated_tile(stain: Stain, index: int) -> tuple[Prepared, NDArray, Truth]:
    """One of an endless series of tiles, with its cells' positions in pixels and their truth."""
    settings = SimulatorSettings.model_validate(
        {
            "specimen": {"diameter_um": 2000, "abnormal_share": 0.1},
            "optics": {"vignetting": 0.05},
            "sensor": {"colour": index % 2 == 0},
        }
    )
    camera = VirtualCamera(settings, _SEED + index, stain, lambda: Position(0, 0, index % 3))
    image = prepare(camera.grab().pixels, settings.optics.um_per_px, UM_PER_PX)
    truth = camera.glass.truth()
    true_px = camera.sensor.view(0, 0).to_pixels(np.column_stack([truth.x_um, truth.y_um]))
    return image, true_px, truth


def _label_simulated(stain: Stain, index: int, segmenter: str) -> Examples:
    image, true_px, truth = simulated_tile(stain, index)
    found = find_and_measure(image, segmenter)
    objects, points, clear = _match(cdist(found.centres_px, true_px) * UM_PER_PX)
    kind = np.where(clear, KINDS.index(Kind.JUNK), UNKNOWN)
    abnormal = np.where(clear, 0, UNKNOWN)
    kind[objects] = [KINDS.index(Kind(name)) for name in truth.kind[points]]
    abnormal[objects] = truth.abnormal[points]
    return Examples(found.features, kind, abnormal)


def _match(distances_um: NDArray) -> tuple[NDArray, NDArray, NDArray[np.bool_]]:
    """Objects and their points, one to one; and a mask of the objects clear of every point."""
    near = distances_um <= REACH_UM
    objects, points = linear_sum_assignment(np.where(near, distances_um, 100 * REACH_UM))
    paired = near[objects, points]
    return objects[paired], points[paired], near.sum(axis=1) == 0
