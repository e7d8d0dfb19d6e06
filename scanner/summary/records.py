"""What a slide's summary is made from, and what it says."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scanner.geometry import Transform
from scanner.vocabulary import Status

CELL_FIELDS = np.dtype(
    [
        ("id", np.int64),
        ("x_px", np.float32),
        ("y_px", np.float32),
        ("kind", np.uint8),
        ("score", np.float64),
        ("clump", np.bool_),
        ("area_um2", np.float32),
        ("density_od", np.float32),
        ("iod_um2", np.float32),
        ("convexity", np.float32),
        ("anisometry", np.float32),
        ("cascade_score", np.float64),
        ("peak_od", np.float32),
        ("ring_od", np.float32),
        ("ring_spread_od", np.float32),
        ("mean", np.float32),
        ("deviation", np.float32),
    ]
)
"""The columns of the store's `cells` table that summing up reads."""

Cells = NDArray[np.void]
"""A record array of `CELL_FIELDS`."""


@dataclass(frozen=True)
class ScreenedTile:
    id: int
    placement: Transform
    width_px: int
    height_px: int
    good: bool
    evidence: dict[str, float]
    cells: Cells

    def depth_um(self, x_px: NDArray[Any], y_px: NDArray[Any]) -> NDArray[Any]:
        """How far inside the tile each point lies; negative outside."""
        across = np.minimum(x_px, self.width_px - 1 - x_px)
        down = np.minimum(y_px, self.height_px - 1 - y_px)
        return np.minimum(across, down) * self.placement.scale

    @cached_property
    def positions_um(self) -> NDArray[np.float64]:
        """Its cells on the slide by the stage's word, shape (cells, 2)."""
        x_px, y_px = (self.cells[name].astype(np.float64) for name in ("x_px", "y_px"))
        return np.column_stack(self.placement(x_px, y_px))


@dataclass(frozen=True)
class Findings:
    """All that a run has found so far."""

    tiles: list[ScreenedTile]
    """One for each site that has been screened, in the plan's order."""
    tiles_planned: int
    gaps: list[tuple[str, str]]
    """Each site with no good, screened tile: its name and the reason."""
    problem: str | None = None
    """A reason that the scan as a whole is incomplete."""

    @cached_property
    def cells(self) -> Cells:
        """Every tile's cells, end to end. A summary's arrays follow this order."""
        return np.concatenate([np.empty(0, CELL_FIELDS), *(tile.cells for tile in self.tiles)])


class DnaScores(NamedTuple):
    dna_index: NDArray[np.float64]
    """NaN where it is withheld."""
    score: NDArray[np.float64]


@dataclass(frozen=True)
class SlideSummary:
    status: Status
    tiles_planned: int
    tiles_done: int
    cells: int
    epithelial: int
    priority: float
    notes: list[str]
    details: dict[str, Any]
    shifts_um: NDArray[np.float64]
    """The correction to each tile's placement, shape (tiles, 2)."""
    is_duplicate: NDArray[np.bool_]
    is_flagged: NDArray[np.bool_]
    gallery: NDArray[np.intp]
    """Indices of the cells to show first, in order."""
    dna: DnaScores | None = None

    @property
    def flagged(self) -> int:
        return int(self.is_flagged.sum())
