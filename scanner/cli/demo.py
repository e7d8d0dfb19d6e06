"""`papscan demo`."""

import sys
from operator import attrgetter
from pathlib import Path
from typing import Annotated

import typer

from scanner.cli.asking import ask
from scanner.cli.common import ProfileOption, SetOption, conclude, progress_bars, say
from scanner.cli.output import Format, print_listing

app = typer.Typer()

_COLUMNS = ("cell", "x_um", "y_um", "kind", "area_um2", "score", "flagged")
_CELLS_LISTED = 5


@app.command()
def demo(
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The store; else one of the demo's own.")
    ] = None,
) -> None:
    """Scan and screen a simulated slide, and show the result."""
    from scanner.cli.serve import open_workstation
    from scanner.home import home_folder
    from scanner.profile.loading import load_profile
    from scanner.store.cells import CellFilter, list_cells
    from scanner.store.database import Store
    from scanner.workflows.demo import run_demo

    chosen = load_profile(profile or "simulated", overrides or ())
    with Store(store or home_folder() / "demo") as opened:
        with progress_bars() as progress:
            result, picture = run_demo(opened, chosen, progress)
        conclude(result)
        top = list_cells(opened, result.slide, CellFilter(top=_CELLS_LISTED))
        print_listing(_COLUMNS, map(attrgetter(*_COLUMNS), top), Format.TABLE)
        sys.stdout.flush()
        say(f"Its top cells are pictured in {picture}")
        # The guest's link needs no password, so it is offered for the demo's own store alone.
        if store is None and sys.stdin.isatty() and _agrees("Open it in the workstation? [Y/n]"):
            open_workstation(opened, result.slide, chosen)
        else:
            say(f'To review it in a browser: papscan serve --store "{opened.folder}"')


def _agrees(question: str) -> bool:
    answer = ask(question)
    return answer is not None and answer.casefold() in ("", "y", "yes")
