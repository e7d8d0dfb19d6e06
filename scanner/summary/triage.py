"""From a slide's distinct cells to its flags, priority and gallery."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scanner.screening.familiarity import why_unfamiliar
from scanner.screening.recipe import Recipe
from scanner.summary.records import Cells, ScreenedTile
from scanner.vocabulary import KINDS, Kind

GALLERY_SIZE = 30

_CLUSTER_UM, _SAME_CELL_UM = 80.0, 12.0
_MOST_OF_A_CLUSTER = 3
_GALLERY_CANDIDATES = 2000

# On normal slides, under this share of objects reach the flag threshold, and the share falls by a
# factor of e with each further step of log-odds.
_FALSE_FLAG_SHARE = 3e-4
_TAIL_LOG_ODDS = 0.7
_SUSPICIOUS_CHANCE = 0.05
_FEWEST_OBJECTS = 50

_SQUARE_UM = 50.0
"""About as wide as a squamous cell."""
_OBSCURING_LEUKOCYTES = 10
"""With their cytoplasm, these cover about half of a square."""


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
    obscured = _obscured_share(cells["kind"], positions_um)
    return Triage(
        is_flagged=cells["score"] >= recipe.flag_threshold,
        priority=priority(cells["score"], recipe.flag_threshold),
        gallery=gallery(cells["score"], positions_um),
        unfamiliar=why_unfamiliar([tile.evidence for tile in tiles]),
        notes=_inflammation_notes(obscured),
        details={"obscured_share": obscured},
    )


def priority(scores: NDArray, flag_threshold: float) -> float:
    """How unlikely a normal slide of this size is to have such top scores; 0.5 is suspicious.

    This is Simes's test: for each k, the objects that a normal slide would have at or above the
    k-th score, over k. More cells of the same sort raise both alike, so size alone earns nothing.
    """
    if not len(scores):
        return 0.0
    excess = _log_odds(np.sort(scores)[::-1]) - _log_odds(flag_threshold)
    by_chance = (
        max(len(scores), _FEWEST_OBJECTS) * _FALSE_FLAG_SHARE * np.exp(-excess / _TAIL_LOG_ODDS)
    )
    chance = (by_chance / np.arange(1, len(scores) + 1)).min()
    return float(1 / (1 + np.sqrt(chance / _SUSPICIOUS_CHANCE)))


def gallery(scores: NDArray, positions_um: NDArray[np.float64]) -> NDArray[np.intp]:
    """The highest scores, in order, but one of a cell and a few of a cluster while others wait."""
    ranked = np.argsort(-scores, kind="stable")[:_GALLERY_CANDIDATES]
    ranked_um = positions_um[ranked]
    chosen, neighbours_chosen = np.zeros(len(ranked), bool), np.zeros(len(ranked), int)
    for _ in range(min(GALLERY_SIZE, len(ranked))):
        waiting = ~chosen & (neighbours_chosen < _MOST_OF_A_CLUSTER)
        best = np.argmax(waiting if waiting.any() else ~chosen)
        chosen[best] = True
        apart_um = np.hypot(*(ranked_um - ranked_um[best]).T)
        neighbours_chosen += apart_um < _CLUSTER_UM
        neighbours_chosen[apart_um < _SAME_CELL_UM] = _MOST_OF_A_CLUSTER
    return ranked[chosen]


def _log_odds(score: NDArray | float) -> NDArray:
    chance = np.clip(score, 1e-9, 1 - 1e-9)
    return np.log(chance / (1 - chance))


def _obscured_share(kind: NDArray, positions_um: NDArray[np.float64]) -> float:
    """Of the cell-sized squares that do or could hold a cell, the share crowded with leukocytes.

    A hidden nucleus is never found, so each crowded square is taken to hide one.
    """
    square = (positions_um // _SQUARE_UM) @ (1, 1j)
    leukocyte = np.isin(kind, [KINDS.index(Kind.LYMPHOCYTE), KINDS.index(Kind.NEUTROPHIL)])
    squares, leukocytes = np.unique(square[leukocyte], return_counts=True)
    crowded = squares[leukocytes >= _OBSCURING_LEUKOCYTES]
    occupied = np.union1d(crowded, square[kind == KINDS.index(Kind.EPITHELIAL)])
    return len(crowded) / max(len(occupied), 1)


def _inflammation_notes(obscured: float) -> list[str]:
    if obscured < 0.5:
        return []
    grade = "over 75% unsatisfactory" if obscured > 0.75 else "50% to 75% partly obscured"
    return [
        f"Inflammation hides an estimated {obscured:.0%} of the cells. "
        f"The Bethesda system calls {grade}."
    ]
