"""Screening an archive again, here and on a cluster of real processes."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import psutil
import pytest

from benchmarks.loopback import loopback_cluster
from scanner.profile.analysis import AnalysisSettings
from scanner.store.history import runs_of
from scanner.store.measurements import measured_cells
from scanner.store.reports import standing_reports
from scanner.store.slides import get_slide
from scanner.store.tiles import current_tiles
from scanner.workflows import screening
from scanner.workflows.reanalysis import reanalyze
from tests.lab.drawing import CASCADE_ALONE


def findings(store, barcode):
    """Everything stored of each cell but its number."""
    cells = measured_cells(store, get_slide(store, barcode).run)
    return [(one.cell[1:], one.outline, one.more_features) for one in cells]


def test_a_new_run_reproduces_the_cells_and_keeps_the_verdicts(add_slide, judge, store, papscan):
    first = add_slide("A")
    judge("A", 4)
    before = findings(store, "A")
    assert papscan("reanalyze", "A").status == 0
    assert get_slide(store, "A").run != first.run
    assert findings(store, "A") == before


def test_only_slides_that_the_recipe_has_not_screened_are_read(add_slide, papscan):
    add_slide("A", fields=1)
    assert "screened again: 0; up to date already: 1" in papscan("reanalyze").err
    assert "screened again: 1" in papscan("reanalyze", CASCADE_ALONE).err
    assert "screened again: 0" in papscan("reanalyze", CASCADE_ALONE).err
    assert "screened again: 1" in papscan("reanalyze", CASCADE_ALONE, "--again").err


def test_changes_are_listed_with_negatives_that_now_rank_high_first(
    add_slide, sign_as_negative, store, listing, monkeypatch
):
    priorities = iter([0.3, 0.1, 0.2, 0.2, *(0.6, 0.95, 0.2, 0.1)])
    summarize = screening.summarize
    monkeypatch.setattr(
        screening, "summarize", lambda *run: replace(summarize(*run), priority=next(priorities))
    )
    missed, _, _, cleared = (add_slide(name, fields=1) for name in ("missed", "up", "same", "down"))
    sign_as_negative(missed)
    sign_as_negative(cleared)
    changes = listing("reanalyze", "missed", "up", "same", "down", CASCADE_ALONE)
    assert [
        (c["slide"], c["look_again"], c["priority_before"], c["priority"]) for c in changes
    ] == [
        ("missed", True, 0.3, 0.6),
        ("up", False, 0.1, 0.95),
        ("down", False, 0.2, 0.1),
    ]
    assert listing("reanalyze", CASCADE_ALONE) == changes
    assert standing_reports(store)["missed"].run == missed.run


def test_a_stopped_job_leaves_the_old_result_and_goes_on_where_it_was(add_slide, store):
    first, stop, reports = add_slide("A", fields=3), threading.Event(), []
    settings = AnalysisSettings(second_look=False)

    def stop_after_a_tile(activity, done, total):
        if activity == "Screening" and done:
            stop.set()

    reanalyze(store, settings=settings, stop=stop, progress=stop_after_a_tile)
    assert get_slide(store, "A").run == first.run
    reanalyze(store, settings=settings, progress=lambda *report: reports.append(report))
    assert ("Screening", 0, 3) not in reports
    assert [run.id for run in runs_of(store, first.scan)] == [get_slide(store, "A").run, first.run]
    assert get_slide(store, "A").cells == first.cells


def test_a_damaged_tile_fails_the_command(add_slide, store, papscan):
    (store.folder / current_tiles(store, add_slide("A").scan)[0].path).write_bytes(b"rot")
    outcome = papscan("reanalyze", CASCADE_ALONE)
    assert outcome.status == 1
    assert "0.jpg: its stored file is missing or damaged" in outcome.err


def test_a_cluster_gives_equal_results_though_a_worker_or_the_scheduler_dies(
    add_slide, judge, store, papscan, require, tmp_path
):
    distributed = require("distributed")
    from scanner.workflows.cluster import Cluster, ClusterError

    first = add_slide("A", fields=8)
    judge("A")
    expected = findings(store, "A")
    with (
        ThreadPoolExecutor() as background,
        loopback_cluster(tmp_path, workers=2) as loopback,
        distributed.Client(loopback.address, set_as_default=False, timeout=120) as watcher,
    ):
        watcher.wait_for_workers(2)
        workers = watcher.scheduler_info()["workers"]
        doomed = next(address for address in workers if str(workers[address]["name"]) == "0")

        def kill_once_it_holds_a_tile():
            while not watcher.processing()[doomed]:
                time.sleep(0.05)
            loopback.workers[0].kill()

        def freeze_a_worker(*report):
            if report == ("Screening", 0, 8):
                psutil.Process(loopback.workers[0].pid).suspend()
                background.submit(kill_once_it_holds_a_tile)

        def kill_the_scheduler(*report):
            if report == ("Screening", 1, 8):
                loopback.scheduler.kill()
                loopback.scheduler.wait()

        with Cluster(loopback.address) as cluster:
            reanalyze(store, ["A"], cluster=cluster, progress=freeze_a_worker)
            assert loopback.workers[0].poll() is not None
            second = get_slide(store, "A")
            assert (second.run, second.tiles_done) == (first.run + 1, 8)
            assert findings(store, "A") == expected
            (loaded,) = watcher.run(lambda: list(__import__("sys").modules)).values()
            assert "scanner.screening.tile" in loaded
            assert "scanner.store" not in loaded

            with pytest.raises(ClusterError, match="was lost"):
                reanalyze(store, ["A"], cluster=cluster, progress=kill_the_scheduler)
    assert papscan("reanalyze", "A").status == 0
    assert get_slide(store, "A").run == second.run + 1
    assert findings(store, "A") == expected


@pytest.mark.parametrize(
    ("address", "told"),
    [("127.0.0.1", "no scheduler's address"), ("tls://127.0.0.1:0", "no scheduler's address")],
)
def test_a_faulty_address_is_explained(address, told, papscan, require):
    require("distributed")
    assert told in papscan("reanalyze", "--scheduler", address).err


def test_images_may_leave_this_computer_only_under_tls(require):
    require("distributed")
    from scanner.errors import InputError
    from scanner.workflows.cluster import checked_address

    assert checked_address("localhost:8786", encrypted=False) == "tcp://localhost:8786"
    assert checked_address("head.invalid:8786", encrypted=True) == "tls://head.invalid:8786"
    for address, encrypted in [("head.invalid:8786", False), ("tcp://localhost:8786", True)]:
        with pytest.raises(InputError, match="under TLS"):
            checked_address(address, encrypted)
