"""`papscan doctor` and `papscan simulate`."""

from __future__ import annotations

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from scanner.cli.common import ProfileOption, SetOption, StoreOption, say

if TYPE_CHECKING:
    from scanner.workflows.doctor import Finding

app = typer.Typer()


@app.command()
def doctor(
    home: Annotated[bool, typer.Option("--home", help="Run X and Y to their switches.")] = False,
    move: Annotated[bool, typer.Option("--move", help="Move X and Y 200 um, and back.")] = False,
    profile: ProfileOption = None,
    overrides: SetOption = None,
    store: StoreOption = None,
) -> None:
    """Check the stage, camera, light, disk and model. Nothing moves unasked."""
    from scanner.home import store_folder
    from scanner.profile.choosing import chosen_profile
    from scanner.workflows.doctor import examine, list_devices

    for finding in list_devices():
        _tell(finding)
    findings = examine(
        chosen_profile(profile, overrides), store_folder(store), home=home, move=move
    )
    passed = [_tell(finding) for finding in findings]
    if not all(passed):
        raise typer.Exit(1)
    say("Ready to scan.")


@app.command()
def simulate(
    dialect: Annotated[str, typer.Argument(metavar="DIALECT", help="prior, tango, asi or grbl.")],
    port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="0 takes any free port.")
    ] = 0,
    profile: ProfileOption = "simulated-h101a",
    overrides: SetOption = None,
) -> None:
    """Run a simulated stage controller on a TCP port. Test your own code against it."""
    from scanner.profile.choosing import chosen_profile
    from simulators.controllers.catalogue import simulated_controller
    from simulators.controllers.server import ControllerServer
    from simulators.mechanics import Mechanics

    mechanics = Mechanics(chosen_profile(profile, overrides).simulator.motion)
    server = ControllerServer(simulated_controller(dialect, mechanics), port)
    typer.echo(server.url)
    say("Open it with pyserial's serial_for_url, or set stage.port to it. Ctrl-C stops it.")
    with suppress(KeyboardInterrupt):
        server.serve(threading.Event())


def _tell(finding: Finding) -> bool:
    text = finding.text if finding.passed else f"FAILED. {finding.text}"
    typer.echo(f"{finding.subject:13}{text}", err=not finding.passed)
    return finding.passed
