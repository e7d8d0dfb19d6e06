"""Break scans by seeded kills and faults, resume each, and compare it with an unbroken scan.

python -m benchmarks.soak [TRIALS]

Each scan is the command line in a process of its own, forked from a warm one to save its start.
"""

import errno
import itertools
import multiprocessing
import os
import random
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, event, func, select

from benchmarks.table import Row
from scanner import cli
from scanner.acquisition.glass import can_be_known
from scanner.store.cells import list_cells
from scanner.store.database import Store
from scanner.store.scans import earlier_scans
from scanner.store.schema.glass import tiles
from scanner.store.slides import get_slide
from scanner.store.tiles import Tile, current_tiles
from scanner.workflows import screening
from scanner.workflows.glass import stored_fields

SLIDE = "S"
SETTINGS = (
    *("simulator.sensor.width_px=384", "simulator.sensor.height_px=384", "scan.diameter_um=560"),
    *("simulator.specimen.diameter_um=440", "simulator.specimen.cells_per_mm2=500"),
    *("simulator.glass.tilt_um=[80, 60]", "simulator.motion.backlash_um=[5, 5, 1]"),
    "simulator.motion.error_um=1",
)
TILES = 9
SURVEY_MOVES, SURVEY_FRAMES = 5, 28
DISK_STEPS = 180
"""About how many statements and syncs a scan makes, from storing its plan to its summary."""

Mishap = Callable[[random.Random], list[str]]
"""Arms itself in the scan's process, and returns any settings that it needs."""


def at_disk_step(rng: random.Random, strike: Callable[[], None]) -> list[str]:
    """Just before a statement or a sync, on whichever thread makes it."""
    steps, chosen, sync = None, rng.randrange(DISK_STEPS), os.fsync

    def step(statement: str = "") -> None:
        nonlocal steps
        steps = steps or (itertools.count() if "INSERT INTO sites" in statement else None)
        if steps and next(steps) == chosen:
            strike()

    def syncing(file: Any) -> None:
        step()
        sync(file)

    event.listen(Engine, "before_cursor_execute", lambda _, __, sql, *___: step(sql))
    os.fsync = syncing  # type: ignore[assignment]
    return []


def kill(rng: random.Random) -> list[str]:
    return at_disk_step(rng, lambda: os.kill(os.getpid(), signal.SIGKILL))


def ctrl_c(rng: random.Random) -> list[str]:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return at_disk_step(rng, lambda: os.kill(os.getpid(), signal.SIGINT))


def failing(owner: Any, name: str, from_call: int, error: BaseException) -> list[str]:
    work, calls = getattr(owner, name), itertools.count()

    def failing_work(*arguments: Any) -> Any:
        if next(calls) >= from_call:
            raise error
        return work(*arguments)

    setattr(owner, name, failing_work)
    return []


def full_disk(rng: random.Random) -> list[str]:
    return failing(os, "fsync", rng.randrange(2 * TILES), OSError(errno.ENOSPC, "No space left"))


def dead_worker(rng: random.Random) -> list[str]:
    return failing(screening, "screen_tile", rng.randrange(TILES), MemoryError())


def stage_fault(rng: random.Random) -> list[str]:
    fault, move = rng.choice(["unplug", "stall", "jam"]), SURVEY_MOVES + rng.randint(1, TILES)
    return [f"simulator.motion.fault={fault}", f"simulator.motion.fault_at_move={move}"]


def camera_fault(rng: random.Random) -> list[str]:
    kind, frames = rng.choice(["unplugged", "repeated", "dark"]), rng.randrange(TILES)
    return [f"simulator.faults=[{{kind='{kind}', after={SURVEY_FRAMES + frames}}}]"]


MISHAPS: tuple[Mishap, ...] = (
    *(kill, ctrl_c, full_disk, stage_fault, kill),
    *(dead_worker, kill, ctrl_c, camera_fault, kill),
)


def scan(folder: Path, settings: list[str], resume: bool = False) -> None:
    options = [f"--set={setting}" for setting in (*SETTINGS, *settings)]
    sys.argv = ["papscan", "scan", SLIDE, "--profile=simulated", f"--store={folder}", *options]
    sys.argv += ["--resume"] * resume
    cli.main()


def scan_apart(folder: Path, mishap: Mishap | None, rng: random.Random) -> int | None:
    """The exit status of a scan, or of a resume if the store holds one."""
    messages, resume = folder.with_suffix(".txt"), stored_tiles(folder) is not None

    def work() -> None:
        os.setsid()
        with messages.open("w") as stream:
            os.dup2(stream.fileno(), sys.stderr.fileno())
        scan(folder, mishap(rng) if mishap else [], resume)

    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join(timeout=300)
    assert process.pid
    try:
        os.killpg(process.pid, signal.SIGKILL)
    except ProcessLookupError:
        assert "Traceback" not in messages.read_text(), messages.read_text()
        return process.exitcode
    raise AssertionError("a process lingered")


def stored_tiles(folder: Path) -> list[Tile] | None:
    with Store(folder) as store:
        scans = earlier_scans(store, SLIDE)
        return current_tiles(store, scans[0].id) if scans else None


def tile_rows(folder: Path) -> int:
    with Store(folder) as store, store.read() as db:
        return db.execute(select(func.count(tiles.c.id))).scalar_one()


def vouch_for_their_glass(folder: Path, scan_id: int) -> bool:
    with Store(folder) as store:
        return can_be_known(stored_fields(store, scan_id))


def outcome(folder: Path) -> tuple[object, ...]:
    with Store(folder) as store:
        result = get_slide(store, SLIDE)
        cells = sorted(
            (round(cell.x_um, 2), round(cell.y_um, 2), cell.kind, cell.score, cell.flagged)
            for cell in list_cells(store, SLIDE)
        )
    return result.status, result.tiles_done, result.flagged, result.priority, cells


def trial(folder: Path, seed: int, unbroken: tuple[object, ...]) -> bool:
    """Whether the mishap cut the scan short. It may strike too late to."""
    rng = random.Random(seed)
    status = scan_apart(folder, MISHAPS[seed % len(MISHAPS)], rng)
    kept = [tile for tile in stored_tiles(folder) or [] if tile.good]
    rows_before = tile_rows(folder)
    if kept and not vouch_for_their_glass(folder, kept[0].scan_id):
        kept = []  # a few cells could be anyone's, so they are taken again
    assert scan_apart(folder, None, rng) == 0, folder.with_suffix(".txt").read_text()
    assert tile_rows(folder) - rows_before == TILES - len(kept), "not only the missing were taken"
    assert outcome(folder) == unbroken, "the result differs"
    return status != 0


def soak(trials: int) -> tuple[list[str], int]:
    """What went wrong, and how many scans were cut short."""
    failures, cut_short = [], 0
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        os.environ["PAPSCAN_HOME"] = str(root / "home")
        with suppress(SystemExit):
            scan(root / "unbroken", [])
        unbroken = outcome(root / "unbroken")
        for seed in range(trials):
            try:
                cut_short += trial(root / str(seed), seed, unbroken)
            except AssertionError as error:
                failures.append(f"Seed {seed}, {MISHAPS[seed % len(MISHAPS)].__name__}: {error}")
    return failures, cut_short


def measure(trials: int = 200) -> Iterator[Row]:
    failures, cut_short = soak(trials)
    yield Row(
        "Broken scans that resume to the unbroken result",
        f"{trials - len(failures)} of {trials}",
        f"{cut_short} were cut short",
        "all",
    )
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    for row in measure(*map(int, sys.argv[1:])):
        print(f"{row.what}: {row.measured}; {row.beside}.")
