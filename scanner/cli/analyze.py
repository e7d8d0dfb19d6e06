"""`papscan analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from scanner.cli.common import ProfileOption, SetOption, StoreOption, conclude, progress_bars

app = typer.Typer()


@app.command()
def analyze(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Images, or folders.")],
    slide: Annotated[
        str, typer.Option("--slide", metavar="SLIDE", help="The barcode to file them under.")
    ],
    um_per_px: Annotated[
        float | None, typer.Option(metavar="N", help="The pixel size, in micrometres.")
    ] = None,
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: StoreOption = None,
) -> None:
    """Screen existing images of one slide."""
    from scanner.profile.loading import load_analysis_settings
    from scanner.store.database import Store
    from scanner.workflows.importing import analyze_images

    settings = load_analysis_settings(profile, overrides or ())
    with Store(store) as opened, progress_bars() as progress:
        result = analyze_images(opened, paths, slide, um_per_px, settings, progress=progress)
    conclude(result)
