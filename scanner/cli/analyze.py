"""`papscan analyze`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from scanner.cli.common import (
    ProfileOption,
    ScaleOption,
    SetOption,
    StoreOption,
    conclude,
    progress_bars,
)
from scanner.errors import InputError
from scanner.vocabulary import Status

app = typer.Typer()

_HOW_TO_FINISH = (
    "To finish it, put good files in their place and repeat the command with --resume; "
    "or screen the slide without them with --rescan."
)


@app.command()
def analyze(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="Images, whole-slide files, or folders of them."),
    ],
    slide: Annotated[
        str, typer.Option("--slide", metavar="SLIDE", help="The barcode to file them under.")
    ],
    um_per_px: ScaleOption = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish an import that stopped or had bad files.")
    ] = False,
    rescan: Annotated[
        bool, typer.Option("--rescan", help="Add a new scan to a slide that has one.")
    ] = False,
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: StoreOption = None,
) -> None:
    """Screen image files, folders or a whole-slide file."""
    from scanner.profile.loading import load_analysis_settings
    from scanner.store.database import Store
    from scanner.workflows.importing import analyze_images, resume_import

    if resume and rescan:
        raise InputError("--resume and --rescan do not go together.", "Choose one.")
    settings = load_analysis_settings(profile, overrides or ())
    job = resume_import if resume else partial(analyze_images, rescan=rescan)
    with Store(store, create=not resume) as opened, progress_bars() as progress:
        result = job(opened, paths, slide, um_per_px, settings, progress=progress)
    if result.status is Status.INCOMPLETE:
        result = replace(result, notes=[*result.notes, _HOW_TO_FINISH])
    conclude(result)
