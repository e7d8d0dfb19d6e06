"""A slide's result, from its cells alone: the same whatever order the tiles arrived in."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from scanner.screening.recipe import Recipe
from scanner.summary.ploidy import triage_by_dna
from scanner.summary.records import (
    Cells,
    DnaScores,
    Findings,
    ScreenedTile,
    SlideSummary,
    fields_for,
)
from scanner.summary.triage import Triage, triage
from scanner.vocabulary import KINDS, Kind, Stain, Status

ADEQUATE_EPITHELIAL_CELLS = 5000
"""The Bethesda system's minimum for a liquid-based preparation."""

_PLACES_NAMED = 8


def summarize(findings: Findings, recipe: Recipe) -> SlideSummary:
    tiles = findings.tiles
    shifts_um, duplicates = _count_once(tiles)
    is_duplicate = np.concatenate([np.empty(0, bool), *duplicates])
    distinct = np.flatnonzero(~is_duplicate)
    # Filled tile by tile, so that the slide's cells are copied only once.
    cells = np.empty(len(distinct), fields_for(recipe.settings.stain))
    positions_um, rows = np.empty((len(distinct), 2)), slice(0, 0)
    for tile, shift_um, copies in zip(tiles, shifts_um, duplicates, strict=True):
        rows = slice(rows.stop, rows.stop + int((~copies).sum()))
        cells[rows], positions_um[rows] = tile.cells[~copies], tile.positions_um[~copies] + shift_um
    ranked, dna = _rank(tiles, cells, distinct, positions_um, recipe)

    is_flagged = np.zeros(len(is_duplicate), bool)
    is_flagged[distinct] = ranked.is_flagged
    is_epithelial = cells["kind"] == KINDS.index(Kind.EPITHELIAL)
    epithelial = int(is_epithelial.sum())
    concerns = {
        Status.INCOMPLETE: _gap_notes(findings),
        Status.UNFAMILIAR: [ranked.unfamiliar] if ranked.unfamiliar else [],
        Status.SCANT: _scant_notes(epithelial),
    }
    status = next((status for status, notes in concerns.items() if notes), Status.COMPLETE)
    return SlideSummary(
        status=status,
        tiles_planned=findings.tiles_planned,
        tiles_done=findings.tiles_planned - len(findings.gaps),
        cells=len(cells),
        epithelial=epithelial,
        priority=ranked.priority,
        notes=_status_notes(concerns, status) + ranked.notes,
        details=_reference(cells[is_epithelial & ~ranked.is_flagged]) | ranked.details,
        shifts_um=shifts_um,
        is_duplicate=is_duplicate,
        is_flagged=is_flagged,
        gallery=distinct[ranked.gallery],
        dna=dna,
    )


def _rank(
    tiles: list[ScreenedTile],
    cells: Cells,
    distinct: NDArray[np.intp],
    positions_um: NDArray[np.float64],
    recipe: Recipe,
) -> tuple[Triage, DnaScores | None]:
    """A Pap slide by its cells' scores, and a Feulgen slide by their DNA."""
    if recipe.settings.stain is not Stain.FEULGEN:
        return triage(cells, positions_um, tiles, recipe), None
    depths_um = [tile.depth_um(tile.cells["x_px"], tile.cells["y_px"]) for tile in tiles]
    edge_um = np.concatenate([np.empty(0), *depths_um])
    ranked, measured = triage_by_dna(cells, positions_um, edge_um[distinct], tiles, recipe)
    every = DnaScores(np.full(len(edge_um), np.nan), np.zeros(len(edge_um)))
    every.dna_index[distinct], every.score[distinct] = measured
    return ranked, every


def _count_once(tiles: list[ScreenedTile]) -> tuple[NDArray[np.float64], list[NDArray[np.bool_]]]:
    """Each tile's shift, and which of its cells are second copies."""
    neighbours = _overlapping_pairs(tiles)
    if not len(neighbours):
        return np.zeros((len(tiles), 2)), [np.zeros(len(tile.cells), bool) for tile in tiles]
    # SciPy is slow to load, and loose fields need none.
    from scanner.summary.seams import stitch

    return stitch(tiles, neighbours)


def _overlapping_pairs(tiles: list[ScreenedTile]) -> NDArray[np.intp]:
    """Sweep along x for the tiles whose bounding boxes meet."""
    corners_um = np.array([_corners_um(tile) for tile in tiles]).reshape(-1, 4, 2)
    low, high = corners_um.min(axis=1), corners_um.max(axis=1)
    order = np.argsort(low[:, 0], kind="stable")
    ends = np.searchsorted(low[order, 0], high[order, 0])
    pairs = []
    for place, (tile, end) in enumerate(zip(order, ends, strict=True)):
        others = order[place + 1 : end]
        others = others[(low[others, 1] < high[tile, 1]) & (high[others, 1] > low[tile, 1])]
        pairs += [sorted((tile, other)) for other in others]
    return np.array(pairs, np.intp).reshape(-1, 2)


def _corners_um(tile: ScreenedTile) -> list[tuple[float, float]]:
    return [tile.placement(x, y) for x in (0.0, tile.width_px) for y in (0.0, tile.height_px)]


def _status_notes(concerns: dict[Status, list[str]], status: Status) -> list[str]:
    """Missing tiles explain a low count, but must not hide that the scores are untrustworthy."""
    told = dict.fromkeys((status, Status.UNFAMILIAR))
    return [note for concern in told for note in concerns.get(concern, [])]


def _gap_notes(findings: Findings) -> list[str]:
    places_by_reason = defaultdict(list)
    for place, reason in findings.gaps:
        places_by_reason[reason].append(place)
    notes = [findings.problem] if findings.problem else []
    for reason, places in places_by_reason.items():
        unnamed = len(places) - _PLACES_NAMED
        named = ", ".join(places[:_PLACES_NAMED]) + (f" and {unnamed} more" if unnamed > 0 else "")
        notes.append(f"{named}: {reason.rstrip('.')}.")
    return notes


def _scant_notes(epithelial: int) -> list[str]:
    if epithelial >= ADEQUATE_EPITHELIAL_CELLS:
        return []
    return [
        f"About {epithelial:,} epithelial cells were found, "
        f"and an adequate slide has {ADEQUATE_EPITHELIAL_CELLS:,}."
    ]


def _reference(normal: Cells) -> dict[str, float]:
    """The slide's own typical nucleus, to hold a flagged one against."""
    single = normal[~normal["clump"]]
    if not len(single):
        return {}
    return {
        "reference_area_um2": float(np.median(single["area_um2"])),
        "reference_density_od": float(np.median(single["density_od"])),
    }
