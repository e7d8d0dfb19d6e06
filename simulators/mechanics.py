"""The moving parts of the virtual microscope: where the motors are, and where the glass is."""

import math
import random
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

from drivers.protocols import AXES, Axis, Position
from simulators.motion_settings import MotionSettings

STEP_UM = 1025.0
SHAKE_UM = 20.0
XY: tuple[Axis, ...] = ("x", "y")


@dataclass
class _Drive:
    """One motor and its load, in um from the centre of travel."""

    reach_um: float
    slack_um: float
    origin_um: float = 0.0
    """Where the controller counts zero."""
    start_um: float = 0.0
    end_um: float = 0.0
    load_at_start_um: float = 0.0
    error_um: float = 0.0
    started: float = -math.inf
    ends: float = -math.inf
    stalled: bool = False

    def motor_um(self, now: float) -> float:
        if now >= self.ends:
            return self.end_um
        done = (now - self.started) / (self.ends - self.started)
        return self.start_um + done * (self.end_um - self.start_um)

    def load_um(self, now: float) -> float:
        if self.stalled:
            return self.load_at_start_um
        motor_um = self.motor_um(now)
        return min(max(self.load_at_start_um, motor_um), motor_um + self.slack_um)

    def start(self, end_um: float, duration_s: float, now: float) -> None:
        self.load_at_start_um, self.start_um = self.load_um(now), self.motor_um(now)
        self.end_um, self.started, self.ends = end_um, now, now + duration_s


class Mechanics:
    """Three axes that move independently, in real time. Controllers count; cameras see."""

    def __init__(self, settings: MotionSettings | None = None) -> None:
        self.settings = settings = settings or MotionSettings()
        self.axes = AXES if settings.has_focus else XY
        self.xy_moves = 0
        self.homed = settings.origin_shift_um == (0, 0)
        origins_um = (*settings.origin_shift_um, 0.0)
        self._drives = {
            axis: _Drive(reach_um, slack_um, at_um, at_um, at_um, at_um)
            for axis, reach_um, slack_um, at_um in zip(
                AXES, settings.reach_um, settings.backlash_um, origins_um, strict=True
            )
        }
        self._lock = threading.RLock()

    @property
    def fault(self) -> str | None:
        """The fault that has struck, if its move has come."""
        return self.settings.fault if self.xy_moves >= self.settings.fault_at_move else None

    def true_position(self) -> Position:
        """Where the glass is under the objective, with the spot's usual centre at zero."""
        with self._lock:
            now = time.perf_counter()
            return Position(*(self._true_um(axis, now) for axis in self.axes))

    def count_um(self, axis: Axis) -> float:
        """Where the controller believes the axis to be."""
        with self._lock:
            drive = self._drives[axis]
            return drive.motor_um(time.perf_counter()) - drive.origin_um

    def set_count_um(self, axis: Axis, count_um: float) -> None:
        with self._lock:
            self._drives[axis].origin_um += self.count_um(axis) - count_um

    def time_left_s(self, *axes: Axis) -> float:
        """Until the given axes, or all, come to rest."""
        ends = max(self._drives[axis].ends for axis in axes or self.axes)
        return max(0.0, ends - time.perf_counter())

    def switch(self, axis: Axis) -> int:
        """1 or -1 while the axis rests on its upper or lower limit switch, else 0."""
        drive = self._drives[axis]
        motor_um = drive.motor_um(time.perf_counter())
        return (motor_um >= drive.reach_um) - (motor_um <= -drive.reach_um)

    def move(self, counts_um: Mapping[Axis, float]) -> None:
        """Start towards absolute counts. A limit switch ends an axis's move early."""
        with self._lock:
            now = time.perf_counter()
            self.xy_moves += any(axis in counts_um for axis in XY)
            for axis, count_um in counts_um.items():
                self._start(axis, count_um + self._drives[axis].origin_um, now)

    def seek_switch(self, axis: Axis, side: int) -> None:
        """Start towards the upper (1) or lower (-1) limit switch."""
        with self._lock:
            drive = self._drives[axis]
            self._start(axis, side * drive.reach_um, time.perf_counter())

    def zero_at_switch(self, axis: Axis, side: int) -> None:
        """Seek a limit switch, and count from it."""
        with self._lock:
            self.seek_switch(axis, side)
            self._drives[axis].origin_um = side * self._drives[axis].reach_um

    def restore_origin(self) -> None:
        """Count X and Y from the centre of travel again, and go there."""
        with self._lock:
            for axis in XY:
                self._drives[axis].origin_um = 0.0
                self._start(axis, 0.0, time.perf_counter())
            self.homed = True

    def stop(self, *axes: Axis) -> None:
        with self._lock:
            now = time.perf_counter()
            for axis in axes or self.axes:
                drive = self._drives[axis]
                if now < drive.ends:
                    drive.start(drive.motor_um(now), 0.0, now)

    def _start(self, axis: Axis, end_um: float, now: float) -> None:
        drive = self._drives[axis]
        from_um = drive.motor_um(now)
        end_um = min(max(end_um, -drive.reach_um), drive.reach_um)
        if math.isclose(end_um, from_um, abs_tol=1e-6) and now >= drive.ends:
            return
        fault = self.fault if axis in XY else None
        if fault == "jam":
            end_um = (from_um + end_um) / 2
        duration_s = math.inf if fault == "hang" else self._duration_s(axis, abs(end_um - from_um))
        drive.start(end_um, duration_s, now)
        drive.stalled = fault == "stall"
        if axis in XY and not drive.stalled:
            # The error belongs to the place, as a lead screw's does, so a resumed scan repeats it.
            load_um = min(max(drive.load_at_start_um, end_um), end_um + drive.slack_um)
            place = random.Random(f"{axis} {round(load_um)}")
            drive.error_um = place.gauss(0, self.settings.error_um)

    def _duration_s(self, axis: Axis, distance_um: float) -> float:
        if axis == "z":
            return self.settings.z_move_s + self.settings.z_s_per_um * distance_um
        # Short moves are all acceleration. An H101A follows this law from 0.5 to 10 mm.
        return self.settings.step_s * math.sqrt(distance_um / STEP_UM)

    def _true_um(self, axis: Axis, now: float) -> float:
        drive = self._drives[axis]
        true_um = drive.load_um(now) + drive.error_um
        rested_s = now - drive.ends
        if axis in XY and 0 <= rested_s < self.settings.settle_s:
            true_um += SHAKE_UM * (1 - rested_s / self.settings.settle_s)
        return true_um
