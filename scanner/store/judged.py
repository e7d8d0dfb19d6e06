"""The places on which a verdict stands, with everyone's word on each."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import select

from scanner.store.database import Store
from scanner.store.places import Layout, places_of
from scanner.store.schema.glass import sites, tiles
from scanner.store.schema.people import place_cells, places, verdicts
from scanner.store.schema.results import cells
from scanner.store.verdicts import Given, gravest_first, select_given, stands


class Judged(NamedTuple):
    place: int
    tile: int
    x_px: float
    y_px: float
    x_um: float
    y_um: float
    cell: int | None
    """What the run found there. None for a cell that it missed."""
    verdict: str
    grade: str | None
    """Of the gravest verdict."""
    by: list[Given]


def judged_places(store: Store, scan_id: int, run_id: int | None) -> list[Judged]:
    in_scan = select_given().select_from(verdicts.join(places).join(tiles).join(sites))
    in_scan = in_scan.where(sites.c.scan_id == scan_id)
    links = select(place_cells.c.place_id, place_cells.c.cell_id)
    said = defaultdict(list)
    with store.read() as db:
        for row in db.execute(in_scan.where(stands()).order_by(None).order_by(*gravest_first())):
            said[row.place_id].append(Given(*row))
        if not said:
            return []
        points, layout = places_of(db, scan_id), Layout(db, scan_id, run_id)
        cell_of = {
            row.place_id: row.cell_id
            for row in db.execute(links.where(place_cells.c.run_id == run_id))
        }
    return [
        Judged(
            place,
            *points[place],
            *layout.on_slide_um(points[place]),
            cell=cell_of.get(place),
            verdict=by[0].verdict,
            grade=by[0].grade,
            by=by,
        )
        for place, by in sorted(said.items())
    ]


def run_of_cell(store: Store, cell_id: int) -> int:
    with store.read() as db:
        return db.execute(select(cells.c.run_id).where(cells.c.id == cell_id)).scalar_one()
