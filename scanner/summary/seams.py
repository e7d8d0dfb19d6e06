"""Registering the overlaps between tiles by their nuclei, so that each nucleus counts once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial import cKDTree
from scipy.special import pdtrc

from scanner.summary.records import ScreenedTile, long_radius_um

MAX_SHIFT_UM = 40.0
"""No overlap is registered further than this from where the stage put it."""

_VOTE_RADIUS_UM = 1.5
_MIN_VOTES = 3
_MIN_VOTE_SHARE = 0.2
_MAX_FLUKES = 0.005
_MATCH_RADIUS_UM = 4.0
# Without registration, two copies of a nucleus can lie as far apart as the stage is wrong.
_UNREGISTERED_MATCH_RADIUS_UM = 12.0
_EDGE_MARGIN_UM = 1.5
_STAGE_WEIGHT = 0.02
"""Trust in the stage's position for a tile, against 1 for a registered overlap."""

Points = NDArray[np.float64]


@dataclass(frozen=True)
class _Side:
    """The cells of one tile that lie in or near a neighbour."""

    number: int
    tile: ScreenedTile
    rows: NDArray[np.intp]
    points_um: Points

    @classmethod
    def facing(cls, tiles: list[ScreenedTile], number: int, neighbour: int) -> "_Side":
        tile = tiles[number]
        rows = np.flatnonzero(_depth_in(tiles[neighbour], tile.positions_um) > -MAX_SHIFT_UM)
        return cls(number, tile, rows, tile.positions_um[rows])

    @cached_property
    def depth_um(self) -> NDArray[Any]:
        cells = self.tile.cells
        return self.tile.depth_um(cells["x_px"][self.rows], cells["y_px"][self.rows])

    @property
    def tree(self) -> cKDTree:
        return cKDTree(self.points_um)

    def cut_copies(self, neighbour: ScreenedTile, offset_um: Points) -> NDArray[np.intp]:
        """Rows that this tile's edge cuts through while the neighbour shows the place whole."""
        reach_um = long_radius_um(self.tile.cells)[self.rows] + _EDGE_MARGIN_UM
        whole_there = _depth_in(neighbour, self.points_um + offset_um) > 2 * reach_um
        return self.rows[(self.depth_um < reach_um) & whole_there & neighbour.good]


@dataclass(frozen=True)
class _Seam:
    first: _Side
    second: _Side
    offset_um: Points | None
    """From a nucleus in the first tile to its copy in the second, if the overlap shows it."""


def stitch(
    tiles: list[ScreenedTile], neighbours: NDArray[np.intp]
) -> tuple[Points, list[NDArray[np.bool_]]]:
    """Each tile's shift, and which of its cells another tile shows better."""
    seams = [_register(tiles, first, second) for first, second in neighbours.tolist()]
    shifts_um = _solve_shifts(len(tiles), seams)
    duplicates = [np.zeros(len(tile.cells), bool) for tile in tiles]
    for seam in seams:
        first, second = seam.first.number, seam.second.number
        in_first, in_second = _copies(seam, shifts_um[first] - shifts_um[second])
        duplicates[first][in_first] = duplicates[second][in_second] = True
    return shifts_um, duplicates


def _depth_in(tile: ScreenedTile, points_um: Points) -> NDArray[Any]:
    return tile.depth_um(*tile.placement.inverse()(points_um[:, 0], points_um[:, 1]))


def _register(tiles: list[ScreenedTile], first: int, second: int) -> _Seam:
    """Every pair of nearby nuclei votes for its offset; copies agree, and chance pairs do not."""
    ours, theirs = _Side.facing(tiles, first, second), _Side.facing(tiles, second, first)
    fewest = min(len(ours.rows), len(theirs.rows))
    needed = max(_MIN_VOTES, _MIN_VOTE_SHARE * fewest)
    if fewest < needed:
        return _Seam(ours, theirs, None)
    pairs = ours.tree.sparse_distance_matrix(theirs.tree, MAX_SHIFT_UM, output_type="ndarray")
    offsets_um = theirs.points_um[pairs["j"]] - ours.points_um[pairs["i"]]
    agreeing = cKDTree(offsets_um).query_pairs(_VOTE_RADIUS_UM, output_type="ndarray")
    votes = np.bincount(agreeing.ravel(), minlength=len(offsets_um)) + 1
    if votes.max(initial=0) < needed or _flukes(votes) > _MAX_FLUKES:
        return _Seam(ours, theirs, None)
    # Nuclei in a regular pattern agree on several offsets, and then the stage is the judge.
    backed = offsets_um[votes >= max(needed, votes.max() / 2)]
    offset_um = backed[np.hypot(*backed.T).argmin()]
    for radius_um in (2 * _VOTE_RADIUS_UM, _VOTE_RADIUS_UM):
        voters = np.hypot(*(offsets_um - offset_um).T) <= radius_um
        offset_um = offsets_um[voters].mean(axis=0) if voters.any() else offset_um
    return _Seam(ours, theirs, offset_um)


def _flukes(votes: NDArray[np.intp]) -> float:
    """How many offsets would win as many votes by chance, as they do in a crowded corner."""
    usual = len(votes) * (_VOTE_RADIUS_UM / MAX_SHIFT_UM) ** 2
    return float(len(votes) * pdtrc(votes.max() - 2, usual))


def _solve_shifts(tile_count: int, seams: list[_Seam]) -> Points:
    """Least squares over all overlaps, tied loosely to the stage's positions."""
    measured = [seam for seam in seams if seam.offset_um is not None]
    if not measured:
        return np.zeros((tile_count, 2))
    ends = np.array([(seam.first.number, seam.second.number) for seam in measured]).ravel()
    rows = np.repeat(np.arange(len(measured)), 2)
    signs = np.tile([1.0, -1.0], len(measured))
    differences = sparse.csc_array((signs, (rows, ends)), shape=(len(measured), tile_count))
    normal = differences.T @ differences + _STAGE_WEIGHT * sparse.eye_array(tile_count)
    offsets_um = np.array([seam.offset_um for seam in measured])
    return spsolve(normal.tocsc(), differences.T @ offsets_um).clip(-MAX_SHIFT_UM, MAX_SHIFT_UM)


def _copies(seam: _Seam, fallback_um: Points) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows to drop from each side. Of two copies, the one further from an edge stays."""
    first, second = seam.first, seam.second
    if seam.offset_um is None:
        offset_um, radius_um = fallback_um, _UNREGISTERED_MATCH_RADIUS_UM
    else:
        offset_um, radius_um = seam.offset_um, _MATCH_RADIUS_UM
    i, j = _mutual_nearest(first, second, offset_um, radius_um)
    # A nucleus that one tile cannot see at all has no copy there, whatever lies near it.
    shared = (_depth_in(second.tile, first.points_um[i] + offset_um) > -radius_um) & (
        _depth_in(first.tile, second.points_um[j] - offset_um) > -radius_um
    )
    i, j = i[shared], j[shared]
    if first.tile.good == second.tile.good:
        first_wins = first.depth_um[i] >= second.depth_um[j]
    else:
        first_wins = np.full(len(i), first.tile.good)
    return (
        _losers(first, i, first_wins, first.cut_copies(second.tile, offset_um)),
        _losers(second, j, ~first_wins, second.cut_copies(first.tile, -offset_um)),
    )


def _losers(
    side: _Side, matched: NDArray[np.intp], wins: NDArray[np.bool_], cut: NDArray[np.intp]
) -> NDArray[np.intp]:
    loses = np.zeros(len(side.tile.cells), bool)
    loses[cut] = True
    loses[side.rows[matched]] = ~wins
    return np.flatnonzero(loses)


def _mutual_nearest(
    ours: _Side, theirs: _Side, offset_um: Points, radius_um: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    if not len(ours.rows) or not len(theirs.rows):
        return np.empty(0, np.intp), np.empty(0, np.intp)
    distance_um, nearest = theirs.tree.query(ours.points_um + offset_um)
    back = ours.tree.query(theirs.points_um - offset_um)[1]
    i = np.flatnonzero((distance_um <= radius_um) & (back[nearest] == np.arange(len(ours.rows))))
    return i, nearest[i]
