"""Limits, backlash and arrival: the one layer between the scanner and every controller."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from drivers.backlash import Slack
from drivers.errors import DeviceError, LimitError
from drivers.protocols import AXES, Axis, Backlash, Controller, Limits, Position
from drivers.settings import StageSettings

START_UP_REPLIES = 5
"""Any move, however short, is allowed as long as this many replies."""
SECOND_LOOK_S = 0.05
HOMING_S = 180.0
STOPPING_S = 3.0
Z_SPEED_SHARE = 0.1
Z_TOLERANCE_SHARE = 0.2
Z_STRAY_UM = 50.0
"""Further than this outside its range, Z has probably lost its origin."""

ByAxis = dict[Axis, float]


class GuardedStage:
    """A `Stage` that checks each move before it is sent and again after it has ended."""

    def __init__(self, controller: Controller, settings: StageSettings) -> None:
        self.description = controller.description
        self.simulated = controller.simulated
        self.has_focus = controller.has_focus and settings.focus_driver != "none"
        self.limits = Limits(settings.x_range_um, settings.y_range_um, settings.z_range_um)
        self.backlash = Backlash()
        self.needs_homing = settings.require_homing and not controller.is_homed()
        self._controller = controller
        self._settings = settings
        self._slack = {axis: Slack() for axis in AXES}
        self._joystick_locked = self._halted = False
        # The motors' counts, remembered only while nobody else can move them.
        self._resting_um: ByAxis | None = None

    def position(self) -> Position:
        return self._load_position(self._confirmed_motors())

    def move_to(
        self, x_um: float | None = None, y_um: float | None = None, z_um: float | None = None
    ) -> Position:
        given = zip(AXES, (x_um, y_um, z_um), strict=True)
        targets_um = {axis: float(um) for axis, um in given if um is not None}
        if not targets_um:
            return self.position()
        for axis, target_um in targets_um.items():
            self._check(axis, target_um)
        self._halted = False
        self._lock_joystick()
        motors_um = self._resting_um or self._confirmed_motors()
        if "z" in targets_um:
            self._check_z_origin(motors_um["z"])
        with self._stopping_on_failure():
            motors_um = self._run_up(motors_um, targets_um)
            self._resting_um = self._drive(motors_um, self._aim(motors_um, targets_um))
        return self._load_position(self._resting_um)

    def stop(self) -> None:
        self._halted = True
        self._forget_position()
        self._controller.stop()
        self._wait(STOPPING_S)

    def home(self) -> None:
        self._forget_position()
        self.needs_homing = self._settings.require_homing
        with self._stopping_on_failure():
            self._controller.home(lambda: self._wait(HOMING_S))
        self.needs_homing = False

    def free_joystick(self) -> None:
        self._forget_position()
        self._controller.set_joystick(True)
        self._joystick_locked = False

    def close(self) -> None:
        if self._joystick_locked:
            with suppress(DeviceError):
                self.free_joystick()
        self._controller.close()

    def _check(self, axis: Axis, target_um: float) -> None:
        name, travel = axis.upper(), self.limits[AXES.index(axis)]
        if axis == "z" and not self.has_focus:
            raise LimitError(f"{self.description} has no focus motor.", "Focus by hand.")
        if travel is None:
            raise LimitError(
                f"{self.description} has no safe range for {name}, so {name} is not moved.",
                f"Run `papscan setup`, or set stage.{axis}_range_um.",
            )
        if not travel[0] <= target_um <= travel[1]:
            raise LimitError(
                f"{self.description} was not moved: {name} = {target_um:.1f} um is outside its "
                f"range, {travel[0]:.1f} to {travel[1]:.1f} um.",
                "Check how the slide sits, or run `papscan setup` to measure the range again.",
            )
        if axis != "z" and self.needs_homing:
            raise LimitError(
                f"{self.description} has not been homed, so its limits mean nothing yet.",
                "Home it first: `papscan doctor --home`.",
            )

    def _check_z_origin(self, z_um: float) -> None:
        low_um, high_um = self.limits.z_um or (z_um, z_um)
        if not low_um - Z_STRAY_UM <= z_um <= high_um + Z_STRAY_UM:
            raise LimitError(
                f"{self.description} has Z at {z_um:.1f} um, far outside its safe range, "
                f"{low_um:.1f} to {high_um:.1f} um. Its origin may be lost, so Z is not moved.",
                "Bring the slide into focus by hand. If this happens again, run `papscan setup`.",
            )

    def _lock_joystick(self) -> None:
        if not self._joystick_locked:
            self._controller.set_joystick(False)
            self._joystick_locked = True

    def _run_up(self, motors_um: ByAxis, targets_um: ByAxis) -> ByAxis:
        run_ups_um = {}
        for axis, target_um in targets_um.items():
            start_um = self._slack[axis].run_up_um(motors_um[axis], target_um, self._width_um(axis))
            if start_um is not None:
                run_ups_um[axis] = start_um
        if not run_ups_um:
            return motors_um
        return self._drive(motors_um, run_ups_um)

    def _aim(self, motors_um: ByAxis, targets_um: ByAxis) -> ByAxis:
        return {
            axis: self._slack[axis].aim_um(
                motors_um[axis], target_um, self._width_um(axis), self._step_um(axis) / 2
            )
            for axis, target_um in targets_um.items()
        }

    def _drive(self, motors_um: ByAxis, aims_um: ByAxis) -> ByAxis:
        """No acknowledgement proves arrival: wait for idle, then read the position back."""
        expected_um, timeout_s = motors_um | aims_um, self._timeout_s(motors_um, aims_um)
        xy_um = (expected_um["x"], expected_um["y"]) if aims_um.keys() != {"z"} else None
        settle_s = self._settings.settle_s if xy_um else 0.0
        self._controller.start_move(xy_um, aims_um.get("z"))
        self._wait(timeout_s)
        settled_at = time.perf_counter() + settle_s
        reached_um = self._read_motors()
        if self._differing(reached_um, expected_um):
            # Idle can be reported early, a servo may be closing in, or a digit was garbled.
            time.sleep(SECOND_LOOK_S)
            self._wait(timeout_s)
            if self._read_motors() == motors_um and not self._halted:
                # The command may have been lost. It is absolute, so it is safe to repeat.
                self._controller.start_move(xy_um, aims_um.get("z"))
                self._wait(timeout_s)
            settled_at = time.perf_counter() + settle_s
            reached_um = self._confirmed_motors()
            if axis := self._differing(reached_um, aims_um):
                raise self._shortfall(axis, reached_um[axis], aims_um[axis])
        if (left_s := settled_at - time.perf_counter()) > 0:
            time.sleep(left_s)
        return reached_um

    def _shortfall(self, axis: Axis, reached_um: float, aim_um: float) -> DeviceError:
        cause = (
            f"{self.description} stopped at {axis.upper()} = {reached_um:.1f} um "
            f"instead of {aim_um:.1f} um"
        )
        if switches := self._controller.pressed_switches():
            return DeviceError(
                f"{cause}, on the {' and '.join(switches)} limit switch.",
                "Its ranges reach past its travel: run `papscan setup`.",
            )
        return DeviceError(
            f"{cause}.", "Look for an obstruction, a limit switch or a loose motor cable."
        )

    def _differing(self, reached_um: ByAxis, expected_um: ByAxis) -> Axis | None:
        for axis, um in expected_um.items():
            tolerance_um = self._settings.tolerance_um * (Z_TOLERANCE_SHARE if axis == "z" else 1)
            if not abs(reached_um[axis] - um) <= max(tolerance_um, self._step_um(axis)):
                return axis
        return None

    def _timeout_s(self, motors_um: ByAxis, aims_um: ByAxis) -> float:
        distance_um = max(
            abs(aim_um - motors_um[axis]) / (Z_SPEED_SHARE if axis == "z" else 1)
            for axis, aim_um in aims_um.items()
        )
        start_up_s = START_UP_REPLIES * self._settings.reply_timeout_s
        return start_up_s + distance_um / self._settings.slowest_um_per_s

    def _wait(self, timeout_s: float) -> None:
        deadline = time.perf_counter() + timeout_s
        while True:
            overdue = time.perf_counter() > deadline
            if not self._controller.is_moving():
                return
            if overdue:
                raise DeviceError(
                    f"{self.description} was still moving after {timeout_s:.1f} s.",
                    "Look for an obstruction. For a slow stage, lower stage.slowest_um_per_s.",
                )
            time.sleep(self._controller.poll_s)

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(DeviceError):
                self.stop()
            raise

    def _forget_position(self) -> None:
        self._resting_um = None
        for slack in self._slack.values():
            slack.forget()

    def _confirmed_motors(self) -> ByAxis:
        """With no target to compare it with, a position is checked by a second reading."""
        first_um = self._read_motors()
        if first_um == self._resting_um or first_um == self._read_motors():
            return first_um
        return self._read_motors()

    def _read_motors(self) -> ByAxis:
        counts = zip(AXES, self._controller.position(), strict=True)
        return {axis: um for axis, um in counts if um is not None}

    def _load_position(self, motors_um: ByAxis) -> Position:
        def load_um(axis: Axis) -> float:
            return self._slack[axis].load_um(motors_um[axis], self._width_um(axis))

        return Position(load_um("x"), load_um("y"), load_um("z") if self.has_focus else None)

    def _step_um(self, axis: Axis) -> float:
        return self._controller.z_step_um if axis == "z" else self._controller.xy_step_um

    def _width_um(self, axis: Axis) -> float:
        return self.backlash[AXES.index(axis)]
