import shutil

import pytest

from scanner.acquisition.instrument import open_instrument
from scanner.workflows.doctor import examine, list_devices
from simulators.controllers.protocol_sim import plugged_in
from tests.drivers.fakes.scene import Scene
from tests.drivers.rigs import DIALECTS, answering, peer_for


@pytest.fixture
def failures(tiny_profile, tmp_path):
    def run(*overrides, store=tmp_path / "new" / "store", **asked):
        findings = examine(tiny_profile(*overrides), store, **asked)
        return {subject: text for subject, text, passed in findings if not passed}

    return run


@pytest.fixture
def stage_on(stack):
    def plug(dialect, peer):
        return f"stage.driver={dialect}", f"stage.port={stack.enter_context(plugged_in(peer))}"

    return plug


def test_it_lists_each_kind_of_camera_and_leaves_it_free(plug_in):
    libraries = [plug_in(driver, Scene()) for driver in ("ids-peak", "ueye", "video")]
    assert [finding.text for finding in list_devices() if finding.subject == "Cameras"] == [
        "ids-peak: 4103 (UI-3370CP)",
        "ueye: 4103 (UI-3370CP)",
        "video: 0 (16 x 16)",
    ]
    assert all(library.released for library in libraries)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_it_moves_only_when_asked_and_never_z(failures, stage_on, dialect, tmp_path):
    peer = peer_for(dialect)
    stage = stage_on(dialect, peer)
    assert not failures(*stage)
    assert (peer.mechanics.xy_moves, peer.mechanics.true_position()) == (0, (0, 0, 0))
    assert not failures(*stage, move=True)
    assert (peer.mechanics.xy_moves, peer.mechanics.true_position()) == (2, (0, 0, 0))
    assert not failures(*stage, home=True)
    assert [*map(abs, peer.mechanics.true_position())] == [57_000, 37_500, 0]
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("override", "subject", "told"),
    [
        ("simulator.optics.lamp=0.1", "Light", "Switch the lamp on"),
        ("simulator.optics.lamp=3", "Light", "Turn the lamp down"),
        ('simulator.faults=[{kind="unplugged"}]', "Camera", "stopped answering"),
        ("simulator.motion.fault=jam", "Motion", "obstruction"),
        ("simulator.optics.um_per_px=5", "Model", "too coarse"),
        ("analysis.model=no-such-model", "Model", "no-such-model"),
        ("stage.driver=prior", "Stage", "Set stage.port"),
    ],
)
def test_each_failure_is_told_once_with_its_remedy(failures, override, subject, told):
    found = failures(override, move=True)
    assert list(found) == [subject]
    assert told in found[subject]


def test_a_full_disk_and_a_store_that_is_a_file_fail(failures, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    assert "not a folder" in failures(store=tmp_path / "file" / "store")["Disk"]
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: nearly_full)
    assert "Free some space" in failures()["Disk"]


def test_new_hardware_is_sent_to_set_up_and_calibration(failures, plug_in, stage_on):
    plug_in("ueye", scene := Scene(128, 128))
    scene.rgb = (0.8, 0.8, 0.8)
    assert "papscan calibrate" in failures("camera.driver=ueye")["Calibration"]
    real_asi = stage_on("asi", answering(peer_for("asi"), {"V": ":A Version: USB-9.2n"}))
    found = failures("camera.driver=ueye", *real_asi)
    assert list(found) == ["Set-up"]
    assert "papscan setup" in found["Set-up"]


def test_an_instrument_in_use_is_left_alone(failures, tiny_profile):
    with open_instrument(tiny_profile()):
        assert "in use by another papscan command" in failures()["Profile"]
    assert not failures()
