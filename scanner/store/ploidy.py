"""Points for a Feulgen slide's plot of nuclear area against DNA index."""

from dataclasses import dataclass

from sqlalchemy import select

from scanner.store.database import Store
from scanner.store.schema.results import cells, marks

_HIGHEST, _SAMPLED = 500, 1500


@dataclass(frozen=True)
class DnaPoint:
    cell: int
    area_um2: float
    dna_index: float


def dna_points(store: Store, run_id: int | None) -> list[DnaPoint]:
    """The cells with the most DNA, and an even sample of the rest, which would only overprint."""
    query = (
        select(cells.c.id, cells.c.area_um2, cells.c.dna_index)
        .outerjoin(marks, marks.c.cell_id == cells.c.id)
        .where(cells.c.run_id == run_id, cells.c.dna_index.is_not(None))
        .where(marks.c.duplicate.is_not(True))
        .order_by(cells.c.dna_index.desc())
    )
    with store.read() as db:
        rows = db.execute(query).all()
    step = len(rows) // _SAMPLED + 1
    return [DnaPoint(*row) for row in (*rows[:_HIGHEST], *rows[_HIGHEST::step])]
