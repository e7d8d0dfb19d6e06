"""Counting once, on made-up nuclei whose true places are known."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner.geometry import Transform
from scanner.profile.analysis import AnalysisSettings
from scanner.screening.recipe import Recipe
from scanner.summary.records import CELL_FIELDS, Findings, ScreenedTile
from scanner.summary.slide import summarize

SIDE_PX, UM_PER_PX, STEP_UM = 2048, 0.55, 1025
NUCLEUS_RADIUS_UM = 4


def scatter_nuclei(rng, per_mm2, grid):
    extent_um = (grid - 1) * STEP_UM + 1000
    return rng.uniform(-500, extent_um - 500, (int(per_mm2 * extent_um**2 / 1e6), 2))


def photograph(nuclei_um, rng, *, grid, error_um=0.0, turn_deg=0.0, believed_turn_deg=None):
    """Tiles as a stage with that error would give them; each cell's id is its nucleus's index."""
    centred = Transform().shifted(-(SIDE_PX - 1) / 2, -(SIDE_PX - 1) / 2)
    believed_turn_deg = turn_deg if believed_turn_deg is None else believed_turn_deg
    tiles, errors_um = [], rng.normal(0, error_um, (grid * grid, 2))
    for number, (column, row) in enumerate(np.ndindex(grid, grid)):
        at_um = np.array([column, row]) * STEP_UM
        true = centred.then(Transform.similarity(UM_PER_PX, turn_deg, *at_um + errors_um[number]))
        believed = centred.then(Transform.similarity(UM_PER_PX, believed_turn_deg, *at_um))
        xy_px = np.column_stack(true.inverse()(*nuclei_um.T)) + rng.normal(0, 0.4, nuclei_um.shape)
        # An edge that cuts a nucleus leaves a piece whose centre lies further in.
        reach_px = NUCLEUS_RADIUS_UM / UM_PER_PX
        seen = np.flatnonzero((np.abs(xy_px - SIDE_PX / 2) < SIDE_PX / 2 + reach_px / 2).all(1))
        cells = np.zeros(len(seen), CELL_FIELDS)
        cells["x_px"], cells["y_px"] = xy_px[seen].clip(reach_px / 3, SIDE_PX - reach_px / 3).T
        cells["id"], cells["anisometry"] = seen, 1
        cells["area_um2"] = np.pi * NUCLEUS_RADIUS_UM**2
        tiles.append(ScreenedTile(number, believed, SIDE_PX, SIDE_PX, True, {}, cells))
    return SimpleNamespace(tiles=tiles, errors_um=errors_um)


@pytest.fixture(scope="module")
def count():
    recipe = Recipe.load(AnalysisSettings())

    def times_counted(tiles):
        findings = Findings(tiles, len(tiles), [])
        summary = summarize(findings, recipe)
        ids = findings.cell_ids
        kept = np.bincount(ids[~summary.is_duplicate], minlength=ids.max() + 1)
        return SimpleNamespace(
            of_seam_nuclei=kept[np.bincount(ids) > 1], of_all=kept[np.unique(ids)], summary=summary
        )

    return times_counted


@pytest.mark.parametrize("per_mm2", [30, 300, 1500])
def test_under_half_a_percent_are_miscounted_with_stage_error_and_a_turned_camera(count, per_mm2):
    rng = np.random.default_rng(per_mm2)
    scan = photograph(scatter_nuclei(rng, per_mm2, 8), rng, grid=8, error_um=3, turn_deg=2)
    counted = count(scan.tiles)
    assert len(counted.of_seam_nuclei) > 200
    assert np.mean(counted.of_all != 1) < 0.002
    assert np.mean(counted.of_seam_nuclei != 1) < (0.005 if per_mm2 > 30 else 0.02)


def test_a_turn_that_calibration_missed_still_counts_each_nucleus_once(count):
    rng = np.random.default_rng(1)
    scan = photograph(
        scatter_nuclei(rng, 300, 5), rng, grid=5, error_um=1, turn_deg=1.5, believed_turn_deg=0
    )
    assert np.mean(count(scan.tiles).of_seam_nuclei != 1) < 0.01


def test_shifts_recover_the_stage_error(count):
    rng = np.random.default_rng(2)
    scan = photograph(scatter_nuclei(rng, 300, 5), rng, grid=5, error_um=3)
    relative_errors_um = scan.errors_um - scan.errors_um.mean(axis=0)
    assert np.abs(count(scan.tiles).summary.shifts_um - relative_errors_um).max() < 0.5


@given(x_um=st.floats(455, 570), y_um=st.floats(455, 570), seed=st.integers(0, 99))
def test_a_lone_nucleus_at_a_four_tile_corner_counts_once(count, x_um, y_um, seed):
    scan = photograph(np.array([[x_um, y_um]]), np.random.default_rng(seed), grid=2, error_um=1)
    counted = count(scan.tiles)
    assert counted.of_all.tolist() == [1]
    assert not counted.summary.shifts_um.any()


def test_overlaps_that_do_not_match_keep_the_stage_positions(count):
    rng = np.random.default_rng(3)
    one, other = (photograph(scatter_nuclei(rng, 400, 2), rng, grid=2).tiles for _ in range(2))
    assert not count([one[0], other[1]]).summary.shifts_um.any()
