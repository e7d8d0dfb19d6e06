"""What a slide's summary is made from, and what it says."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scanner.geometry import Transform
from scanner.vocabulary import Stain, Status

CELL_FIELDS = np.dtype(
    [
        ("id", np.int64),
        ("kind", np.uint8),
        ("score", np.float64),
        ("clump", np.bool_),
        *((name, np.float32) for name in ("x_px", "y_px", "area_um2", "density_od", "anisometry")),
    ]
)
"""The columns of the store's `cells` table that summing up reads. A whole slide's are in memory."""

FEULGEN_FIELDS = np.dtype(
    [
        *((name, CELL_FIELDS[name]) for name in CELL_FIELDS.names or ()),
        ("cascade_score", np.float64),
        *((name, np.float32) for name in ("iod_um2", "convexity", "peak_od", "mean", "deviation")),
        *((name, np.float32) for name in ("ring_od", "ring_spread_od")),
    ]
)

Cells = NDArray[np.void]
"""A record array of `CELL_FIELDS`, or on a Feulgen slide of `FEULGEN_FIELDS`."""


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

    @property
    def cell_ids(self) -> NDArray[np.int64]:
        """Of every tile's cells, end to end. A summary's arrays follow this order."""
        return np.concatenate([np.empty(0, np.int64), *(tile.cells["id"] for tile in self.tiles)])


def long_radius_um(cells: Cells) -> NDArray[Any]:
    """Of the ellipse with each object's area and elongation."""
    return np.sqrt(cells["area_um2"] * cells["anisometry"] / np.pi)


def fields_for(stain: str) -> np.dtype[np.void]:
    return FEULGEN_FIELDS if stain == Stain.FEULGEN else CELL_FIELDS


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
