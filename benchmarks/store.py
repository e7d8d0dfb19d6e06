"""Queries in a store of a thousand slides, all awaiting review, and the bytes that a cell takes.

One small simulated scan is multiplied in SQL, with whole rows; 1% of the cells are flagged.
"""

import math
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from benchmarks.table import Row, median_s
from scanner.profile.loading import load_profile
from scanner.store.cells import CellFilter, list_cells
from scanner.store.database import DATABASE_NAME, Store
from scanner.store.tiles import scan_folder
from scanner.workflows.reanalysis import reanalyze
from scanner.workflows.review import worklist
from scanner.workflows.scanning import scan_slide

SLIDES = 1000
CELLS_A_SLIDE = (1000, 10_000)

_BATCH = 1000
_ID_STEP = 1000
_QUERIES: dict[str, Callable[[Store], object]] = {
    "Worklist": worklist,
    "A slide's top 100 cells": lambda store: list(list_cells(store, "500", CellFilter(top=100))),
    "Top 100 flagged cells of all slides": lambda store: list(
        list_cells(store, None, CellFilter(flagged=True, top=100))
    ),
}


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Store(folder) as store:
        scan_slide(store, load_profile("simulated", ["scan.diameter_um=4000"]), "0")
        yield _size(store)
        _copy_slides(store)
        times_ms: dict[str, list[float]] = {name: [] for name in _QUERIES}
        for before, cells in zip((0, *CELLS_A_SLIDE), CELLS_A_SLIDE, strict=False):
            for _ in range((cells - before) // _BATCH):
                _add_cells(store)
            for name, query in _QUERIES.items():
                times_ms[name].append(1000 * median_s(partial(query, store)))
    few, many = (f"{SLIDES * cells / 1e6:g} million" for cells in CELLS_A_SLIDE)
    for name, (few_ms, many_ms) in times_ms.items():
        what = f"{name}, {SLIDES:,} slides and {many} cells"
        yield Row(what, f"{many_ms:.1f} ms", f"{few_ms:.1f} ms at {few}", "under 100 ms, the same")


def _size(store: Store) -> Row:
    """What a second run adds, its duplicates and indexes included, for each cell that it lists."""

    def size_bytes() -> int:
        with _connect(store) as db:
            return math.prod(
                db.execute("SELECT * FROM pragma_page_count, pragma_page_size").fetchone()
            )

    before_bytes = size_bytes()
    (result,) = reanalyze(store, ["0"]).screened
    per_cell = (size_bytes() - before_bytes) / result.cells
    return Row("Database for each cell of a run", f"{per_cell:.0f} bytes", "", "under 600")


def _connect(store: Store) -> closing[sqlite3.Connection]:
    db = sqlite3.connect(store.folder / DATABASE_NAME, isolation_level=None)
    db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -200000")
    return closing(db)


def _copy(db: sqlite3.Connection, table: str, source: str = "", **changed: str) -> None:
    """Insert the first slide's rows again for each other slide `n`, with their ids moved on."""
    values = {
        name: f"t.{name} + n * {_ID_STEP}" if name == "id" or name.endswith("_id") else f"t.{name}"
        for _, name, *_ in db.execute(f"PRAGMA table_info({table})").fetchall()
    } | changed
    db.execute(
        f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION SELECT n + 1 FROM copies WHERE n < {SLIDES}) "
        f"INSERT INTO {table} ({', '.join(values)}) "
        f"SELECT {', '.join(values.values())} FROM copies CROSS JOIN ({source or table}) AS t"
    )


def _copy_slides(store: Store) -> None:
    for number in range(1, SLIDES + 1):
        scan_folder(store, 1 + number * _ID_STEP).mkdir()
    with _connect(store) as db:
        _copy(db, "slides", barcode="n")
        for table in ("scans", "sites", "tiles", "runs", "screenings"):
            _copy(db, table)
        _copy(db, "summaries", priority="random() % 500 / 1e3 + 0.5", finished_at="'2999-01-01'")
        db.execute(
            "INSERT INTO cases SELECT id, id, id, 'Doe, Jane', '1980-02-13', NULL FROM slides"
        )


def _add_cells(store: Store) -> None:
    with _connect(store) as db:
        (last,) = db.execute("SELECT max(id) FROM cells").fetchone()
        batch = f"SELECT * FROM cells WHERE run_id = 2 LIMIT {_BATCH}"
        _copy(db, "cells", batch, id="NULL", score="random() % 500000 / 1e6 + 0.5")
        db.execute(
            "INSERT INTO marks (cell_id, run_id, duplicate, flagged, score) "
            "SELECT id, run_id, score <= 0.99, score > 0.99, iif(score > 0.99, score, NULL) "
            "FROM cells WHERE id > ? AND (score > 0.99 OR id % 7 = 0)",
            (last,),
        )
