"""One controller for X and Y, and another for Z."""

from collections.abc import Callable

from drivers.errors import DeviceError
from drivers.protocols import Controller, Position


class PairedController:
    has_focus = True

    def __init__(self, xy: Controller, focus: Controller) -> None:
        if not focus.has_focus:
            raise DeviceError(
                f"{focus.description} has no focus motor.", "Check stage.focus_driver."
            )
        self.description = f"{xy.description} (focus: {focus.description})"
        self.simulated = xy.simulated or focus.simulated
        self.xy_step_um, self.z_step_um = xy.xy_step_um, focus.z_step_um
        self.poll_s = max(xy.poll_s, focus.poll_s)
        self._xy, self._focus = xy, focus

    def position(self) -> Position:
        return self._xy.position()._replace(z_um=self._focus.position().z_um)

    def start_move(self, xy_um: tuple[float, float] | None, z_um: float | None) -> None:
        if xy_um is not None:
            self._xy.start_move(xy_um, None)
        if z_um is not None:
            self._focus.start_move(None, z_um)

    def is_moving(self) -> bool:
        return self._xy.is_moving() or self._focus.is_moving()

    def pressed_switches(self) -> list[str]:
        return self._xy.pressed_switches() + self._focus.pressed_switches()

    def stop(self) -> None:
        try:
            self._focus.stop()
        finally:
            self._xy.stop()

    def home(self, wait: Callable[[], None]) -> None:
        self._xy.home(wait)

    def is_homed(self) -> bool:
        return self._xy.is_homed()

    def set_joystick(self, enabled: bool) -> None:
        self._xy.set_joystick(enabled)
        self._focus.set_joystick(enabled)

    def close(self) -> None:
        try:
            self._focus.close()
        finally:
            self._xy.close()
