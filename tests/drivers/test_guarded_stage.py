"""The layer for limits, backlash and arrival, judged by where the glass truly is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers.errors import DeviceError, LimitError
from drivers.protocols import Backlash
from drivers.stage import GuardedStage
from simulators import mechanics as mechanics_module
from simulators.controllers.direct import DirectController
from simulators.mechanics import Mechanics
from simulators.motion_settings import MotionSettings
from tests.drivers.rigs import DIALECTS, peer_for, stage_settings

SLACK_UM = (12, 7, 3)
SERPENTINE = [
    (1000 * column, 1000 * row, 5 * (-1) ** column)
    for row in range(1, 4)
    for column in range(1, 5)[:: (-1) ** (row + 1)]
]


class Clock:
    """Time that passes only in sleep."""

    def __init__(self):
        self.now = 0.0

    def perf_counter(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds and max(seconds, 1e-9)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for module in (mechanics_module.__name__, DirectController.__module__, GuardedStage.__module__):
        monkeypatch.setattr(f"{module}.time", clock)
    return clock


def direct(motion, **settings):
    mechanics = Mechanics(MotionSettings(**motion))
    stage = GuardedStage(DirectController(mechanics), stage_settings("simulated", **settings))
    return stage, mechanics


@pytest.mark.parametrize("dialect", DIALECTS)
def test_serpentine_rows_align_with_no_extra_move(rig, dialect):
    bench = rig(dialect, peer_for(dialect, backlash_um=SLACK_UM))
    bench.stage.backlash = Backlash(*SLACK_UM)
    for target in SERPENTINE:
        assert bench.stage.move_to(*target) == pytest.approx(target)
        assert bench.truth() == pytest.approx(target)
    assert bench.peer.mechanics.xy_moves == len(SERPENTINE)


def test_uncorrected_slack_shows_on_the_way_back():
    stage, mechanics = direct({"backlash_um": SLACK_UM})
    stage.move_to(100, 100, 100)
    assert stage.move_to(0, 0, 0) == (0, 0, 0)
    assert mechanics.true_position() == SLACK_UM


places = st.tuples(*[st.integers(-20, 20)] * 3)


@given(st.lists(st.tuples(st.none() | places, places), min_size=1, max_size=12))
def test_moves_shorter_than_the_slack_land_even_after_the_joystick(steps):
    stage, mechanics = direct({"backlash_um": SLACK_UM})
    stage.backlash = Backlash(*SLACK_UM)
    for jog, target in steps:
        if jog:
            stage.free_joystick()
            mechanics.move(dict(zip("xyz", jog, strict=True)))
        stage.move_to(*target)
        assert mechanics.true_position() == pytest.approx(target)


def test_taking_up_slack_never_carries_z_out_of_its_range():
    stage, mechanics = direct({"backlash_um": SLACK_UM}, z_range_um=(0, 10))
    stage.backlash = Backlash(*SLACK_UM)
    seen_um, move = [], mechanics.move
    mechanics.move = lambda to: (move(to), seen_um.append(mechanics.true_position().z_um))
    for z_um in (0, 10, 0, 1):
        stage.move_to(z_um=z_um)
    assert (min(seen_um), max(seen_um)) == (0, 10)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_refused_move_sends_nothing(rig, dialect):
    bench = rig(dialect, x_range_um=(-10, 10), z_range_um=None)
    bench.sent.clear()
    for target in [(11, 0), (0, 0, 0)]:
        with pytest.raises(LimitError, match="sim://"):
            bench.stage.move_to(*target)
    assert not bench.sent


def test_z_that_has_lost_its_origin_is_not_driven_to_its_old_numbers():
    stage, mechanics = direct({}, z_range_um=(700, 900))
    with pytest.raises(LimitError, match="origin may be lost"):
        stage.move_to(z_um=800)
    assert mechanics.true_position().z_um == 0


def test_a_move_that_is_stopped_before_it_begins_is_not_sent_again():
    stage, mechanics = direct({})
    move = mechanics.move

    def stop_instead(targets_um):
        mechanics.move = move
        stage.stop()

    mechanics.move = stop_instead
    with pytest.raises(DeviceError, match=r"stopped at X = 0\.0"):
        stage.move_to(700, 700)


def test_homing_undoes_a_power_cycle():
    stage, mechanics = direct({"origin_shift_um": (900, -400)}, require_homing=True)
    assert stage.position()[:2] == (0, 0)
    assert mechanics.true_position()[:2] == (900, -400)
    stage.home()
    stage.move_to(10, 20)
    assert mechanics.true_position()[:2] == (10, 20)


def test_the_h101a_takes_its_measured_times_and_z_rides_along(clock):
    motion = {"step_s": 0.21, "settle_s": 0.03, "z_move_s": 0.04, "z_s_per_um": 0.001}
    stage, mechanics = direct(motion, settle_s=0.03)

    def duration_s(*target):
        started = clock.now
        assert stage.move_to(*target) == pytest.approx(mechanics.true_position())
        return clock.now - started

    assert duration_s(1025, 0, 20) == pytest.approx(0.24)
    assert duration_s(None, None, 30) == pytest.approx(0.05)
    assert duration_s(11_025, 0) == pytest.approx(0.655 + 0.03, abs=0.01)


def test_a_stage_that_is_not_left_to_settle_is_still_shaking(clock):
    stage, mechanics = direct({"step_s": 0.21, "settle_s": 0.03})
    stage.move_to(1025, 0)
    assert mechanics.true_position().x_um > 1035


def test_the_time_allowed_follows_the_distance(clock):
    stage, _ = direct({"step_s": 5}, reply_timeout_s=1)
    assert stage.move_to(50_000, 0).x_um == 50_000
    assert clock.now > 30
    stage, mechanics = direct({"fault": "hang"}, reply_timeout_s=1)
    with pytest.raises(DeviceError, match=r"still moving after 6\.0 s"):
        stage.move_to(1000, 0)
    assert mechanics.time_left_s() == 0


def test_positioning_error_repeats_and_has_its_stated_size():
    def errors_um():
        stage, mechanics = direct({"error_um": 3})
        return [stage.move_to(x, 0).x_um - mechanics.true_position().x_um for x in range(1, 400)]

    assert errors_um() == errors_um()
    assert (sum(error**2 for error in errors_um()) / 399) ** 0.5 == pytest.approx(3, rel=0.15)


def test_a_stalled_motor_counts_on_while_the_glass_stays():
    stage, mechanics = direct({"fault": "stall", "fault_at_move": 2})
    stage.move_to(100, 0)
    assert stage.move_to(200, 0).x_um == 200
    assert mechanics.true_position().x_um == 100


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(("fault", "told"), [("jam", "stopped at X = 500"), ("hang", "moving")])
def test_a_move_that_does_not_arrive_fails_and_is_stopped(rig, dialect, fault, told):
    bench = rig(dialect, peer_for(dialect, fault=fault), slowest_um_per_s=1e6)
    with pytest.raises(DeviceError, match=told):
        bench.stage.move_to(1000, 0)
    assert bench.peer.mechanics.time_left_s() == 0


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_limit_switch_is_named(rig, dialect):
    bench = rig(dialect)
    with pytest.raises(DeviceError, match=r"on the -?Y limit switch|a limit switch was hit"):
        bench.stage.move_to(0, -40_000)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_ctrl_c_stops_every_axis_where_it_is(rig, dialect):
    bench = rig(dialect, peer_for(dialect, step_s=100, z_move_s=100))
    mechanics, transmit = bench.peer.mechanics, bench.peer.transmit

    def interrupt_once():
        if mechanics.time_left_s():
            bench.peer.transmit = transmit
            raise KeyboardInterrupt
        return transmit()

    bench.peer.transmit = interrupt_once
    with pytest.raises(KeyboardInterrupt):
        bench.stage.move_to(5000, 0, 100)
    assert mechanics.time_left_s() == 0
    assert 0 < bench.truth().x_um < 5000
    assert bench.stage.position() == pytest.approx(bench.truth(), abs=1)
