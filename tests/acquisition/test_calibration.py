import math
from dataclasses import replace

import numpy as np
import pytest

from drivers.protocols import Position
from scanner.acquisition.instrument import open_instrument
from scanner.acquisition.setup import save_setup
from scanner.errors import ScanError
from scanner.workflows.calibrating import calibrate
from scanner.workflows.setting_up import plan_setup
from simulators.microscope import VirtualCamera
from simulators.sensor import Sensor

ODD_INSTRUMENT = (
    "scan.diameter_um=8000",
    "simulator.specimen.diameter_um=8000",
    "simulator.optics.um_per_px=0.83",
    "simulator.optics.lamp=0.6",
    "simulator.optics.tint=[1, 0.85, 0.6]",
    "simulator.optics.vignetting=0.3",
    "simulator.sensor.height_px=288",
    "simulator.sensor.dark=0.05",
    "simulator.motion.backlash_um=[14, 6, 3]",
    "simulator.motion.error_um=1",
    "simulator.glass.tilt_um=[80, 60]",
    "simulator.glass.focus_um=30",
    "simulator.glass.dust_per_mm2=3",
)
SMALL_SPOT = ("scan.diameter_um=1000", "simulator.specimen.diameter_um=900")


@pytest.mark.parametrize(
    ("mirror_x", "mirror_y", "swap", "turn_deg", "more"),
    [
        (False, False, False, 2, "simulator.sensor.bit_depth=12"),
        (True, False, False, -2, "simulator.faults=[{kind='stale'}]"),
        (False, True, True, 0.4, "analysis.stain=feulgen"),
        (False, False, True, 11, "simulator.sensor.colour=false"),
    ],
)
def test_it_arrives_at_the_true_figures(bench, mirror_x, mirror_y, swap, turn_deg, more):
    mounting = {"mirror_x": mirror_x, "mirror_y": mirror_y, "swap_axes": swap}
    profile = bench.profile(
        *ODD_INSTRUMENT,
        *(f"simulator.sensor.{key}={value}" for key, value in mounting.items()),
        f"simulator.sensor.rotation_deg={turn_deg}",
        more,
    )
    measured, sensor = calibrate(profile), Sensor(profile.simulator)

    axes = np.reshape(measured.axes, (2, 3))[:, :2]
    (cos, _), (sin, _) = error = axes @ np.linalg.inv(sensor.view().axes)
    assert abs(measured.um_per_px / 0.83 - 1) < 0.002
    assert abs(math.degrees(math.atan2(sin, cos))) < 0.1
    assert error == pytest.approx(np.eye(2), abs=0.002)
    assert measured.backlash == pytest.approx((14, 6, 3), abs=1.5)

    flat = sensor.flat(measured.camera.exposure_ms)
    assert 0.8 < (flat.max() + sensor.dark) / sensor.full_scale < 0.9
    assert measured.dark.mean() == pytest.approx(sensor.dark, abs=0.003 * sensor.full_scale)
    for place in [(1, 1), (-2, -2), (1, -2)]:
        assert measured.flat[place] == pytest.approx(flat[tuple(np.multiply(place, 2))], rel=0.02)
    if profile.simulator.sensor.colour:
        assert measured.white_balance == pytest.approx([1, 1 / 0.85, 1 / 0.6], rel=0.01)


def set_up(profile):
    with open_instrument(profile) as instrument:
        save_setup(instrument, profile, plan_setup(profile, Position(0, 0, 0), 60))


def test_real_hardware_scans_only_once_set_up_and_calibrated(bench, as_if_real, motion):
    with pytest.raises(ScanError, match="papscan setup"):
        bench.scan(*SMALL_SPOT)
    set_up(bench.profile(*SMALL_SPOT))
    with pytest.raises(ScanError, match="no calibration for the 10x objective"):
        bench.scan(*SMALL_SPOT)
    assert set(map(str, motion)) == {"stop"}

    measured = calibrate(bench.profile(*SMALL_SPOT))
    result = bench.scan()
    assert (result.tiles_done, result.simulated) == (9, False)
    assert bench.scans()[0].calibration == measured.record()
    assert all(-60 <= z_um <= 60 for z_um in motion.along("z"))
    with pytest.raises(ScanError, match="no calibration for the 20x objective"):
        bench.scan("objective.name=20x", slide="B")


@pytest.mark.parametrize("frames_before", [0, 33])
@pytest.mark.parametrize("setting", [{"gain": 2.0}, {"binning": 2}])
def test_a_changed_camera_setting_is_noticed(bench, monkeypatch, setting, frames_before):
    state, grab, frames = VirtualCamera.state, VirtualCamera.grab, []

    def changed(camera):
        usual = state(camera)
        return replace(usual, **setting) if len(frames) >= frames_before else usual

    monkeypatch.setattr(VirtualCamera, "grab", lambda camera: frames.append(1) or grab(camera))
    monkeypatch.setattr(VirtualCamera, "state", changed)
    with pytest.raises(ScanError, match=f"{next(iter(setting))} was 1.* and is 2"):
        bench.scan()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["simulator.optics.lamp=0"], "Switch the lamp on"),
        (["simulator.glass.loaded=false"], "No cells are in view"),
        (["simulator.specimen.diameter_um=9000"], "--blank X Y"),
    ],
)
def test_what_prevents_a_calibration_is_told(bench, settings, cause):
    with pytest.raises(ScanError, match=cause):
        calibrate(bench.profile(*settings))


def test_the_user_can_point_to_blank_glass(command):
    crowded = ("--set=simulator.specimen.diameter_um=9000", "--set=scan.diameter_um=1000")
    status, output = command("calibrate", *crowded, "--blank", 6000, 0)
    assert status == 0
    assert "0.550" in output
    assert "right is +X, down is +Y, turned" in output
