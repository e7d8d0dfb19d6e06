"""A calibrated instrument: moves in, corrected pictures out. The stage never waits for pixels."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from drivers.errors import DeviceError
from drivers.protocols import Frame, Position
from scanner.acquisition.calibration import Calibration, check_camera
from scanner.acquisition.instrument import Instrument
from scanner.errors import ScanError, StoppedError
from scanner.imaging.appearance import Appearance
from scanner.imaging.correction import Correction
from scanner.imaging.quality import Fault, clipped_share, exposure_fault
from scanner.profile.loading import Profile

log = logging.getLogger(__name__)

MAX_STALE_FRAMES = 5

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Shot:
    pixels: NDArray[np.uint8]
    position: Position
    appearance: Appearance
    fault: Fault | None
    """What is wrong with the exposure itself, whatever it shows."""


class Microscope:
    """Positions here are the stage's. Frames are developed in order, on one other thread."""

    def __init__(
        self,
        instrument: Instrument,
        profile: Profile,
        calibration: Calibration,
        darkroom: ThreadPoolExecutor,
        stop: threading.Event,
    ) -> None:
        self.stage, self.calibration = instrument.stage, calibration
        self.depth_of_field_um = profile.objective.depth_of_field_um
        self.z_range_um = self.stage.limits.z_um if self.stage.has_focus else None
        self.sees_glass = bool(instrument.virtual_camera) or not instrument.camera.simulated
        """False for a demo camera, which draws a test pattern wherever the stage is."""
        self.in_doubt = False
        """A picture did not fit its place, so none is trusted until `check_response` has passed."""
        self.latest: Shot | None = None
        self._camera, self._darkroom, self._stop = instrument.camera, darkroom, stop
        self._correct = Correction(calibration.dark, calibration.flat, calibration.camera.width_px)
        self._position = self.stage.position()
        self._stale_frames = MAX_STALE_FRAMES if self.sees_glass else 0  # until it is measured

    @property
    def position(self) -> Position:
        return self._position

    @property
    def field_um(self) -> float:
        """The shorter side of the field of view."""
        camera = self.calibration.camera
        return min(camera.width_px, camera.height_px) * self.calibration.um_per_px

    def reaches(self, x_um: float, y_um: float) -> bool:
        travels = zip(self.stage.limits, (x_um, y_um), strict=False)
        return all(travel and travel[0] <= um <= travel[1] for travel, um in travels)

    def safe_z_um(self, z_um: float | None) -> float | None:
        """The nearest Z in the safe range. None where Z is not ours to move."""
        if z_um is None or self.z_range_um is None:
            return None
        return min(max(round(z_um, 1), self.z_range_um[0]), self.z_range_um[1])

    def move_to(
        self, x_um: float | None = None, y_um: float | None = None, z_um: float | None = None
    ) -> None:
        if self._stop.is_set():
            raise StoppedError
        at = self.stage.move_to(x_um, y_um, self.safe_z_um(z_um))
        # Rounded, a place reads the same from either side of the backlash, and so after a resume.
        self._position = Position(
            round(at.x_um, 6), round(at.y_um, 6), at.z_um and round(at.z_um, 6)
        )

    def shoot(self, use: Callable[[Shot], Outcome]) -> Future[Outcome]:
        """Expose now. The frame is developed and handed to `use` while the stage moves on."""
        for _ in range(self._stale_frames):
            self._camera.grab()
        frame, position = self._camera.grab(), self._position
        return self.meanwhile(lambda: use(self._develop(frame, position)))

    def meanwhile(self, work: Callable[[], Outcome]) -> Future[Outcome]:
        """Do it in its turn among the frames."""
        return self._darkroom.submit(work)

    def look(self) -> Shot:
        return self.shoot(lambda shot: shot).result()

    def check_response(self, x_um: float, y_um: float) -> None:
        """Make sure that the picture follows the stage, and learn how many frames late it does.

        Call it with cells in view. It ends at (x, y), which must be part of a field away.
        """
        self._stale_frames = MAX_STALE_FRAMES
        before = self.look().appearance
        self.move_to(x_um, y_um)
        self._stale_frames = 0
        for stale_frames in range(MAX_STALE_FRAMES + 1):
            if not self.look().appearance.resembles(before):
                log.info("The camera lags by %d frames", stale_frames)
                self._stale_frames, self.in_doubt = stale_frames, False
                return
        raise ScanError(
            "The picture stays the same when the stage is told to move.",
            "Check that the motors turn and carry the slide, and that the camera has not frozen.",
        )

    @contextmanager
    def halting(self) -> Iterator[None]:
        """If the block fails, stop the stage, and then use every frame that was exposed."""
        try:
            yield
        except BaseException:
            with suppress(DeviceError):
                self.stage.stop()
            self.meanwhile(lambda: None).result()
            raise

    def _develop(self, frame: Frame, position: Position) -> Shot:
        check_camera(frame.state, self.calibration)
        pixels = self._correct(frame.pixels)
        appearance = Appearance(pixels, self.calibration.um_per_px)
        if not self.sees_glass:
            return Shot(pixels, position, appearance, None)
        fault = exposure_fault(appearance, clipped_share(frame.pixels, frame.state.bit_depth))
        if not fault and self._repeats(position, appearance):
            self.in_doubt = True
        self.latest = Shot(pixels, position, appearance, Fault.REPEATED if self.in_doubt else fault)
        return self.latest

    def _repeats(self, position: Position, appearance: Appearance) -> bool:
        if self.latest is None:
            return False
        moved = math.dist(position[:2], self.latest.position[:2]) > self.field_um / 5
        return moved and appearance.resembles(self.latest.appearance)


@contextmanager
def operating(
    instrument: Instrument,
    profile: Profile,
    calibration: Calibration,
    stop: threading.Event | None = None,
) -> Iterator[Microscope]:
    """However the block ends, the stage is at rest and every exposed frame has been used."""
    stage = instrument.stage
    stage.backlash = calibration.backlash
    if stage.needs_homing:
        log.info("Homing X and Y")
        stage.home()
    with ThreadPoolExecutor(1, "darkroom") as darkroom:
        scope = Microscope(instrument, profile, calibration, darkroom, stop or threading.Event())
        try:
            with scope.halting():
                yield scope
        finally:
            with suppress(DeviceError):
                stage.free_joystick()
