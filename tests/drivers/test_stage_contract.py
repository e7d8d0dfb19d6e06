"""What every stage promises, whatever drives it."""

import threading

import numpy as np
import pytest

from drivers.errors import DeviceError, LimitError
from drivers.protocols import Limits
from scanner.acquisition.instrument import open_instrument
from scanner.profile.loading import load_profile
from tests.drivers.rigs import DIALECTS

STAGES = {
    "simulated": [],
    **{dialect: [f"stage.driver={dialect}"] for dialect in DIALECTS},
    "prior-at-end": ["stage.driver=prior", "simulator.motion.prior_reply=at-end"],
    "micromanager": ["stage.driver=micromanager"],
    "prior+micromanager": ["stage.driver=prior", "stage.focus_driver=micromanager"],
    "micromanager+asi": ["stage.driver=micromanager", "stage.focus_driver=asi"],
}
COMMON = [
    "stage.port=sim://",
    "stage.focus_port=sim://",
    "stage.settle_s=0",
    "stage.require_homing=false",
    "micromanager.demo=true",
    "simulator.motion.step_s=0.002",
    "simulator.motion.z_move_s=0.002",
]


@pytest.fixture(params=STAGES)
def open_stage(request, stack):
    if "micromanager" in request.param:
        request.getfixturevalue("micromanager")

    def open_with(*overrides):
        profile = load_profile("simulated", [*COMMON, *STAGES[request.param], *overrides])
        return stack.enter_context(open_instrument(profile)).stage

    return open_with


def test_it_goes_where_it_is_sent_and_says_so(open_stage):
    stage = open_stage()
    assert stage.simulated
    assert stage.has_focus
    for target in np.random.default_rng(0).uniform(-1, 1, (4, 3)) * (9000, 9000, 90):
        reached = stage.move_to(*target.astype(np.float32))
        assert reached == pytest.approx(target, abs=0.51)
        assert stage.position() == reached


def test_an_axis_that_is_not_named_stays(open_stage):
    stage = open_stage()
    stage.move_to(100, 200, 30)
    assert stage.move_to(x_um=-400) == pytest.approx((-400, 200, 30), abs=0.1)
    assert stage.move_to(y_um=np.int64(-50)) == pytest.approx((-400, -50, 30), abs=0.1)
    assert stage.move_to(z_um=-7) == pytest.approx((-400, -50, -7), abs=0.1)


def test_a_move_past_any_limit_moves_no_axis(open_stage):
    stage = open_stage()
    stage.limits = Limits((-100, 100), (-100, 100), (-10, 10))
    for target in [(101, 5, 5), (5, -101, 5), (5, 5, 10.1), (float("nan"), 5, 5)]:
        with pytest.raises(LimitError, match="outside its range"):
            stage.move_to(*target)
    stage.limits = stage.limits._replace(z_um=None)
    with pytest.raises(LimitError, match="no safe range for Z"):
        stage.move_to(5, 5, 0)
    assert stage.position() == (0, 0, 0)


def test_homing_is_required_and_leaves_z_alone(open_stage):
    stage = open_stage("stage.require_homing=true", "simulator.motion.origin_shift_um=[70, 9]")
    assert stage.needs_homing
    with pytest.raises(LimitError, match="not been homed"):
        stage.move_to(0, 0)
    stage.home()
    assert stage.position().z_um == 0
    stage.move_to(z_um=25)
    stage.home()
    assert not stage.needs_homing
    assert stage.position().z_um == pytest.approx(25)


def test_it_can_be_stopped_at_rest_and_then_move(open_stage):
    stage = open_stage()
    stage.move_to(10, 20, 3)
    stage.stop()
    stage.free_joystick()
    assert stage.position() == pytest.approx((10, 20, 3), abs=0.1)
    assert stage.move_to(500, 600, 4) == pytest.approx((500, 600, 4), abs=0.1)


@pytest.mark.parametrize("open_stage", ["simulated", *DIALECTS, "prior-at-end"], indirect=True)
def test_another_thread_can_stop_a_move(open_stage):
    stage = open_stage("simulator.motion.step_s=10")
    failures = []

    def move():
        with pytest.raises(DeviceError) as failure:
            stage.move_to(40_000, 0)
        failures.append(failure.value)

    mover = threading.Thread(target=move)
    mover.start()
    while mover.is_alive() and stage.position().x_um == 0:
        pass
    stage.stop()
    mover.join()
    assert "stopped at X" in failures[0].cause
    assert 0 < stage.position().x_um == stage.position().x_um < 40_000


@pytest.mark.parametrize("open_stage", ["simulated", *DIALECTS], indirect=True)
def test_an_xy_stage_works_without_a_focus_motor(open_stage, request):
    # A GRBL board cannot tell whether a motor is wired to Z.
    told = ["stage.focus_driver=none"] if "grbl" in request.node.name else []
    stage = open_stage("simulator.motion.has_focus=false", *told)
    assert not stage.has_focus
    assert stage.move_to(300, -400) == (300, -400, None)
    with pytest.raises(LimitError, match="no focus motor"):
        stage.move_to(z_um=1)
