"""Looking through the camera and moving the stage by hand."""

from dataclasses import dataclass

import cv2
import numpy as np

from drivers.protocols import Position
from scanner.acquisition.calibration import current_calibration
from scanner.acquisition.instrument import Instrument
from scanner.acquisition.setup import require_setup
from scanner.acquisition.station import usual_area, usual_focus_um
from scanner.errors import ScanError
from scanner.geometry import Transform
from scanner.imaging.previews import for_screen
from scanner.imaging.quality import clipped_share
from scanner.imaging.samples import to_8_bits
from scanner.profile.loading import Profile

_LIVE_PX = 1024


@dataclass(frozen=True)
class LiveFrame:
    jpeg: bytes
    position: Position
    sharpness: float
    """Fine contrast, in percent of the brightness. It peaks at focus; the field sets how high."""
    brightness: float
    clipped: float
    """Both as shares of full scale and of the picture."""


def look(instrument: Instrument) -> LiveFrame:
    """A frame as the camera gives it, so that it works before any calibration."""
    frame = instrument.camera.grab()
    pixels = to_8_bits(frame.pixels, frame.state.bit_depth)
    if (shrink := _LIVE_PX / max(pixels.shape)) < 1:
        pixels = np.asarray(
            cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        )
    grey = (pixels[..., 1] if pixels.ndim == 3 else pixels).astype(np.float32)
    band = cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 1.4)
    brightness = float(grey.mean())
    return LiveFrame(
        for_screen(pixels, quality=80),
        instrument.stage.position(),
        sharpness=100 * float(band.std()) / max(brightness, 1.0),
        brightness=brightness / 255,
        clipped=clipped_share(frame.pixels, frame.state.bit_depth),
    )


def jog(
    instrument: Instrument, profile: Profile, right_um: float, down_um: float, focus_um: float
) -> Position:
    """Move the view along the picture's own axes. The stage refuses to pass its limits."""
    require_setup(instrument, profile)
    stage = instrument.stage
    if stage.needs_homing and (right_um or down_um):
        raise ScanError(
            "The stage does not know where it is yet.", "Go to the spot, which homes it."
        )
    if focus_um and not stage.has_focus:
        raise ScanError("The stage has no focus motor.", "Focus by hand.")
    at = stage.position()
    dx_um, dy_um = _picture_to_stage(instrument, profile)(right_um, down_um)
    x_um, y_um = (at.x_um + dx_um, at.y_um + dy_um) if right_um or down_um else (None, None)
    z_um = at.z_um + focus_um if focus_um and at.z_um is not None else None
    return stage.move_to(x_um, y_um, z_um)


def go_to_spot(instrument: Instrument, profile: Profile) -> Position:
    """The middle of the cell spot, at its usual focus."""
    setup = require_setup(instrument, profile)
    if instrument.stage.needs_homing:
        instrument.stage.home()
    area = usual_area(instrument, profile, setup)
    return instrument.stage.move_to(area.x_um, area.y_um, usual_focus_um(instrument, setup))


def _picture_to_stage(instrument: Instrument, profile: Profile) -> Transform:
    """Until calibration has measured how the camera is mounted, it is taken to be upright."""
    try:
        axes = current_calibration(instrument, profile).axes
    except ScanError:
        return Transform()
    return axes.orientation
