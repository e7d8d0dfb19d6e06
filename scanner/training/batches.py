"""Batches for the second look: balanced between pools, jittered, and rich in past mistakes."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.second_look import CROP_PX, Call
from scanner.training.crops import Example, Material, Pool
from scanner.training.jitter import Jitter, to_density, warp
from scanner.training.pasting import background

_DRAWS = {
    Pool.NORMAL: 24,
    Pool.ABNORMAL: 19,
    Pool.OTHER: 16,
    Pool.NOT_ABNORMAL: 26,
    Pool.UNLABELLED: 32,
    Pool.PASTED: 12,
    Pool.SIMULATED: 5,
}
_EASY_WEIGHT = {Pool.NORMAL: 0.1, Pool.OTHER: 0.04, Pool.NOT_ABNORMAL: 0.01, Pool.SIMULATED: 0.02}
"""In these pools an example is drawn by this weight plus its recent error; in the rest, evenly."""
_FIRST_ERROR = 0.3
_SHAKE_PX, _OFF_CENTRE_PX = 1.2, 3.5


class Batch(NamedTuple):
    crops: NDArray[np.uint8]
    allowed: NDArray[np.bool_]
    """For each crop, the calls that may be true."""
    other_kind: NDArray[np.int64]
    to_centre_px: NDArray[np.float32]
    """NaN where unknown."""


def _spread_over_fields(examples: list[Example]) -> NDArray[np.float64]:
    """Cumulative weights that keep a few crowded fields, and their stain, from being the lesson."""
    crowding = Counter(id(each.scene) for each in examples)
    return np.cumsum([crowding[id(each.scene)] ** -0.4 for each in examples])


class Batches:
    def __init__(self, material: Material, seed: int = 0) -> None:
        self._jitter = Jitter(seed)
        self._pools = {pool: examples for pool, examples in material.pools.items() if examples}
        self._errors = {pool: np.full(len(self._pools[pool]), _FIRST_ERROR) for pool in self._pools}
        self._even_totals = {pool: _spread_over_fields(self._pools[pool]) for pool in self._pools}
        self._scenes = material.scenes
        self._thin_prep = [scene for scene in material.scenes if scene.thin_prep]
        self._drawn: list[tuple[Pool, int]] = []

    def draw(self) -> Batch:
        self._drawn = [(pool, index) for pool in self._pools for index in self._choose(pool)]
        examples = [self._pools[pool][index] for pool, index in self._drawn]
        pools = [pool for pool, _ in self._drawn]
        crops, offsets = zip(*map(self._render, pools, examples), strict=True)
        return Batch(
            np.stack(crops),
            np.array([[call in each.calls for call in Call] for each in examples]),
            np.array([each.other_kind for each in examples]),
            np.array(offsets, np.float32),
        )

    def report(self, errors: NDArray) -> None:
        """Say how wrong the network was on each crop of the last batch, from 0 to 1."""
        for (pool, index), error in zip(self._drawn, errors.tolist(), strict=True):
            self._errors[pool][index] += 0.6 * (error - self._errors[pool][index])

    def _choose(self, pool: Pool) -> list[int]:
        totals = self._even_totals[pool]
        if pool in _EASY_WEIGHT:
            totals = np.cumsum(self._errors[pool] + _EASY_WEIGHT[pool])
        draws = self._jitter.arrays.uniform(0, totals[-1], _DRAWS[pool])
        return np.searchsorted(totals, draws).tolist()

    def _render(self, pool: Pool, example: Example) -> tuple[NDArray[np.uint8], NDArray]:
        jitter, own = self._jitter, example.scene
        zoom, other = jitter.factor(0.08), jitter.choice(self._scenes)
        recolour = pool is Pool.PASTED or jitter.chance(0.1)
        if self._thin_prep:
            # Cells shrink in a thin-prep fixative. Blur that difference from both sides, so that
            # neither size nor colour gives away the smears, which hold the abnormal cells.
            if own.thin_prep:
                zoom *= jitter.uniform(1, 1.2)
            elif pool is Pool.PASTED:
                zoom *= jitter.uniform(0.65, 1.05)
            elif jitter.chance(0.12):
                zoom *= jitter.uniform(0.72, 0.95)
                other, recolour = jitter.choice(self._thin_prep), True

        off_centre = pool is Pool.ABNORMAL and jitter.chance(0.25)
        placing = jitter.placing(example.xy_px, zoom, _OFF_CENTRE_PX if off_centre else _SHAKE_PX)
        densities = to_density(warp(example.rgb, placing))
        colours = other.palette.root @ own.palette.inverse if recolour else np.eye(3)
        if pool is Pool.PASTED:
            cell = densities @ (jitter.uniform(0.8, 1.5) * colours.T).astype(np.float32)
            densities, colours = cell + background(jitter, other), np.eye(3)
        crop = jitter.photograph(jitter.restain(densities, colours))

        if example.to_centre_px is None:
            return crop, np.full(2, np.nan)
        return crop, placing @ (*(example.xy_px + example.to_centre_px), 1) - (CROP_PX - 1) / 2
