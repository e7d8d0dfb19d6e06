"""Herlev's single cells, cut out by their masks and laid on the backgrounds of real fields.

They bring high-grade cells in other stains, and put abnormal cells among thin-prep debris. A
network never sees the size or padding of the original crop, which give its class away.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.second_look import CROP_PX, GLASS_LEVEL, Call, density, levels
from scanner.training.crops import Example, Material, Pool, Scene
from scanner.training.examples import UM_PER_PX
from scanner.training.jitter import Image, Jitter, palette_of, to_density, warp
from scanner.training.public_sets import HERLEV_UM_PER_PX, HerlevCell

_SHRINK = 0.8
"""Herlev's normal nuclei are a quarter wider than those of the other sets."""
_DIMMEST_WHITE = 190
_BARE_EVERY, _DECOY_EVERY = 4, 10
_CLEAR_DENSITY = 0.2
_MIDDLE = slice(CROP_PX // 2 - 10, CROP_PX // 2 + 10)


def herlev_material(cells: Sequence[HerlevCell]) -> Material:
    """Each cell, and decoys made from some, lest any lone blob be taken for an abnormal cell."""
    material = Material()
    for index, cell in enumerate(filter(_has_cytoplasm, cells)):
        densities = _cut_out(cell, cell.nucleus | cell.cytoplasm)
        decoys = [_cut_out(cell, cell.nucleus)] if index % _BARE_EVERY == 0 else []
        if index % _DECOY_EVERY == 0:
            decoys += [_without_nucleus(densities, cell), _dust(densities, index)]
        material.pools[Pool.PASTED] += [
            _example(cell, densities, Call(int(cell.abnormal))),
            *(_example(cell, decoy, Call.OTHER) for decoy in decoys),
        ]
    return material


def background(jitter: Jitter, scene: Scene) -> Image:
    """Densities of a place in the scene that has room for a cell in its middle."""
    size_px = np.array(scene.rgb.shape[1::-1])
    places = [
        to_density(warp(scene.rgb, jitter.placing(size_px * shares, 1, 0)))
        for shares in jitter.arrays.uniform(0.1, 0.9, (3, 2))
    ]
    crowding = [float(place[_MIDDLE, _MIDDLE].mean()) for place in places]
    return places[np.argmin(crowding)] * (_CLEAR_DENSITY / max(min(crowding), _CLEAR_DENSITY))


def _has_cytoplasm(cell: HerlevCell) -> bool:
    """A nearly bare nucleus cannot be told from a lymphocyte or a blot of stain."""
    return bool(0 < cell.nucleus.sum() < 2 * cell.cytoplasm.sum())


def _cut_out(cell: HerlevCell, part: NDArray[np.bool_]) -> Image:
    white = np.quantile(cell.rgb, 0.99, axis=(0, 1))
    white *= max(1, _DIMMEST_WHITE / white.mean())  # the crop may hold no bare glass
    mask = part.astype(np.float32)
    feathered = cv2.GaussianBlur(mask, (0, 0), 2, borderType=cv2.BORDER_CONSTANT)
    return density(cell.rgb * (GLASS_LEVEL / white)).clip(0) * feathered[..., None]


def _without_nucleus(densities: Image, cell: HerlevCell) -> Image:
    shade = densities.mean(axis=2, keepdims=True) + 1e-3
    ceiling = np.quantile(shade[cell.nucleus | cell.cytoplasm], 0.3)
    return densities * (1.5 * np.minimum(1, ceiling / shade)).astype(np.float32)


def _dust(densities: Image, seed: int) -> Image:
    """Dust on the cover slip or in the camera lies far out of focus."""
    rng = np.random.default_rng(seed)
    sigma_px = rng.uniform(2, 4.5) / HERLEV_UM_PER_PX
    soft = cv2.GaussianBlur(densities, (0, 0), sigma_px, borderType=cv2.BORDER_CONSTANT)
    return soft**2 * (rng.uniform(0.4, 2) / soft.max() ** 2)


def _example(cell: HerlevCell, densities: Image, call: Call) -> Example:
    zoom = _SHRINK * HERLEV_UM_PER_PX / UM_PER_PX
    small = cv2.resize(densities, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    rgb = levels(np.exp(-np.pad(small, ((1, 1), (1, 1), (0, 0)))))
    nucleus_px: NDArray = (np.argwhere(cell.nucleus).mean(axis=0)[::-1] + 0.5) * zoom + 0.5
    scene = Scene(rgb, palette_of(small), thin_prep=False)
    return Example(rgb, nucleus_px, (call,), scene, None if call is Call.OTHER else np.zeros(2))
