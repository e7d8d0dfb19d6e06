"""How each type of cell looks under the Papanicolaou and the Feulgen-thionin stain."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from simulators.population import CellType, Population
from simulators.sprites import Shape
from simulators.stamps import StampLayer, stamp
from simulators.view import Floats

# The optical density of each dye in red, green and blue light, against its strongest.
_HAEMATOXYLIN = np.array([0.88, 1.0, 0.52])
_LIGHT_GREEN = np.array([1.0, 0.56, 0.3])
_EOSIN = np.array([0.25, 1.0, 0.6])
_ORANGE_G = np.array([0.1, 0.62, 1.0])
_THIONIN = np.array([1.0, 0.85, 0.3])

DIPLOID_IOD_UM2 = 11.0
"""The Feulgen density of a diploid nucleus in red light, summed over its area."""


class _Look(NamedTuple):
    """Pairs are ranges to draw from, and densities are those of the Pap stain."""

    nucleus: Shape
    nucleus_density: tuple[float, float]
    cytoplasm: Shape
    cytoplasm_radius_um: tuple[float, float]
    cytoplasm_density: tuple[float, float]
    pink_share: float
    off_centre_um: float


_LOOKS = {
    CellType.SUPERFICIAL: _Look(
        Shape.NUCLEUS, (0.55, 0.85), Shape.SQUAME, (24, 32), (0.08, 0.22), 0.75, 3
    ),
    CellType.INTERMEDIATE: _Look(
        Shape.NUCLEUS, (0.36, 0.56), Shape.SQUAME, (21, 30), (0.1, 0.28), 0.1, 3
    ),
    CellType.METAPLASTIC: _Look(
        Shape.NUCLEUS, (0.32, 0.48), Shape.DENSE_CYTOPLASM, (14, 19), (0.2, 0.34), 0.03, 1.5
    ),
    CellType.LOW_GRADE: _Look(
        Shape.ATYPICAL_NUCLEUS, (0.42, 0.65), Shape.KOILOCYTE, (17, 24), (0.2, 0.38), 0.45, 0.8
    ),
    CellType.HIGH_GRADE: _Look(
        Shape.ATYPICAL_NUCLEUS, (0.42, 0.65), Shape.DENSE_CYTOPLASM, (9.5, 13), (0.25, 0.42), 0.2, 1
    ),
    CellType.LYMPHOCYTE: _Look(
        Shape.NUCLEUS, (0.7, 0.95), Shape.DENSE_CYTOPLASM, (3.5, 4.1), (0.1, 0.2), 0, 0.3
    ),
    CellType.NEUTROPHIL: _Look(
        Shape.LOBED_NUCLEUS, (0.6, 0.85), Shape.DENSE_CYTOPLASM, (4.6, 5.8), (0.08, 0.18), 0.02, 0.3
    ),
}


def stain_cells(population: Population, stain: str, rng: Generator) -> StampLayer:
    batches = []
    for cell_type, look in _LOOKS.items():
        cells = population.where(population.type == cell_type)
        batches += [_cytoplasm(cells, look, stain, rng), _nuclei(cells, look, stain, rng)]
        if look.cytoplasm == Shape.SQUAME and stain == "pap":
            batches.append(_blushes(cells.where(rng.random(len(cells.type)) < 0.5), rng))
    debris = population.where(population.type == CellType.DEBRIS)
    return StampLayer.of(*batches, _debris(debris, stain, rng), _specks(debris, rng))


def _nuclei(cells: Population, look: _Look, stain: str, rng: Generator) -> NDArray[np.void]:
    count = len(cells.type)
    density = np.outer(rng.uniform(*look.nucleus_density, count), _HAEMATOXYLIN)
    if stain == "feulgen":
        area_um2 = np.pi * cells.radius_um**2
        density = np.outer(DIPLOID_IOD_UM2 * cells.dna_index / area_um2, _THIONIN)
    stretch = 1 + np.where(cells.type >= CellType.LYMPHOCYTE, 0.15, 0.45) * rng.random(count)
    return stamp(rng, look.nucleus, cells.centre_um, cells.radius_um, stretch, density)


def _cytoplasm(cells: Population, look: _Look, stain: str, rng: Generator) -> NDArray[np.void]:
    count = len(cells.type)
    pink = _blend(_EOSIN, _ORANGE_G, 0.7 * rng.random(count) ** 3)
    blue = _blend(_LIGHT_GREEN, _HAEMATOXYLIN, 0.8 * rng.random(count))
    dye = np.where(rng.random((count, 1)) < look.pink_share, pink, blue)
    density = dye * rng.uniform(*look.cytoplasm_density, (count, 1))
    if stain == "feulgen":
        # Unstained cytoplasm only scatters a little light.
        density = 0.03 * density.mean(axis=1, keepdims=True)
    centres_um = cells.centre_um + look.off_centre_um * rng.normal(size=(count, 2)).clip(-2, 2)
    radii_um = rng.uniform(*look.cytoplasm_radius_um, count)
    radii_um = np.maximum(radii_um, 1.25 * cells.radius_um)
    return stamp(
        rng, look.cytoplasm, centres_um, radii_um, 1 + 0.5 * rng.random(count) ** 2, density
    )


def _blushes(cells: Population, rng: Generator) -> NDArray[np.void]:
    count = len(cells.type)
    density = _blend(_EOSIN, _HAEMATOXYLIN, rng.random(count)) * rng.uniform(0.02, 0.1, (count, 1))
    return stamp(rng, Shape.BLUSH, cells.centre_um, 12, 1.3, density)


def _specks(pieces: Population, rng: Generator) -> NDArray[np.void]:
    density = np.outer(rng.uniform(0.0005, 0.004, len(pieces.type)), _HAEMATOXYLIN)
    return stamp(rng, Shape.SPECKS, pieces.centre_um, 21, 1.2, density)


def _debris(pieces: Population, stain: str, rng: Generator) -> NDArray[np.void]:
    """Small pieces are dense flakes, and large ones pale heaps of granules."""
    count = len(pieces.type)
    is_flake = pieces.radius_um < 2.6
    dye = _blend(_HAEMATOXYLIN, _ORANGE_G, rng.random(count) ** 3)
    strength = np.where(is_flake, 0.5, 0.2) * rng.uniform(0.3, 1.2, count)
    density = dye * strength[:, None] * (0.4 if stain == "feulgen" else 1)
    shape = np.where(is_flake, Shape.FLAKE, Shape.GRANULES)
    stretch = 1 + np.where(is_flake, 2, 0.7) * rng.random(count) ** 2
    return stamp(rng, shape, pieces.centre_um, pieces.radius_um, stretch, density)


def _blend(dye: Floats, other: Floats, share_of_other: Floats) -> Floats:
    return dye + np.outer(share_of_other, other - dye)
