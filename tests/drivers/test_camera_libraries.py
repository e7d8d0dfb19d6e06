"""The traps of IDS peak, pyueye and OpenCV's video capture."""

import inspect
import sys
from contextlib import closing

import cv2
import pytest

from drivers.cameras import video
from drivers.errors import DeviceError
from drivers.registry import open_camera
from drivers.settings import CameraSettings
from tests.drivers.fakes.scene import Scene

both_ids = pytest.mark.parametrize("driver", ["ids-peak", "ueye"])


@pytest.fixture
def connect(stack):
    def open_with(driver, **settings):
        return stack.enter_context(closing(open_camera(CameraSettings(driver=driver, **settings))))

    return open_with


def test_the_fake_of_ids_peak_has_only_the_wheels_methods(require):
    real = require("ids_peak.ids_peak")
    fake = require("tests.drivers.fakes.ids_peak")
    calls = [
        (inspect.signature(getattr(getattr(real, name), method_name)), method)
        for name, kind in inspect.getmembers(fake, inspect.isclass)
        if kind.__module__ == fake.__name__
        for method_name, method in inspect.getmembers(kind, inspect.isfunction)
        if method_name[0].isupper()
    ]
    assert len(calls) >= 40
    for signature, method in calls:
        is_static = "self" not in signature.parameters
        signature.bind(*range(len(inspect.signature(method).parameters) - is_static))
    assert callable(require("ids_peak.ids_peak_ipl_extension").BufferToImage)


@both_ids
@pytest.mark.parametrize("colour", [True, False])
@pytest.mark.parametrize("bit_depth", [8, 10, 12])
def test_counts_are_low_aligned_and_never_stretched(plug_in, connect, driver, colour, bit_depth):
    plug_in(driver, Scene(colour=colour))
    frame = connect(driver, bit_depth=bit_depth).grab()
    counts = [round(share * (2**bit_depth - 1)) for share in (0.8, 0.4, 0.2)]
    assert (frame.state.colour, frame.state.bit_depth) == (colour, bit_depth)
    assert frame.pixels.shape == (32, 50, 3)[: 2 + colour]
    assert (frame.pixels == (counts if colour else counts[1])).all()


@both_ids
@pytest.mark.parametrize("mishap", ["late", "damaged"])
def test_a_late_or_damaged_frame_is_taken_again(plug_in, connect, driver, mishap):
    plug_in(driver, scene := Scene())
    camera = connect(driver)
    scene.mishaps = [mishap] * 5
    with pytest.raises(DeviceError, match=r"UI-3370CP.*USB 3"):
        camera.grab()
    assert (camera.grab().pixels == (204, 102, 51)).all()
    assert not scene.mishaps


@both_ids
def test_the_exposure_and_gain_that_the_camera_grants_are_declared(plug_in, connect, driver):
    plug_in(driver, Scene())
    camera = connect(driver, gain=9)
    camera.set_exposure_ms(9000)
    assert (camera.state().exposure_ms, camera.state().gain) == (500, 4)


@both_ids
def test_one_of_two_cameras_must_be_named(plug_in, connect, driver):
    library = plug_in(driver, Scene())
    library.serials = ["4103", "0077"]
    for device in (None, "77"):
        with pytest.raises(DeviceError, match=r"camera\.device to one of: 4103 .*, 0077"):
            connect(driver, device=device)
    connect(driver, device="0077")
    assert library.opened == "0077"


@pytest.mark.parametrize(
    ("driver", "module"), [("ids-peak", "ids_peak.ids_peak"), ("ueye", "pyueye.ueye")]
)
def test_a_missing_library_says_what_to_install(monkeypatch, connect, driver, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DeviceError, match=rf"camera needs {module}.*papscan\[{driver}\]"):
        connect(driver)


@pytest.mark.parametrize("layout", ["BayerRG", "BayerGR", "BayerGB", "BayerBG"])
def test_every_bayer_phase_gives_the_colours_of_the_makers_converter(
    require, plug_in, connect, layout
):
    device = plug_in("ids-peak", Scene())
    device.fit_sensor(layout)
    ours = connect("ids-peak").grab().pixels
    ipl = require("ids_peak_ipl.ids_peak_ipl")
    mosaic = device.readout().ravel()
    image = ipl.Image.CreateFromSizeAndPythonBuffer(
        getattr(ipl, f"PixelFormatName_{layout}8"), mosaic, 50, 32
    )
    theirs = image.ConvertTo(ipl.PixelFormatName_RGB8)
    assert ours[9, 9].tolist() == theirs.get_numpy_3D()[9, 9].tolist() == [204, 102, 51]


def test_a_ui_model_may_lack_the_optional_nodes(plug_in, connect):
    device = plug_in("ids-peak", Scene())
    for name in ("UserSetSelector", "UserSetLoad", "ExposureAuto", "GainSelector", "Gain"):
        del device.nodes[name]
    assert (connect("ids-peak").grab().pixels == (204, 102, 51)).all()


def test_ids_peak_never_searches_the_network(plug_in, connect):
    device = plug_in("ids-peak", Scene())
    network, usb = device.environment.paths
    device.environment.paths = [network]
    with pytest.raises(DeviceError, match="needs a USB transport layer"):
        connect("ids-peak")
    assert not device.manager.searched
    device.environment.paths = [network, usb]
    connect("ids-peak")
    assert device.manager.searched == {usb}


def test_directshow_counts_exposure_in_powers_of_two(plug_in, connect, monkeypatch):
    plug_in("video", Scene())
    monkeypatch.setattr(video, "_backend", lambda: cv2.CAP_DSHOW)
    camera = connect("video")
    camera.set_exposure_ms(2.2)
    assert camera.state().exposure_ms == 1000 / 512
    assert camera.grab().pixels[0, 0, 0] == round(204 * 1000 / 512 / 5)


def test_a_video_camera_without_manual_exposure_is_refused(plug_in, connect):
    capture = plug_in("video", Scene())
    capture.fixed.add(cv2.CAP_PROP_AUTO_EXPOSURE)
    with pytest.raises(DeviceError, match="does not let its exposure be set"):
        connect("video")
    assert capture.released
