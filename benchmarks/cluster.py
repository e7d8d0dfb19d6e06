"""What a tile costs the coordinator of a Dask cluster, and so how many workers it can feed."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from benchmarks.loopback import loopback_cluster
from benchmarks.table import Row
from scanner.profile.loading import load_profile
from scanner.store.database import Store
from scanner.workflows.cluster import Cluster
from scanner.workflows.reanalysis import reanalyze
from scanner.workflows.scanning import scan_slide

DIAMETER_UM = 8000


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Store(folder) as store:
        profile = load_profile("simulated", [f"scan.diameter_um={DIAMETER_UM}"])
        tiles = scan_slide(store, profile, "A").tiles_done
        scan_slide(store, load_profile("simulated", ["scan.diameter_um=1500"]), "warm-up")
        with loopback_cluster(Path(folder), workers=1) as here, Cluster(here.address) as cluster:
            reanalyze(store, ["warm-up"], cluster=cluster)
            ids = (None, here.scheduler.pid, here.workers[0].pid)
            idle_s = _spent_s(ids, lambda: time.sleep(3))
            busy_s = _spent_s(ids, lambda: reanalyze(store, ["A"], cluster=cluster))
    # Heartbeats cost by the second, not by the tile.
    _, coordinator_ms, scheduler_ms, worker_ms = (
        1000 * (busy_s - idle_s * busy_s[0] / idle_s[0]) / tiles
    )
    yield Row(
        "Coordinator's CPU time a tile, with storing and summing up",
        f"{coordinator_ms:.1f} ms",
        f"scheduler {scheduler_ms:.1f} ms, worker {worker_ms:.0f} ms",
    )
    fed = worker_ms / max(coordinator_ms, scheduler_ms)
    yield Row("One-core workers that it can feed, by those times", f"{fed:.0f}", "", "32 or more")


def _spent_s(process_ids: Sequence[int | None], job: Callable[[], object]) -> NDArray[np.float64]:
    """The time on the clock, then each process's CPU time."""

    def clocks_s() -> list[float]:
        return [time.monotonic(), *(sum(psutil.Process(n).cpu_times()[:2]) for n in process_ids)]

    before_s = clocks_s()
    job()
    return np.subtract(clocks_s(), before_s)
