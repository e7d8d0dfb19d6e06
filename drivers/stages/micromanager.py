"""The default XY stage and focus drive of a Micro-Manager configuration."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any

from drivers.micromanager import DEVICE_REMEDY, is_demo_device, required_device
from drivers.protocols import Position
from drivers.sdk import reporting


class MicroManagerStage:
    """It polls, because `wait_for_device` sleeps 10 ms at a time and gives up after 5 s."""

    xy_step_um = z_step_um = 0.1
    poll_s = 0.0003

    def __init__(self, core: Any, *, xy: bool = True, focus: bool = True) -> None:
        self._core = core
        self._xy = required_device(core.get_xy_stage_device(), "XY stage") if xy else ""
        self._z = core.get_focus_device() if focus else ""
        self._labels = [label for label in (self._xy, self._z) if label]
        self.has_focus = bool(self._z)
        self.description = f"The Micro-Manager stage '{', '.join(self._labels)}'"
        self.simulated = any(is_demo_device(core, label) for label in self._labels)

    def position(self) -> Position:
        with self._reporting():
            x_um, y_um = self._core.get_xy_position(self._xy) if self._xy else (0.0, 0.0)
            return Position(x_um, y_um, self._core.get_position(self._z) if self._z else None)

    def start_move(self, xy_um: tuple[float, float] | None, z_um: float | None) -> None:
        with self._reporting():
            if xy_um is not None:
                self._core.set_xy_position(self._xy, *xy_um)
            if z_um is not None:
                self._core.set_position(self._z, z_um)

    def is_moving(self) -> bool:
        with self._reporting():
            return any(map(self._core.device_busy, self._labels))

    def pressed_switches(self) -> list[str]:
        return []

    def stop(self) -> None:
        for label in reversed(self._labels):
            # Many focus drives have no stop, which must not keep X and Y from stopping.
            with suppress(RuntimeError):
                self._core.stop(label)

    def home(self, wait: Callable[[], None]) -> None:
        with self._reporting():
            self._core.home(self._xy)
        wait()

    def is_homed(self) -> bool:
        return False

    def set_joystick(self, enabled: bool) -> None:
        """Micro-Manager has no common switch for it, and leaves it free."""

    def close(self) -> None:
        """The devices are unloaded with the core."""

    def _reporting(self) -> AbstractContextManager[None]:
        return reporting(RuntimeError, self.description, DEVICE_REMEDY)
