"""A slide in the holder: what is on it, how it lies, and where it is in focus."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from simulators.bubbles import Bubbles
from simulators.photos import Photos, Place
from simulators.population import CellType, Population, is_abnormal, populate
from simulators.settings import SimulatorSettings
from simulators.sprites import Shape
from simulators.staining import stain_cells
from simulators.stamps import StampLayer, stamp
from simulators.view import Floats, Layer, View, rotation

_TILT_SPAN_UM = 20_000.0
_WARP_WAVELENGTH_UM = 24_000.0
_COVERSLIP_UM = 24_000.0
_KINDS = {
    CellType.LYMPHOCYTE: "lymphocyte",
    CellType.NEUTROPHIL: "neutrophil",
    CellType.DEBRIS: "junk",
}


@dataclass(frozen=True)
class Truth:
    """What is really on a slide, as columns with one row for each cell or piece of debris."""

    x_um: Floats
    y_um: Floats
    """The stage position that brings its nucleus to the middle of the field."""
    kind: NDArray[np.str_]
    abnormal: NDArray[np.bool_]
    area_um2: Floats
    """That of the nucleus."""
    dna_index: Floats
    type: NDArray[np.str_]
    """Finer than the kind, such as ``intermediate`` or ``high_grade``."""


class Glass:
    """Positions given to it and by it are the stage's. Settings place things on the glass."""

    def __init__(self, settings: SimulatorSettings, seed: int, stain: str = "pap") -> None:
        self._settings = settings
        self._seed = seed
        self._stain = settings.specimen.stain or stain
        self._turn = rotation(settings.glass.rotation_deg)
        self._warp_phases = self._rng("warp").uniform(0, 2 * np.pi, 2)
        self._photos = None
        if settings.images and settings.um_per_px:
            self._photos = Photos(
                settings.images,
                settings.um_per_px,
                settings.specimen.offset_um,
                settings.optics.um_per_px,
            )

    def extent_um(self) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of the spot, or of the real images."""
        specimen = self._settings.specimen
        size_um = np.full(2, specimen.diameter_um)
        if self._photos:
            size_um = np.abs(self._turn) @ self._photos.size_um
        centre_um = self._to_stage(np.array(specimen.offset_um))
        left, top = (centre_um - size_um / 2).tolist()
        right, bottom = (centre_um + size_um / 2).tolist()
        return left, top, right, bottom

    def image_origins_um(self) -> dict[str, tuple[float, float]]:
        """Where pixel (0, 0) of each real image lies."""
        if not self._photos:
            return {}
        origins_um = self._to_stage(self._photos.origins_um).tolist()
        return {name: (x, y) for name, (x, y) in zip(self._photos.names, origins_um, strict=True)}

    def locate(self, x_um: float, y_um: float) -> Place | None:
        """The file and pixel of the real image that lies here, if one does."""
        return self._photos.locate(self._to_glass(np.array([x_um, y_um]))) if self._photos else None

    def truth(self) -> Truth:
        cells = self._population
        x_um, y_um = self._to_stage(cells.centre_um).T
        return Truth(
            x_um,
            y_um,
            kind=np.array([_KINDS.get(each, "epithelial") for each in CellType])[cells.type],
            abnormal=is_abnormal(cells.type),
            area_um2=np.pi * cells.radius_um**2,
            dna_index=cells.dna_index,
            type=np.array([each.name.lower() for each in CellType])[cells.type],
        )

    def focus_um(self, x_um: float, y_um: float) -> float:
        """The Z at which the cells are sharpest, with the stage at (x, y)."""
        glass = self._settings.glass
        point_um = self._to_glass(np.array([x_um, y_um]))
        waves = np.sin(2 * np.pi * point_um / _WARP_WAVELENGTH_UM + self._warp_phases)
        tilt_um = point_um @ glass.tilt_um / _TILT_SPAN_UM
        return float(glass.focus_um + tilt_um + glass.warp_um * waves.sum() / 4)

    def under(self, view: View) -> View:
        """A view in the stage's coordinates, in those of the glass."""
        return replace(
            view, axes=self._turn.T @ view.axes, origin_um=self._to_glass(view.origin_um)
        )

    @cached_property
    def specimen(self) -> Layer:
        glass = self._settings.glass
        if not glass.loaded:
            return StampLayer.of()
        cells = self._photos or stain_cells(self._population, self._stain, self._rng("stain"))
        return Bubbles(cells, np.array(glass.bubbles)) if glass.bubbles else cells

    @cached_property
    def dust(self) -> Layer | None:
        glass, rng = self._settings.glass, self._rng("dust")
        count = round(glass.dust_per_mm2 * (_COVERSLIP_UM / 1000) ** 2)
        if not (count and glass.loaded):
            return None
        centres_um = rng.uniform(-0.5, 0.5, (count, 2)) * _COVERSLIP_UM
        radii_um = 2 + 9 * rng.random(count) ** 3
        stretch = 1 + 8 * rng.random(count) ** 4
        density = rng.uniform(0.4, 1.3, (count, 1))
        return StampLayer.of(stamp(rng, Shape.FLAKE, centres_um, radii_um, stretch, density))

    @property
    def _population(self) -> Population:
        specimen = self._settings.specimen
        if not self._settings.glass.loaded or self._settings.images:
            specimen = specimen.model_copy(update={"cells_per_mm2": 0})
        return populate(specimen, self._rng("cells"))

    def _rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self._seed, *purpose.encode()])

    def _to_stage(self, points_um: Floats) -> Floats:
        return points_um @ self._turn.T + self._settings.glass.shift_um

    def _to_glass(self, points_um: Floats) -> Floats:
        return (points_um - self._settings.glass.shift_um) @ self._turn
