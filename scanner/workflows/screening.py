"""The one way from stored tiles to a slide's result, for scans, imports and re-analysis alike."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager

import cv2

from scanner.errors import ImageError
from scanner.jobs import Progress, no_progress, usable_cores
from scanner.screening.result import Screening
from scanner.screening.tile import screen_tile
from scanner.store import runs
from scanner.store.database import Store
from scanner.store.slides import SlideResult, get_run
from scanner.store.summaries import load_cells, load_findings, save_summary
from scanner.store.tiles import LostTileError, Tile, mark_lost, read_tile
from scanner.summary.records import Cells
from scanner.summary.slide import summarize

log = logging.getLogger(__name__)

_POLL_S = 0.05
_TILES_IN_HAND_PER_WORKER = 3


def screen_run(
    store: Store,
    run_id: int,
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    last_tile_stored: threading.Event | None = None,
    on_commit: Callable[[Tile], None] = lambda _: None,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> None:
    """Screen a run's waiting tiles, a few at a time, and commit each whole.

    Given `last_tile_stored`, it goes on looking for new tiles until that is set. Without an
    `executor` it uses a thread for each core, since screening releases the GIL.
    """
    workers = workers or usable_cores()
    stop = stop or threading.Event()
    with ExitStack() as stack:
        if executor is None:
            cv2.setNumThreads(1)  # the tiles are what runs in parallel
            executor = stack.enter_context(ThreadPoolExecutor(workers, "screen"))
        queue = _Queue(store, run_id, executor, workers * _TILES_IN_HAND_PER_WORKER)
        stack.callback(queue.abandon)
        progress("Screening", *runs.screening_progress(store, run_id))
        while not stop.is_set():
            no_more_coming = last_tile_stored is None or last_tile_stored.is_set()
            queue.fill()
            if queue.in_hand:
                if tile := queue.collect():
                    on_commit(tile)
                    progress("Screening", *runs.screening_progress(store, run_id))
            elif no_more_coming or last_tile_stored is None:
                return
            else:
                last_tile_stored.wait(_POLL_S)


def finish_run(store: Store, run_id: int, loaded: Mapping[int, Cells] | None = None) -> SlideResult:
    """Sum up whatever the run has; anything missing makes the slide incomplete."""
    findings = load_findings(store, run_id, loaded)
    save_summary(store, run_id, findings, summarize(findings, runs.recipe_of(store, run_id)))
    return get_run(store, run_id)


@contextmanager
def screening_alongside(
    store: Store,
    run_id: int,
    *,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> Iterator[Future[None]]:
    """Screen tiles while the block stores them, and sum up the run however the block ends.

    The future is done early only if screening failed or was stopped; the block should end then.
    """
    stop = stop or threading.Event()
    last_tile_stored = threading.Event()
    loaded: dict[int, Cells] = {}

    def read_back(tile: Tile) -> None:
        """Now, while there is time, so that the summary follows the last tile closely."""
        loaded[tile.id] = load_cells(store, run_id, tile.id)

    runs.reopen_run(store, run_id)
    with ThreadPoolExecutor(1, "queue") as background:
        screening = background.submit(
            screen_run,
            store,
            run_id,
            last_tile_stored=last_tile_stored,
            on_commit=read_back,
            stop=stop,
            progress=progress,
        )
        try:
            yield screening
        except KeyboardInterrupt:
            stop.set()
            raise
        finally:
            last_tile_stored.set()
            _wait_unless_interrupted(screening, stop)
            finish_run(store, run_id, loaded)
        screening.result()


def _wait_unless_interrupted(screening: Future[None], stop: threading.Event) -> None:
    try:
        while not screening.done():
            wait([screening], timeout=0.5)  # an endless wait ignores Ctrl-C on Windows
    except KeyboardInterrupt:
        stop.set()
        raise


class _Queue:
    """The window of tiles that are with the executor. The rest wait in the store."""

    def __init__(self, store: Store, run_id: int, executor: Executor, size: int) -> None:
        self._store, self._run_id, self._executor, self._size = store, run_id, executor, size
        self._recipe = runs.recipe_of(store, run_id)
        self._waiting: deque[Tile] = deque()
        self._newest_id = 0
        self._retried: set[int] = set()
        self.in_hand: dict[Future[Screening], Tile] = {}

    def fill(self) -> None:
        while len(self.in_hand) < self._size and (tile := self._next_tile()):
            try:
                data = read_tile(self._store, tile)
            except LostTileError as error:
                log.warning("%s", error)
                mark_lost(self._store, tile.id)
                continue
            if tile.lost:  # it has since been restored
                mark_lost(self._store, tile.id, False)
            job = self._executor.submit(screen_tile, data, tile.placement.scale, self._recipe)
            self.in_hand[job] = tile

    def collect(self) -> Tile | None:
        """Commit the oldest tile, if it finishes within a moment.

        Keeping the order gives each cell the same number whichever worker was quicker.
        """
        oldest = next(iter(self.in_hand))
        if not wait([oldest], _POLL_S).done:
            return None
        self._commit(tile := self.in_hand.pop(oldest), oldest)
        return tile

    def abandon(self) -> None:
        for job in self.in_hand:
            job.cancel()

    def _next_tile(self) -> Tile | None:
        if not self._waiting:
            self._waiting += runs.waiting_tiles(self._store, self._run_id, self._newest_id)
            self._newest_id = self._waiting[-1].id if self._waiting else self._newest_id
        return self._waiting.popleft() if self._waiting else None

    def _commit(self, tile: Tile, job: Future[Screening]) -> None:
        error = job.exception()
        if error is None:
            threshold = self._recipe.flag_threshold
            runs.save_screening(self._store, self._run_id, tile.id, job.result(), threshold)
        elif isinstance(error, ImageError):
            runs.save_failure(self._store, self._run_id, tile.id, str(error))
        elif tile.id not in self._retried:  # a worker may have died through no fault of the tile
            log.warning("Screening %s failed; trying again", tile.path, exc_info=error)
            self._retried.add(tile.id)
            self._waiting.append(tile)
        else:
            runs.save_failure(self._store, self._run_id, tile.id, f"screening failed ({error!r})")
