"""Two scans cannot share one instrument."""

import subprocess
import sys

import pytest

from drivers.errors import DeviceError
from scanner.acquisition.lock import hold_instrument
from scanner.profile.loading import load_profile

HOLD = """
import sys
from scanner.acquisition.lock import hold_instrument
from scanner.profile.loading import load_profile

with hold_instrument(load_profile("simulated", sys.argv[1:])):
    print("held", flush=True)
    sys.stdin.read()
"""


def hold(name, *overrides):
    with hold_instrument(load_profile(name, overrides)):
        pass


def test_a_port_is_held_against_any_login_or_name_until_its_holder_dies(tmp_path, monkeypatch):
    port, alias = tmp_path / "ttyUSB0", tmp_path / "by-id"
    alias.symlink_to(port)
    command = [sys.executable, "-c", HOLD, "stage.driver=prior", f"stage.port={port}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"held"
        hold("simulated", "stage.driver=prior", f"stage.port={port}1")
        monkeypatch.setenv("PAPSCAN_HOME", str(tmp_path / "another login"))
        rival = "simulated-h101a", "stage.focus_driver=asi", f"stage.focus_port={alias}"
        with pytest.raises(DeviceError, match=r"asi stage on .*by-id is in use"):
            hold(*rival)
        holder.kill()
    hold(*rival)


def test_a_camera_is_held_too(tmp_path):
    camera = "camera.driver=video", f"camera.device={tmp_path}"
    with (
        hold_instrument(load_profile("simulated", camera)),
        pytest.raises(DeviceError, match="video camera is in use"),
    ):
        hold("simulated-h101a", *camera)
