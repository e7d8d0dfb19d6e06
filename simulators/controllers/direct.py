"""The `simulated` stage driver: the mechanics, with no serial line in between."""

import time
from collections.abc import Callable

from drivers.errors import DeviceError
from drivers.protocols import Position
from simulators.mechanics import XY, Mechanics

LONGEST_WAIT_S = 0.05


class DirectController:
    description = "The simulated stage"
    simulated = True
    xy_step_um = z_step_um = poll_s = 0.0

    def __init__(self, mechanics: Mechanics) -> None:
        self.has_focus = mechanics.settings.has_focus
        self._mechanics = mechanics

    def position(self) -> Position:
        self._check_cable()
        return Position(*map(self._mechanics.count_um, self._mechanics.axes))

    def start_move(self, xy_um: tuple[float, float] | None, z_um: float | None) -> None:
        self._check_cable()
        targets_um = dict(zip(XY, xy_um, strict=True)) if xy_um else {}
        if z_um is not None:
            targets_um["z"] = z_um
        self._mechanics.move(targets_um)

    def is_moving(self) -> bool:
        self._check_cable()
        if left_s := self._mechanics.time_left_s():
            time.sleep(min(left_s, LONGEST_WAIT_S))
        return self._mechanics.time_left_s() > 0

    def pressed_switches(self) -> list[str]:
        sides = {axis.upper(): self._mechanics.switch(axis) for axis in self._mechanics.axes}
        return [("+" if side > 0 else "-") + axis for axis, side in sides.items() if side]

    def stop(self) -> None:
        self._mechanics.stop()

    def home(self, wait: Callable[[], None]) -> None:
        self._mechanics.restore_origin()
        wait()

    def is_homed(self) -> bool:
        return self._mechanics.homed

    def set_joystick(self, enabled: bool) -> None:
        """There is none."""

    def close(self) -> None:
        self.stop()

    def _check_cable(self) -> None:
        if self._mechanics.fault in ("unplug", "mute"):
            raise DeviceError(f"{self.description} was disconnected.", "Check its cable.")
