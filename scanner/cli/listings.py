"""`papscan slides` and `papscan cells`."""

from datetime import datetime
from operator import attrgetter
from typing import Annotated, Any

import typer

from scanner.cli.common import StoreOption, say
from scanner.cli.output import Format, FormatOption, print_listing
from scanner.store.terms import Verdict
from scanner.vocabulary import Kind, Status

app = typer.Typer()

_SLIDE_COLUMNS = (
    *("slide", "status", "tiles_planned", "tiles_done", "cells", "epithelial", "flagged"),
    *("priority", "simulated", "scanned_at", "scan", "run"),
)
_TOO_WIDE_FOR_A_TABLE = ("cascade_score", "second_score", "simulated", "slide")
_TOO_WIDE_ACROSS_SLIDES = ("cascade_score", "second_score", "image", "x_px", "y_px")


def _number(text: str) -> Any:
    return typer.Option(metavar="N", help=text)


def _day(text: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=text)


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
    slide: Annotated[
        str | None, typer.Argument(metavar="SLIDE", help="A barcode; else every slide.")
    ] = None,
    flagged: Annotated[bool, typer.Option("--flagged", help="Only flagged cells.")] = False,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None,
    top: Annotated[
        int | None, typer.Option(min=0, max=10**9, metavar="N", help="Only the first N.")
    ] = None,
    clump: Annotated[bool, typer.Option("--clump", help="Only clumps.")] = False,
    min_score: Annotated[float | None, _number("The lowest score, from 0 to 1.")] = None,
    max_score: Annotated[float | None, _number("The highest score.")] = None,
    min_area_um2: Annotated[float | None, _number("The smallest nuclear area.")] = None,
    max_area_um2: Annotated[float | None, _number("The largest nuclear area.")] = None,
    min_dna_index: Annotated[float | None, _number("The lowest DNA index (Feulgen).")] = None,
    max_dna_index: Annotated[float | None, _number("The highest DNA index.")] = None,
    verdict: Annotated[Verdict | None, typer.Option(help="Only cells judged so.")] = None,
    since: Annotated[datetime | None, _day("Only slides scanned on or after this day.")] = None,
    until: Annotated[datetime | None, _day("Only slides scanned on or before this day.")] = None,
    store: StoreOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List cells, the highest score first."""
    from scanner.store.cells import LISTED_COLUMNS, CellFilter, list_cells
    from scanner.store.database import Store
    from scanner.store.slides import get_slide

    only = CellFilter(
        flagged=flagged,
        kind=kind,
        top=top,
        clump=clump,
        min_score=min_score,
        max_score=max_score,
        min_area_um2=min_area_um2,
        max_area_um2=max_area_um2,
        min_dna_index=min_dna_index,
        max_dna_index=max_dna_index,
        verdict=verdict,
        since=since and since.date(),
        until=until and until.date(),
    )
    too_wide = _TOO_WIDE_ACROSS_SLIDES if slide is None else _TOO_WIDE_FOR_A_TABLE
    columns = [name for name in LISTED_COLUMNS if form is not Format.TABLE or name not in too_wide]
    with Store(store, create=False) as opened:
        if slide is not None:
            result = get_slide(opened, slide)
            if result.simulated:
                say(f"Slide {result.slide} is simulated.")
            if result.status is not Status.COMPLETE:
                say(" ".join([f"Slide {result.slide} is {result.status}.", *result.notes]))
        print_listing(columns, map(attrgetter(*columns), list_cells(opened, slide, only)), form)
