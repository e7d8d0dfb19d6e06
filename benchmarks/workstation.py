"""The workstation, as its own process, on a whole simulated slide."""

import random
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import httpx2
from playwright.sync_api import sync_playwright

from benchmarks.table import PAPSCAN, Row, median_s
from scanner.imaging.codec import decode
from scanner.profile.loading import load_profile
from scanner.store import audit
from scanner.store.accounts import Account, Lab
from scanner.store.database import Store
from scanner.store.slides import list_slides
from scanner.store.terms import Role
from scanner.store.tiles import current_tiles, read_tile
from scanner.workflows.accounts import open_first_account
from scanner.workflows.scanning import scan_slide

SIGN_IN = {"username": "ada", "password": "correct horse battery"}
SCANNED_SPOT_UM = 7000
REVIEWERS = 5
CELL_EVERY_S = 3.0
"""A gallery of 30 in a minute and a half, about the mean published for BestCyte's galleries."""

_OPEN_GALLERY_MS = """async () => {
  const start = performance.now();
  document.querySelector("tbody tr").click();
  const pictures = () => [...document.querySelectorAll(".card img")];
  do await new Promise(requestAnimationFrame);
  while (!pictures().length || !pictures().every((picture) => picture.naturalWidth));
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Store(folder) as store:
        scan_slide(store, load_profile("simulated"), "whole")
        yield from measure_on(store)


def measure_on(store: Store) -> Iterator[Row]:
    (slide,) = list_slides(store)
    account = Account(SIGN_IN["username"], "Ada", frozenset(Role))
    open_first_account(store, account, SIGN_IN["password"], Lab("Lab"))
    with _serving(store.folder) as url:
        first_ms, *later_ms = _gallery_ms(url)
        what = f"Gallery on screen in Chromium, {slide.tiles_done} tiles, {slide.cells:,} cells"
        again = f"{statistics.median(later_ms):.0f} ms on later visits"
        yield Row(what, f"{first_ms:.0f} ms", again, "500 ms")
        reviewer = Reviewer(url)
        yield _verdicts(store, reviewer)
        yield from _viewer_tiles(store, reviewer)
        first_s, again_s = (
            median_s(partial(reviewer.get, "/slides/1/report.pdf"), n) for n in (1, 3)
        )
        yield Row("The first PDF", f"{first_s:.2f} s", f"{again_s:.2f} s for later ones", "3 s")
        yield _scan_under_review(url)


class Reviewer:
    """Makes the calls that the review page makes, on a screen 1920 px wide."""

    def __init__(self, url: str) -> None:
        self._client = httpx2.Client(base_url=f"{url}/api", headers={"X-Papscan": "1"}, timeout=120)
        self.post("/sign-in", **SIGN_IN)
        self.cards = self.get("/slides/1/gallery", count=30 * REVIEWERS).json()
        self.scan, self.run = self.cards[0]["scan"], self.cards[0]["run"]
        self.extent = self.get(f"/scans/{self.scan}/view", run=self.run).json()

    def get(self, path: str, **query: Any) -> httpx2.Response:
        return self._client.get(path, params=query).raise_for_status()

    def post(self, path: str, **body: Any) -> httpx2.Response:
        return self._client.post(path, json=body).raise_for_status()

    def judge(self, card: dict[str, Any]) -> None:
        self.post("/verdicts", cell=card["cell"], verdict="benign")

    def review(self, cards: list[dict[str, Any]], done: threading.Event) -> None:
        """Open the slide, then see every cell in context and judge it."""
        self.get("/slides/1")
        self.get("/slides/1/gallery")
        for card in cards:
            self._picture(card)
        for card in cards:
            start_s = time.perf_counter()
            self._picture(card)
            self.get(f"/cells/{card['cell']}/explanation")
            self._context(card["x_um"], card["y_um"])
            self.judge(card)
            if done.wait(start_s + CELL_EVERY_S - time.perf_counter()):
                return

    def _picture(self, card: dict[str, Any]) -> None:
        self.get(f"/tiles/{card['tile']}/picture", x_px=card["x_px"], y_px=card["y_px"])

    def _context(self, x_um: float, y_um: float) -> None:
        extent, reach_px = self.extent, 400
        reach_um = reach_px * extent["um_per_px"]

        def spanned(offset_um: float) -> range:
            low, high = (offset_um / extent["um_per_px"] + side for side in (-reach_px, reach_px))
            return range(max(0, int(low // extent["tile_px"])), int(high // extent["tile_px"]) + 1)

        for x, y in product(spanned(x_um - extent["left_um"]), spanned(y_um - extent["top_um"])):
            self.get(f"/scans/{self.scan}/view/0/{x}/{y}", run=self.run)
        across = {"left_um": x_um - reach_um, "right_um": x_um + reach_um}
        down = {"top_um": y_um - reach_um, "bottom_um": y_um + reach_um}
        self.get(f"/scans/{self.scan}/outlines", run=self.run, **across, **down)


@contextmanager
def _serving(folder: Path) -> Iterator[str]:
    spot = (
        f"scan.diameter_um={SCANNED_SPOT_UM}",
        f"simulator.specimen.diameter_um={SCANNED_SPOT_UM}",
    )
    options = ["--port=0", f"--store={folder}", "--profile=simulated-h101a"]
    command = [*PAPSCAN, "serve", *options, *(f"--set={setting}" for setting in spot)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            yield re.findall(r"http://[\d.:]+", server.stderr.readline())[0]
        finally:
            server.terminate()


def _gallery_ms(url: str) -> list[float]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.request.post(f"{url}/api/sign-in", data=SIGN_IN, headers={"X-Papscan": "1"})
        times_ms = []
        for _ in range(4):
            page.goto(url)  # a new document, which holds no picture yet
            page.wait_for_selector("tbody tr")
            page.wait_for_timeout(1500)  # as a person reads the list
            times_ms.append(page.evaluate(_OPEN_GALLERY_MS))
        return times_ms


def _times_ms(jobs: Iterable[Callable[[], object]]) -> list[float]:
    return [1000 * median_s(job, 1) for job in jobs]


def _p95(values: list[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def _verdicts(store: Store, reviewer: Reviewer) -> Row:
    def commit() -> None:
        with store.write() as db:
            audit.record(db, "benchmark", "commit")

    verdict_ms = _p95(_times_ms(partial(reviewer.judge, card) for card in reviewer.cards[:60]))
    floor = f"{_p95(_times_ms([commit] * 60)):.1f} ms for a bare commit"
    return Row("A verdict, on disk; 95th percentile", f"{verdict_ms:.1f} ms", floor, "50 ms")


def _viewer_tiles(store: Store, reviewer: Reviewer) -> Iterator[Row]:
    """From all over the slide. With no run named, it is a view that nobody has warmed."""
    view, draw = f"/scans/{reviewer.scan}/view", random.Random(0)
    (opening_ms,) = _times_ms([partial(reviewer.get, view)])
    yield Row("Stitching the zoomed-out slide, once, as the viewer opens", f"{opening_ms:.0f} ms")
    extent = reviewer.get(view).json()

    def somewhere(level: int) -> Callable[[], object]:
        sides_px = (extent["width_px"], extent["height_px"])
        x, y = (draw.randrange(side_px) // (extent["tile_px"] << level) for side_px in sides_px)
        return partial(reviewer.get, f"{view}/{level}/{x}/{y}")

    by_level = [_times_ms(somewhere(n) for _ in range(40)) for n in range(extent["levels"])]
    worst_ms, level = max((_p95(times_ms), n) for n, times_ms in enumerate(by_level))
    stored = read_tile(store, current_tiles(store, reviewer.scan)[100])
    floor = f"{1000 * median_s(partial(decode, stored)):.0f} ms to decode one stored tile"
    what = "A viewer tile at the slowest zoom; 95th percentile"
    yield Row(what, f"{worst_ms:.0f} ms, at 1:{2**level}", floor, "50 ms")


def _scan_under_review(url: str) -> Row:
    technician, reviewers = Reviewer(url), [Reviewer(url) for _ in range(REVIEWERS)]

    def scan_s(mode: str) -> float:
        start_s = time.perf_counter()
        technician.post("/instrument/scan", barcode="timed", mode=mode)
        while (job := technician.get("/instrument").json()["job"])["running"]:
            time.sleep(0.1)
        assert job["result"]["status"] != "incomplete", job
        return time.perf_counter() - start_s

    scan_s("scan")  # loads the models, and leaves both timed scans the same glass to recognise
    alone_s, done = scan_s("rescan"), threading.Event()
    with ThreadPoolExecutor(REVIEWERS) as pool:
        reviews = [
            pool.submit(one.review, one.cards[n::REVIEWERS], done)
            for n, one in enumerate(reviewers)
        ]
        try:
            shared_s = scan_s("rescan")
        finally:
            done.set()
    for review in reviews:
        review.result()
    what = (
        f"A scan at the H101A's pace, {REVIEWERS} reviewers each at a cell in {CELL_EVERY_S:.0f} s"
    )
    slower = f"{shared_s:.1f} s, {shared_s / alone_s - 1:+.1%}"
    return Row(what, slower, f"{alone_s:.1f} s alone", "under +10%")
