"""Nothing is lost, and a resumed scan ends as an unbroken one would."""

import errno
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from drivers.errors import DeviceError
from scanner.errors import InputError, ScanError, StoreError


@pytest.mark.skipif(os.name == "nt", reason="The soak script forks and sends signals")
def test_one_of_each_kill_and_fault_in_the_soak_script():
    command = [sys.executable, "-m", "benchmarks.soak", "10"]
    soak = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert soak.returncode == 0, soak.stdout + soak.stderr
    assert "10 of 10" in soak.stdout


def test_the_focus_learnt_before_a_break_gives_the_same_tiles_after_it(bench, other_bench):
    strip = (
        *("scan.rectangle_um=[16000, 300]", "scan.follow_um=0", "scan.overlap=0"),
        *("simulator.specimen.diameter_um=17000", "simulator.specimen.cells_per_mm2=150"),
        *("simulator.optics.um_per_px=1.1", "simulator.sensor.height_px=288"),
        *("simulator.glass.warp_um=10", "simulator.glass.tilt_um=[80, 60]"),
        *("simulator.motion.backlash_um=[5, 5, 1]", "simulator.motion.error_um=1"),
        *("objective.depth_of_field_um=2.8", "simulator.optics.depth_of_field_um=2.8"),
    )
    other_bench.scan(*strip)
    with pytest.raises(DeviceError):
        bench.scan(*strip, "simulator.motion.fault=unplug", "simulator.motion.fault_at_move=20")
    kept = bench.tiles()
    assert any(tile.reading["warp_um"] for tile in kept)
    bench.resume(*strip)
    assert bench.tiles()[: len(kept)] == kept
    assert [tile.sha256 for tile in bench.tiles()] == [tile.sha256 for tile in other_bench.tiles()]


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"\0" * 999)])
def test_a_lost_tile_is_missing_until_it_is_taken_again(bench, damage):
    whole = bench.scan()
    tiles = bench.tiles()
    damage(bench.store.folder / tiles[4].path)
    with pytest.raises(ScanError, match="Switch the lamp on"):
        bench.resume("simulator.optics.lamp=0")
    assert (bench.result().status, bench.result().tiles_done) == ("incomplete", 8)

    result = bench.resume()
    assert (result.status, result.cells) == (whole.status, whole.cells)
    assert [new.site_number for new in bench.tiles() if new not in tiles] == [5]


def test_disk_space_is_checked_before_anything_moves(bench, motion, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20_000_000))
    with pytest.raises(StoreError, match="has 20 MB free"):
        bench.scan()
    assert not motion.along("x")


def test_a_disk_that_fills_stops_the_stage_and_leaves_no_half_tile(bench, motion, monkeypatch):
    folder, sync = bench.store.folder / "tiles/1", os.fsync

    def filling(file):
        if len(list(folder.glob("*"))) > 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(file)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        with pytest.raises(StoreError, match="is full"):
            bench.scan()
    assert motion[-1] == "stop"
    assert len(bench.tiles()) == len(list(folder.iterdir())) == 4
    assert bench.resume().tiles_done == 9


def test_a_stop_event_ends_the_scan_with_what_it_has(bench):
    stop, threads = threading.Event(), set(threading.enumerate())

    def progress(activity, done, _):
        if (activity, done) == ("Scanning", 2):
            stop.set()

    result = bench.scan(stop=stop, progress=progress)
    assert result.status == "incomplete"
    assert 2 <= len(bench.tiles()) < 9
    assert set(threading.enumerate()) <= threads


def test_resuming_a_whole_scan_changes_nothing(bench, motion):
    whole = bench.scan()
    motion.clear()
    assert bench.resume() == whole
    assert not motion


def test_there_must_be_a_scan_to_resume(bench):
    with pytest.raises(InputError, match="no scan to resume"):
        bench.resume()
