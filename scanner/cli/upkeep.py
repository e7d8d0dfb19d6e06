"""`papscan backup`, `restore`, `check` and `delete`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scanner.cli.common import SlideArgument, StoreOption, progress_bars, say
from scanner.cli.output import Format, FormatOption, print_listing
from scanner.errors import InputError

if TYPE_CHECKING:
    from scanner.store.backups import Copied

app = typer.Typer()


@app.command()
def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Best on another disk.")],
    update: Annotated[
        bool, typer.Option("--update", help="Bring the backup in that folder up to date.")
    ] = False,
    store: StoreOption = None,
) -> None:
    """Back up the store. Scans and reviews may go on."""
    from scanner.store.audit import person_at_terminal
    from scanner.store.backups import back_up
    from scanner.store.database import Store

    with Store(store, create=False) as opened, progress_bars() as progress:
        copied = back_up(opened, folder, person_at_terminal(), update=update, progress=progress)
    _tell_copied(f"Backed up to {folder}", copied)


@app.command()
def restore(
    backup: Annotated[Path, typer.Argument(metavar="BACKUP", help="A backup's folder.")],
    store: StoreOption = None,
) -> None:
    """Restore a backup as a new store. Its folder must be new or empty."""
    from scanner.home import store_folder
    from scanner.store import backups
    from scanner.store.audit import person_at_terminal

    folder = store_folder(store)
    with progress_bars() as progress:
        copied = backups.restore(backup, folder, person_at_terminal(), progress=progress)
    _tell_copied(f"Restored to {folder}", copied)


@app.command()
def check(
    slides: Annotated[
        list[str] | None,
        typer.Argument(metavar="SLIDE", help="Barcodes; else the whole store."),
    ] = None,
    repair_from: Annotated[
        Path | None, typer.Option(metavar="BACKUP", help="Take sound copies from this backup.")
    ] = None,
    store: StoreOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Check the store for missing or damaged tiles."""
    from scanner.store.database import Store
    from scanner.workflows.upkeep import TileFault, check_store

    with Store(store, create=False) as opened, progress_bars() as progress:
        found = check_store(opened, slides or (), repair_from, progress=progress)
    if found.tile_faults or form is not Format.TABLE:
        print_listing(TileFault._fields, found.tile_faults, form)
    for folder in found.stray_folders:
        say(f"No scan owns {folder}; it can be removed.")
    lost = sum(not fault.repaired for fault in found.tile_faults)
    if found.database_faults:
        say(f"The database is damaged ({found.database_faults[0]}). Restore it from a backup.")
    elif lost:
        say(
            f"{lost:,} of {found.tiles_checked:,} tiles are missing or damaged. "
            "Get them back with --repair-from BACKUP, or scan or analyze the slide with --resume."
        )
    else:
        say(f"All {found.tiles_checked:,} tiles are sound.")
    raise typer.Exit(0 if found.sound else 1)


@app.command()
def delete(
    slide: SlideArgument,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the audit log.")],
    tiles_only: Annotated[
        bool, typer.Option("--tiles-only", help="Keep its cells, verdicts, gallery and report.")
    ] = False,
    signed_too: Annotated[
        bool, typer.Option("--signed-too", help="Delete it although it has a signed report.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    store: StoreOption = None,
) -> None:
    """Delete a slide for good, or only its tiles."""
    from scanner.store.audit import person_at_terminal
    from scanner.store.database import Store
    from scanner.store.scans import scans_of
    from scanner.workflows.upkeep import delete_slide, delete_tiles

    what = f"the tiles of slide '{slide}'" if tiles_only else f"slide '{slide}', whole"
    with Store(store, create=False) as opened:
        scans_of(opened, slide)  # a wrong name is told before the question
        if not yes and not (sys.stdin.isatty() and typer.confirm(f"Delete {what}?", err=True)):
            raise InputError("Nothing was deleted.", "Answer yes at a terminal, or add --yes.")
        if tiles_only:
            delete_tiles(opened, slide, person_at_terminal(), reason)
        else:
            delete_slide(opened, slide, person_at_terminal(), reason, signed_too=signed_too)
    say(f"Deleted {what}.")


def _tell_copied(done: str, copied: Copied) -> None:
    say(f"{done}: the database and {copied.tiles:,} tiles.")
    if copied.lost:
        say(
            f"{len(copied.lost):,} more, such as {copied.lost[0]}, were missing or damaged, "
            "and are not in the copy. `papscan check` lists them."
        )
        raise typer.Exit(1)
