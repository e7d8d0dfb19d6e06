"""Runs: their recipes, the tiles that still wait, and each tile's cells."""

from importlib.metadata import version
from itertools import chain, repeat

from sqlalchemy import Connection, Integer, bindparam, delete, exists, func, insert, literal, select

from scanner.classifiers.model import Model
from scanner.profile.analysis import AnalysisSettings
from scanner.screening.recipe import Recipe
from scanner.screening.result import Screening
from scanner.store.database import Store
from scanner.store.outlines import pack_outlines
from scanner.store.schema.glass import sites, tiles
from scanner.store.schema.people import reports
from scanner.store.schema.results import (
    MILLIONTHS,
    cells,
    marks,
    model_files,
    runs,
    screenings,
    summaries,
)
from scanner.store.tiles import Tile, is_current, select_tiles
from scanner.vocabulary import KINDS

_CELL_COLUMNS = (
    *("run_id", "tile_id", "x_px", "y_px", "kind", "score", "cascade_score", "second_score"),
    *("clump", "outline", *MILLIONTHS),
)
_ROWS_A_STATEMENT = 32

# Built once, since building a statement costs more than running one of these.
_RUN, _TILE = bindparam("run", type_=Integer), bindparam("tile", type_=Integer)
_WAITING = (
    select_tiles()
    .join(runs, runs.c.scan_id == sites.c.scan_id)
    .where(runs.c.id == _RUN, tiles.c.id > _TILE, is_current())
    .where(~exists().where(screenings.c.run_id == _RUN, screenings.c.tile_id == tiles.c.id))
    .order_by(tiles.c.id)
)
_CLAIM = insert(screenings).prefix_with("OR IGNORE")
_FLAG = insert(marks).from_select(
    ["cell_id", "run_id", "flagged", "score"],
    select(cells.c.id, cells.c.run_id, literal(True), cells.c.score).where(
        cells.c.tile_id == _TILE,
        cells.c.run_id + 0 == _RUN,  # "+ 0" keeps SQLite on the tile's index
        cells.c.score >= bindparam("threshold"),
    ),
)


def start_run(store: Store, scan_id: int, recipe: Recipe) -> int:
    """Add a run, and keep its model so that the result can be reproduced."""
    model = recipe.model
    files = [
        {"model_sha256": model.sha256, "name": name, "content": content}
        for name, content in model.files.items()
    ]
    run = insert(runs).values(
        scan_id=scan_id,
        settings=recipe.settings.model_dump(mode="json"),
        model_sha256=model.sha256,
        software_version=version("papscan"),
    )
    with store.write() as db:
        db.execute(insert(model_files).prefix_with("OR IGNORE"), files)
        return db.execute(run.returning(runs.c.id)).scalar_one()


def newest_run(store: Store, scan_id: int) -> int | None:
    with store.read() as db:
        return db.scalar(select(func.max(runs.c.id)).where(runs.c.scan_id == scan_id))


def run_is_signed(store: Store, run_id: int) -> bool:
    """A signed run must stay as it is: further work on its scan goes into a new run."""
    with store.read() as db:
        return db.scalar(select(reports.c.id).where(reports.c.run_id == run_id)) is not None


def unsigned_run(store: Store, scan_id: int, recipe: Recipe) -> int:
    """The run that takes a scan's further tiles: its newest, or a new one if that is signed."""
    run_id = newest_run(store, scan_id)
    if run_id is None or run_is_signed(store, run_id):
        return start_run(store, scan_id, recipe)
    return run_id


def scan_of(store: Store, run_id: int) -> int:
    with store.read() as db:
        return db.execute(select(runs.c.scan_id).where(runs.c.id == run_id)).scalar_one()


def recipe_of(store: Store, run_id: int) -> Recipe:
    with store.read() as db:
        run = db.execute(select(runs).where(runs.c.id == run_id)).one()
        rows = db.execute(select(model_files).where(model_files.c.model_sha256 == run.model_sha256))
        model = Model({row.name: row.content for row in rows})
    return Recipe(AnalysisSettings.model_validate(run.settings), model)


def reopen_run(store: Store, run_id: int) -> None:
    """Withdraw the summary, which more tiles would outdate, and let failed tiles try again."""
    failed = (screenings.c.run_id == run_id) & screenings.c.problem.is_not(None)
    with store.write() as db:
        db.execute(delete(summaries).where(summaries.c.run_id == run_id))
        db.execute(delete(screenings).where(failed))


def waiting_tiles(store: Store, run_id: int, after_tile_id: int = 0) -> list[Tile]:
    """The run's unscreened tiles, oldest first."""
    with store.read() as db:
        rows = db.execute(_WAITING, {"run": run_id, "tile": after_tile_id})
        return [Tile.from_row(row) for row in rows]


def screening_progress(store: Store, run_id: int) -> tuple[int, int]:
    """How many sites have a screened tile, and how many are planned."""
    done = select(func.count(tiles.c.site_id.distinct())).join(screenings)
    planned = select(func.count(sites.c.id)).join(runs, runs.c.scan_id == sites.c.scan_id)
    with store.read() as db:
        return (
            db.execute(done.where(screenings.c.run_id == run_id)).scalar_one(),
            db.execute(planned.where(runs.c.id == run_id)).scalar_one(),
        )


def save_screening(
    store: Store, run_id: int, tile_id: int, found: Screening, flag_threshold: float
) -> None:
    """Commit one tile's cells whole. Their flags stand until the summary settles them."""
    rows = list(
        zip(
            repeat(run_id),
            repeat(tile_id),
            found.x_px.tolist(),
            found.y_px.tolist(),
            [KINDS[index].value for index in found.kind.tolist()],
            found.score.tolist(),
            found.cascade_score.tolist(),
            found.second_score.tolist(),  # SQLite stores NaN as NULL
            found.clump.tolist(),
            pack_outlines(found.outlines),
            *(found.features.T.astype(float) * 1e6).round().astype("int64").tolist(),
        )
    )
    with store.write() as db:
        if _claim(db, run_id, tile_id, cell_count=len(rows), evidence=found.evidence):
            _insert_cells(db, rows)
            db.execute(_FLAG, {"run": run_id, "tile": tile_id, "threshold": flag_threshold})


def save_failure(store: Store, run_id: int, tile_id: int, problem: str) -> None:
    with store.write() as db:
        _claim(db, run_id, tile_id, cell_count=0, evidence={}, problem=problem)


def _claim(db: Connection, run_id: int, tile_id: int, **values: object) -> bool:
    """Record a screening, unless another process got there first."""
    return db.execute(_CLAIM, {"run_id": run_id, "tile_id": tile_id, **values}).rowcount == 1


def _insert_cells(db: Connection, rows: list[tuple[object, ...]]) -> None:
    """Straight to the driver, many rows a statement: each statement waits for the GIL again."""
    head = f"INSERT INTO cells ({', '.join(_CELL_COLUMNS)}) VALUES "
    blanks = f"({','.join('?' * len(_CELL_COLUMNS))})"
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        batch = rows[start : start + _ROWS_A_STATEMENT]
        db.exec_driver_sql(head + ",".join([blanks] * len(batch)), tuple(chain(*batch)))
