import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from drivers.cameras import ids_peak, ueye, video
from scanner.profile.loading import load_profile, shipped_profiles
from simulators.controllers.base import SimulatedController
from simulators.controllers.protocol_sim import plugged_in
from simulators.mechanics import XY, Mechanics

PAGE = "docs/instruments.md"


@pytest.fixture(autouse=True)
def _no_search_of_this_computer(monkeypatch):
    for driver in (ids_peak, ueye, video):
        monkeypatch.setattr(driver, "list_cameras", lambda: {"4103": "UI-3370CP"})


def test_every_command_runs(reader, require, tiny_options):
    require("mm_test_adapters")
    tiny = tiny_options[2:]
    on_the_bench = ["stage.port=sim://", "stage.require_homing=false", "camera.driver=simulated"]

    def examine_served(words):
        command = [sys.executable, "-m", "scanner", *words]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                return reader.run(
                    "doctor", "--move", f"--set=stage.port={server.stdout.readline()}"
                )
            finally:
                server.terminate()

    said = reader.follow(
        PAGE,
        add={"profile new": [*tiny, *(f"--set={key}" for key in on_the_bench)], "scan SIM": tiny},
        instead={"simulate": examine_served},
    )
    assert all(name in said["profile list"].out for name in shipped_profiles())
    assert "ueye: 4103 (UI-3370CP)" in said["doctor"].out
    assert "Profile      bench" in said["doctor"].out
    assert "came back" in said["doctor --move"].out
    assert "(simulated)" in said["scan DEMO-1 --profile micromanager-demo"].err
    served = next(outcome for text, outcome in said.items() if text.startswith("simulate"))
    assert served.status == 0, served.err
    assert "socket://127.0.0.1" in served.out


def test_the_default_profile_is_found_from_any_folder(reader, monkeypatch, tmp_path_factory):
    reader.run("profile", "new", "my bench.toml", "--set", "stage.port=no-such-port")
    assert reader.run("profile", "use", "missing.toml").status == 1
    reader.run("profile", "use", "my bench.toml")
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert "my bench.toml,true" in reader.run("profile", "list", "--format", "csv").out
    outcome = reader.run("doctor", "--set", "camera.driver=simulated")
    assert outcome.status == 1
    (message,) = outcome.err.splitlines()
    assert "Prior controller on no-such-port cannot be opened" in message


def test_the_mixed_profile_loads(reader):
    Path("mixed.toml").write_text(reader.blocks(PAGE, "toml")[0])
    assert load_profile("mixed.toml").micromanager.config == Path("bench.cfg").resolve()


class SimulatedAcme(SimulatedController):
    baud = 9600

    def _obey(self, line):
        name, *numbers = line.split()
        if name == "GO":
            self.mechanics.move(dict(zip(XY, map(float, numbers), strict=True)))
        if name == "HOME":
            self.mechanics.restore_origin()
        place = " ".join(f"{self.mechanics.count_um(axis):.1f}" for axis in XY)
        self._say({"WHO": "ACME 2", "POS": place, "BUSY": "0"}.get(name, "OK"))


def test_the_example_package_adds_a_driver(reader, tmp_path, monkeypatch, tiny_options):
    project = tomllib.loads(reader.blocks(PAGE, "toml")[1])["project"]
    ((group, points),) = project["entry-points"].items()
    ((name, target),) = points.items()
    installed = tmp_path / "papscan_acme-1.0.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text(f"Name: {project['name']}\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\ngone = gone:It\n")
    (tmp_path / "papscan_acme.py").write_text(reader.blocks(PAGE, "python")[0])
    monkeypatch.syspath_prepend(tmp_path)

    def scan(driver):
        stage = [f"driver={driver}", f"port={url}", "require_homing=true"]
        return reader.run("scan", "A", *tiny_options, *(f"--set=stage.{key}" for key in stage))

    with plugged_in(SimulatedAcme(mechanics := Mechanics())) as url:
        assert "Set stage.driver to: acme, asi," in scan("acne").err
        assert "'gone' cannot load" in scan("gone").err
        outcome = scan("acme")
    assert outcome.status == 0, outcome.err
    assert mechanics.xy_moves >= 9
