"""A Märzhäuser TANGO."""

from drivers.protocols import AXES, Axis
from simulators.controllers.base import MARK, SimulatedController
from simulators.mechanics import Mechanics

UM_PER_UNIT = {0: 0.025, 1: 1.0, 2: 1000.0, 9: 1000.0}
BAD_AXIS, UNKNOWN, OUT_OF_RANGE, ARGUMENT_COUNT, NO_PREFIX = 1, 4, 5, 6, 7


class _RefusedError(Exception):
    def __init__(self, code: int) -> None:
        self.code = code


class SimulatedTango(SimulatedController):
    """It starts as other software may leave it: in millimetres, announcing the end of moves."""

    baud = 57600

    def __init__(self, mechanics: Mechanics) -> None:
        super().__init__(mechanics)
        usual = {"dim": 2, "vel": 10, "accel": 0.1, "backlash": 4, "pitch": 1, "calst": 0}
        self.values: dict[str, dict[Axis, float]] = {
            name: dict.fromkeys(mechanics.axes, value) for name, value in usual.items()
        }
        self.autostatus = 1
        self.error = 0
        self.letters: dict[Axis, str] = dict.fromkeys(mechanics.axes, "@")
        self._announce = False

    def _interrupt(self, byte: int) -> bool:
        if byte == 0x03:
            self.mechanics.stop()
        return byte == 0x03

    def _obey(self, line: str) -> None:
        if not line:
            return
        command, *words = line.lower().split()
        if command == "?err":
            self._say(str(self.error))
            return
        self.error = 0
        try:
            if command.startswith("?"):
                self._say(self._query(command[1:], self._select(words)[0]))
            elif command.startswith("!") or command == "a":
                self._set(command.removeprefix("!"), *self._select(words))
            else:
                self.error = NO_PREFIX
        except _RefusedError as refusal:
            self.error = refusal.code

    def _select(self, words: list[str]) -> tuple[tuple[Axis, ...], list[float]]:
        """Either one named axis, or all of them in order."""
        axes = self.mechanics.axes
        if words and words[0].isalpha():
            axes, words = tuple(axis for axis in axes if axis == words[0]), words[1:]
        if not axes:
            raise _RefusedError(BAD_AXIS)
        if len(words) > len(axes):
            raise _RefusedError(ARGUMENT_COUNT)
        try:
            return axes, [float(word) for word in words]
        except ValueError:
            raise _RefusedError(OUT_OF_RANGE) from None

    def _query(self, name: str, axes: tuple[Axis, ...]) -> str:
        if name in self.values:
            return " ".join(f"{self.values[name][axis]:g}" for axis in axes)
        reach = self.mechanics.settings.reach_um[AXES.index(axes[0])] / self._unit_um(axes[0])
        answers = {
            "version": f"TANGO-DT, Version 1.72, {MARK}",
            "det": str(len(self.mechanics.axes) << 4),
            "pos": " ".join(f"{self.mechanics.count_um(a) / self._unit_um(a):.4f}" for a in axes),
            "statusaxis": self._status() + "-",
            "autostatus": str(self.autostatus),
            "lim": f"{-2 * reach:.4f} {2 * reach:.4f}",
        }
        if name not in answers:
            raise _RefusedError(UNKNOWN)
        return answers[name]

    def _set(self, name: str, axes: tuple[Axis, ...], numbers: list[float]) -> None:
        given = dict(zip(axes, numbers, strict=False))
        match name:
            case "moa" | "mor" | "pos":
                self._place(name, {axis: n * self._unit_um(axis) for axis, n in given.items()})
            case "cal" | "rm":
                self._calibrate(name, axes)
            case "a":
                self.mechanics.stop(*axes)
            case "autostatus":
                self.autostatus = any(numbers)
            case "joy":
                self.joystick = any(numbers)
            case "dim" if not {*numbers} <= UM_PER_UNIT.keys():
                raise _RefusedError(OUT_OF_RANGE)
            case _ if name in self.values:
                self.values[name] |= given
            case _ if name != "err":
                raise _RefusedError(UNKNOWN)

    def _place(self, name: str, um: dict[Axis, float]) -> None:
        if not um:
            raise _RefusedError(ARGUMENT_COUNT)
        if name == "pos":
            for axis, count_um in um.items():
                self.mechanics.set_count_um(axis, count_um)
            return
        here = self.mechanics.count_um
        self.mechanics.move({axis: um[axis] + (here(axis) if name == "mor" else 0) for axis in um})
        self.letters |= dict.fromkeys(um, "@")
        self._announce = True

    def _calibrate(self, name: str, axes: tuple[Axis, ...]) -> None:
        for axis in axes:
            if name == "cal":
                self.mechanics.zero_at_switch(axis, -1)
            else:
                self.mechanics.seek_switch(axis, 1)
            self.letters[axis] = "A" if name == "cal" else "D"
            self.values["calst"][axis] = 1 if name == "cal" else 3
        self._announce = True

    def _advance(self) -> None:
        if self._announce and not self.mechanics.time_left_s():
            self._announce = False
            if self.autostatus:
                self._say(self._status())

    def _status(self) -> str:
        def letter(axis: Axis) -> str:
            if self.mechanics.time_left_s(axis):
                return "M"
            return (
                "S"
                if self.letters[axis] == "@" and self.mechanics.switch(axis)
                else self.letters[axis]
            )

        return "".join(map(letter, self.mechanics.axes)).ljust(4, "-") + "."

    def _unit_um(self, axis: Axis) -> float:
        return UM_PER_UNIT[int(self.values["dim"][axis])]
