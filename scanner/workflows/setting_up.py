"""First set-up: jogging to the spot, and saving its place, the limits and the store."""

from pathlib import Path

from drivers.protocols import AXES, Axis, Limits, Position
from drivers.settings import Range
from scanner.acquisition.instrument import Instrument
from scanner.acquisition.setup import Setup
from scanner.errors import InputError, StoreError
from scanner.home import open_to_every_login, remember
from scanner.profile.loading import Profile
from scanner.store.database import Store

MAX_JOG_UM = {"x": 100_000.0, "y": 100_000.0, "z": 100.0}
MAX_Z_MARGIN_UM = 1_000.0

_AROUND_AREA_UM = 3_000.0
"""Room for a spot that lies off its place, and for blank glass to calibrate on."""


def jog(instrument: Instrument, profile: Profile, axis: Axis, by_um: float) -> Position:
    """Move one axis by what a person who is watching asks for, within any range in the profile."""
    if not abs(by_um) <= MAX_JOG_UM[axis]:
        raise InputError(
            f"{axis.upper()} moves at most {MAX_JOG_UM[axis]:.0f} um at a time.",
            "Take smaller steps.",
        )
    stage = instrument.stage
    from_um = stage.position()[AXES.index(axis)] or 0.0
    stated = getattr(profile.stage, f"{axis}_range_um")
    travel = stated or (from_um - abs(by_um), from_um + abs(by_um))
    before, stage.limits = stage.limits, Limits(**{f"{axis}_um": travel})
    try:
        return stage.move_to(**{f"{axis}_um": from_um + by_um})
    finally:
        stage.limits = before
        stage.free_joystick()


def plan_setup(
    profile: Profile,
    centre: Position,
    z_margin_um: float,
    corners: tuple[Position, Position] | None = None,
) -> Setup:
    """`centre` is the middle of the spot, in focus, and Z may stray `z_margin_um` from there.

    X and Y stay between two opposite `corners`; without them, close to the scan area.
    """
    if not 0 <= z_margin_um <= MAX_Z_MARGIN_UM:
        raise InputError(
            f"Z cannot be given {z_margin_um:g} um either way.",
            f"Give 0 to {MAX_Z_MARGIN_UM:.0f} um, well under the objective's working distance.",
        )
    spans_um = profile.scan.rectangle_um or (profile.scan.diameter_um,) * 2
    x_range_um, y_range_um = (_travel(index, centre, spans_um[index], corners) for index in (0, 1))
    z_um = centre.z_um if z_margin_um else None
    return Setup(
        centre_um=centre[:2],
        focus_um=z_um,
        x_range_um=x_range_um,
        y_range_um=y_range_um,
        z_range_um=None if z_um is None else (z_um - z_margin_um, z_um + z_margin_um),
    )


def choose_store(folder: Path, for_every_login: bool) -> Path:
    """Make the store if it is new, and let it be the one that commands use."""
    with Store(folder) as store:
        if for_every_login:
            try:
                open_to_every_login(store.folder)
            except (OSError, LookupError) as error:
                raise StoreError(
                    f"{store.folder} cannot be opened to the other logins: {error}.",
                    "Choose a folder that this login owns.",
                ) from error
        remember("store", str(store.folder))
        return store.folder


def _travel(
    index: int, centre: Position, span_um: float, corners: tuple[Position, Position] | None
) -> Range:
    middle_um = centre[:2][index]
    if corners is None:
        reach_um = span_um / 2 + _AROUND_AREA_UM
        return middle_um - reach_um, middle_um + reach_um
    low_um, high_um = sorted(corner[:2][index] for corner in corners)
    if not (low_um <= middle_um - span_um / 2 and middle_um + span_um / 2 <= high_um):
        raise InputError(
            f"Between those corners {AXES[index].upper()} runs from {low_um:.0f} to {high_um:.0f}, "
            f"and the scan needs {span_um / 2:.0f} um on each side of {middle_um:.0f}.",
            "Choose opposite corners that lie further out.",
        )
    return low_um, high_um
