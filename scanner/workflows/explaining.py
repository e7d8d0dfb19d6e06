"""Why a cell scored as it did, worked out again from its stored features and its run's model."""

from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import select

from scanner.classifiers.cascade import Cascade
from scanner.errors import NotFoundError
from scanner.features.names import FEATURES
from scanner.store.database import Store
from scanner.store.outlines import unpack_outline
from scanner.store.runs import recipe_of
from scanner.store.schema.results import cells, runs, summaries
from scanner.store.tiles import get_tile

DRIVERS_SHOWN = 6


@dataclass(frozen=True)
class Measure:
    value: float
    normal: float | None
    """The median of the slide's own normal nuclei, once the run has been summed up."""


@dataclass(frozen=True)
class TreeTest:
    feature: str
    value: float
    threshold: float


@dataclass(frozen=True)
class Push:
    feature: str
    value: float
    log_odds: float
    """Against an average nucleus; positive is towards abnormal."""


@dataclass(frozen=True)
class Explanation:
    area_um2: Measure
    density_od: Measure
    cascade_score: float
    second_score: float | None
    path: list[TreeTest]
    drivers: list[Push]
    outline_um: list[tuple[float, float]]
    """About the nucleus's centre, along the slide's axes."""


def explain_cell(store: Store, cell_id: int) -> Explanation:
    query = (
        select(cells, runs.c.model_sha256, summaries.c.details)
        .join_from(cells, runs, runs.c.id == cells.c.run_id)
        .outerjoin(summaries, summaries.c.run_id == cells.c.run_id)
    )
    with store.read() as db:
        cell = db.execute(query.where(cells.c.id == cell_id)).first()
    if cell is None:
        raise NotFoundError(f"The store has no cell {cell_id}.", "Open the slide again.")
    cascade = _cascade_of(store, cell.run_id, cell.model_sha256)
    features = [cell._mapping[name] for name in FEATURES]
    details = cell.details or {}
    turn = get_tile(store, cell.tile_id).placement.linear
    return Explanation(
        area_um2=Measure(cell.area_um2, details.get("reference_area_um2")),
        density_od=Measure(cell.density_od, details.get("reference_density_od")),
        cascade_score=cell.cascade_score,
        second_score=cell.second_score,
        path=[TreeTest(*step) for step in cascade.path(features)],
        drivers=[Push(*driver) for driver in cascade.drivers(features)[:DRIVERS_SHOWN]],
        outline_um=[turn(x - cell.x_px, y - cell.y_px) for x, y in unpack_outline(cell.outline)],
    )


@lru_cache(maxsize=8)
def _cascade_of(store: Store, run_id: int, model_sha256: str) -> Cascade:
    """The hash is part of the key, since a deleted run's number may be given out again."""
    return recipe_of(store, run_id).cascade
