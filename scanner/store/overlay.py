"""The nuclei in a box on the slide, for drawing over its picture."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select

from scanner.store.database import Store
from scanner.store.outlines import unpack_outline
from scanner.store.places import Layout
from scanner.store.schema.results import cells, marks


class Box(NamedTuple):
    left_um: float
    top_um: float
    right_um: float
    bottom_um: float


@dataclass(frozen=True)
class Outline:
    cell: int
    kind: str
    flagged: bool
    corners_um: list[tuple[float, float]]


def outlines_in(store: Store, layout: Layout, run_id: int, box: Box) -> list[Outline]:
    columns = (cells.c.id, cells.c.tile_id, cells.c.x_px, cells.c.y_px, cells.c.kind)
    query = (
        select(*columns, marks.c.flagged, cells.c.outline)
        .outerjoin(marks, marks.c.cell_id == cells.c.id)
        .where(cells.c.tile_id.in_(layout.meeting(*box)))
        .where(cells.c.run_id + 0 == run_id, marks.c.duplicate.is_not(True))
    )
    with store.read() as db:
        rows = db.execute(query).all()
    found = []
    for cell_id, tile_id, x_px, y_px, kind, flagged, packed in rows:
        placement = layout.placement(tile_id)
        x_um, y_um = placement(x_px, y_px)
        if box.left_um <= x_um <= box.right_um and box.top_um <= y_um <= box.bottom_um:
            corners = (placement(*corner) for corner in unpack_outline(packed))
            rounded = [(round(x, 1), round(y, 1)) for x, y in corners]
            found.append(Outline(cell_id, kind, bool(flagged), rounded))
    return found
