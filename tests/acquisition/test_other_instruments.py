"""Scans through a controller that is not ours, and through Micro-Manager's demo devices."""

import os
import select
import subprocess
import sys
import threading

import pytest

from simulators.controllers.prior import SimulatedPrior
from simulators.mechanics import Mechanics


@pytest.fixture
def foreign_prior():
    """A Prior controller on a pseudo-terminal, which does not say that it is simulated."""
    pytest.importorskip("termios")
    controller, stop = SimulatedPrior(Mechanics()), threading.Event()
    ours, theirs = os.openpty()

    def serve():
        while not stop.is_set():
            if select.select([ours], [], [], 0.01)[0]:
                controller.receive(os.read(ours, 4096))
            os.write(ours, controller.transmit().replace(b"PAPSCAN SIMULATOR", b"DSP 1"))

    server = threading.Thread(target=serve)
    server.start()
    yield os.ttyname(theirs)
    stop.set()
    server.join()
    os.close(ours)
    os.close(theirs)


def test_the_virtual_camera_follows_a_real_stage_whose_z_is_left_alone(
    bench, foreign_prior, motion
):
    result = bench.scan(
        "stage.driver=prior", f"stage.port={foreign_prior}", "stage.reply_timeout_s=20"
    )
    assert (result.tiles_done, result.simulated) == (9, True)
    assert len(motion.along("x")) >= 9
    assert not motion.along("z")
    bench.assert_tiles_show_their_places()


def test_micro_managers_demo_devices_scan_and_resume(bench, require):
    require("mm_test_adapters")
    script = "from scanner.cli import app; import sys\n" + "\n".join(
        f"assert not app({words!r} + sys.argv[1:], standalone_mode=False)"
        for words in (["scan", "A"], ["scan", "A", "--retake=1"], ["scan", "B"])
    )
    options = ["--profile=micromanager-demo", "--set=scan.diameter_um=500"]
    command = [sys.executable, "-c", script, *options, f"--store={bench.store.folder}"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stderr
    assert [bench.result(slide).simulated for slide in "AB"] == [True, True]
    assert bench.tiles()[0].id == len(bench.tiles()) + 1
