"""Micro-Manager's traps, on its real core and demo adapters."""

import sys
from pathlib import Path

import numpy as np
import pytest

from drivers.cameras.micromanager import MicroManagerCamera
from drivers.errors import DeviceError, LimitError
from drivers.micromanager import DEMO_CONFIG, has_only_demo_devices, open_core
from drivers.settings import CameraSettings, MicroManagerSettings
from scanner.acquisition.instrument import open_instrument
from scanner.profile.loading import load_profile

pytestmark = pytest.mark.usefixtures("micromanager")


@pytest.fixture
def core(stack):
    return stack.enter_context(open_core(MicroManagerSettings(demo=True)))


@pytest.fixture
def instrument_with(stack, tmp_path, monkeypatch):
    """A user's own configuration, named by a relative path: the demo's, less or plus some lines."""
    monkeypatch.chdir(tmp_path)

    def connect(*overrides, without="\0", plus=""):
        lines = [line for line in DEMO_CONFIG.read_text().splitlines() if without not in line]
        Path("bench.cfg").write_text("\n".join([*lines, plus]), newline="\r\n")
        profile = load_profile("micromanager-demo", ["micromanager.config=bench.cfg", *overrides])
        return stack.enter_context(open_instrument(profile))

    return connect


def camera_showing(core, monkeypatch, pixel, pixel_type, bit_depth=8, **settings):
    core.set_property("Camera", "PixelType", pixel_type)
    core.set_property("Camera", "BitDepth", bit_depth)
    core.snap_image()
    image = np.full_like(core.get_image(), pixel)
    monkeypatch.setattr(core, "get_image", lambda: image)
    return MicroManagerCamera(core, CameraSettings(driver="micromanager", **settings))


@pytest.mark.parametrize(
    ("pixel_type", "bit_depth", "pixel", "high_aligned", "expected"),
    [
        ("32bitRGB", 8, 0xFF_C8_64_32, False, (200, 100, 50)),
        ("64bitRGB", 12, 0xFFFF_0C80_0640_0320, False, (3200, 1600, 800)),
        ("8bit", 8, 200, False, 200),
        ("16bit", 12, 3200, False, 3200),
        ("16bit", 12, 3200 << 4, True, 3200),
    ],
)
def test_pixels_come_as_low_aligned_rgb_or_grey(
    core, monkeypatch, pixel_type, bit_depth, pixel, high_aligned, expected
):
    camera = camera_showing(
        core, monkeypatch, pixel, pixel_type, bit_depth, high_aligned=high_aligned
    )
    frame = camera.grab()
    assert frame.state.bit_depth == bit_depth
    assert frame.pixels.shape == (512, 512, *np.shape(expected))
    assert (frame.pixels == expected).all()


def test_stretched_bits_and_floating_point_pixels_are_refused(core, monkeypatch):
    camera = camera_showing(core, monkeypatch, 3200 << 4, "16bit", 12)
    with pytest.raises(DeviceError, match=r"camera\.high_aligned"):
        camera.grab().develop()
    core.set_property("Camera", "PixelType", "32bit")
    with pytest.raises(DeviceError, match="floating-point"):
        camera.grab()


def test_binning_gain_and_black_level_are_declared(instrument_with):
    plus = "Property,Camera,Binning,2\nProperty,Camera,Gain,3\nProperty,Camera,Offset,7"
    state = instrument_with(plus=plus).camera.state()
    assert (state.width_px, state.binning, state.gain, state.black_level) == (256, 2, 3, 7)


def test_a_move_is_waited_for_beyond_the_cores_own_time_out(instrument_with):
    instrument = instrument_with(plus="Property,XY,Velocity,10\nProperty,Core,TimeoutMs,10")
    assert instrument.stage.move_to(1000, 0)[:2] == pytest.approx((1000, 0), abs=0.02)


def test_a_devices_refusal_is_a_message(instrument_with):
    stage = instrument_with("stage.z_range_um=[-900, 900]").stage
    with pytest.raises(DeviceError, match="Micro-Manager stage 'XY, Z' failed"):
        stage.move_to(z_um=400)


def test_a_configuration_may_lack_a_focus_drive(instrument_with):
    stage = instrument_with(without=",Z").stage
    assert stage.move_to(30, 60) == pytest.approx((30, 60, None), abs=0.02)
    with pytest.raises(LimitError, match="no focus motor"):
        stage.move_to(z_um=1)


@pytest.mark.parametrize(
    ("overrides", "changes", "told"),
    [
        ([], {"without": ",XY"}, "no default XY stage"),
        ([], {"without": ",Camera"}, "no default camera"),
        ([], {"plus": "Device,Stage,Prior,XYStage"}, r"Set micromanager\.folder"),
        (["micromanager.folder=."], {}, r"Loading .*bench\.cfg.*interface version \d+"),
        (["micromanager.config=other.cfg"], {}, r"missing \(other\.cfg\)"),
    ],
)
def test_a_bad_configuration_is_told_and_leaves_no_core_behind(
    instrument_with, overrides, changes, told
):
    with pytest.raises(DeviceError, match=told):
        instrument_with(*overrides, **changes)
    assert instrument_with().camera.grab().pixels.any()


def test_a_second_core_is_refused(core):
    with (
        pytest.raises(DeviceError, match="already running"),
        open_core(MicroManagerSettings(demo=True)),
    ):
        pass


def test_a_real_device_beside_demo_ones_is_not_taken_for_a_demo(tmp_path):
    config = tmp_path / "mixed.cfg"
    config.write_text(DEMO_CONFIG.read_text() + "Device,Focus,Prior,ZStage\n")
    assert not has_only_demo_devices(MicroManagerSettings(config=config, demo=True))


def test_only_those_who_use_it_need_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pycromanager", None)
    with open_instrument(load_profile("simulated")) as instrument:
        assert instrument.simulated
    with (
        pytest.raises(DeviceError, match=r"papscan\[micromanager\]"),
        open_instrument(load_profile("micromanager-demo")),
    ):
        pass
