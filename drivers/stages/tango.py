"""Märzhäuser TANGO controllers."""

from collections.abc import Callable
from contextlib import suppress

from drivers.errors import DeviceError
from drivers.protocols import Position
from drivers.serial_link import NUMBER, Dialect, RefusalError
from drivers.stages.serial_controller import SerialController

ERRORS = {
    1: "there is no such axis",
    2: "it cannot do that now",
    3: "the line is too long",
    4: "it does not know the command",
    5: "a value is out of range",
    6: "the number of arguments is wrong",
    7: "the command lacks its ! or ?",
    10: "that function is not configured",
    11: "the joystick is in use",
    12: "a limit switch is pressed",
    14: "homing failed",
    15: "homing failed",
    27: "the emergency stop is pressed",
    29: "the motor amplifiers are off",
    32: "the target is beyond its own limits",
}
AXIS_FAULTS = {"E": "an error", "T": "a time-out"}
MICROMETRES = "1"


class Tango(SerialController):
    """A `!` command answers nothing, even when it fails, so `?err` follows each."""

    dialect = Dialect(
        name="TANGO controller",
        baud=57600,
        line_end="\r",
        reply_end=b"\r",
        # The empty line clears what another program left half typed.
        probe="\r?version\r",
        probe_reply=".*TANGO.*",
        errors=ERRORS,
        stop_bits=2,
    )
    # An axis keeps its last status until it moves again, so only those sent are judged.
    _sent_axes = ""

    def position(self) -> Position:
        z = rf" +({NUMBER})" if self.has_focus else ""
        reply = self._link.ask("?pos", rf"({NUMBER}) +({NUMBER}){z}(?: +{NUMBER})*")
        return Position(*map(float, reply.groups()))

    def start_move(self, xy_um: tuple[float, float] | None, z_um: float | None) -> None:
        self._sent_axes = ("xy" if xy_um else "") + ("z" if z_um is not None else "")
        numbers = " ".join(f"{um:.2f}" for um in (*(xy_um or ()), z_um) if um is not None)
        self._command(f"!moa {numbers}" if xy_um else f"!moa z {numbers}")

    def is_moving(self) -> bool:
        statuses = self._statuses()
        for axis in self._sent_axes:
            if fault := AXIS_FAULTS.get(statuses[axis]):
                raise DeviceError(
                    f"{self.description} reports {fault} on {axis.upper()}.",
                    "Look for an obstruction or a pressed emergency stop.",
                )
        return "M" in statuses.values()

    def pressed_switches(self) -> list[str]:
        return [axis.upper() for axis, status in self._statuses().items() if status == "S"]

    def stop(self) -> None:
        self._sent_axes = ""
        self._link.write("!a\r")

    def home(self, wait: Callable[[], None]) -> None:
        # A bare `!cal` would take Z along. Until `!rm` has run, the speed is capped.
        for command in ("!cal", "!rm"):
            for axis in "xy":
                self._sent_axes = axis
                self._command(f"{command} {axis}")
                wait()

    def is_homed(self) -> bool:
        states = (self._link.try_ask(f"?calst {axis}", r"\d") for axis in "xy")
        return all(state and int(state[0]) & 1 for state in states)

    def set_joystick(self, enabled: bool) -> None:
        self._try_setting("!joy 2" if enabled else "!joy 0")

    def _connect(self) -> str:
        identity = self._link.synchronise()[-1]
        self._command("!autostatus 0")
        axis_count = int(self._link.ask("?det", r"\d+")[0]) >> 4 & 0xF
        self.has_focus = axis_count >= 3 and self._statuses()["z"] != "-"
        axes = "xyz" if self.has_focus else "xy"
        self._set_units(axes)
        for axis in axes:
            if (width := self._link.try_ask(f"?backlash {axis}", NUMBER)) and float(width[0]):
                self._borrow(f"!backlash {axis} 0", undo=f"!backlash {axis} {width[0]}")
        return identity

    def _set_units(self, axes: str) -> None:
        self._command(f"!dim {MICROMETRES} {MICROMETRES}")
        if "z" in axes:
            self._command(f"!dim z {MICROMETRES}")
        units = self._link.try_ask("?dim", r"\d+(?: +\d+)+")
        if units and set(units[0].split()[: len(axes)]) != {MICROMETRES}:
            raise DeviceError(
                f"{self.description} keeps its units at {units[0]!r}, not micrometres.",
                "Close any other program that uses it, and switch it off and on.",
            )

    def _statuses(self) -> dict[str, str]:
        letters = self._link.ask("?statusaxis", r"[@A-Z-]{2,4}(?:\.\S*)?")[0].partition(".")[0]
        return dict(zip("xyz", letters.ljust(3, "-"), strict=False))

    def _command(self, command: str) -> None:
        # A question that went unanswered leaves its error behind.
        self._link.send(f"!err\r{command}")
        if code := int(self._link.ask("?err", r"\d{1,4}")[0]):
            raise self._link.refusal(code, command)

    def _try_setting(self, command: str) -> None:
        with suppress(RefusalError):
            self._command(command)
