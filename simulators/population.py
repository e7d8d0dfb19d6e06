"""Which cells lie where on a virtual thin-prep spot."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from simulators.settings import SpecimenSettings
from simulators.view import Floats

CELL_REACH_UM = 65.0
"""No part of a cell lies further than this from its nucleus."""


class CellType(IntEnum):
    SUPERFICIAL = 0
    INTERMEDIATE = 1
    METAPLASTIC = 2
    LOW_GRADE = 3
    HIGH_GRADE = 4
    LYMPHOCYTE = 5
    NEUTROPHIL = 6
    DEBRIS = 7


class Population(NamedTuple):
    """One row for each cell or piece of debris."""

    type: NDArray[np.int64]
    centre_um: Floats
    """Of the nucleus, on the glass."""
    radius_um: Floats
    """That of a disc with the nucleus's area."""
    dna_index: Floats
    """The stain in the nucleus against that in a typical diploid one; 0 for debris."""

    def where(self, chosen: NDArray[np.bool_]) -> "Population":
        return Population(
            self.type[chosen],
            self.centre_um[chosen],
            self.radius_um[chosen],
            self.dna_index[chosen],
        )


# The median radius of a nucleus, and the spread of its logarithm.
_NUCLEUS_UM = np.array(
    [(2.7, 0.08), (3.7, 0.07), (3.8, 0.07), (7.8, 0.1), (6.8, 0.11), (2.9, 0.05), (2.9, 0.06),
     (3.4, 0.7)]
)  # fmt: skip
_NORMAL_SHARES = {
    CellType.SUPERFICIAL: 0.33,
    CellType.INTERMEDIATE: 0.62,
    CellType.METAPLASTIC: 0.05,
}
_TETRAPLOID_SHARE = 0.008
_DEBRIS_PER_CELL = 0.2


def populate(settings: SpecimenSettings, rng: Generator) -> Population:
    spot_um = settings.diameter_um / 2
    cells = round(settings.cells_per_mm2 * np.pi * (spot_um / 1000) ** 2)
    leukocytes = round(cells * settings.leukocyte_share)
    debris = round(cells * _DEBRIS_PER_CELL)
    types = np.concatenate(
        [
            _epithelial_types(rng, cells - leukocytes, settings.abnormal_share),
            np.where(rng.random(leukocytes) < 0.25, CellType.LYMPHOCYTE, CellType.NEUTROPHIL),
            np.full(debris, CellType.DEBRIS),
        ]
    )
    centres_um = np.concatenate(
        [
            _scatter(rng, cells - leukocytes, spot_um, clumped=0.25, step_um=(5, 52)),
            _scatter(rng, leukocytes, spot_um, clumped=0.45, step_um=(6, 26)),
            _scatter(rng, debris, spot_um, clumped=0.2, step_um=(5, 30)),
        ]
    )
    centres_um += settings.offset_um
    size = rng.normal(size=len(types)).clip(-2.5, 2.5)
    ploidy = _ploidy(rng, types, size)
    median_um, spread = _NUCLEUS_UM[types].T
    radii_um = median_um * np.exp(spread * size)
    radii_um[(ploidy == 2) & (types == CellType.INTERMEDIATE)] *= 1.22
    dna_index = ploidy * np.exp(settings.dna_cv * rng.normal(size=len(types)))
    kept = np.hypot(*(centres_um - settings.offset_um).T) <= spot_um
    for x_um, y_um, radius_um in settings.blank_patches:
        kept &= np.hypot(*(centres_um - (x_um, y_um)).T) > radius_um + CELL_REACH_UM
    return Population(types, centres_um, radii_um, dna_index).where(kept)


def _epithelial_types(rng: Generator, count: int, abnormal_share: float) -> NDArray[np.int64]:
    normal = rng.choice(list(_NORMAL_SHARES), count, p=list(_NORMAL_SHARES.values()))
    abnormal = rng.choice([CellType.LOW_GRADE, CellType.HIGH_GRADE], count)
    return np.where(rng.permutation(count) < round(count * abnormal_share), abnormal, normal)


def _scatter(
    rng: Generator, count: int, spot_um: float, clumped: float, step_um: tuple[float, float]
) -> Floats:
    """Points in a disc. The share `clumped` of them each lie a short step from the one before."""
    anchors = spot_um * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
    lengths_um = rng.triangular(step_um[0], step_um[1], step_um[1], count)
    steps = lengths_um * np.exp(2j * np.pi * rng.random(count))
    leader = np.maximum.accumulate(np.where(rng.random(count) < clumped, 0, np.arange(count)))
    walk = np.cumsum(steps)
    points = anchors[leader] + walk - walk[leader]
    return np.column_stack([points.real, points.imag])


def _ploidy(rng: Generator, types: NDArray[np.int64], size: Floats) -> Floats:
    """Normal cells are diploid, or now and then tetraploid. Abnormal ones share a stemline,
    which all but the smallest have doubled.
    """
    ploidy = np.where(types == CellType.DEBRIS, 0.0, 1.0)
    ploidy[(types == CellType.INTERMEDIATE) & (rng.random(len(types)) < _TETRAPLOID_SHARE)] = 2
    stemline = rng.uniform(1.4, 1.7)
    doubled = np.where(size > -0.5, 2, 1)
    aneuploid = stemline * doubled * np.exp(0.08 * rng.normal(size=len(types)))
    return np.where(is_abnormal(types), aneuploid, ploidy)


def is_abnormal(types: NDArray[np.int64]) -> NDArray[np.bool_]:
    return (types == CellType.LOW_GRADE) | (types == CellType.HIGH_GRADE)
