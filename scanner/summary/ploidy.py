"""From a Feulgen slide's DNA content to its flags, priority and gallery."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scanner.profile.dna import DnaSettings
from scanner.screening.recipe import Recipe
from scanner.summary.dna import (
    DIPLOID_C,
    DnaContent,
    Mask,
    NotFeulgenError,
    WithheldError,
    measure_dna,
)
from scanner.summary.records import Cells, DnaScores, ScreenedTile
from scanner.summary.triage import GALLERY_SIZE, Triage, triage
from scanner.vocabulary import KINDS, SUSPICIOUS_PRIORITY, Kind

_RAISED_C = 2.5
_FLAG_C = 5.0
_HIGH_C = 9.0
_BIN_C = 0.25
_LAST_BIN_C = 10.0


def triage_by_dna(
    cells: Cells,
    positions_um: NDArray[np.float64],
    edge_um: NDArray[Any],
    tiles: list[ScreenedTile],
    recipe: Recipe,
) -> tuple[Triage, DnaScores]:
    try:
        content = measure_dna(cells, edge_um, tiles, recipe.settings.dna)
    except WithheldError as reason:
        return _by_shape_alone(cells, positions_um, tiles, recipe, reason)
    content_c = DIPLOID_C * content.apparent_index
    # No leukocyte has raised DNA, so the measurement outranks the kind that the model gave.
    is_epithelial = cells["kind"] == KINDS.index(Kind.EPITHELIAL)
    is_counted = content.is_single & (is_epithelial | (content_c > _RAISED_C))
    details = _figures(content, content_c, is_counted)
    score = _score(content_c, content.is_single)
    ranked = Triage(
        is_flagged=is_counted & (content_c > _FLAG_C),
        priority=_priority(details, recipe.settings.dna),
        gallery=np.argsort(-score, kind="stable")[:GALLERY_SIZE],
        notes=_notes(details),
        details={"dna": details},
    )
    return ranked, DnaScores(content.index, score)


def _by_shape_alone(
    cells: Cells,
    positions_um: NDArray[np.float64],
    tiles: list[ScreenedTile],
    recipe: Recipe,
    reason: WithheldError,
) -> tuple[Triage, DnaScores]:
    """With no index, odd nuclei are still shown, and the slide cannot look harmless."""
    cells = cells.copy()
    cells["score"] = cells["cascade_score"]  # An earlier summary may have stored DNA scores.
    ranked = triage(cells, positions_um, tiles, recipe)
    if isinstance(reason, NotFeulgenError):
        ranked = Triage(np.zeros(len(cells), bool), 0.0, ranked.gallery)
    withheld = f"The DNA index is withheld: {reason}"
    ranked = replace(
        ranked,
        priority=max(ranked.priority, SUSPICIOUS_PRIORITY),
        unfamiliar=withheld,
        details=ranked.details | {"dna": {"withheld": withheld}},
    )
    return ranked, DnaScores(np.full(len(cells), np.nan), cells["score"])


def _score(content_c: NDArray[np.float64], is_single: Mask) -> NDArray[np.float64]:
    """0.5 at 5c. An overlap may hide an abnormal nucleus, so it ranks just below the flags."""
    odds = (content_c / _FLAG_C) ** 6
    return odds / (1 + odds) * np.where(is_single, 1, 0.5)


def _figures(
    content: DnaContent, content_c: NDArray[np.float64], is_counted: Mask
) -> dict[str, Any]:
    counted_c = content_c[is_counted]
    last_bin = round(_LAST_BIN_C / _BIN_C)
    bins = np.minimum(counted_c // _BIN_C, last_bin).astype(int)
    return {
        "reference_cells": content.reference_cells,
        "reference_cv": content.reference_cv,
        "reference_iod_um2": content.reference_iod_um2,
        "measured": len(counted_c),
        "raised": int(((counted_c > _RAISED_C) & (counted_c <= _FLAG_C)).sum()),
        "above_5c": int((counted_c > _FLAG_C).sum()),
        "above_9c": int((counted_c > _HIGH_C).sum()),
        "excluded_above_5c": int((~content.is_single & (content_c > _FLAG_C)).sum()),
        "bin_c": _BIN_C,
        "histogram": np.bincount(bins, minlength=last_bin + 1).tolist(),
    }


def _priority(figures: dict[str, Any], settings: DnaSettings) -> float:
    """0.5 where either rule is just met. An aneuploid stemline may never pass 5c."""
    by_count = figures["above_5c"] / settings.suspicious_cells
    by_share = figures["raised"] / max(figures["measured"], 1) / settings.suspicious_share
    odds = max(by_count, by_share)
    return float(odds / (1 + odds))


def _notes(figures: dict[str, Any]) -> list[str]:
    notes = [
        "DNA: of {measured:,} nuclei, {above_5c:,} are above 5c (DI 2.5), {above_9c:,} of them "
        "above 9c, and {raised:,} lie from 2.5c to 5c. The {reference_cells:,} reference cells "
        "have a CV of {reference_cv:.1%}.".format_map(figures)
    ]
    if excluded := figures["excluded_above_5c"]:
        notes.append(
            f"Not counted: {excluded:,} overlapping, cut or misshapen objects with over 5c of "
            "stain. They are listed after the flagged cells."
        )
    return notes
