"""A run's cells with all that is stored about them, for exports."""

from collections.abc import Generator
from typing import NamedTuple

from scanner.features.names import FEATURES
from scanner.store.cells import Cell, select_cells
from scanner.store.database import Store
from scanner.store.schema.glass import sites
from scanner.store.schema.results import cells, marks

MORE_FEATURES = tuple(name for name in FEATURES if name not in Cell._fields)


class MeasuredCell(NamedTuple):
    cell: Cell
    outline: bytes
    more_features: tuple[float, ...]


def measured_cells(store: Store, run_id: int | None) -> Generator[MeasuredCell]:
    """Each cell once, the highest score first."""
    query = (
        select_cells()
        .add_columns(cells.c.outline, *(cells.c[name] for name in MORE_FEATURES))
        .where(cells.c.run_id == run_id, marks.c.duplicate.is_not(True))
        .order_by(cells.c.score.desc(), sites.c.number, cells.c.id)
    )
    end = len(Cell._fields)
    with store.read() as db:
        for row in db.execute(query):
            yield MeasuredCell(Cell._make(row[:end]), row[end], row[end + 1 :])
