"""`papscan export` and `papscan import-worklist`."""

from pathlib import Path
from typing import Annotated

import typer

from scanner.cli.common import ReplaceOption, SlideArgument, StoreOption, progress_bars, say

app = typer.Typer()


@app.command()
def export(
    slide: SlideArgument,
    to: Annotated[
        Path, typer.Option(metavar="FILE", help="Ending in .ome.tif, .tif, .geojson, .csv or .png.")
    ],
    replace: ReplaceOption = False,
    store: StoreOption = None,
) -> None:
    """Export a slide's picture, outlines, cells or gallery."""
    from scanner.store.database import Store
    from scanner.workflows.exporting import export_slide

    with Store(store, create=False) as opened, progress_bars() as progress:
        cautions = export_slide(opened, slide, to, replace, progress=progress)
    say("\n".join([f"Wrote {to}.", *cautions]))


@app.command()
def import_worklist(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV with a barcode column.")],
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read a date like 01/02/1980."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let it change what a case says already.")
    ] = False,
    store: StoreOption = None,
) -> None:
    """Attach cases to barcodes, from a CSV.

    The slides need not have been scanned yet. A faulty row imports nothing.
    """
    from scanner.readers.tables import read_bytes
    from scanner.store.audit import person_at_terminal
    from scanner.store.database import Store
    from scanner.workflows import worklist

    data = read_bytes(file)
    with Store(store) as opened:
        cases = worklist.import_worklist(
            opened, data, file.name, person_at_terminal(), day_first=day_first, replace=replace
        )
    fields = dict.fromkeys(name for case in cases.values() for name, v in vars(case).items() if v)
    say(f"Cases imported: {len(cases):,}, with {', '.join(fields)}.")
