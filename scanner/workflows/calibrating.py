"""Measuring an instrument from pictures of any stained slide."""

import math
import threading
from dataclasses import replace
from datetime import UTC, datetime

from drivers.protocols import Backlash
from scanner.acquisition.calibration import Calibration, save_calibration
from scanner.acquisition.instrument import Instrument
from scanner.acquisition.measuring_light import dark_and_flat, settle_exposure
from scanner.acquisition.measuring_motion import camera_axes, xy_backlash_um, z_backlash_um
from scanner.acquisition.microscope import Microscope, operating
from scanner.acquisition.plan import Area
from scanner.acquisition.setup import require_setup
from scanner.acquisition.station import holding, usual_area, usual_focus_um
from scanner.acquisition.survey import survey
from scanner.errors import ScanError
from scanner.jobs import Progress, no_progress
from scanner.profile.loading import Profile

_BLANK_BEYOND_UM = 2_000.0
_BLANK_PATCH_UM = 800.0
_STEPS = 5


def calibrate(
    profile: Profile,
    *,
    blank_um: tuple[float, float] | None = None,
    instrument: Instrument | None = None,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> Calibration:
    """Measure the light, the scale, the camera's mounting and the backlash, and save them.

    Blank glass is looked for around the spot, unless `blank_um` gives a clear place.
    """
    with holding(profile, instrument) as held:
        setup = require_setup(held, profile)
        area, focus_um = usual_area(held, profile, setup), usual_focus_um(held, setup)
        progress("Calibrating", 0, _STEPS)
        with operating(held, profile, Calibration.nominal(held.camera.state()), stop) as scope:
            if not scope.sees_glass:
                raise ScanError(
                    "A demo camera draws a test pattern, so there is nothing to measure.",
                    "It scans without a calibration.",
                )
            scope.move_to(area.x_um, area.y_um, focus_um)
            settle_exposure(held.camera)
            places = [at for at in _blank_places(area, blank_um) if scope.reaches(*at)]
            dark, flat = dark_and_flat(held.camera, places, scope.move_to)
        lit = replace(Calibration.nominal(held.camera.state()), dark=dark, flat=flat)
        progress("Calibrating", 1, _STEPS)
        with operating(held, profile, lit, stop) as scope:
            calibration = _with_motion(scope, area, focus_um, progress)
        save_calibration(held, profile, calibration)
        held.stage.backlash = calibration.backlash
    progress("Calibrating", _STEPS, _STEPS)
    return calibration


def _with_motion(
    scope: Microscope, area: Area, focus_um: float | None, progress: Progress
) -> Calibration:
    z_slack_um = z_backlash_um(scope, [area.point(share, 45) for share in (0, 0.3, -0.3)])
    scope.stage.backlash = Backlash(z_um=z_slack_um)
    progress("Calibrating", 2, _STEPS)
    seen = survey(scope, area, focus_um)
    seen.require_sharp()
    progress("Calibrating", 3, _STEPS)
    axes = camera_axes(scope, seen, area)
    progress("Calibrating", 4, _STEPS)
    return replace(
        scope.calibration,
        axes=axes,
        backlash=Backlash(*xy_backlash_um(scope, seen, axes), z_slack_um),
        measured_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def _blank_places(area: Area, blank_um: tuple[float, float] | None) -> list[tuple[float, float]]:
    """A ring outside the spot, or a small one round the place that the user gave."""
    if blank_um:
        ring = Area(*blank_um, _BLANK_PATCH_UM, _BLANK_PATCH_UM, is_disc=True)
    else:
        corners = 1 if area.is_disc else math.sqrt(2)
        width_um, height_um = (
            corners * span_um + 2 * _BLANK_BEYOND_UM for span_um in (area.width_um, area.height_um)
        )
        ring = replace(area, width_um=width_um, height_um=height_um)
    return [ring.point(1, bearing_deg) for bearing_deg in range(0, 360, 30)]
