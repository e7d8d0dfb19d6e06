"""Whole scans on the simulator: their time against the stage's own, and their peak memory."""

import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import func, select

from benchmarks.table import PAPSCAN, Row, Usage, run
from scanner.profile.loading import load_profile
from scanner.store.database import Store
from scanner.store.schema.glass import tiles

SMALL_SPOT = "scan.diameter_um=5700"
# The fields and cells of a 20x scan, at a quarter of the pixels.
BINNED_20X = (
    *("simulator.optics.um_per_px=0.275", "simulator.sensor.binning=2"),
    *("simulator.optics.depth_of_field_um=2.8", "objective.depth_of_field_um=2.8"),
)
TEN_BARCODES = (
    "import io, sys; from scanner.cli import main; "
    "sys.stdin = io.StringIO('\\n'.join('ABCDEFGHIJ')); main()"
)


class Scanned(NamedTuple):
    usage: Usage
    tiles: int
    after_last_tile_s: float


def scan(profile: str, *settings: str, batch: bool = False) -> Scanned:
    command = (
        (sys.executable, "-c", TEN_BARCODES, "scan", "--batch")
        if batch
        else (*PAPSCAN, "scan", "A")
    )
    options = [f"--set={setting}" for setting in settings]
    with tempfile.TemporaryDirectory() as folder:
        usage = run(*command, f"--profile={profile}", f"--store={folder}", *options)
        ended = datetime.now(UTC)
        with Store(folder) as store, store.read() as db:
            count, last = db.execute(select(func.count(), func.max(tiles.c.taken_at))).one()
    return Scanned(usage, count, (ended - last).total_seconds())


def against_the_stage(*settings: str) -> Iterator[Row]:
    profile = load_profile("simulated-h101a", settings)
    simulator = profile.simulator
    step_s = simulator.motion.step_s + profile.stage.settle_s + simulator.sensor.exposure_ms / 1000
    timed = scan("simulated-h101a", *settings)
    wall_s, stage_s = timed.usage.wall_s, timed.tiles * step_s
    yield Row(
        f"`scan` of {timed.tiles} tiles at an H101A's pace, from command to ranked result",
        f"{wall_s:.1f} s, {wall_s / stage_s:.2f}x",
        f"the stage alone: {stage_s:.1f} s",
        "1.2x",
    )
    yield Row("From its last tile to its end", f"{timed.after_last_tile_s:.1f} s", "", "2 s")


def memory(what: str, large: Scanned, small: Scanned) -> Row:
    return Row(
        f"Peak memory, {what} ({large.tiles:,} tiles)",
        f"{large.usage.peak_mb:.0f} MB",
        f"{small.tiles} tiles: {small.usage.peak_mb:.0f} MB",
        "the same, under 1,500 MB",
    )


def measure() -> Iterator[Row]:
    scan("simulated", "scan.diameter_um=1000")  # compiles, if this is the first run
    yield from against_the_stage()
    small, whole = scan("simulated", SMALL_SPOT), scan("simulated")
    yield Row(
        f"`scan` of {whole.tiles} tiles with no waiting for the stage",
        f"{whole.usage.wall_s:.1f} s",
        f"{1000 * whole.usage.cpu_s / whole.tiles:.0f} ms of CPU a tile",
    )
    yield memory("a whole slide", whole, small)
    yield memory("ten small slides in a batch", scan("simulated", SMALL_SPOT, batch=True), small)
    large = scan("simulated", *BINNED_20X, "scan.diameter_um=31000")
    yield memory("20x, binned", large, scan("simulated", *BINNED_20X, "scan.diameter_um=2850"))
