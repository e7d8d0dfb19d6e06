"""A slide's whole way through each real driver, judged against the virtual microscope alone."""

import functools

import numpy as np
import pytest

from drivers.errors import DeviceError
from scanner.acquisition.instrument import reserve_instrument
from scanner.imaging.codec import decode_to_size
from scanner.store.database import Store
from scanner.store.scans import earlier_scans
from scanner.store.slides import get_slide
from scanner.store.tiles import current_tiles, read_tile
from scanner.workflows.calibrating import calibrate
from scanner.workflows.scanning import resume_scan, scan_slide
from simulators.controllers.protocol_sim import plugged_in
from simulators.microscope import VirtualCamera
from tests.drivers.fakes.scene import Scene
from tests.drivers.rigs import DIALECTS, answering, peer_for

SLIDE = "simulator.seed=1", "analysis.second_look=false"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store") as store:
        yield store


@pytest.fixture
def on_port(tiny_profile):
    def profile(dialect, *overrides, port="sim://"):
        return tiny_profile(*SLIDE, f"stage.driver={dialect}", f"stage.port={port}", *overrides)

    return profile


def tiles_of(store):
    tiles = current_tiles(store, earlier_scans(store, "A")[0].id)
    return np.array([decode_to_size(read_tile(store, tile), 96, 96) for tile in tiles], float)


@pytest.fixture(scope="module")
def assert_true_tiles(tiny_profile, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, Store(tmp_path_factory.mktemp("store")) as store:
        patch.setenv("PAPSCAN_HOME", str(store.folder))
        scan_slide(store, tiny_profile(*SLIDE), "A")
        truth = tiles_of(store)

    def check(store):
        result = get_slide(store, "A")
        assert result.simulated
        assert result.status != "incomplete"
        assert result.cells > 50
        # A third of what a slip of 9 um does to them.
        slipped = np.abs(np.roll(truth, 4, axis=2) - truth).mean()
        assert np.abs(tiles_of(store) - truth).mean() < slipped / 3

    return check


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_scans_a_tilted_slide_despite_slack_and_a_garbled_reply(
    store, on_port, assert_true_tiles, dialect
):
    flaws = ["backlash_um=[9, 6, 2]", "fault=garble", "fault_at_move=8", "fault_at_reply=3"]
    glass = ["simulator.glass.focus_um=20", "simulator.glass.tilt_um=[200, 100]"]
    profile = on_port(dialect, *glass, *(f"simulator.motion.{flaw}" for flaw in flaws))
    scan_slide(store, profile, "A")
    assert_true_tiles(store)


def test_a_foreign_controller_carries_the_slide_and_its_z_stays(store, on_port, assert_true_tiles):
    peer = answering(peer_for("prior"), {"?": "PROSCAN INFORMATION\nEND", "GZ": "E,8"})
    peer.mechanics.move({"z": 700})
    with plugged_in(peer) as port:
        scan_slide(store, on_port("prior", port=port), "A")
        assert_true_tiles(store)
    assert peer.mechanics.count_um("z") == 700


def test_micro_managers_stage_carries_the_slide_over_a_serial_focus_drive(
    micromanager, store, on_port, assert_true_tiles
):
    focus = "stage.focus_driver=asi", "stage.focus_port=sim://", "simulator.glass.focus_um=20"
    profile = on_port("micromanager", "micromanager.demo=true", *focus)
    scan_slide(store, profile, "A")
    assert_true_tiles(store)


def test_a_scan_whose_cable_is_pulled_can_be_resumed(store, on_port, assert_true_tiles):
    with plugged_in(peer := peer_for("tango")) as port:

        def pull(activity, done, total):
            if (activity, done) == ("Scanning", 2):
                peer.mechanics.settings = peer_for("tango", fault="unplug").mechanics.settings

        with pytest.raises(DeviceError, match=f"TANGO controller on {port} was disconnected"):
            scan_slide(store, on_port("tango", port=port), "A", progress=pull)
    assert get_slide(store, "A").status == "incomplete"
    resume_scan(store, on_port("tango"), "A")
    assert_true_tiles(store)


class VirtualScene(Scene):
    def __init__(self, settings):
        super().__init__(settings.sensor.width_px, settings.sensor.height_px)
        self.stage = None
        self._camera = VirtualCamera(settings, settings.seed, "pap", lambda: self.stage.position())
        self._counts_at = functools.lru_cache(1)(lambda place, *how: Scene.counts(self, *how))

    def counts(self, *how):
        return self._counts_at(self.stage.position(), *how)

    def light(self, exposure_ms):
        self._camera.set_exposure_ms(exposure_ms)
        return self._camera.grab().pixels / 255


@pytest.mark.parametrize("driver", ["ueye", "ids-peak", "video"])
def test_each_camera_calibrates_and_scans(plug_in, store, on_port, assert_true_tiles, driver):
    profile = on_port("prior", f"camera.driver={driver}", "stage.focus_driver=none")
    plug_in(driver, scene := VirtualScene(profile.simulator))
    with reserve_instrument(profile) as instrument:
        scene.stage = instrument.stage
        calibration = calibrate(profile, instrument=instrument)
        scan_slide(store, profile, "A", instrument=instrument)
    assert calibration.um_per_px == pytest.approx(0.55, rel=0.01)
    assert_true_tiles(store)
