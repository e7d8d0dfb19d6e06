"""`papscan report`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from scanner.cli.common import ReplaceOption, SlideArgument, StoreOption, say

app = typer.Typer()


@app.command()
def report(
    slide: SlideArgument,
    to: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The PDF; else SLIDE.pdf in this folder.")
    ] = None,
    version: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="A signed version; else the newest."),
    ] = None,
    replace: ReplaceOption = False,
    store: StoreOption = None,
) -> None:
    """Write a slide's report as a PDF. Before sign-out it has the machine's findings alone."""
    from scanner.exports.files import written_whole
    from scanner.store.database import Store
    from scanner.workflows.reporting import report_pdf

    file = to or Path(re.sub(r"[^\w-]", "_", slide.strip()) + ".pdf")
    with Store(store, create=False) as opened, written_whole(file, replace) as partial:
        partial.write_bytes(report_pdf(opened, slide, version))
    say(f"Wrote {file}.")
