"""Prior ProScan and OptiScan controllers."""

import re
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from drivers.errors import DeviceError
from drivers.protocols import Position
from drivers.serial_link import NUMBER, Dialect, RefusalError
from drivers.settings import StageSettings
from drivers.stages.serial_controller import SerialController

ERRORS = {
    1: "no stage is connected",
    2: "it is still moving",
    3: "the axis has no drive",
    4: "it could not parse the command",
    5: "it does not know the command",
    7: "no focus motor is connected",
    8: "a value is out of range",
    **{9 + place: f"argument {place} is out of range" for place in range(1, 7)},
    16: "it is in the wrong state for that",
    18: "its queue of moves is full",
    19: "it is in compatibility mode",
    44: "the stage has not been homed",
}
SWITCHES = ("+X", "-X", "+Y", "-Y", "+Z", "-Z")
SILENT_HOMING_S = 60.0


class Prior(SerialController):
    """The manual has `R` end a move, but some firmware sends it at once: wait for it, then poll."""

    dialect = Dialect(
        name="Prior controller",
        baud=9600,
        line_end="\r",
        reply_end=b"\r",
        probe="?\r",
        probe_reply="END",
        error_reply=r"E,?(\d+)",
        errors=ERRORS,
        advice="It is deaf for 20 s after it is switched on.",
    )

    def __init__(self, settings: StageSettings) -> None:
        self._unsent: deque[str] = deque()
        self._unacknowledged: str | None = None
        self._silent_until = 0.0
        super().__init__(settings)

    def position(self) -> Position:
        z = f", *({NUMBER})" if self.has_focus else f"(?:, *{NUMBER})?"
        units = self._link.ask("P", f"({NUMBER}), *({NUMBER}){z}").groups()
        steps_um = self.xy_step_um, self.xy_step_um, self.z_step_um
        return Position(*(float(n) * um for n, um in zip(units, steps_um, strict=False)))

    def start_move(self, xy_um: tuple[float, float] | None, z_um: float | None) -> None:
        if xy_um is not None:
            self._unsent.append("G,{},{}".format(*(round(um / self.xy_step_um) for um in xy_um)))
        if z_um is not None:
            self._unsent.append(f"GZ,{round(z_um / self.z_step_um)}")
        self._send_move(self._unsent.popleft())

    def is_moving(self) -> bool:
        if self._unacknowledged and time.perf_counter() < self._silent_until:
            self._link.listen(0.05, lambda: not self._unacknowledged, self._unacknowledged)
            if self._unacknowledged:
                return True
        # If `R` is this late it may be lost, or the cable may be out. Only asking can tell.
        if self._unacknowledged or not self._unsent:
            if int(self._link.ask("$", r"\d{1,3}")[0]) & 0b111:
                return True
            self._unacknowledged = None
        if self._unsent:
            self._send_move(self._unsent.popleft())
            return True
        return False

    def pressed_switches(self) -> list[str]:
        reply = self._link.try_ask("LMT", "[0-9A-Fa-f]{1,2}")
        mask = int(reply[0], 16) if reply else 0
        return [name for bit, name in enumerate(SWITCHES) if mask >> bit & 1]

    def stop(self) -> None:
        # `K` is quicker, but can lose the position.
        self._unsent.clear()
        self._unacknowledged = None
        self._link.write("I\r")

    def home(self, wait: Callable[[], None]) -> None:
        self._send_move("SIS")
        self._silent_until += SILENT_HOMING_S
        wait()

    def set_joystick(self, enabled: bool) -> None:
        self._try_setting("J" if enabled else "H,1")

    def _connect(self) -> str:
        identity = "\n".join(self._link.synchronise())
        if not re.search("(PRO|OPTI)SCAN", identity):
            raise DeviceError(
                f"{self.description} is neither a ProScan nor an OptiScan.", "Check stage.driver."
            )
        self._try_setting("ERROR,0")
        self._link.ask("COMP,0", "0")
        self.xy_step_um = 0.0 if "STAGE = NONE" in identity else self._set_step_um("S", 1.0)
        if not self.xy_step_um or {*SWITCHES[:4]} <= {*self.pressed_switches()}:
            raise DeviceError(
                f"{self.description} has no stage plugged in.",
                "Switch it off, plug the stage in and switch it on: it looks only at power-up.",
            )
        self.z_step_um = 0.0
        if "FOCUS = NONE" not in identity:
            with suppress(RefusalError):
                self.z_step_um = self._set_step_um("Z", 0.1)
        self.has_focus = self.z_step_um > 0
        for backlash in ("BLSH", "BLZH") if self.has_focus else ("BLSH",):
            if (state := self._link.try_ask(backlash, r"([01]),\d+")) and state[1] == "1":
                self._borrow(f"{backlash},0", undo=f"{backlash},1")
        return identity

    def _set_step_um(self, axes: str, wanted_um: float) -> float:
        """A setter can say yes to what it ignores, so the step that counts is the one read back."""

        def read_um() -> float:
            return abs(float(self._link.ask(f"RES,{axes}", NUMBER)[0]))

        if (step_um := read_um()) in (0, wanted_um):
            return step_um
        self._try_setting(f"RES,{axes},{wanted_um:g}")
        return read_um()

    def _send_move(self, command: str) -> None:
        self._link.send(command)
        self._unacknowledged = command
        self._silent_until = time.perf_counter() + 3 * self._link.timeout_s

    def _overhear(self, line: str) -> bool:
        if line == "R":
            self._unacknowledged = None
        return line == "R"

    def _try_setting(self, command: str) -> None:
        self._link.try_ask(command, "0")
