"""Fitting the networks that tell Pap cytology at the right scale from anything else."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy

from scanner.classifiers.model import Model
from scanner.classifiers.second_look import CROP_PX, FAMILIARITY_FILES, Picture, Sight
from scanner.screening.familiarity import has_content
from scanner.training.crops import Scene
from scanner.training.examples import simulated_tile
from scanner.training.foreign import foreign_picture, halve
from scanner.training.jitter import Jitter, to_density
from scanner.training.networks import Net, as_batch, optimise, seeded, start_from
from scanner.vocabulary import Stain

_ZOOMS = {Sight.FAMILIAR: (0.8, 1.25), Sight.ENLARGED: (1.8, 3.3), Sight.SHRUNK: (0.3, 0.55)}
_BATCH = [Sight.FAMILIAR] * 24 + [Sight.ENLARGED, Sight.SHRUNK] * 12 + [Sight.FOREIGN] * 16
_OTHER_SHARE = 0.15
_MOST_FOREIGN_PICTURES = 600
_TRIES_FOR_CONTENT = 4


def fit_familiarity(
    sources: Sequence[Sequence[Scene]],
    reduction: int,
    start: Model | None,
    steps: int,
    tick: Callable[[], None],
) -> dict[str, Net]:
    """The first source holds the real fields. Each other one gives a small share of the patches."""
    scenes, *others = filter(None, sources)
    file = FAMILIARITY_FILES[reduction]
    jitter = Jitter(0)
    with seeded(0):
        net = start_from(Net.small(CROP_PX, len(Sight)), start, file)
    foreign = [
        foreign_picture(jitter.arrays, halve(jitter.choice(scenes).rgb))
        for _ in range(min(steps, _MOST_FOREIGN_PICTURES))
    ]
    feulgen = [Picture.of(simulated_tile(Stain.FEULGEN, index)[0]).halved() for index in (0, 1)]
    whole_tiles = [tile.crops(tile.last_px[None] / 2, len(tile.pixels))[0] for tile in feulgen]
    foreign += [tile.transpose(1, 2, 0).copy() for tile in whole_tiles] * (len(foreign) // 6)

    def patch(sight: Sight) -> NDArray[np.uint8]:
        for _ in range(_TRIES_FOR_CONTENT):
            recolour = None
            if sight is Sight.FOREIGN:
                densities = _cut(
                    jitter, jitter.choice(foreign), jitter.factor(0.25) * 2 / reduction
                )
            else:
                source = jitter.choice(others) if others and jitter.chance(_OTHER_SHARE) else scenes
                scene, other = jitter.choice(source), jitter.choice(scenes)
                zoom = np.exp(jitter.uniform(*np.log(_ZOOMS[sight])))
                densities = to_density(_cut(jitter, scene.rgb, zoom / reduction))
                if jitter.chance(0.3):
                    recolour = other.palette.root @ scene.palette.inverse
            if has_content(densities.transpose(2, 0, 1)[None]):
                break
        return jitter.photograph(jitter.restain(densities, recolour))

    def loss() -> torch.Tensor:
        logits = net(as_batch(np.stack([patch(sight) for sight in _BATCH])))
        return cross_entropy(logits, torch.tensor(_BATCH), label_smoothing=0.02)

    optimise(net, loss, steps, start is not None, tick)
    return {file: net}


def _cut(jitter: Jitter, image: NDArray, zoom: float) -> NDArray:
    """A random square, resized as an imported image would be. A small image is mirrored."""
    side = round(CROP_PX / zoom)
    top, left = (jitter.randint(0, max(0, length - side)) for length in image.shape[:2])
    part = image[top : top + side, left : left + side]
    part = cv2.copyMakeBorder(
        part, 0, side - len(part), 0, side - part.shape[1], cv2.BORDER_REFLECT
    )
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    patch = cv2.resize(part, (CROP_PX, CROP_PX), interpolation=method)
    return np.ascontiguousarray(np.rot90(patch, jitter.randrange(4)))
