"""Whole processes, as a person at a terminal waits for them."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from PIL import Image

from benchmarks.mosaics import UM_PER_PX, mosaics
from benchmarks.table import PAPSCAN, Row, median_s, run
from scanner import api

_REPEATS = 7


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = ("--store", folder / "store")
        Image.fromarray(next(mosaics(1))[:512, :512]).save(field := folder / "field.png")
        analyze = ("analyze", field, "--um-per-px", UM_PER_PX, "--slide")

        cold = run(*PAPSCAN, *analyze, "cold", *store, NUMBA_CACHE_DIR=str(folder / "compiled"))
        yield Row("`analyze`, the first run after installing", f"{cold.wall_s:.0f} s")

        run(*PAPSCAN, "demo", "--set", "scan.diameter_um=1000", *store)
        demo = run(*PAPSCAN, "demo", *store)
        yield Row("`demo`", f"{demo.wall_s:.1f} s, {demo.peak_mb:.0f} MB", target="under 60 s")

        slides = count()
        for what, words, target in (
            ("`--help`", lambda: ["--help"], "2.5x at most"),
            ("`slides`", lambda: ["slides", *store], "2.5x at most"),
            ("`cells --top 30`", lambda: ["cells", "DEMO", "--top", 30, *store], "2.5x at most"),
            ("`analyze`, one 512 px field", lambda: [*analyze, next(slides), *store], "7x at most"),
        ):
            pairs_s = [(_floor_s(), run(*PAPSCAN, *words()).wall_s) for _ in range(_REPEATS)]
            floor_s, ours_s = map(statistics.median, zip(*pairs_s, strict=True))
            beside = f"{ours_s / floor_s:.1f}x `import sqlalchemy.orm`"
            yield Row(what, f"{ours_s:.2f} s", beside, target)

        for form in ("table", "csv", "json"):
            used = run(*PAPSCAN, "cells", "DEMO", "--format", form, *store)
            yield Row(
                f"`cells`, a whole slide as {form}", f"{used.wall_s:.1f} s, {used.peak_mb:.0f} MB"
            )
        yield from _python(folder / "store", field)


def _floor_s() -> float:
    return run(sys.executable, "-c", "import sqlalchemy.orm").wall_s


def _python(folder: Path, field: Path) -> Iterator[Row]:
    barcodes, top = (f"P{number}" for number in count()), api.CellFilter(top=30)
    with api.Store(folder) as store:
        jobs = {
            "`analyze_images`, one 512 px field": lambda: api.analyze_images(
                store, [field], next(barcodes), UM_PER_PX
            ),
            "`list_slides`": lambda: api.list_slides(store),
            "`list_cells`, top 30": lambda: list(api.list_cells(store, "DEMO", top)),
        }
        for what, job in jobs.items():
            yield Row(f"Python: {what}", f"{1000 * median_s(job):.0f} ms")
