"""ASI MS-2000 controllers."""

from collections.abc import Callable

from drivers.errors import DeviceError
from drivers.protocols import Position
from drivers.serial_link import NUMBER, Dialect
from drivers.stages.serial_controller import SerialController

ERRORS = {
    1: "it does not know the command",
    2: "there is no such axis",
    3: "an argument is missing",
    4: "a value is out of range",
    5: "the operation failed",
    6: "it met an undefined error",
    21: "the move was halted",
}
UNITS_PER_UM = 10
SWITCH_BITS = {"+": 1 << 6, "-": 1 << 7}


class Asi(SerialController):
    dialect = Dialect(
        name="ASI controller",
        baud=9600,
        line_end="\r",
        reply_end=b"\n",
        # Not `V`, which moves a Prior's Z, should the profile name the wrong controller.
        probe="/\r",
        probe_reply="[BN]",
        error_reply=r":N-?(\d+)",
        errors=ERRORS,
        advice="Its DIP switches set the speed.",
    )

    def position(self) -> Position:
        reply = self._link.ask(
            f"W {' '.join(self._axes)}", ":A" + rf" +({NUMBER})" * len(self._axes)
        )
        return Position(*(float(units) / UNITS_PER_UM for units in reply.groups()))

    def start_move(self, xy_um: tuple[float, float] | None, z_um: float | None) -> None:
        targets = zip("XYZ", (*(xy_um or (None, None)), z_um), strict=True)
        words = (f"{axis}={um * UNITS_PER_UM:.1f}" for axis, um in targets if um is not None)
        self._link.ask(f"M {' '.join(words)}", ":A")

    def is_moving(self) -> bool:
        return self._link.ask("/", "[BN]")[0] == "B"

    def pressed_switches(self) -> list[str]:
        replies = {axis: self._link.try_ask(f"RDSTAT {axis}", r":A +(\d+)") for axis in self._axes}
        return [
            side + axis
            for axis, reply in replies.items()
            for side, bit in SWITCH_BITS.items()
            if reply and int(reply[1]) & bit
        ]

    def stop(self) -> None:
        # Its answer is `:A`, or `:N-21` if something was moving. Both mean success.
        self._link.write("HALT\r")
        self._link.synchronise()

    def home(self, wait: Callable[[], None]) -> None:
        # `!` drives to the upper limits but does not zero there.
        self._link.ask("! X Y", ":A")
        wait()
        self._link.ask("H X=0 Y=0", ":A")

    def set_joystick(self, enabled: bool) -> None:
        self._try_setting("J X+ Y+" if enabled else "J X- Y-")

    @property
    def _axes(self) -> str:
        return "XYZ" if self.has_focus else "XY"

    def _connect(self) -> str:
        self._link.synchronise()
        identity = self._link.ask("V", ":A.*")[0]
        self.has_focus = self._link.ask("W Z", rf":A +({NUMBER})|:A|:N-\d+")[1] is not None
        self._set_units()
        for axis in self._axes:
            if width := self._query("B", axis):
                self._borrow(f"B {axis}=0", undo=f"B {axis}={width:f}")
        return identity

    def _set_units(self) -> None:
        """Micro-Manager leaves X reversed. Firmware without `UM` has only the usual units."""
        per_mm = 1000 * UNITS_PER_UM
        self._try_setting(f"UM X={per_mm} Y={per_mm}")
        if self.has_focus:
            self._try_setting(f"UM Z={per_mm}")
        for axis in self._axes:
            if (units := self._query("UM", axis)) is None:
                break
            if units != per_mm:
                raise DeviceError(
                    f"{self.description} keeps {units:g} units per mm on {axis}, not {per_mm}.",
                    "Close any other program that uses it, and switch it off and on.",
                )

    def _query(self, command: str, axis: str) -> float | None:
        """The answer is `:A X=1` for some commands, and `:X=1 A` for others."""
        reply = self._link.try_ask(f"{command} {axis}?", rf"(?::A +|:)?{axis}=({NUMBER})(?: +A)?")
        return float(reply[1]) if reply else None

    def _try_setting(self, command: str) -> None:
        self._link.try_ask(command, ":A")
