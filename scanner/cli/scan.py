"""`papscan scan` and `papscan goto`."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from drivers.errors import DeviceError
from scanner.cli.asking import ask
from scanner.cli.common import (
    ProfileOption,
    SetOption,
    SlideArgument,
    StoreOption,
    conclude,
    describe_result,
    progress_bars,
    say,
)
from scanner.errors import InputError, PapscanError
from scanner.vocabulary import Status

if TYPE_CHECKING:
    from scanner.acquisition.instrument import Instrument
    from scanner.profile.loading import Profile
    from scanner.store.database import Store
    from scanner.store.slides import SlideResult

app = typer.Typer()

Job = Literal["scan", "rescan", "resume"]
"""A plain scan refuses a barcode that is in use."""

_CONFIRMED: dict[str, Job] = {"rescan": "rescan", "resume": "resume"}
_INTERRUPTED = 130


@app.command()
def scan(
    slide: Annotated[
        str | None, typer.Argument(metavar="SLIDE", help="The slide's barcode.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Take only the tiles that are missing or bad.")
    ] = False,
    retake: Annotated[
        list[int] | None,
        typer.Option("--retake", metavar="TILE", help="Resume, and take this tile again too."),
    ] = None,
    rescan: Annotated[
        bool, typer.Option("--rescan", help="Add a new scan of a slide that is in the store.")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="Ask for one barcode after another.")
    ] = False,
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: StoreOption = None,
) -> None:
    """Scan a slide and screen it."""
    resume = resume or bool(retake)
    if batch == (slide is not None):
        raise InputError("There must be one barcode, or --batch.", "Try `papscan scan A-123`.")
    if resume + rescan + batch > 1:
        raise InputError("--resume, --rescan and --batch do not go together.", "Choose one.")

    from scanner.profile.choosing import chosen_profile
    from scanner.store.database import Store

    if slide is not None and resume:
        with Store(store, create=False) as opened:
            chosen = _profile_for(opened, slide, profile, overrides)
            conclude(_take(opened, chosen, slide, "resume", retake=retake or []))
        return
    chosen = chosen_profile(profile, overrides)
    with Store(store) as opened:
        if slide is None:
            _scan_batch(opened, chosen)
        else:
            conclude(_take(opened, chosen, slide, "rescan" if rescan else _ask_job(opened, slide)))


@app.command()
def goto(
    slide: SlideArgument,
    cell: Annotated[int, typer.Argument(metavar="CELL", help="Its number in `papscan cells`.")],
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: StoreOption = None,
) -> None:
    """Drive a stored cell to the centre of the field."""
    from scanner.store.database import Store
    from scanner.workflows.revisiting import go_to_cell

    with Store(store, create=False) as opened:
        chosen = _profile_for(opened, slide, profile, overrides)
        x_um, y_um, _ = go_to_cell(opened, chosen, slide, cell)
    say(f"Cell {cell} is centred, at X {x_um:.1f}, Y {y_um:.1f} um. The joystick is free.")


def _profile_for(
    store: Store, slide: str, name_or_file: str | None, overrides: list[str] | None
) -> Profile:
    from scanner.profile.choosing import chosen_profile
    from scanner.store.scans import scans_of

    recorded = next((scan.profile for scan in scans_of(store, slide) if scan.profile), None)
    return chosen_profile(name_or_file, overrides, recorded)


def _take(
    store: Store,
    profile: Profile,
    slide: str,
    job: Job,
    instrument: Instrument | None = None,
    retake: Collection[int] = (),
) -> SlideResult:
    from scanner.store.scans import earlier_scans
    from scanner.workflows.scanning import resume_scan, scan_slide

    resuming = partial(resume_scan, retake=retake)
    work = resuming if job == "resume" else partial(scan_slide, rescan=job == "rescan")
    scans_before = len(earlier_scans(store, slide))
    try:
        with progress_bars() as progress:
            return work(store, profile, slide, instrument=instrument, progress=progress)
    except KeyboardInterrupt:
        if job == "resume" or len(earlier_scans(store, slide)) > scans_before:
            say(f"Stopped. Every finished tile of '{slide}' is kept, and --resume takes the rest.")
        else:
            say("Stopped before the first tile. Nothing was stored.")
        raise typer.Exit(_INTERRUPTED) from None


def _scan_batch(store: Store, profile: Profile) -> None:
    """A slide that fails is told and left for later. The command fails if any did."""
    from scanner.acquisition.instrument import open_instrument

    scanned, to_redo = 0, []
    with ExitStack() as held:

        def connect() -> Instrument:
            return held.enter_context(open_instrument(profile, store_folder=store.folder))

        instrument: Instrument | None = connect()
        for slide in _typed_barcodes():
            try:
                instrument = instrument or connect()
                result = _take(store, profile, slide, _ask_job(store, slide), instrument)
            except (PapscanError, DeviceError) as error:
                say(f"Error: {error}")
                to_redo.append(slide)
                if isinstance(error, DeviceError):  # its cable may be back in for the next slide
                    held.close()
                    instrument = None
                continue
            say(describe_result(result))
            scanned += 1
            to_redo = [other for other in to_redo if other != slide]
            if result.status is Status.INCOMPLETE:
                to_redo.append(slide)
    say(f"Slides scanned: {scanned}.")
    if to_redo:
        say(f"Refused or incomplete: {', '.join(map(repr, dict.fromkeys(to_redo)))}.")
        raise typer.Exit(1)


def _typed_barcodes() -> Iterator[str]:
    """An empty line ends nothing, since some readers press Enter twice."""
    while (typed := ask("Load a slide and read its barcode (or type 'done')")) is not None:
        if typed.casefold() == "done":
            return
        if typed:
            yield typed


def _ask_job(store: Store, slide: str) -> Job:
    """Only a typed word confirms: neither a reader's Enter nor its next barcode can."""
    from scanner.store.scans import earlier_scans

    if not sys.stdin.isatty() or not (earlier := earlier_scans(store, slide)):
        return "scan"
    say(f"Slide '{slide}' was scanned on {earlier[0].started_at.astimezone():%Y-%m-%d at %H:%M}.")
    question = "Type 'resume' to finish that scan, 'rescan' to add a new one, or 'no'"
    while (typed := ask(question)) == "":
        pass
    return _CONFIRMED.get((typed or "").casefold(), "scan")
