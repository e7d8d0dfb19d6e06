"""From a slide's distinct cells to its flags, priority and gallery."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scanner.screening.recipe import Recipe
from scanner.summary.records import Cells, ScreenedTile

GALLERY_SIZE = 30


@dataclass(frozen=True)
class Triage:
    is_flagged: NDArray[np.bool_]
    priority: float
    gallery: NDArray[np.intp]
    unfamiliar: str | None = None
    """Why the images cannot be judged, with the remedy."""
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)


def triage(
    cells: Cells, positions_um: NDArray[np.float64], tiles: list[ScreenedTile], recipe: Recipe
) -> Triage:
    worst = np.argsort(-cells["score"], kind="stable")[:GALLERY_SIZE]
    priority = float(cells["score"][worst[:5]].mean()) if len(worst) else 0.0
    return Triage(cells["score"] >= recipe.flag_threshold, priority, worst)
