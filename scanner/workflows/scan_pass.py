"""One pass of the stage over what a stored scan still lacks."""

import importlib
import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from scanner.acquisition.edges import Frontier
from scanner.acquisition.microscope import Microscope
from scanner.acquisition.plan import Layout
from scanner.acquisition.survey import Survey
from scanner.acquisition.tiling import Reading, Tiler
from scanner.errors import StoppedError
from scanner.geometry import Transform
from scanner.imaging.quality import Fault
from scanner.jobs import Progress
from scanner.store import scans
from scanner.store.database import Store
from scanner.store.tiles import add_tile, current_tiles, mark_faulty
from scanner.tiles import Site, Take
from scanner.vocabulary import Stain
from scanner.workflows.screening import screening_alongside

log = logging.getLogger(__name__)

_CUT_SHORT = "The scan was cut short. Resume it to take the rest."
_FOCUS_BY_HAND = "There is no focus motor: focus by hand where it is blurred, and resume."


class ScanPass:
    def __init__(
        self,
        store: Store,
        scan_id: int,
        scope: Microscope,
        survey: Survey,
        to_stage: Transform,
        stain: Stain,
    ) -> None:
        self._store, self._scan_id, self._scope, self._to_stage = store, scan_id, scope, to_stage
        self._layout = Layout.from_record(scans.get_scan(store, scan_id).layout or {})
        self._plan = scans.planned_sites(store, scan_id)
        self._tiler = Tiler(scope, survey, to_stage, stain.needs_lossless_tiles, self._keep)
        self._faults: set[Fault] = set()
        self._tile_ids: dict[int, int] = {}
        if to_stage == Transform():  # glass that was put back may bend differently
            for number, reading in self._readings().items():
                self._tiler.learn_focus(self._plan[number - 1], reading.warp_um)

    def run(
        self,
        run_id: int,
        sites: Sequence[Site],
        follow_um: float,
        stop: threading.Event | None,
        progress: Progress,
    ) -> None:
        """Take `sites`, then whatever lies beyond them of the spot, screening all the while."""
        store, scan_id = self._store, self._scan_id
        log.info("Scan %d, run %d: %d of %d sites", scan_id, run_id, len(sites), len(self._plan))
        # Until the edges have been checked, a tile for every site does not make the scan whole.
        scans.note_scan_problem(store, scan_id, _CUT_SHORT)
        progress("Scanning", len(self._plan) - len(sites), len(self._plan))
        # It is slow to load, and is needed the moment that the last tile is in.
        self._scope.meanwhile(lambda: importlib.import_module("scanner.summary.seams"))
        with (
            screening_alongside(store, run_id, stop=stop, progress=progress) as screening,
            suppress(StoppedError),
            self._disowning_misplaced(),
            self._scope.halting(),
        ):
            while True:
                self._take(sites, screening, progress)
                spreads = {number: reading.spread for number, reading in self._readings().items()}
                frontier = Frontier(self._layout, self._plan, spreads)
                if not (sites := frontier.further_sites(follow_um, self._reaches)):
                    break
                log.info("The spot goes on: %d more sites", len(sites))
                scans.extend_plan(store, scan_id, sites)
                self._plan += sites
            scans.note_scan_problem(store, scan_id, frontier.cut_edges() or self._advice())

    def _take(self, sites: Sequence[Site], screening: Future[None], progress: Progress) -> None:
        """Bad tiles get a second take, each focused afresh, once the rest are in."""
        done, bad = len(self._plan) - len(sites), []
        for site, fault in self._tiler.take(filter(self._is_in_reach, sites)):
            if screening.done():
                raise StoppedError
            if fault:
                bad.append(site)
            done += 1
            progress("Scanning", done, len(self._plan))
        for done, (site, fault) in enumerate(self._tiler.take(bad, refocus=True), 1):
            if fault:
                log.warning("Tile %d stays bad: %s", site.number, fault)
                self._faults.add(fault)
                scans.note_site_problem(self._store, self._scan_id, site.number, fault)
            progress("Retaking", done, len(bad))

    @contextmanager
    def _disowning_misplaced(self) -> Iterator[None]:
        try:
            yield
        finally:
            for number in self._tiler.misplaced:
                mark_faulty(self._store, self._tile_ids[number], Fault.MISPLACED)

    def _keep(self, take: Take, reading: Reading) -> None:
        tile_id = add_tile(self._store, self._scan_id, take, reading.record())
        self._tile_ids[take.site_number] = tile_id

    def _readings(self) -> dict[int, Reading]:
        return {
            tile.site_number: Reading.from_record(tile.reading)
            for tile in current_tiles(self._store, self._scan_id)
            if tile.reading and tile.good
        }

    def _reaches(self, x_um: float, y_um: float) -> bool:
        return self._scope.reaches(*self._to_stage(x_um, y_um))

    def _is_in_reach(self, site: Site) -> bool:
        if not (reachable := self._reaches(site.x_um, site.y_um)):
            problem = "outside the stage's limits, as the slide now lies"
            scans.note_site_problem(self._store, self._scan_id, site.number, problem)
        return reachable

    def _advice(self) -> str | None:
        by_hand = Fault.BLURRED in self._faults and self._scope.z_range_um is None
        return _FOCUS_BY_HAND if by_hand else None
