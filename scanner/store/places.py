"""Places that people have judged, and the cell that each run found there."""

import math
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from scanner.geometry import Transform
from scanner.store.schema.glass import sites, tiles
from scanner.store.schema.people import place_cells, places
from scanner.store.schema.results import cells, marks, runs, screenings

SAME_NUCLEUS_UM = 4.0
"""Two points this close are on one nucleus; a normal one is about 7 um across."""


class Point(NamedTuple):
    tile: int
    x_px: float
    y_px: float


class Layout:
    """Where each of a scan's tiles lies on the slide, as a run registered them."""

    def __init__(self, db: Connection, scan_id: int, run_id: int | None) -> None:
        screened = (screenings.c.tile_id == tiles.c.id) & (screenings.c.run_id == run_id)
        size = (tiles.c.id, tiles.c.width_px, tiles.c.height_px)
        shift = (screenings.c.shift_x_um, screenings.c.shift_y_um)
        query = (
            select(*size, *shift, *(tiles.c[name] for name in Transform._fields))
            .select_from(sites.join(tiles).outerjoin(screenings, screened))
            .where(sites.c.scan_id == scan_id)
            .order_by(tiles.c.lost, tiles.c.fault.is_not(None), tiles.c.id.desc())
        )
        self._tiles = {
            tile: (Transform(*placement).shifted(dx_um or 0.0, dy_um or 0.0), width, height)
            for tile, width, height, dx_um, dy_um, *placement in db.execute(query)
        }

    def placement(self, tile_id: int) -> Transform:
        return self._tiles[tile_id][0]

    def on_slide_um(self, point: Point) -> tuple[float, float]:
        return self.placement(point.tile)(point.x_px, point.y_px)

    def in_tiles(self, x_um: float, y_um: float) -> list[Point]:
        """A position on the slide in each tile that shows it, the best take first."""
        points = []
        for tile in self.meeting(x_um, y_um, x_um, y_um):
            placement, width, height = self._tiles[tile]
            x_px, y_px = placement.inverse()(x_um, y_um)
            if -0.5 <= x_px < width - 0.5 and -0.5 <= y_px < height - 0.5:
                points.append(Point(tile, x_px, y_px))
        return points

    def meeting(
        self, left_um: float, top_um: float, right_um: float, bottom_um: float
    ) -> list[int]:
        """The tiles whose bounding boxes meet a box on the slide."""
        found = []
        for tile, (to_um, width, height) in self._tiles.items():
            x_um, y_um = to_um((width - 1) / 2, (height - 1) / 2)
            dx_um = (abs(to_um.xx) * width + abs(to_um.xy) * height) / 2
            dy_um = (abs(to_um.yx) * width + abs(to_um.yy) * height) / 2
            if (
                left_um - dx_um <= x_um <= right_um + dx_um
                and top_um - dy_um <= y_um <= bottom_um + dy_um
            ):
                found.append(tile)
        return found


def places_of(db: Connection, scan_id: int) -> dict[int, Point]:
    query = select(places).select_from(places.join(tiles).join(sites))
    query = query.where(sites.c.scan_id == scan_id)
    return {place: Point(*point) for place, *point in db.execute(query.order_by(places.c.id))}


def link_places(db: Connection, run_id: int) -> None:
    """Hand the scan's verdicts on to the cells that this run found at the same places."""
    scan_id = db.execute(select(runs.c.scan_id).where(runs.c.id == run_id)).scalar_one()
    db.execute(delete(place_cells).where(place_cells.c.run_id == run_id))
    if judged := places_of(db, scan_id):
        layout = Layout(db, scan_id, run_id)
        for place_id, point in judged.items():
            if cell_id := cell_at(db, layout, run_id, *layout.on_slide_um(point)):
                link(db, place_id, run_id, cell_id)


def link(db: Connection, place_id: int, run_id: int, cell_id: int) -> None:
    """A cell that two places claim stays with the first; the other is shown on its own."""
    row = {"place_id": place_id, "run_id": run_id, "cell_id": cell_id}
    db.execute(insert(place_cells).prefix_with("OR IGNORE"), row)


def cell_at(
    db: Connection, layout: Layout, run_id: int | None, x_um: float, y_um: float
) -> int | None:
    """The run's nearest cell, if the position is on its nucleus."""
    near = []
    for point in layout.in_tiles(x_um, y_um):
        um_per_px = layout.placement(point.tile).scale
        reach_px = SAME_NUCLEUS_UM / um_per_px
        query = (
            select(cells.c.id, cells.c.x_px, cells.c.y_px)
            .outerjoin(marks)
            .where(cells.c.tile_id == point.tile, cells.c.run_id + 0 == run_id)
            .where(cells.c.x_px.between(point.x_px - reach_px, point.x_px + reach_px))
            .where(marks.c.duplicate.is_not(True))
        )
        for cell_id, x_px, y_px in db.execute(query):
            near.append((math.dist((x_px, y_px), point[1:]) * um_per_px, cell_id))
    distance_um, nearest = min(near, default=(math.inf, None))
    return nearest if distance_um <= SAME_NUCLEUS_UM else None
