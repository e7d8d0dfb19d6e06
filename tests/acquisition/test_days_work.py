"""Batches, repeated barcodes, the log, and memory."""

import io
import tracemalloc

import pytest
from wakepy import keep

from scanner.acquisition.instrument import open_instrument
from scanner.store.slides import list_slides

DARK_TILE = "simulator.faults=[{kind='dark', at=[0, 192, 20]}]"


def test_a_batch_scans_slide_after_slide(bench, command):
    status, output = command("scan", "--batch", typed=["007\r", "", "../B/é 1", "done", "C"])
    assert status == 0
    assert {slide.slide: slide.tiles_done for slide in list_slides(bench.store)} == {
        "007": 9,
        "../B/é 1": 9,
    }
    assert "Slides scanned: 2." in output


@pytest.mark.parametrize(
    ("answers", "scans"),
    [([""], 1), (["", "", "A"], 1), (["yes"], 1), (["", "Rescan"], 2)],
)
def test_only_the_typed_word_makes_a_rescan(bench, command, answers, scans):
    bench.scan()
    status, _ = command("scan", "--batch", typed=["A", *answers])
    assert (len(bench.scans()), status) == (scans, 2 - scans)
    assert len({scan.slide_id for scan in bench.scans()}) == 1


def test_a_repeated_barcode_is_refused_when_nobody_can_be_asked(bench, command):
    bench.scan()
    status, output = command("scan", "A", typed=["rescan"], keyboard=io.StringIO)
    assert (status, len(bench.scans())) == (1, 1)
    assert "--rescan" in output


def test_a_batch_goes_on_after_a_bad_barcode_and_can_resume_a_slide(bench, command):
    assert bench.scan(DARK_TILE).tiles_done == 8
    status, output = command("scan", "--batch", typed=["\x07", "A", "resume"])
    assert (bench.result().tiles_done, len(bench.scans())) == (9, 1)
    assert status == 1
    assert "Refused or incomplete: '\\x07'." in output


def test_a_batch_connects_again_after_a_pulled_cable(bench, command):
    cable = ("--set=simulator.motion.fault=unplug", "--set=simulator.motion.fault_at_move=13")
    status, output = command("scan", "--batch", *cable, typed=["A", "A", "resume"])
    assert "disconnected" in output
    assert (status, bench.result().tiles_done) == (0, 9)


def test_a_batch_refuses_the_glass_that_was_left_on_the_stage(bench, command):
    status, output = command("scan", "--batch", "--set=simulator.seed=1", typed=["A", "B"])
    assert (status, bench.scans("B")) == (1, [])
    assert "just scanned as 'A'" in output


def test_two_scans_cannot_share_a_stores_instrument(bench, other_bench, command):
    with bench.station():
        status, output = command("scan", "A")
        assert other_bench.scan().tiles_done == 9
    assert (status, bench.scans()) == (1, [])
    assert "in use by another papscan command" in output


def test_a_scan_keeps_the_computer_awake(bench, monkeypatch):
    monkeypatch.setenv("WAKEPY_FAKE_SUCCESS", "1")
    modes, running, awake = [], keep.running, []

    def watched(**options):
        modes.append(running(**options))
        return modes[-1]

    monkeypatch.setattr(keep, "running", watched)
    bench.scan(progress=lambda *_: awake.append(modes[0].active))
    assert set(awake) == {True}
    assert not modes[0].active


def test_the_log_tells_what_happened(bench, command):
    status, output = command("scan", "A", "--set=simulator.faults=[{kind='unplugged', after=33}]")
    assert (status, "Traceback" in output) == (1, False)
    (log,) = (bench.store.folder / "logs").iterdir()
    for part in (
        "Slide 'A'",
        "Profile",
        "Calibration",
        "Focus at",
        "Tile 1 at",
        "stopped answering",
    ):
        assert part in log.read_text(encoding="utf-8")


def test_memory_is_flat_over_slides_and_tiles(bench, monkeypatch):
    monkeypatch.setattr("scanner.workflows.screening.usable_cores", lambda: 1)

    def peak_and_kept_mb(slide, *overrides):
        tracemalloc.reset_peak()
        bench.scan(*overrides, slide=slide, instrument=instrument)
        return [size / 1e6 for size in tracemalloc.get_traced_memory()[::-1]]

    with open_instrument(bench.profile()) as instrument:
        bench.scan(slide="warm", instrument=instrument)
        tracemalloc.start()
        try:
            peak_mb, kept_mb = peak_and_kept_mb("A")
            peak_and_kept_mb("B")
            later_peak_mb, later_kept_mb = peak_and_kept_mb("C", "scan.rectangle_um=[1500, 1300]")
        finally:
            tracemalloc.stop()
    frame_mb = 384 * 384 * 3 / 1e6
    assert bench.result("C").tiles_done == 56
    assert later_kept_mb < kept_mb + 2 * frame_mb
    assert later_peak_mb < peak_mb + 25 * frame_mb
