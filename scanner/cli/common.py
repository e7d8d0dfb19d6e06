"""Options, messages and the progress bar that the commands share."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scanner.jobs import Progress
from scanner.vocabulary import Status

if TYPE_CHECKING:
    from scanner.store.slides import SlideResult

SlideArgument = Annotated[str, typer.Argument(metavar="SLIDE", help="The slide's barcode.")]
StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store", metavar="DIR", help="The store; else PAPSCAN_STORE, else this computer's."
    ),
]
ProfileOption = Annotated[
    str | None,
    typer.Option("--profile", metavar="NAME|FILE", help="A shipped profile, or a TOML file."),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a profile key. Repeatable."),
]
ScaleOption = Annotated[
    float | None,
    typer.Option(metavar="N", help="The pixel size in micrometres; else the files' own."),
]
ReplaceOption = Annotated[bool, typer.Option("--replace", help="Replace the file if it exists.")]


def say(message: str) -> None:
    """Messages go to stderr, so that stdout holds data alone."""
    typer.echo(message, err=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar, with the time left, for each activity that a job reports."""
    from rich import console, progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console.Console(stderr=True),
        refresh_per_second=4,
        redirect_stdout=False,
    )
    tasks: dict[str, progress.TaskID] = {}

    def show(activity: str, done: int, total: int) -> None:
        if activity not in tasks:
            bars.start()
            tasks[activity] = bars.add_task(activity, total=total, completed=done)
        bars.update(tasks[activity], completed=done, total=total)

    try:
        yield show
    finally:
        if tasks:
            bars.stop()


def describe_result(result: SlideResult) -> str:
    simulated = " (simulated)" if result.simulated else ""
    lines = [
        f"Slide {result.slide}{simulated} is {result.status}: "
        f"{result.tiles_done} of {result.tiles_planned} tiles.",
        f"{result.cells:,} objects, {result.epithelial:,} epithelial, {result.flagged:,} flagged; "
        f"priority {result.priority:.2f}.",
    ]
    return "\n".join(lines + result.notes)


def conclude(result: SlideResult) -> None:
    """Tell the result. An incomplete slide fails the command."""
    say(describe_result(result))
    if result.status is Status.INCOMPLETE:
        raise typer.Exit(1)
