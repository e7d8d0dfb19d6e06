"""An ASI MS-2000."""

import re

from drivers.protocols import Axis
from simulators.controllers.base import MARK, SimulatedController
from simulators.mechanics import Mechanics

SHORT_NAMES = {
    "MOVE": "M",
    "MOVREL": "R",
    "WHERE": "W",
    "HERE": "H",
    "HOME": "!",
    "STATUS": "/",
    "HALT": "\\",
    "SPEED": "S",
    "SPIN": "@",
    "RDSTAT": "RS",
    "INFO": "I",
    "VERSION": "V",
    "BUILD": "BU",
    "CDATE": "CD",
    "JOYSTICK": "J",
    "BACKLASH": "B",
    "ACCEL": "AC",
}
USUAL = {"UM": 10_000, "S": 5.7, "PC": 0.0002, "OS": 0, "AC": 50, "B": 0.04, "E": 0.0004, "WT": 0}
ANSWERED_BACKWARDS = ("AC", "B", "E", "WT")
TOP_SPEED_MM_PER_S = 7.5
UNKNOWN, BAD_AXIS, NO_ARGUMENT, HALTED = ":N-1", ":N-2", ":N-3", ":N-21"
ARGUMENT = re.compile(r"([A-Z])(?:=([-+]?[\d.]*\d\.?)|([?+-]))?")

Arguments = dict[Axis, tuple[float | None, str | None]]


class SimulatedAsi(SimulatedController):
    """It starts as Micro-Manager leaves it, with X reversed."""

    baud = 9600
    reply_end = "\r\n"

    def __init__(self, mechanics: Mechanics) -> None:
        super().__init__(mechanics)
        self.values: dict[str, dict[Axis, float]] = {
            name: dict.fromkeys(mechanics.axes, value) for name, value in USUAL.items()
        }
        self.values["UM"]["x"] *= -1

    def _obey(self, line: str) -> None:
        name, *words = line.upper().split() or [""]
        name = SHORT_NAMES.get(name, name)
        if reply := self._whole_controller(name):
            self._say(reply)
        elif name not in (*USUAL, "M", "R", "W", "H", "!", "@", "RS", "I", "J"):
            self._say(UNKNOWN)
        elif not words:
            self._say(NO_ARGUMENT)
        elif (arguments := self._parse(words)) is None:
            self._say(BAD_AXIS)
        else:
            self._say(self._report(name, arguments) or self._act(name, arguments))

    def _whole_controller(self, name: str) -> str | None:
        busy = self.mechanics.time_left_s()
        if name == "\\":
            self.mechanics.stop()
        return {
            "/": "B" if busy else "N",
            "\\": HALTED if busy else ":A ",
            "V": f":A Version: USB-9.2n {MARK} ",
            "BU": "STD_XYZ" if self.mechanics.settings.has_focus else "STD_XY",
            "CD": "Jan 01 2020:00:00:00",
            "VE": ":A ",
        }.get(name)

    def _parse(self, words: list[str]) -> Arguments | None:
        """In the controller's own order of axes, whatever the order of the words."""
        matches = {match[1].lower(): match for match in map(ARGUMENT.fullmatch, words) if match}
        arguments = {
            axis: (float(match[2]) if match[2] else None, match[3])
            for axis in self.mechanics.axes
            if (match := matches.get(axis))
        }
        return arguments if len(arguments) == len(words) else None

    def _report(self, name: str, arguments: Arguments) -> str | None:
        if name == "W":
            units = (self.mechanics.count_um(axis) / self._unit_um(axis) for axis in arguments)
            return ":A " + "".join(f"{round(count, 1) + 0:.10g} " for count in units)
        if name == "RS":
            return ":A " + "".join(f"{self._status_byte(axis)} " for axis in arguments)
        if name == "I":
            return self._information(next(iter(arguments)))
        asked = [axis for axis, (_, sign) in arguments.items() if sign == "?"]
        if name in self.values and asked:
            pairs = " ".join(f"{axis.upper()}={self.values[name][axis]:g}" for axis in asked)
            return f":{pairs} A" if name in ANSWERED_BACKWARDS else f":A {pairs} "
        return None

    def _act(self, name: str, arguments: Arguments) -> str:
        numbers = {axis: number or 0.0 for axis, (number, _) in arguments.items()}
        um = {axis: number * self._unit_um(axis) for axis, number in numbers.items()}
        here = self.mechanics.count_um
        match name:
            case "M" | "R":
                self.mechanics.move({a: um[a] + (here(a) if name == "R" else 0) for a in um})
            case "H":
                for axis, count_um in um.items():
                    self.mechanics.set_count_um(axis, count_um)
            case "!" | "@":
                for axis in um:
                    self.mechanics.seek_switch(axis, -1 if um[axis] < 0 else 1)
            case "J":
                self.joystick = all(sign != "-" for _, sign in arguments.values())
            case "S":
                self.values["S"] |= {a: min(n, TOP_SPEED_MM_PER_S) for a, n in numbers.items()}
            case _:
                self.values[name] |= {a: n for a, n in numbers.items() if n or name != "UM"}
        return ":A "

    def _status_byte(self, axis: Axis) -> int:
        moving, side = bool(self.mechanics.time_left_s(axis)), self.mechanics.switch(axis)
        return (
            moving | 1 << 1 | moving << 2 | self.joystick << 3 | (side > 0) << 6 | (side < 0) << 7
        )

    def _information(self, axis: Axis) -> str:
        value = {name: values[axis] for name, values in self.values.items()}
        rows = [
            (f"Axis Name    : {axis.upper()}", f"Run Speed : {value['S']:.4f} [S] mm/s"),
            (f"Ramp Time    : {value['AC']:g} [AC] ms", f"Backlash  : {value['B']:.4f} [B] mm"),
        ]
        return "\r".join(left.ljust(33) + right for left, right in rows)

    def _unit_um(self, axis: Axis) -> float:
        return 1000 / self.values["UM"][axis]
