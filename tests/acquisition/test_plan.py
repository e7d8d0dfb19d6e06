import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner.acquisition.plan import Area, Layout
from scanner.errors import ScanError
from scanner.geometry import Transform
from simulators.population import CELL_REACH_UM

SPOT = Area(0, 0, 20_000, 20_000, is_disc=True)


def layout(area=SPOT, um_per_px=0.55, turn_deg=0, size_px=(2048, 2048), overlap=0.09):
    return Layout.over(area, Transform.similarity(um_per_px, turn_deg), *size_px, overlap)


@pytest.mark.parametrize(
    ("diameter_um", "um_per_px", "overlap", "fewest", "most"),
    [
        (20_000, 0.55, 0.09, 332, 332),
        (13_000, 0.55, 0.1, 149, 164),
        (20_000, 0.275, 0.1, 1304, 1305),
    ],
)
def test_the_count_follows_from_the_geometry(diameter_um, um_per_px, overlap, fewest, most):
    spot = Area(0, 0, diameter_um, diameter_um, is_disc=True)
    assert fewest <= len(layout(spot, um_per_px, overlap=overlap).plan()) <= most


@given(
    width_um=st.floats(100, 9000),
    height_um=st.floats(100, 9000),
    is_disc=st.booleans(),
    turn_deg=st.floats(-180, 180),
    overlap=st.floats(0, 0.5),
)
def test_every_point_of_an_area_is_in_some_field(width_um, height_um, is_disc, turn_deg, overlap):
    height_um = width_um if is_disc else height_um
    area = Area(700, -300, width_um, height_um, is_disc)
    plan = layout(area, 0.55, turn_deg, (1600, 1200), overlap).plan()
    shares = np.random.default_rng(0).uniform(-0.5, 0.5, (2000, 2))
    shares = shares[np.hypot(*shares.T) < 0.5] if is_disc else shares
    points = (shares * (width_um, height_um) + (700, -300)) @ (1, 1j)
    middles = np.array([complex(site.x_um, site.y_um) for site in plan])
    offsets_px = (points[:, None] - middles) * np.exp(-1j * math.radians(turn_deg)) / 0.55
    assert ((abs(offsets_px.real) <= 800) & (abs(offsets_px.imag) <= 600)).any(axis=1).all()


def test_the_order_is_serpentine():
    plan = layout().plan()
    assert [site.number for site in plan] == list(range(1, 333))
    steps = [(b.x_um - a.x_um, b.y_um - a.y_um) for a, b in pairwise(plan)]
    in_a_row = [(a.y_um, round(b.x_um - a.x_um)) for a, b in pairwise(plan) if a.y_um == b.y_um]
    ways = [step_um for _, step_um in dict.fromkeys(in_a_row)]
    assert [round(y_um) for _, y_um in steps if y_um] == [1025] * 19
    assert ways in ([1025, -1025] * 10, [-1025, 1025] * 10)


def test_no_cell_of_a_centred_spot_can_make_the_plan_grow():
    grid = layout()
    planned = {grid.square_of(site) for site in grid.plan()}
    outside = {(x, y) for x in range(-12, 12) for y in range(-12, 12)} - planned
    assert min(map(grid.gap_um, outside)) > CELL_REACH_UM + 25


def test_an_absurd_area_is_refused():
    with pytest.raises(ScanError, match="at most 50,000"):
        layout(Area(0, 0, 100_000, 100_000, is_disc=False), um_per_px=0.1).plan()
