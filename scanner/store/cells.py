"""Queries for cells, on one slide or across them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import chain, islice
from typing import Any, NamedTuple

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Select,
    bindparam,
    exists,
    false,
    func,
    null,
    select,
    true,
)

from scanner.errors import InputError, NotFoundError
from scanner.store.database import Store
from scanner.store.schema.glass import scans, sites, slides, tiles
from scanner.store.schema.people import place_cells, places, verdicts
from scanner.store.schema.results import cells, marks, runs, screenings
from scanner.store.slides import get_slide, shown_runs
from scanner.store.terms import Verdict
from scanner.store.verdicts import gravest_first, stands
from scanner.vocabulary import Kind


class Cell(NamedTuple):
    """Only a query by verdict gives cells that the machine missed. They have no id or measures."""

    cell: int
    image: str
    """The imported file's name, or a scanned tile's path in the store."""
    x_px: float
    y_px: float
    """In that image."""
    x_um: float
    y_um: float
    """On the slide."""
    kind: str
    score: float
    flagged: bool
    clump: bool
    area_um2: float
    cascade_score: float
    second_score: float | None
    dna_index: float | None
    simulated: bool
    tile: int
    tile_x_px: float
    tile_y_px: float
    """In the stored tile, which differs from the image only where a large one was cut up."""
    slide: str
    verdict: str | None
    grade: str | None
    """The gravest that stands, if people differ."""


LISTED_COLUMNS = (
    *("cell", "image", "x_px", "y_px", "x_um", "y_um", "kind", "score", "flagged", "clump"),
    *("area_um2", "cascade_score", "second_score", "dna_index", "simulated"),
    *("slide", "verdict", "grade"),
)


@dataclass(frozen=True)
class CellFilter:
    """Every bound is inclusive."""

    flagged: bool = False
    kind: Kind | None = None
    top: int | None = None
    clump: bool = False
    min_score: float | None = None
    max_score: float | None = None
    min_area_um2: float | None = None
    max_area_um2: float | None = None
    min_dna_index: float | None = None
    max_dna_index: float | None = None
    verdict: Verdict | None = None
    """Anyone's that stands."""
    since: date | None = None
    until: date | None = None
    """The day of the scan, in this computer's time zone."""

    def __post_init__(self) -> None:
        for day in (self.since, self.until):
            if day and not 1971 <= day.year <= 2999:
                raise InputError(f"No slide was scanned on {day}.", "Check its year.")
        ranges: dict[str, tuple[Any, Any]] = {"dates": (self.since, self.until)}
        ranges |= {name: self.bounds(name) for name in _RANGES}
        for name, (low, high) in ranges.items():
            if low != low or high != high:
                raise InputError(f"A bound on {name} is not a number.", "Give a number.")
            if low is not None and high is not None and low > high:
                raise InputError(
                    f"The range of {name} runs from {low} down to {high}.", "Swap them."
                )

    def bounds(self, column: str) -> tuple[float | None, float | None]:
        return getattr(self, f"min_{column}"), getattr(self, f"max_{column}")


_RANGES = ("score", "area_um2", "dna_index")


def list_cells(store: Store, barcode: str | None, only: CellFilter | None = None) -> Iterator[Cell]:
    """The cells of a slide, or with None of every slide: each once, the highest score first."""
    only = only or CellFilter()
    chosen = _scanned_within(only)
    if barcode is not None:
        chosen.append(slides.c.barcode == get_slide(store, barcode).slide)
    shown = shown_runs().with_only_columns(runs.c.id).where(runs.c.id.is_not(None), *chosen)
    with store.read() as db:
        run_ids = list(db.scalars(shown))
    found = _fetch(store, _select_matching(run_ids, only))
    if only.verdict and not (only.flagged or _measured(only)):
        found = chain(found, _fetch(store, _select_missed(run_ids, only.verdict).where(*chosen)))
    return islice(found, only.top)


def gallery_cells(store: Store, run_id: int) -> list[Cell]:
    """The cells that a reviewer should see first, in order."""
    query = select_cells().where(marks.c.run_id == run_id, marks.c.gallery_rank > 0)
    return list(_fetch(store, query.order_by(marks.c.gallery_rank)))


def cells_by_id(store: Store, cell_ids: list[int]) -> dict[int, Cell]:
    query = select_cells().where(cells.c.id.in_(cell_ids))
    return {cell.cell: cell for cell in _fetch(store, query)}


def get_cell(store: Store, barcode: str, cell_id: int) -> Cell:
    """A cell from any run of that slide."""
    slide = slides.c.barcode == get_slide(store, barcode).slide
    query = select_cells().where(cells.c.id == cell_id, slide)
    found = list(_fetch(store, query))
    if not found:
        raise NotFoundError(
            f"Slide '{barcode}' has no cell {cell_id}.", "`papscan cells` lists the ones it has."
        )
    return found[0]


def select_cells() -> Select[Any]:
    """Rows for `Cell`, duplicates included."""
    screened = (screenings.c.run_id == cells.c.run_id) & (screenings.c.tile_id == cells.c.tile_id)
    measures: dict[str, Any] = {name: cells.c[name] for name in _MEASURES} | {"cell": cells.c.id}
    measures["flagged"] = func.coalesce(marks.c.flagged, false(), type_=Boolean)
    return (
        _select_located(cells, place_cells.c.place_id, measures)
        .join(screenings, screened)
        .outerjoin(marks, marks.c.cell_id == cells.c.id)
        .outerjoin(place_cells, place_cells.c.cell_id == cells.c.id)
    )


_MEASURES = ("kind", "score", "clump", "area_um2", "cascade_score", "second_score", "dna_index")


def _select_located(points: Any, place_id: Any, measures: dict[str, Any]) -> Select[Any]:
    """`Cell` rows for a table of points in tiles. The caller joins `screenings`."""
    x_px, y_px = points.c.x_px, points.c.y_px
    dx_um, dy_um = (func.coalesce(screenings.c[f"shift_{axis}_um"], 0.0) for axis in "xy")

    def standing(column: ColumnElement[str]) -> ColumnElement[str]:
        said = select(column).where(verdicts.c.place_id == place_id, stands())
        return said.order_by(*gravest_first()).limit(1).scalar_subquery()

    columns = measures | {
        "image": func.coalesce(sites.c.image, tiles.c.path),
        "x_px": x_px + sites.c.offset_x_px,
        "y_px": y_px + sites.c.offset_y_px,
        "x_um": tiles.c.xx * x_px + tiles.c.xy * y_px + tiles.c.x0 + dx_um,
        "y_um": tiles.c.yx * x_px + tiles.c.yy * y_px + tiles.c.y0 + dy_um,
        "simulated": scans.c.simulated,
        "tile": points.c.tile_id,
        "tile_x_px": x_px,
        "tile_y_px": y_px,
        "slide": slides.c.barcode,
        "verdict": standing(verdicts.c.verdict),
        "grade": standing(verdicts.c.grade),
    }
    return (
        select(*(columns[name].label(name) for name in Cell._fields))
        .select_from(points)
        .join(tiles, tiles.c.id == points.c.tile_id)
        .join(sites, sites.c.id == tiles.c.site_id)
        .join(scans, scans.c.id == sites.c.scan_id)
        .join(slides, slides.c.id == scans.c.slide_id)
    )


def _select_matching(run_ids: list[int], only: CellFilter) -> Select[Any]:
    """Each kind of query starts from its own small index; "+ 0" keeps SQLite off the others."""
    score, conditions = cells.c.score, _measured(only)
    if only.flagged:
        conditions.append(marks.c.flagged == true())
    if only.verdict:
        judged = select(place_cells.c.cell_id).where(
            _is_judged(place_cells.c.place_id, only.verdict)
        )
        conditions += [cells.c.id.in_(judged), (cells.c.run_id + 0).in_(_listed(run_ids))]
    elif only.flagged and len(run_ids) == 1:
        conditions.append(marks.c.run_id == run_ids[0])
    elif only.flagged:
        score = marks.c.score
        conditions += [score.is_not(None), (marks.c.run_id + 0).in_(_listed(run_ids))]
    else:
        conditions.append(cells.c.run_id.in_(_listed(run_ids)))
        if only.top and len(run_ids) > 1:
            conditions.append(cells.c.score >= _lowest_of_top(conditions, only.top))
    # Ties go by place, since ids depend on which tile finished first.
    order = (score.desc(), sites.c.scan_id, sites.c.number, cells.c.id)
    distinct = marks.c.duplicate.is_not(True)
    return select_cells().where(distinct, *conditions).order_by(*order).limit(only.top)


def _lowest_of_top(conditions: list[ColumnElement[bool]], top: int) -> ColumnElement[float]:
    """With no joins in the way, SQLite reads only the head of each run's index."""
    duplicate = exists().where(marks.c.cell_id == cells.c.id, marks.c.duplicate).correlate(cells)
    scores = select(cells.c.score).where(*conditions, ~duplicate).order_by(cells.c.score.desc())
    return select(func.min(scores.limit(top).subquery().c.score)).scalar_subquery()


def _select_missed(run_ids: list[int], verdict: Verdict) -> Select[Any]:
    """Judged places where the shown run has no cell: marked by a person, or on another scan."""
    found = select(place_cells.c.place_id).where((place_cells.c.run_id + 0).in_(_listed(run_ids)))
    screened = (screenings.c.tile_id == tiles.c.id) & (screenings.c.run_id + 0).in_(
        _listed(run_ids)
    )
    measures = dict.fromkeys(("cell", *_MEASURES), null()) | {"flagged": false(), "clump": false()}
    return (
        _select_located(places, places.c.id, measures)
        .outerjoin(screenings, screened)
        .where(_is_judged(places.c.id, verdict), places.c.id.not_in(found))
        .where(scans.c.voided_at.is_(None))
        .order_by(places.c.id)
    )


def _is_judged(place_id: ColumnElement[int], verdict: Verdict) -> ColumnElement[bool]:
    return place_id.in_(select(verdicts.c.place_id).where(verdicts.c.verdict == verdict, stands()))


def _measured(only: CellFilter) -> list[ColumnElement[bool]]:
    conditions = [cells.c.kind == only.kind] if only.kind else []
    if only.clump:
        conditions.append(cells.c.clump == true())
    for name in _RANGES:
        low, high = only.bounds(name)
        conditions += [] if low is None else [cells.c[name] >= low]
        conditions += [] if high is None else [cells.c[name] <= high]
    return conditions


def _scanned_within(only: CellFilter) -> list[ColumnElement[bool]]:
    conditions = []
    if only.since:
        conditions.append(scans.c.started_at >= datetime.combine(only.since, time.min))
    if only.until:
        conditions.append(scans.c.started_at <= datetime.combine(only.until, time.max))
    return conditions


def _listed(ids: list[int]) -> Any:
    """Written into the statement, since SQLite limits the number of parameters."""
    return bindparam(None, ids, expanding=True, literal_execute=True)


def _fetch(store: Store, query: Select[Any]) -> Iterator[Cell]:
    with store.read() as db:
        yield from map(Cell._make, db.execute(query).yield_per(1000))
