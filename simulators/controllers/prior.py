"""A ProScan III with an H101A stage."""

import re
from collections import deque
from collections.abc import Callable

from drivers.protocols import AXES, Axis
from simulators.controllers.base import MARK, SimulatedController
from simulators.mechanics import XY, Mechanics

QUEUE_LENGTH = 100
MICROSTEPS_PER_UM = {"S": 25, "Z": 500}
ABSOLUTE: dict[str, tuple[Axis, ...]] = {"G": AXES, "GX": ("x",), "GY": ("y",), "GZ": ("z",)}
RELATIVE: dict[str, tuple[Axis, ...]] = {"GR": AXES, "U": ("z",), "D": ("z",)}
PLACES: dict[str, tuple[Axis, ...]] = {
    "P": AXES,
    "PS": XY,
    "PX": ("x",),
    "PY": ("y",),
    "PZ": ("z",),
}
PARSE_ERROR, UNKNOWN, NO_FOCUS, QUEUE_FULL = "E,4", "E,5", "E,7", "E,18"


class SimulatedPrior(SimulatedController):
    baud = 9600

    def __init__(self, mechanics: Mechanics) -> None:
        super().__init__(mechanics)
        self.um_per_unit = {"S": 1.0, "Z": 0.1 if mechanics.settings.has_focus else 0.0}
        self.values = dict.fromkeys(("SMS", "SAS", "SCS", "SMZ", "SAZ", "SCZ"), "100")
        self.values |= {"COMP": "1", "ERROR": "0", "BLSH": "1,125", "BLZH": "1,2500"}
        self.stage_fitted = True
        self._queue: deque[Callable[[], None]] = deque()
        self._running = False
        self._hit = 0

    def _obey(self, line: str) -> None:
        name, *arguments = re.split(r"[,\s;:]+", line.upper())
        try:
            reply = self._answer(name or "P", arguments)
        except ValueError:
            reply = PARSE_ERROR
        if reply:
            self._say(*reply.split("\n"))
        self._advance()

    def _answer(self, name: str, arguments: list[str]) -> str | None:
        if name in ABSOLUTE | RELATIVE:
            return self._move(name, [int(argument) for argument in arguments])
        if name in PLACES:
            return self._place(PLACES[name], [int(argument) for argument in arguments])
        if name in self.values:
            return self._value(name, arguments)
        if name in ("RES", "SS", "SSZ"):
            return self._resolution(name, arguments)
        if name in ("SIS", "RIS"):
            return self._enqueue(self._index)
        return self._act(name) or self._report(name, arguments)

    def _act(self, name: str) -> str | None:
        match name:
            case "I" | "K":
                self._queue.clear()
                self.mechanics.stop()
                return "R"
            case "H" | "J":
                self.joystick = name == "J"
                return "0"
            case "Z":
                return self._place(AXES, [0, 0, 0])
        return None

    def _report(self, name: str, arguments: list[str]) -> str:
        stage = "STAGE = " + ("H101A" if self.stage_fitted else "NONE")
        focus = "FOCUS = " + ("NORMAL" if self.mechanics.settings.has_focus else "NONE")
        switches = self._switches()
        if name == "=":
            switches, self._hit = self._hit, 0
        return {
            "?": f"PROSCAN INFORMATION\n{MARK}\n{stage}\n{focus}\nFILTER_1 = NONE\nEND",
            "STAGE": f"{stage}\nMICROSTEPS/MICRON = {MICROSTEPS_PER_UM['S']}\nEND",
            "FOCUS": f"{focus}\nEND",
            "FILTER": f"FILTER_{''.join(arguments)} = NONE\nEND",
            "VERSION": "103",
            "DATE": "ProScan III\nSimulated",
            "$": str(self._busy("".join(arguments))),
            "LMT": f"{switches:02X}",
            "=": str(switches),
        }.get(name, UNKNOWN)

    def _move(self, name: str, units: list[int]) -> str | None:
        axes = (ABSOLUTE | RELATIVE)[name]
        if not min(2, len(axes)) <= len(units) <= len(axes):
            return PARSE_ERROR
        sign = -1 if name == "D" else 1
        um = {axis: sign * n * self._unit_um(axis) for axis, n in zip(axes, units, strict=False)}
        if not um.keys() <= {*self.mechanics.axes}:
            return NO_FOCUS

        def start() -> None:
            here = self.mechanics.count_um
            self.mechanics.move({a: um[a] + (here(a) if name in RELATIVE else 0) for a in um})

        return self._enqueue(start)

    def _index(self) -> None:
        for axis in XY:
            self.mechanics.zero_at_switch(axis, -1)

    def _enqueue(self, start: Callable[[], None]) -> str | None:
        if len(self._queue) >= QUEUE_LENGTH:
            return QUEUE_FULL
        self._queue.append(start)
        return None

    def _advance(self) -> None:
        at_end = self.mechanics.settings.prior_reply == "at-end"
        while (self._running or self._queue) and not self.mechanics.time_left_s():
            if self._running:
                self._hit |= self._switches()
                self._running = False
            else:
                self._queue.popleft()()
                self._running = True
            if self._running != at_end:
                self._say("R")

    def _place(self, axes: tuple[Axis, ...], units: list[int]) -> str:
        for axis, count in zip(axes, units, strict=False):
            self.mechanics.set_count_um(axis, count * self._unit_um(axis))
        counts = (round(self.mechanics.count_um(a) / (self._unit_um(a) or 1)) for a in axes)
        return "0" if units else ",".join(map(str, counts))

    def _value(self, name: str, arguments: list[str]) -> str:
        if not arguments:
            return self.values[name]
        self.values[name] = ",".join(arguments + self.values[name].split(",")[len(arguments) :])
        return "0"

    def _resolution(self, name: str, arguments: list[str]) -> str:
        axes, *given = arguments if name == "RES" else ["Z" if name == "SSZ" else "S", *arguments]
        if axes not in self.um_per_unit:
            return PARSE_ERROR
        scale = 1 if name == "RES" else MICROSTEPS_PER_UM[axes]
        if not given:
            return f"{self.um_per_unit[axes] * scale:g}"
        if self.um_per_unit[axes] and float(given[0]) > 0:
            self.um_per_unit[axes] = float(given[0]) / scale
        return "0"

    def _busy(self, only: str) -> int:
        moving = [bool(self.mechanics.time_left_s(axis)) for axis in AXES]
        if only in ("X", "Y", "Z"):
            return int(moving["XYZ".index(only)])
        return sum(flag << bit for bit, flag in enumerate(moving)) or (len(self._queue) and 1)

    def _switches(self) -> int:
        sides = [self.mechanics.switch(axis) for axis in AXES]
        mask = sum(1 << 2 * place + (side < 0) for place, side in enumerate(sides) if side)
        return mask if self.stage_fitted else 0x0F

    def _unit_um(self, axis: Axis) -> float:
        return self.um_per_unit["Z" if axis == "z" else "S"]
