"""The `simulated` stage driver: the mechanics, with no serial line in between."""

import time
from collections.abc import Callable, Mapping

from drivers.errors import DeviceError
from drivers.protocols import Axis, Position
from simulators.mechanics import Mechanics

LONGEST_WAIT_S = 0.05


class DirectController:
    description = "The simulated stage"
    simulated = True
    poll_s = 0.0

    def __init__(self, mechanics: Mechanics) -> None:
        self.has_focus = mechanics.settings.has_focus
        self._mechanics = mechanics

    def position(self) -> Position:
        self._check_cable()
        return Position(*map(self._mechanics.count_um, self._mechanics.axes))

    def start_move(self, targets_um: Mapping[Axis, float]) -> None:
        self._check_cable()
        self._mechanics.move(targets_um)

    def is_moving(self) -> bool:
        self._check_cable()
        if left_s := self._mechanics.time_left_s():
            time.sleep(min(left_s, LONGEST_WAIT_S))
        return self._mechanics.time_left_s() > 0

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
        if self._mechanics.fault == "unplug":
            raise DeviceError(f"{self.description} was disconnected.", "Check its cable.")
