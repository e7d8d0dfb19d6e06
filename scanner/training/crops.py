"""What the networks learn from: places in white-balanced images, and what is known of each."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from scanner.classifiers.second_look import GLASS_LEVEL, OTHER_KINDS, Call, density
from scanner.imaging.codec import decode
from scanner.imaging.prepared import Prepared, prepare
from scanner.screening.measuring import find_and_measure
from scanner.training.datasets import Coverage, Field, Label
from scanner.training.examples import UM_PER_PX, UNKNOWN, guess_kinds, simulated_tile
from scanner.training.jitter import Palette, palette_of
from scanner.vocabulary import KINDS, Kind, Stain

_ON_POINT_UM = 4.0
_ON_LARGE_NUCLEUS_UM = 9.0
_PATCH_PX = 128
_SCENE_PX = 640
_UNLABELLED_A_FIELD = 40
_UNGRADED_A_FIELD = 400


class Pool(Enum):
    """Examples that are drawn from equally often, however many there are."""

    NORMAL = auto()
    ABNORMAL = auto()
    OTHER = auto()
    NOT_ABNORMAL = auto()
    UNLABELLED = auto()
    PASTED = auto()
    SIMULATED = auto()


class Scene(NamedTuple):
    """Part of a field, to borrow a background or colours from."""

    rgb: NDArray[np.uint8]
    palette: Palette
    thin_prep: bool


class Example(NamedTuple):
    rgb: NDArray[np.uint8]
    xy_px: NDArray[np.floating]
    calls: tuple[Call, ...]
    """The truth is one of these."""
    scene: Scene
    to_centre_px: NDArray[np.floating] | None = None
    """From here to the middle of the nucleus, if that is known."""
    other_kind: int = UNKNOWN
    """An index into `OTHER_KINDS`."""


@dataclass
class Material:
    scenes: list[Scene] = field(default_factory=list)
    pools: dict[Pool, list[Example]] = field(default_factory=lambda: defaultdict(list))


_Lesson = tuple[Pool, tuple[Call, ...]]
_LABELLED: dict[Label, _Lesson] = {
    Label.NORMAL: (Pool.NORMAL, (Call.NORMAL,)),
    Label.ABNORMAL: (Pool.ABNORMAL, (Call.ABNORMAL,)),
    Label.OTHER: (Pool.OTHER, (Call.OTHER,)),
}
_UNMARKED: dict[Coverage, _Lesson] = {
    Coverage.ALL_NUCLEI: (Pool.OTHER, (Call.OTHER,)),
    Coverage.ALL_ABNORMAL: (Pool.NOT_ABNORMAL, (Call.NORMAL, Call.OTHER)),
    Coverage.SOME: (Pool.UNLABELLED, tuple(Call)),
}


def merge(parts: Iterable[Material]) -> Material:
    whole = Material()
    for part in parts:
        whole.scenes += part.scenes
        for pool, examples in part.pools.items():
            whole.pools[pool] += examples
    return whole


def field_material(labelled: Field) -> Material:
    """An example at each point, and at each object as the segmenter really places it."""
    image = prepare(decode(labelled.read()), labelled.um_per_px, UM_PER_PX)
    rgb, found = _balanced(image), find_and_measure(image)
    scene = _scene(rgb, thin_prep=labelled.thin_prep)
    material = Material([scene])
    points_px = image.from_source(labelled.points_px)
    distances_um = cdist(found.centres_px, points_px) * UM_PER_PX
    reaches_um = np.where(labelled.abnormal, _ON_LARGE_NUCLEUS_UM, _ON_POINT_UM)

    for index, (label, point_px) in enumerate(zip(labelled.labels, points_px, strict=True)):
        pool, calls = _LABELLED[label]
        # A large nucleus may have no object at its middle, only one that must be moved there.
        apart_um = distances_um[:, index]
        reach_um = np.clip(apart_um.min(initial=np.inf), _ON_POINT_UM, reaches_um[index])
        own = (apart_um <= reach_um) & (distances_um.argmin(axis=1) == index)
        for xy_px in (point_px, *found.centres_px[own]):
            to_centre_px = None if label == Label.OTHER else point_px - xy_px
            material.pools[pool].append(Example(rgb, xy_px, calls, scene, to_centre_px))

    looked_at = image.to_source(found.centres_px)[:, 0] <= labelled.labelled_width_px
    unmarked = np.flatnonzero((distances_um > reaches_um).all(axis=1) & looked_at)
    most = _UNLABELLED_A_FIELD if labelled.coverage is Coverage.SOME else _UNGRADED_A_FIELD
    kinds = guess_kinds(found.features).tolist()
    pool, calls = _UNMARKED[labelled.coverage]
    material.pools[pool] += [
        Example(rgb, found.centres_px[row], calls, scene, None, _other_kind(kinds[row]))
        for row in np.random.default_rng(0).permutation(unmarked)[:most]
    ]
    return _without_unused_pixels(material, rgb)


def simulated_material(tiles: int) -> Material:
    """Virtual cells, whose leukocytes are the only ones whose kind is certain."""
    material = Material()
    for index in range(tiles):
        image, true_px, truth = simulated_tile(Stain.PAP, index)
        rgb = _balanced(image)
        scene = _scene(rgb, thin_prep=False)
        material.scenes.append(scene)
        inside = ((true_px >= 0) & (true_px < rgb.shape[1::-1])).all(axis=1)
        for xy_px, kind, abnormal in zip(
            true_px[inside], truth.kind[inside], truth.abnormal[inside], strict=True
        ):
            if kind == Kind.EPITHELIAL:
                example = Example(rgb, xy_px, (Call(int(abnormal)),), scene, np.zeros(2))
            else:
                other_kind = _other_kind(KINDS.index(kind))
                example = Example(rgb, xy_px, (Call.OTHER,), scene, None, other_kind)
            material.pools[Pool.SIMULATED].append(example)
        centres_px = find_and_measure(image).centres_px
        stray = cdist(centres_px, true_px).min(axis=1) * UM_PER_PX > _ON_LARGE_NUCLEUS_UM
        junk = _other_kind(KINDS.index(Kind.JUNK))
        material.pools[Pool.SIMULATED] += [
            Example(rgb, xy_px, (Call.OTHER,), scene, None, junk) for xy_px in centres_px[stray]
        ]
    return material


def _balanced(image: Prepared) -> NDArray[np.uint8]:
    pixels = cv2.multiply(image.pixels, (*(GLASS_LEVEL / image.white).tolist(),))
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels)


def _scene(rgb: NDArray[np.uint8], thin_prep: bool) -> Scene:
    part = np.ascontiguousarray(rgb[:_SCENE_PX, :_SCENE_PX])
    return Scene(part, palette_of(density(rgb[::3, ::3].astype(np.float32))), thin_prep)


def _other_kind(kind: int) -> int:
    return OTHER_KINDS.tolist().index(kind)


def _without_unused_pixels(material: Material, rgb: NDArray[np.uint8]) -> Material:
    """A large tile with a few verdicts keeps only the patches around its examples."""
    if sum(map(len, material.pools.values())) * _PATCH_PX**2 < rgb[..., 0].size:
        for examples in material.pools.values():
            examples[:] = map(_own_patch, examples)
    return material


def _own_patch(example: Example) -> Example:
    left, top = (example.xy_px - _PATCH_PX / 2).clip(0).astype(int)
    patch = example.rgb[top : top + _PATCH_PX, left : left + _PATCH_PX].copy()
    return example._replace(rgb=patch, xy_px=example.xy_px - (left, top))
