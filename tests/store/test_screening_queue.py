"""The queue and the slide's result, through the Python API, on a few drawn nuclei."""

import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from scanner.geometry import Transform
from scanner.imaging.codec import encode
from scanner.profile.analysis import AnalysisSettings
from scanner.screening.recipe import Recipe
from scanner.store import runs
from scanner.store.cells import list_cells
from scanner.store.database import Store
from scanner.store.scans import create_scan
from scanner.store.slides import get_slide
from scanner.store.tiles import add_tile, current_tiles, scan_folder
from scanner.tiles import Site, Take
from scanner.workflows.screening import finish_run, screen_run, screening_alongside

SIDE_PX, STEP_PX, UM_PER_PX = 300, 200, 0.55
PLAN = [Site(n + 1, (n * STEP_PX + SIDE_PX / 2) * UM_PER_PX, 0) for n in range(3)]
NUCLEI_PX = [(x + 7 * row, 40 + 70 * row) for x in range(40, 660, 67) for row in range(4)]


def take(site_number, fault=None):
    glass = np.full((SIDE_PX, 2 * STEP_PX + SIDE_PX, 3), (200, 215, 225), np.uint8)
    for centre in NUCLEI_PX:
        cv2.circle(glass, centre, 7, (70, 60, 120), cv2.FILLED)
    left_px = (site_number - 1) * STEP_PX
    data, suffix = encode(cv2.GaussianBlur(glass, (0, 0), 1)[:, left_px : left_px + SIDE_PX])
    placement = Transform.similarity(UM_PER_PX, x0=left_px * UM_PER_PX)
    return Take(site_number, data, suffix, SIDE_PX, SIDE_PX, placement, fault)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as opened:
        yield opened


def begin(store, takes, barcode="A", rescan=False):
    scan_id = create_scan(store, barcode, PLAN, rescan=rescan)
    for one in takes:
        add_tile(store, scan_id, one)
    return runs.start_run(store, scan_id, Recipe.load(AnalysisSettings(second_look=False)))


def screen(store, takes, barcode="A", rescan=False, **options):
    run_id = begin(store, takes, barcode, rescan)
    screen_run(store, run_id, **options)
    return finish_run(store, run_id)


def findings(store, barcode):
    return [(c.x_um, c.y_um, c.kind, c.score, c.flagged) for c in list_cells(store, barcode)]


def test_each_nucleus_is_listed_once_at_its_place_on_the_slide(store):
    result = screen(store, map(take, (1, 2, 3)))
    assert (result.status, result.tiles_done, result.cells) == ("scant", 3, len(NUCLEI_PX))
    found_px = sorted(
        (round(cell.x_um / UM_PER_PX), round(cell.y_um / UM_PER_PX))
        for cell in list_cells(store, "A")
    )
    assert found_px == sorted(NUCLEI_PX)


def test_the_result_does_not_depend_on_the_order_of_arrival(store):
    screen(store, map(take, (1, 2, 3)), "A", workers=1)
    screen(store, map(take, (3, 1, 2)), "B", workers=3)
    assert findings(store, "A") == findings(store, "B")


def test_a_site_with_no_good_tile_is_named_and_its_cells_still_show(store):
    result = screen(store, [take(1), take(2, fault="blurred")])
    assert (result.status, result.tiles_done) == ("incomplete", 1)
    assert result.notes[0] == "tile 2 at (193, 0) um: blurred."
    assert result.notes[1].endswith("not taken.")
    assert max(cell.x_um for cell in list_cells(store, "A")) > SIDE_PX * UM_PER_PX


def test_a_retake_replaces_the_cells_of_the_bad_take(store):
    first = screen(store, [take(1), take(2, fault="blurred"), take(3)])
    with screening_alongside(store, first.run):
        add_tile(store, first.scan, take(2))
    screen(store, map(take, (1, 2, 3)), "unbroken")
    assert get_slide(store, "A").status == "scant"
    assert findings(store, "A") == findings(store, "unbroken")


def test_a_damaged_tile_is_missing_not_blank(store):
    run_id = begin(store, map(take, (1, 2, 3)))
    damaged = store.folder / current_tiles(store, runs.scan_of(store, run_id))[1].path
    damaged.write_bytes(damaged.read_bytes()[:-200])
    screen_run(store, run_id)
    result = finish_run(store, run_id)
    assert (result.status, result.tiles_done) == ("incomplete", 2)
    assert "missing or damaged" in result.notes[0]


def test_a_tile_deleted_after_the_scan_makes_the_slide_incomplete(store):
    result = screen(store, map(take, (1, 2, 3)))
    (store.folder / current_tiles(store, result.scan)[0].path).unlink()
    later = time.time() + 5  # a file system's clock is coarse
    os.utime(scan_folder(store, result.scan), (later, later))
    assert get_slide(store, "A").status == "incomplete"


def test_a_slide_shows_its_newest_whole_scan(store):
    whole = screen(store, map(take, (1, 2, 3)))
    screen(store, [take(1)], rescan=True)
    assert get_slide(store, "A").run == whole.run
    newer = screen(store, map(take, (1, 2, 3)), rescan=True)
    assert get_slide(store, "A").run == newer.run != whole.run


def test_a_run_that_was_cut_short_is_incomplete_and_lists_what_it_has(store):
    screen_run(store, begin(store, [take(1)]))
    result = get_slide(store, "A")
    assert (result.status, result.tiles_planned, result.tiles_done) == ("incomplete", 3, 1)
    assert result.cells == len(list(list_cells(store, "A"))) > 0


def test_a_stopped_run_keeps_its_tiles_for_later(store):
    stop = threading.Event()
    stop.set()
    stopped = screen(store, map(take, (1, 2, 3)), stop=stop)
    assert (stopped.status, stopped.tiles_done) == ("incomplete", 0)
    screen_run(store, stopped.run)
    assert finish_run(store, stopped.run).cells == len(NUCLEI_PX)


class DyingWorkers(ThreadPoolExecutor):
    def __init__(self, deaths):
        super().__init__(1)
        self.deaths = deaths

    def submit(self, *job):
        if self.deaths <= 0:
            return super().submit(*job)
        self.deaths -= 1
        dead = Future()
        dead.set_exception(MemoryError())
        return dead


@pytest.mark.parametrize(("deaths", "status"), [(2, "scant"), (100, "incomplete")])
def test_a_dead_workers_tile_is_tried_again_but_not_for_ever(store, deaths, status):
    with DyingWorkers(deaths) as executor:
        assert screen(store, map(take, (1, 2, 3)), executor=executor).status == status
