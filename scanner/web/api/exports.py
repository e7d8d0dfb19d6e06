"""Queries across slides, and a slide's files for other programs."""

import io
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Response
from fastapi.responses import FileResponse
from pydantic import Field, with_config

from scanner.errors import InputError
from scanner.exports.spreadsheet import write_csv
from scanner.store.cases import slide_ids
from scanner.store.cells import LISTED_COLUMNS, Cell, CellFilter, list_cells
from scanner.web.context import PATHOLOGISTS, Barcode, Form, Here, Line, Person, Workstation
from scanner.workflows.exporting import export_slide

router = APIRouter(tags=["queries and exports"], dependencies=[PATHOLOGISTS])

MAX_LISTED_ROWS = 2000
MAX_CSV_ROWS = 250_000

_one_export_at_a_time = threading.Lock()


@with_config(Form.model_config)
@dataclass(frozen=True)
class CellQuery(CellFilter):
    """The filters of `papscan cells`. Without a slide, it looks through all of them."""

    slide: Line | None = None
    top: Annotated[int, Field(ge=1, le=MAX_CSV_ROWS)] | None = None

    def run(self, here: Workstation, at_most: int) -> list[Cell]:
        capped = replace(self, top=min(self.top or at_most, at_most))
        return list(list_cells(here.store, self.slide, capped))


@router.post("/cells")
def query_cells(query: CellQuery, here: Here) -> list[dict[str, Any]]:
    """Up to 2,000 rows of `papscan cells`, each also with its `slide_id` and place in a tile."""
    found, id_of = query.run(here, MAX_LISTED_ROWS), slide_ids(here.store)
    return [cell._asdict() | {"slide_id": id_of[cell.slide]} for cell in found]


@router.post("/cells.csv", response_class=Response)
def save_cells(query: CellQuery, person: Person, here: Here) -> Response:
    """Every matching cell."""
    found = query.run(here, MAX_CSV_ROWS + 1)
    if len(found) > MAX_CSV_ROWS:
        raise InputError(
            f"More than {MAX_CSV_ROWS:,} cells match.",
            "Narrow the query, or use `papscan cells --format csv`, which has no limit.",
        )
    here.log(person.username, "export cells", query.slide, rows=len(found))
    text = io.StringIO()
    write_csv(text, LISTED_COLUMNS, map(attrgetter(*LISTED_COLUMNS), found))
    return Response(text.getvalue().encode("utf-8-sig"), media_type="text/csv")


def _scratch_folder(here: Here) -> Iterator[Path]:
    """Beside the tiles, where there is room. It lasts until the response has been sent."""
    with tempfile.TemporaryDirectory(prefix="export-", dir=here.store.folder) as folder:
        yield Path(folder)


@router.get("/slides/{slide_id}/export/{ending}", response_class=FileResponse)
def export(
    barcode: Barcode,
    ending: Literal["ome.tif", "tif", "geojson", "csv"],
    person: Person,
    here: Here,
    folder: Annotated[Path, Depends(_scratch_folder)],
) -> FileResponse:
    """What `papscan export` writes. Any cautions come in the header X-Cautions."""
    file = folder / f"slide.{ending}"
    with _one_export_at_a_time:
        cautions = export_slide(here.store, barcode, file)
    here.log(person.username, "export slide", barcode, format=ending)
    return FileResponse(file, filename=file.name, headers={"X-Cautions": " ".join(cautions)})
