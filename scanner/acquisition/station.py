"""From a profile to a microscope that is ready to work."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from scanner.acquisition.calibration import current_calibration
from scanner.acquisition.instrument import Instrument, open_instrument
from scanner.acquisition.microscope import Microscope, operating
from scanner.acquisition.plan import Area
from scanner.acquisition.setup import Setup, require_setup
from scanner.profile.loading import Profile


@dataclass(frozen=True)
class Station:
    scope: Microscope
    area: Area
    """Where the cells usually are, in the stage's positions."""
    focus_um: float | None
    """Where they are usually in focus."""
    simulated: bool


def holding(
    profile: Profile,
    instrument: Instrument | None,
    slide: str | None = None,
    store_folder: Path | None = None,
) -> AbstractContextManager[Instrument]:
    """The caller's open instrument, or else one that is open for the length of the block."""
    if instrument is None:
        return open_instrument(profile, slide, store_folder)
    if slide is not None:
        instrument.load(slide)
    return nullcontext(instrument)


@contextmanager
def open_station(
    profile: Profile,
    slide: str,
    store_folder: Path,
    instrument: Instrument | None,
    stop: threading.Event | None,
) -> Iterator[Station]:
    with holding(profile, instrument, slide, store_folder) as held:
        setup = require_setup(held, profile)
        calibration = current_calibration(held, profile)
        with operating(held, profile, calibration, stop) as scope:
            area, focus_um = usual_area(held, profile, setup), usual_focus_um(held, setup)
            yield Station(scope, area, focus_um, held.simulated)


def usual_area(instrument: Instrument, profile: Profile, setup: Setup | None) -> Area:
    if profile.simulator.images and (camera := instrument.virtual_camera):
        left, top, right, bottom = camera.glass.extent_um()
        return Area((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, False)
    scan = profile.scan
    x_um, y_um = scan.centre_um or (setup.centre_um if setup else (0.0, 0.0))
    width_um, height_um = scan.rectangle_um or (scan.diameter_um, scan.diameter_um)
    return Area(x_um, y_um, width_um, height_um, is_disc=scan.rectangle_um is None)


def usual_focus_um(instrument: Instrument, setup: Setup | None) -> float | None:
    z_range_um = instrument.stage.limits.z_um
    return setup.focus_um if setup else z_range_um and sum(z_range_um) / 2
