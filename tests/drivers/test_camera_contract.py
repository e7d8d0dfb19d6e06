"""What every camera promises, whatever reaches it."""

import numpy as np
import pytest

from drivers.errors import DeviceError
from scanner.acquisition.instrument import open_instrument
from tests.drivers.fakes.scene import Scene

FAKED = ["ids-peak", "ueye", "video"]
every_camera = pytest.mark.parametrize("driver", [*FAKED, "micromanager", "simulated"])
cameras_with_a_scene = pytest.mark.parametrize("driver", FAKED)


@pytest.fixture
def scene():
    return Scene()


@pytest.fixture
def library(request, driver, scene, plug_in):
    if driver == "micromanager":
        return request.getfixturevalue("micromanager")
    return plug_in(driver, scene) if driver in FAKED else None


@pytest.fixture
def open_camera(driver, library, stack, tiny_profile):
    def open_with(*overrides):
        profile = tiny_profile(f"camera.driver={driver}", "micromanager.demo=true", *overrides)
        return stack.enter_context(open_instrument(profile)).camera

    return open_with


def colour_of(frame):
    return frame.pixels.mean(axis=(0, 1)) / 255


@every_camera
def test_a_frame_has_the_declared_form(open_camera, driver):
    camera = open_camera("camera.exposure_ms=2.5")
    state, frame = camera.state(), camera.grab()
    assert frame.state == state
    assert (state.colour, state.bit_depth, state.exposure_ms) == (True, 8, 2.5)
    assert (frame.pixels.shape, frame.pixels.dtype) == ((state.height_px, state.width_px, 3), "u1")
    assert frame.pixels.flags.c_contiguous
    assert camera.simulated == (driver not in FAKED)


@every_camera
def test_each_frame_keeps_the_exposure_that_was_set_before_it(open_camera):
    camera = open_camera()
    frames = []
    for exposure_ms in (1, 4, 1):
        camera.set_exposure_ms(np.float32(exposure_ms))
        frames.append(camera.grab())
    assert [frame.state.exposure_ms for frame in frames] == [1, 4, 1]
    short, long, short_again = (frame.pixels.mean() for frame in frames)
    assert long > 2 * short
    assert short_again == pytest.approx(short, rel=0.1)


@cameras_with_a_scene
def test_a_frame_is_rgb_and_exposed_after_the_request(open_camera, scene):
    camera = open_camera("camera.exposure_ms=5")
    colours = np.random.default_rng(0).uniform(0.05, 0.9, (8, 3))
    frames = []
    for scene.rgb in colours:
        frames.append(camera.grab())
    assert (camera.state().width_px, camera.state().height_px) == (50, 32)
    assert np.array([colour_of(frame) for frame in frames]) == pytest.approx(colours, abs=0.003)


@cameras_with_a_scene
def test_closing_releases_it(open_camera, library, stack):
    open_camera().grab()
    assert not library.released
    stack.close()
    assert library.released


@cameras_with_a_scene
def test_a_pulled_cable_names_the_camera(open_camera, scene):
    camera = open_camera()
    scene.plugged_in = False
    with pytest.raises(DeviceError, match=r"camera (UI-3370CP \(4103\)|0) .*(cable|USB 3)"):
        camera.grab()


@cameras_with_a_scene
@pytest.mark.parametrize("fault", ["plugged_in", "in_use"])
def test_a_missing_or_busy_camera_is_told(open_camera, library, scene, fault):
    setattr(scene, fault, fault == "in_use")
    told = "(another|other) program" if fault == "in_use" else "was found|cannot be opened"
    with pytest.raises(DeviceError, match=told):
        open_camera("camera.device=" + ("0" if hasattr(library, "isOpened") else "4103"))
    assert library.released


@pytest.mark.parametrize("driver", ["simulated"])
def test_frames_are_dropped_for_a_camera_that_lags(open_camera):
    camera = open_camera("camera.stale_frames=1", 'simulator.faults=[{kind="stale"}]')
    bright = camera.grab().pixels.mean()
    camera.set_exposure_ms(camera.state().exposure_ms / 4)
    assert camera.grab().pixels.mean() < bright / 2
