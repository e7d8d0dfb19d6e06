"""A board that runs GRBL 1.1h."""

import re
from collections import deque

from drivers.protocols import AXES, Axis
from simulators.controllers.base import MARK, SimulatedController
from simulators.mechanics import XY, Mechanics

BANNER = "Grbl 1.1h ['$' for help]"
REPORTS_PER_OFFSET = 10
WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))")
KNOWN_G = {0, 1, 4, 20, 21, 53, 54, 90, 91}
IDLE_DELAY, REPORT_MASK, INCHES, HARD_LIMITS, HOMING = 1, 10, 13, 21, 22
BAD_WORD, BAD_STATEMENT, NO_HOMING = "error:1", "error:3", "error:5"
LOCKED, UNSUPPORTED, NO_FEED = "error:9", "error:20", "error:22"


class SimulatedGrbl(SimulatedController):
    """It has switches and single-axis homing, so it starts locked until homed or sent `$X`."""

    baud = 115200
    line_ends = b"\r\n"
    reply_end = "\r\n"

    def __init__(self, mechanics: Mechanics) -> None:
        super().__init__(mechanics)
        self.values: dict[int, float] = {IDLE_DELAY: 25, REPORT_MASK: 1, INCHES: 0, 20: 0}
        self.values |= {HARD_LIMITS: 1, HOMING: 1, 100: 1000, 101: 1000, 102: 4000}
        self.options = "VH"
        self.work_offset_um = dict.fromkeys(AXES, 0.0)
        self._lines: deque[str] = deque()
        self._plan: deque[dict[Axis, float]] = deque()
        self._running: dict[Axis, float] = {}
        self._waiting: str | None = None
        self._alarm = self._held = False
        self._relative = self._inches = self._feed_set = False
        self._reports = 0

    def connected(self) -> None:
        super().connected()
        self._reset()
        self._alarm = bool(self.values[HOMING])
        if self._alarm:
            self._say("[MSG:'$H'|'$X' to unlock]")

    def _interrupt(self, byte: int) -> bool:
        if byte not in b"?!~\x18\x85":
            return False
        self._advance()
        if byte == 0x18:
            self._reset()
        elif byte == ord("~"):
            self._held = False
        elif self._waiting == "Home":
            pass
        elif byte == ord("?"):
            self._say(self._status())
        elif not self._alarm:
            self._hold(keep=byte == ord("!"))
        return True

    def _hold(self, keep: bool) -> None:
        self.mechanics.stop()
        if not keep:
            self._plan.clear()
        elif self._running:
            self._plan.appendleft(self._running)
        self._running, self._held = {}, keep

    def _reset(self) -> None:
        if self.mechanics.time_left_s():
            self._alarm = True
            self._say("ALARM:3")
        self._hold(keep=False)
        self._lines.clear()
        self._waiting = None
        self._relative = self._inches = self._feed_set = False
        self._reports = 0
        self._say("", BANNER)

    def _obey(self, line: str) -> None:
        self._lines.append(line.upper().replace(" ", ""))
        self._advance()

    def _advance(self) -> None:
        """A dwell or a homing cycle holds up the lines behind it until the motors rest."""
        while True:
            resting = not (self._held or self.mechanics.time_left_s())
            if resting and self._running:
                self._arrive()
            elif resting and self._plan:
                self._running = self._plan.popleft()
                self.mechanics.move(self._running)
            elif resting and self._waiting:
                self._waiting = None
                self._say("ok")
            elif self._lines and not self._waiting:
                self._execute(self._lines.popleft())
            else:
                return

    def _arrive(self) -> None:
        count_um = self.mechanics.count_um
        short = [axis for axis, um in self._running.items() if abs(count_um(axis) - um) > 1]
        self._running = {}
        if self.values[HARD_LIMITS] and any(map(self.mechanics.switch, short)):
            self._plan.clear()
            self._alarm, self._waiting = True, None
            self._say("ALARM:1", "[MSG:Reset to continue]")

    def _execute(self, line: str) -> None:
        is_system = line.startswith("$") and not line.startswith("$J=")
        lines = self._system(line[1:]) if is_system else self._g_code(line)
        if lines:
            self._say(*lines)

    def _system(self, line: str) -> list[str]:
        if line == "$":
            return [*(f"${number}={value:g}" for number, value in self.values.items()), "ok"]
        if line == "I":
            return [f"[VER:1.1h.20190830:{MARK}]", f"[OPT:{self.options},15,128]", "ok"]
        if line == "X":
            self._alarm = False
            return ["[MSG:Caution: Unlocked]", "ok"]
        if line == "H" or (line in ("HX", "HY", "HZ") and "H" in self.options):
            return self._home([axis for axis in AXES if line[1:] in ("", axis.upper())])
        if setting := re.fullmatch(r"(\d+)=(\d+\.?\d*)", line):
            self.values[int(setting[1])] = float(setting[2])
            return ["ok"]
        return [BAD_STATEMENT]

    def _home(self, axes: list[Axis]) -> list[str]:
        if not self.values[HOMING]:
            return [NO_HOMING]
        for axis in axes:
            self.mechanics.zero_at_switch(axis, 1)
        self._alarm, self._waiting = False, "Home"
        return []

    def _g_code(self, line: str) -> list[str]:
        jog, line = line.startswith("$J="), line.removeprefix("$J=")
        if line and self._alarm:
            return [LOCKED]
        if WORD.sub("", line):
            return [BAD_WORD]
        words = [(letter, float(number)) for letter, number in WORD.findall(line)]
        codes, numbers = {number for letter, number in words if letter == "G"}, dict(words)
        if not codes <= KNOWN_G or not numbers.keys() <= {*"GXYZFP"}:
            return [UNSUPPORTED]
        if (jog or (1 in codes and not self._feed_set)) and "F" not in numbers:
            return [NO_FEED]
        relative = 91 in codes or (self._relative and 90 not in codes)
        inches = 20 in codes or (self._inches and 21 not in codes)
        if not jog:
            self._relative, self._inches = relative, inches
            self._feed_set |= "F" in numbers
        if 4 in codes:
            self._waiting = "Dwell"
            return []
        unit_um = 25_400 if inches else 1000
        um = {axis: numbers[axis.upper()] * unit_um for axis in AXES if axis.upper() in numbers}
        if um:
            self._plan.append({a: self._machine_um(a, um[a], relative, 53 in codes) for a in um})
        return ["ok"]

    def _machine_um(self, axis: Axis, um: float, relative: bool, machine: bool) -> float:
        if relative and not machine:
            planned = [move[axis] for move in (self._running, *self._plan) if axis in move]
            um += planned[-1] if planned else self.mechanics.count_um(axis)
        elif not machine:
            um += self.work_offset_um[axis]
        steps_per_um = self.values[100 + AXES.index(axis)] / 1000 or 1
        return round(um * steps_per_um) / steps_per_um

    def _status(self) -> str:
        def triple(um: dict[Axis, float]) -> str:
            unit_um, digits = (25_400, 4) if self.values[INCHES] else (1000, 3)
            return ",".join(f"{um[axis] / unit_um:.{digits}f}" for axis in AXES)

        machine = int(self.values[REPORT_MASK]) & 1
        offset = dict.fromkeys(AXES, 0.0) if machine else self.work_offset_um
        place = {axis: self.mechanics.count_um(axis) - offset[axis] for axis in AXES}
        state = "Hold:0" if self._held else "Run" if self._running else "Idle"
        fields = [
            "Alarm" if self._alarm else state,
            f"{'WM'[machine]}Pos:{triple(place)}",
            "FS:0,0",
        ]
        if pins := "".join(axis.upper() for axis in XY if self.mechanics.switch(axis)):
            fields.append(f"Pn:{pins}")
        if self._reports % REPORTS_PER_OFFSET == 0:
            fields.append(f"WCO:{triple(self.work_offset_um)}")
        self._reports += 1
        return f"<{'|'.join(fields)}>"
