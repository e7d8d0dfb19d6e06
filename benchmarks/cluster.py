"""What a tile costs the coordinator of a Dask cluster, and so how many workers it can feed."""

import tempfile
from collections.abc import Iterator, Sequence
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
            before_s = _cpu_s(ids)
            reanalyze(store, ["A"], cluster=cluster)
            coordinator_ms, scheduler_ms, worker_ms = 1000 * (_cpu_s(ids) - before_s) / tiles
    yield Row(
        "Coordinator's CPU time a tile, with storing and summing up",
        f"{coordinator_ms:.1f} ms",
        f"scheduler {scheduler_ms:.1f} ms, worker {worker_ms:.0f} ms",
    )
    fed = worker_ms / max(coordinator_ms, scheduler_ms)
    yield Row("One-core workers that it can feed, by those times", f"{fed:.0f}", "", "32 or more")


def _cpu_s(process_ids: Sequence[int | None]) -> NDArray[np.float64]:
    return np.array([sum(psutil.Process(one).cpu_times()[:2]) for one in process_ids])
