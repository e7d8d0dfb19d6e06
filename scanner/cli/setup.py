"""`papscan setup` and `papscan calibrate`."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar, cast

import typer

from drivers.errors import DeviceError
from drivers.protocols import Axis, Position
from scanner import home
from scanner.cli.asking import ask
from scanner.cli.common import ProfileOption, SetOption, progress_bars, say
from scanner.errors import InputError, PapscanError, StoreError

if TYPE_CHECKING:
    from scanner.acquisition.instrument import Instrument
    from scanner.acquisition.setup import Setup
    from scanner.profile.loading import Profile

app = typer.Typer()

_USUAL_Z_MARGIN_UM = 150
_JOG = re.compile(r"([xyz])\s*([+-]?\d+(?:\.\d+)?)")

Answer = TypeVar("Answer")


@app.command()
def setup(profile: ProfileOption = None, overrides: SetOption = None) -> None:
    """Record the spot's place, the stage's limits and the store."""
    from scanner.acquisition.instrument import open_instrument
    from scanner.acquisition.setup import save_setup
    from scanner.profile.choosing import chosen_profile
    from scanner.workflows.setting_up import choose_store

    chosen = chosen_profile(profile, overrides)
    with open_instrument(chosen) as instrument:
        if chosen.stage.require_homing:
            say("X and Y will run to their switches. Clear their way.")
            while _answer("Type 'home' to start").lower() != "home":
                pass
            instrument.stage.home()
        instrument.stage.free_joystick()
        measured = _measure(instrument, chosen)
        usual_store = home.store_folder()
        shared = _share_home()
        usual_store = usual_store if usual_store.exists() else home.store_folder()
        store = _until_valid(
            lambda: choose_store(
                Path(_answer(f"Folder for the slides [{usual_store}]").strip('"') or usual_store),
                shared,
            )
        )
        save_setup(instrument, chosen, measured)
    say(_describe_setup(measured))
    say(f"Slides are stored in {store}. Next, run `papscan calibrate`.")


@app.command()
def calibrate(
    blank: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="X Y", help="A stage position with blank glass, if none is found."),
    ] = None,
    profile: ProfileOption = None,
    overrides: SetOption = None,
) -> None:
    """Measure the scale, mounting, backlash and light. Any stained slide will do."""
    from scanner.profile.choosing import chosen_profile
    from scanner.workflows import calibrating

    chosen = chosen_profile(profile, overrides)
    with progress_bars() as progress:
        calibration = calibrating.calibrate(chosen, blank_um=blank, progress=progress)
    for name, value in calibration.describe().items():
        typer.echo(f"{name:15}{value}")
    say(f"Saved for '{chosen.name}' with the {chosen.objective.name} objective.")


def _measure(instrument: Instrument, profile: Profile) -> Setup:
    from scanner.workflows.setting_up import plan_setup

    say("Move with the joystick, or type a step in um, such as x+500, y-20 or z+5.")
    centre = _jog(instrument, profile, "Load a slide, centre its spot and focus on the cells")

    def z_margin_um() -> float:
        typed = _answer(
            "How far may Z move from here either way, in um, clear of the objective? "
            f"0 leaves it alone [{_USUAL_Z_MARGIN_UM}]"
        )
        try:
            margin_um = float(typed or _USUAL_Z_MARGIN_UM)
        except ValueError:
            raise InputError(f"'{typed}' is not a number.", "Type one like 150.") from None
        plan_setup(profile, centre, margin_um)
        return margin_um

    def with_limits() -> Setup:
        say("Now the travel limits. Not moving at all keeps the stage within 3 mm of the spot.")
        start = instrument.stage.position()
        first = _jog(instrument, profile, "Move to one corner of where the stage may go")
        if first[:2] == start[:2]:
            return plan_setup(profile, centre, margin_um)
        second = _jog(instrument, profile, "Move to the opposite corner")
        return plan_setup(profile, centre, margin_um, (first, second))

    margin_um = _until_valid(z_margin_um) if instrument.stage.has_focus else 0
    return _until_valid(with_limits)


def _jog(instrument: Instrument, profile: Profile, request: str) -> Position:
    from scanner.workflows.setting_up import jog

    while typed := _answer(f"{request}, then press Enter"):
        if not (step := _JOG.fullmatch(typed.lower())):
            say(f"'{typed}' is not a step. Type one like x+500, or nothing.")
            continue
        try:
            position = jog(instrument, profile, cast(Axis, step[1]), float(step[2]))
        except (PapscanError, DeviceError) as error:
            say(str(error))
        else:
            say(
                ", ".join(
                    f"{a} {um:.1f}" for a, um in zip("XYZ", position, strict=True) if um is not None
                )
            )
    return instrument.stage.position()


def _share_home() -> bool:
    """Whether the other logins will see this set-up."""
    try:
        home.share_home()
    except StoreError as error:
        say(str(error))
        if _answer("Type 'yes' to set up this login alone").lower() != "yes":
            raise typer.Exit(1) from None
    return home.is_shared()


def _until_valid(attempt: Callable[[], Answer]) -> Answer:
    while True:
        try:
            return attempt()
        except PapscanError as error:
            say(str(error))


def _answer(prompt: str) -> str:
    typed = ask(prompt)
    if typed is None:
        say("Error: The input ended, so nothing was saved. Run `papscan setup` at a terminal.")
        raise typer.Exit(1)
    return typed


def _describe_setup(setup: Setup) -> str:
    ranges = zip("XYZ", (setup.x_range_um, setup.y_range_um, setup.z_range_um), strict=True)
    limits = ", ".join(f"{axis} {ends[0]:.0f} to {ends[1]:.0f}" for axis, ends in ranges if ends)
    x_um, y_um = setup.centre_um
    return f"The spot is at X {x_um:.0f}, Y {y_um:.0f} um. The stage keeps to {limits} um."
