"""`papscan slides` and `papscan cells`."""

from operator import attrgetter
from typing import Annotated

import typer

from scanner.cli.common import SlideArgument, StoreOption, say
from scanner.cli.output import Format, FormatOption, print_listing
from scanner.vocabulary import Kind, Status

app = typer.Typer()

_SLIDE_COLUMNS = (
    *("slide", "status", "tiles_planned", "tiles_done", "cells", "epithelial", "flagged"),
    *("priority", "simulated", "scanned_at", "scan", "run"),
)
_CELL_COLUMNS = (
    *("cell", "image", "x_px", "y_px", "x_um", "y_um", "kind", "score", "flagged"),
    *("clump", "area_um2", "cascade_score", "second_score", "dna_index", "simulated"),
)
_TOO_WIDE_FOR_A_TABLE = ("cascade_score", "second_score", "simulated")


@app.command()
def slides(store: StoreOption = None, form: FormatOption = Format.TABLE) -> None:
    """List slides, the most urgent first."""
    from scanner.store.database import NoStoreError, Store
    from scanner.store.slides import list_slides

    try:
        with Store(store, create=False) as opened:
            results = list_slides(opened)
    except NoStoreError as nothing_yet:
        say(str(nothing_yet))
        results = []
    print_listing(_SLIDE_COLUMNS, map(attrgetter(*_SLIDE_COLUMNS), results), form)


@app.command()
def cells(
    slide: SlideArgument,
    flagged: Annotated[bool, typer.Option("--flagged", help="Only flagged cells.")] = False,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None,
    top: Annotated[
        int | None, typer.Option(min=0, max=10**9, metavar="N", help="Only the first N.")
    ] = None,
    store: StoreOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List a slide's cells, the highest score first."""
    from scanner.store.cells import CellFilter, list_cells
    from scanner.store.database import Store
    from scanner.store.slides import get_slide

    hidden = _TOO_WIDE_FOR_A_TABLE if form is Format.TABLE else ()
    columns = [name for name in _CELL_COLUMNS if name not in hidden]
    with Store(store, create=False) as opened:
        result = get_slide(opened, slide)
        if result.simulated:
            say(f"Slide {result.slide} is simulated.")
        if result.status is not Status.COMPLETE:
            say(" ".join([f"Slide {result.slide} is {result.status}.", *result.notes]))
        found = list_cells(opened, slide, CellFilter(flagged=flagged, kind=kind, top=top))
        print_listing(columns, map(attrgetter(*columns), found), form)
