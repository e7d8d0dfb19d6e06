"""Queries for cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Boolean, Select, false, func, select

from scanner.errors import NotFoundError
from scanner.store.database import Store
from scanner.store.schema.glass import scans, sites, slides, tiles
from scanner.store.schema.results import cells, marks, screenings
from scanner.store.slides import get_slide
from scanner.vocabulary import Kind


class Cell(NamedTuple):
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


@dataclass(frozen=True)
class CellFilter:
    flagged: bool = False
    kind: Kind | None = None
    top: int | None = None


def list_cells(store: Store, barcode: str, only: CellFilter | None = None) -> Iterator[Cell]:
    """A slide's cells, each once, the highest score first."""
    only = only or CellFilter()
    query = select_cells().where(cells.c.run_id == get_slide(store, barcode).run)
    query = query.where(marks.c.duplicate.is_not(True))
    if only.flagged:
        query = query.where(marks.c.flagged, marks.c.run_id == cells.c.run_id)
    if only.kind:
        query = query.where(cells.c.kind == only.kind)
    # Ties go by place, since ids depend on which tile finished first.
    order = (cells.c.score.desc(), sites.c.number, cells.c.id)
    return _fetch(store, query.order_by(*order).limit(only.top))


def gallery_cells(store: Store, run_id: int) -> list[Cell]:
    """The cells that a reviewer should see first, in order."""
    query = select_cells().where(marks.c.run_id == run_id, marks.c.gallery_rank > 0)
    return list(_fetch(store, query.order_by(marks.c.gallery_rank)))


def get_cell(store: Store, barcode: str, cell_id: int) -> Cell:
    """A cell from any run of that slide."""
    slide = slides.c.barcode == get_slide(store, barcode).slide
    query = select_cells().join(slides).where(cells.c.id == cell_id, slide)
    found = list(_fetch(store, query))
    if not found:
        raise NotFoundError(
            f"Slide '{barcode}' has no cell {cell_id}.", "`papscan cells` lists the ones it has."
        )
    return found[0]


def select_cells() -> Select[Any]:
    """Rows for `Cell`, duplicates included."""
    x_px, y_px = cells.c.x_px, cells.c.y_px
    screened = (screenings.c.run_id == cells.c.run_id) & (screenings.c.tile_id == cells.c.tile_id)
    x_um = tiles.c.xx * x_px + tiles.c.xy * y_px + tiles.c.x0 + screenings.c.shift_x_um
    y_um = tiles.c.yx * x_px + tiles.c.yy * y_px + tiles.c.y0 + screenings.c.shift_y_um
    return (
        select(
            cells.c.id.label("cell"),
            func.coalesce(sites.c.image, tiles.c.path).label("image"),
            (x_px + sites.c.offset_x_px).label("x_px"),
            (y_px + sites.c.offset_y_px).label("y_px"),
            x_um.label("x_um"),
            y_um.label("y_um"),
            cells.c.kind,
            cells.c.score,
            func.coalesce(marks.c.flagged, false(), type_=Boolean).label("flagged"),
            cells.c.clump,
            cells.c.area_um2,
            cells.c.cascade_score,
            cells.c.second_score,
            cells.c.dna_index,
            scans.c.simulated,
            cells.c.tile_id.label("tile"),
            x_px.label("tile_x_px"),
            y_px.label("tile_y_px"),
        )
        .select_from(cells)
        .join(tiles, tiles.c.id == cells.c.tile_id)
        .join(sites, sites.c.id == tiles.c.site_id)
        .join(scans, scans.c.id == sites.c.scan_id)
        .join(screenings, screened)
        .outerjoin(marks, marks.c.cell_id == cells.c.id)
    )


def _fetch(store: Store, query: Select[Any]) -> Iterator[Cell]:
    with store.read() as db:
        yield from map(Cell._make, db.execute(query))
