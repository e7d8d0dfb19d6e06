"""`papscan reanalyze`."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scanner.cli.common import (
    ProfileOption,
    SetOption,
    StoreOption,
    describe_result,
    progress_bars,
    say,
)
from scanner.cli.output import Format, FormatOption, print_listing
from scanner.errors import InputError
from scanner.vocabulary import Status

if TYPE_CHECKING:
    from scanner.workflows.cluster import Cluster
    from scanner.workflows.reanalysis import Reanalysis

app = typer.Typer()


def _pem(purpose: str) -> Any:
    return typer.Option(metavar="FILE", exists=True, dir_okay=False, help=purpose)


@app.command()
def reanalyze(
    slides: Annotated[
        list[str] | None,
        typer.Argument(metavar="SLIDE", help="Barcodes; else all new to this model."),
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Also those that this model has screened.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    tls_ca_file: Annotated[Path | None, _pem("The cluster's certificate authority.")] = None,
    tls_cert: Annotated[Path | None, _pem("This computer's certificate.")] = None,
    tls_key: Annotated[Path | None, _pem("That certificate's key.")] = None,
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: StoreOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Screen stored slides again, as with a new model.

    It lists those whose priority changed. If it is stopped, repeat the command.
    """
    from scanner.profile.loading import load_analysis_settings
    from scanner.store.database import Store
    from scanner.workflows import reanalysis

    settings = load_analysis_settings(profile, overrides or ())
    with (
        Store(store, create=False) as opened,
        _connect(scheduler, tls_ca_file, tls_cert, tls_key) as cluster,
        progress_bars() as progress,
    ):
        outcome = reanalysis.reanalyze(
            opened, slides or (), settings, again=again, cluster=cluster, progress=progress
        )
    if outcome.changes or form is not Format.TABLE:
        print_listing(reanalysis.Change._fields, outcome.changes, form)
    _tell(outcome, named=bool(slides))


def _connect(
    address: str | None, ca_file: Path | None, certificate: Path | None, key: Path | None
) -> AbstractContextManager[Cluster | None]:
    if (ca_file or certificate or key) and not (address and ca_file and certificate):
        raise InputError("TLS is only half set.", "Give --scheduler, --tls-ca-file and --tls-cert.")
    if address is None:
        return nullcontext()

    from scanner.workflows.cluster import Cluster, Tls

    return Cluster(address, Tls(ca_file, certificate, key) if ca_file and certificate else None)


def _tell(outcome: Reanalysis, named: bool) -> None:
    incomplete = [result for result in outcome.screened if result.status is Status.INCOMPLETE]
    for result in incomplete:
        say(describe_result(result))
    for barcode, reason in outcome.skipped.items():
        say(f"Slide {barcode} was skipped. {reason}")
    say(
        f"Slides screened again: {len(outcome.screened):,}; up to date already: "
        f"{len(outcome.up_to_date):,}; changed: {len(outcome.changes):,}."
    )
    if urgent := [change.slide for change in outcome.changes if change.look_again]:
        say(f"Signed out as negative, but now ranked high, so look again: {', '.join(urgent)}.")
    worsened = any(change.status is Status.INCOMPLETE for change in outcome.changes)
    if worsened or (named and (incomplete or outcome.skipped)):
        raise typer.Exit(1)
