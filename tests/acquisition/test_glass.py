"""One match against stored tiles serves resume, rescan and goto."""

import math

import numpy as np
import pytest
from scipy.spatial import KDTree

from drivers.errors import DeviceError
from scanner.errors import InputError, ScanError
from scanner.workflows.revisiting import go_to_cell

SPOT = (
    "simulator.seed=4",
    "simulator.optics.um_per_px=1",
    "simulator.sensor.width_px=512",
    "simulator.sensor.height_px=512",
    "simulator.specimen.cells_per_mm2=235",
    "simulator.specimen.diameter_um=1700",
    "scan.diameter_um=1800",
    "simulator.glass.tilt_um=[80, 60]",
)
RELOADED = ("simulator.glass.shift_um=[400, -300]", "simulator.glass.rotation_deg=1")
POWER_CYCLED = ("simulator.motion.origin_shift_um=[9000, -7000]", "stage.require_homing=true")
UNPLUGGED = ("simulator.motion.fault=unplug", "simulator.motion.fault_at_move=14")
OTHER_GLASS = "simulator.seed=5"


def test_a_slide_put_back_askew_after_a_power_cycle_is_resumed_in_its_own_frame(bench):
    with pytest.raises(DeviceError, match="disconnected"):
        bench.scan(*SPOT, *UNPLUGGED)
    assert 4 < len(bench.tiles()) < 12
    assert bench.resume(*SPOT, *RELOADED, *POWER_CYCLED).tiles_done == 16
    distances_um, _ = KDTree(bench.cells_um()).query(bench.nuclei_um(*SPOT))
    assert np.median(distances_um) < 1
    assert np.mean(distances_um < 4) > 0.8


def test_rescan_and_goto_follow_a_slide_that_was_put_back_askew(bench, motion):
    bench.scan(*SPOT)
    cell = max((c for c in bench.cells() if c.kind == "epithelial"), key=lambda c: c.x_um)
    _, nucleus = KDTree(bench.nuclei_um(*SPOT)).query((cell.x_um, cell.y_um))
    x_um, y_um = bench.nuclei_um(*SPOT, *RELOADED)[nucleus]

    go_to_cell(bench.store, bench.profile(*SPOT, *RELOADED, *POWER_CYCLED), "A", cell.cell)
    at = motion.mechanics.true_position()
    assert math.dist(at[:2], (x_um, y_um)) < 3
    assert at.z_um == pytest.approx(bench.glass(*SPOT, *RELOADED).focus_um(x_um, y_um), abs=1)

    before_um = bench.cells_um()
    bench.scan(*SPOT, *RELOADED, rescan=True)
    assert len(bench.scans()) == 2
    assert np.median(KDTree(bench.cells_um()).query(before_um)[0]) < 1.5


@pytest.mark.parametrize("job", ["resume", "rescan", "goto"])
def test_other_glass_is_refused(bench, job):
    bench.scan()
    tiles = bench.tiles()
    jobs = {
        "resume": lambda: bench.resume(OTHER_GLASS, retake=[1]),
        "rescan": lambda: bench.scan(OTHER_GLASS, rescan=True),
        "goto": lambda: go_to_cell(bench.store, bench.profile(OTHER_GLASS), "A", 1),
    }
    with pytest.raises(ScanError, match="not the one that was scanned as 'A'"):
        jobs[job]()
    assert (bench.tiles(), bench.result().status) == (tiles, "scant")


def test_a_new_barcode_on_the_glass_just_scanned_is_refused(bench):
    bench.scan(*SPOT)
    for lying in ((), RELOADED):
        with pytest.raises(ScanError, match="just scanned as 'A'"):
            bench.scan(*SPOT, *lying, slide="B")
    assert not bench.scans("B")


def test_goto_frees_the_joystick_and_needs_no_profile(bench, command, monkeypatch):
    bench.scan()
    cell, joystick = bench.cells()[0], []
    monkeypatch.setattr(
        "simulators.controllers.direct.DirectController.set_joystick",
        lambda _, enabled: joystick.append(enabled),
    )
    status, output = command("goto", "A", cell.cell, tiny=False)
    assert (status, joystick[-1]) == (0, True)
    x_um, y_um = (float(output.split(f"{axis} ")[1].split()[0].strip(",")) for axis in "XY")
    assert math.dist((x_um, y_um), (cell.x_um, cell.y_um)) < 1
    with pytest.raises(InputError, match="has no cell"):
        go_to_cell(bench.store, bench.profile(), "A", 10**6)
