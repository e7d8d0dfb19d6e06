"""GRBL 1.1 boards. They count steps and measure nothing, so a stall shows only in the images."""

import re
import time
from collections.abc import Callable
from contextlib import suppress

from drivers.errors import DeviceError
from drivers.protocols import Position
from drivers.serial_link import NUMBER, Dialect, RefusalError
from drivers.settings import StageSettings
from drivers.stages.serial_controller import SerialController

ERRORS = {
    **dict.fromkeys((1, 2, 3), "it could not parse the command"),
    5: "homing is switched off ($22)",
    8: "it is still moving",
    9: "an alarm has locked it",
    11: "the line is too long",
    15: "the target is beyond its travel",
    20: "it does not support the command",
    22: "no feed rate is set",
}
ALARMS = {
    1: "a limit switch was hit",
    2: "the target is beyond its soft limits",
    3: "it was reset while moving",
    **dict.fromkeys((6, 7, 8, 9), "homing failed"),
}
TRIPLE = f"({NUMBER}),({NUMBER}),({NUMBER})"
STATUS = rf"<(\w+(?::\d)?)\|([MW])Pos:{TRIPLE}[^<>]*>"
STATUS_EVERY_S = 0.2
REPORTS_PER_OFFSET = 31
HOMING_S = 120.0
BRAKING_S = 3.0
RESET = "\x18"


class Grbl(SerialController):
    """`ok` means only that a move is queued. The `ok` of a dwell behind it says that it is over."""

    dialect = Dialect(
        name="GRBL board",
        baud=115200,
        line_end="\n",
        reply_end=b"\n",
        probe="?",
        probe_reply=STATUS,
        error_reply=r"error:(\d+)",
        errors=ERRORS,
    )
    poll_s = 0.0

    def __init__(self, settings: StageSettings) -> None:
        self._awaited: str | None = None
        self._booting = True
        self._homing = False
        self._state = "Idle"
        self._alarm: str | None = None
        self._work_offset_mm: list[float] | None = None
        super().__init__(settings)

    def position(self) -> Position:
        for _ in range(REPORTS_PER_OFFSET):
            report = self._status()
            if offset_mm := [0.0] * 3 if report[2] == "M" else self._work_offset_mm:
                pairs = zip(map(float, report.groups()[2:]), offset_mm, strict=True)
                return Position(*(round(1000 * (mm + offset), 3) for mm, offset in pairs))
            time.sleep(STATUS_EVERY_S / 2)
        raise DeviceError(f"{self.description} never reports its work offset.", "Set $10=1 on it.")

    def start_move(self, xy_um: tuple[float, float] | None, z_um: float | None) -> None:
        self._check_alarm()
        targets = zip("XYZ", (*(xy_um or (None, None)), z_um), strict=True)
        words = (f"{axis}{um / 1000:.4f}" for axis, um in targets if um is not None)
        # G53 means machine coordinates, which no other program's work offset can shift.
        self._link.ask(f"G21 G90 G53 G0 {' '.join(words)}", "ok")
        self._send_slow("G4 P0")

    def is_moving(self) -> bool:
        was_idle = self._state == "Idle"
        if self._awaited:
            self._link.listen(STATUS_EVERY_S, self._answered, self._awaited)
        elif not was_idle:
            time.sleep(STATUS_EVERY_S / 2)
        self._check_alarm()
        self._status()
        if self._state == "Alarm" and self._awaited:
            self._alarm = "it is locked"
        self._check_alarm()
        if was_idle and self._state == "Idle":
            # Idle once may be a move yet to start. Twice, and the dwell's `ok` was lost.
            self._awaited = None
        return self._awaited is not None or self._state not in ("Idle", "Alarm")

    def pressed_switches(self) -> list[str]:
        pins = re.search(r"\|Pn:(\w+)", self._status()[0])
        return [axis for axis in "XYZ" if pins and axis in pins[1]]

    def stop(self) -> None:
        """Only a reset drops a held move, and a reset in motion loses the position."""
        self._link.write("!")
        deadline = time.perf_counter() + BRAKING_S
        while not (self._homing or self._alarm) and time.perf_counter() < deadline:
            if self._status()[1] in ("Hold:0", "Idle", "Alarm"):
                break
            time.sleep(STATUS_EVERY_S / 2)
        self._booting, self._homing = True, False
        self._link.write(RESET)
        self._await_boot()

    def home(self, wait: Callable[[], None]) -> None:
        if not self._homes_single_axes:
            raise DeviceError(
                f"{self.description} can home only all axes at once, and Z is never homed.",
                "Build GRBL with HOMING_SINGLE_AXIS_COMMANDS, or set stage.require_homing = false.",
            )
        self._alarm, self._homing = None, True
        for command in ("$HX", "$HY"):
            # It answers nothing else while it homes.
            self._send_slow(command)
            self._link.listen(HOMING_S, self._answered, command)
            self._check_alarm()
            if self._awaited:
                raise DeviceError(f"{self.description} never finished homing.", "Check its cable.")
        self._homing = False

    def set_joystick(self, enabled: bool) -> None:
        """There is none."""

    def _connect(self) -> str:
        # Opening the port restarts most boards, and talking to the boot loader delays it.
        self._await_boot()
        identity = "\n".join(self._link.exchange("$I\n", r"ok|error:\d+", others=r"\[.*\]")[1])
        self._homes_single_axes = bool(re.search(r"\[OPT:[^,\]]*H", identity))
        self.has_focus = True
        self._adopt_settings()
        return identity

    def _await_boot(self) -> None:
        self._link.listen(2 * self._link.timeout_s, lambda: not self._booting, "a reset")
        self._link.synchronise()
        self._booting, self._awaited, self._alarm = False, None, None
        if self._status()[1] == "Alarm" and not self._settings.require_homing:
            self._link.ask("$X", "ok")

    def _adopt_settings(self) -> None:
        settings = self._read_settings()
        # Hold the motors between moves, or they slip back to a full step. Report in mm.
        for number, wanted in {1: 255, 13: 0}.items():
            if settings.get(number, wanted) != wanted:
                self._borrow(f"${number}={wanted}", undo=f"${number}={settings[number]:g}")
        if settings.get(13) and self._read_settings().get(13):
            raise DeviceError(f"{self.description} reports in inches.", "Set $13=0 on it.")
        x_um, y_um, z_um = (1000 / (settings.get(number) or 1000) for number in (100, 101, 102))
        self.xy_step_um, self.z_step_um = max(x_um, y_um, 1.0), max(z_um, 1.0)

    def _read_settings(self) -> dict[int, float]:
        lines = self._link.exchange("$$\n", "ok", others=r"\$\d+=.*")[1]
        pairs = re.findall(rf"\$(\d+)=({NUMBER})", "\n".join(lines))
        return {int(number): float(value) for number, value in pairs}

    def _status(self) -> re.Match[str]:
        report = self._link.exchange("?", STATUS)[0]
        self._state = report[1]
        if offset := re.search(rf"\|WCO:{TRIPLE}", report[0]):
            self._work_offset_mm = [float(mm) for mm in offset.groups()]
        return report

    def _send_slow(self, command: str) -> None:
        self._link.send(command)
        self._awaited, self._state = command, "Run"

    def _answered(self) -> bool:
        return not self._awaited or bool(self._alarm)

    def _check_alarm(self) -> None:
        if self._alarm:
            raise DeviceError(
                f"{self.description} raised an alarm: {self._alarm}.",
                "Clear what is in the way, then home it: `papscan doctor --home`.",
            )

    def _overhear(self, line: str) -> bool:
        if line == "ok" and self._awaited:
            self._awaited = None
        elif alarm := re.fullmatch(r"ALARM:(\d+)", line):
            self._alarm = ALARMS.get(int(alarm[1]), f"number {alarm[1]}")
        elif line.startswith("Grbl"):
            if not self._booting:
                self._alarm = "it restarted, and lost its position"
            self._booting = False
        else:
            return line.startswith(("[MSG:", ">"))
        return True

    def _try_setting(self, command: str) -> None:
        with suppress(RefusalError):
            self._link.ask(command, "ok")
