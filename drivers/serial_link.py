"""The serial transport that every dialect shares: one question at a time, and never out of step."""

import errno
import logging
import os
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import serial

from drivers.errors import DeviceError
from drivers.settings import StageSettings

NUMBER = r"[-+]?\d{1,10}(?:\.\d{0,12})?"
ATTEMPTS = 3
READ_S = 0.02
LONGEST_REPLY_BYTES = 4096

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dialect:
    name: str
    baud: int
    line_end: str
    reply_end: bytes
    probe: str
    """A harmless question, sent exactly as it is written here."""
    probe_reply: str
    """The last line of its answer, which no position or acknowledgement resembles."""
    error_reply: str | None = None
    """Its one group is a key of `errors`."""
    errors: Mapping[int, str] | None = None
    stop_bits: int = 1
    advice: str = ""
    """What else to try when the controller does not answer."""


class RefusalError(DeviceError):
    """The controller answered with an error code."""


class SerialLink:
    """A port, shared safely between threads.

    `overhear` sees each line first, and returns True for one that answers no question, such as
    the news that a move has ended.
    """

    def __init__(
        self,
        dialect: Dialect,
        settings: StageSettings,
        overhear: Callable[[str], bool] = lambda line: False,
    ) -> None:
        if not settings.port:
            raise DeviceError(
                f"The profile does not say which port the {dialect.name} is on.",
                "Set stage.port. `papscan doctor` lists the ports.",
            )
        self.description = f"The {dialect.name} on {settings.port}"
        self.timeout_s = settings.reply_timeout_s
        self._dialect = dialect
        self._overhear = overhear
        self._baud = settings.baud or dialect.baud
        self._lock = threading.RLock()
        self._received = b""
        self._in_step = True
        self._failure: DeviceError | None = None
        self._port = self._open(settings.port)

    def ask(self, command: str, reply: str) -> re.Match[str]:
        """Send a command that is safe to repeat, and match the pattern `reply` to its answer."""
        return self.exchange(command + self._dialect.line_end, reply)[0]

    def exchange(
        self, text: str, last: str, others: str | None = None
    ) -> tuple[re.Match[str], list[str]]:
        """Send `text` as it is. Return the answer's last line, matched, and the lines before."""
        for _ in range(ATTEMPTS):
            if answer := self._attempt(text, last, others):
                return answer
        raise DeviceError(
            f"{self.description} gave no proper answer to {text.strip()!r}, {ATTEMPTS} times over.",
            "Check the cable, and keep it away from motor and lamp leads.",
        )

    def try_ask(self, command: str, reply: str) -> re.Match[str] | None:
        """For a command that some firmware lacks: None if it is refused or goes unanswered."""
        try:
            answer = self._attempt(command + self._dialect.line_end, reply, None)
        except RefusalError:
            return None
        return answer[0] if answer else None

    def send(self, command: str) -> None:
        """Send a command whose answer, if it has one, is for `overhear`."""
        with self._lock:
            self._get_in_step()
            self.write(command + self._dialect.line_end)

    def write(self, text: str) -> None:
        """Send at once, even to a controller that seems dead: it may still obey a stop."""
        _log.debug("%s < %r", self.description, text)
        with self._lock, self._watching_cable():
            self._port.write(text.encode("latin-1"))

    def listen(self, duration_s: float, until: Callable[[], bool], after: str) -> None:
        """Let `overhear` see what arrives in the wake of the command `after`."""
        deadline = time.perf_counter() + duration_s
        while not until() and time.perf_counter() < deadline:
            with self._lock:
                line = self._next_line(time.perf_counter())
                if line and not self._overhear(line):
                    self._in_step = False
                    self._check_refusal(line, after)

    def synchronise(self) -> list[str]:
        """Drop everything up to the answer to the probe, and return those lines.

        A controller answers in order, so no late reply can follow that answer.
        """
        with self._lock:
            if self._failure:
                raise self._failure
            heard: list[str] = []
            for _ in range(2):
                self.write(self._dialect.probe)
                for line in self._answers(1.5 * self.timeout_s):
                    heard.append(line)
                    if re.fullmatch(self._dialect.probe_reply, line):
                        self._drain()
                        return heard
            self._in_step = False
            self._failure = self._silence_error([*heard, self._received.decode("latin-1")])
            raise self._failure

    def refusal(self, code: int, command: str) -> RefusalError:
        meaning = (self._dialect.errors or {}).get(code, "its manual may say why")
        return RefusalError(
            f"{self.description} refused {command.strip()!r} with error {code}: {meaning}.",
            "Put that right, switch the controller off and on, and run `papscan doctor`.",
        )

    def close(self) -> None:
        self._port.close()

    def _attempt(
        self, text: str, last: str, others: str | None
    ) -> tuple[re.Match[str], list[str]] | None:
        with self._lock:
            self._get_in_step()
            # Stays false if the answer is bad, and also if Ctrl-C comes before it is read.
            self._in_step = False
            self.write(text)
            lines: list[str] = []
            for line in self._answers(self.timeout_s):
                if match := re.fullmatch(last, line):
                    self._in_step = True
                    return match, lines
                self._check_refusal(line, text)
                lines.append(line)
                if others is None or not re.fullmatch(others, line):
                    break
            _log.info("%s answered %r with %r", self.description, text, lines)
            return None

    def _get_in_step(self) -> None:
        if self._in_step:
            with self._watching_cable():
                stray = self._received.strip() or self._port.in_waiting
            if stray and (any(self._answers(0)) or self._received.strip()):
                self._in_step = False
        if not self._in_step:
            self.synchronise()

    def _drain(self) -> None:
        """An earlier probe may have been answered late too."""
        for _ in self._answers(0):
            pass
        self._received, self._in_step = b"", True

    def _check_refusal(self, line: str, command: str) -> None:
        pattern = self._dialect.error_reply
        if pattern and (match := re.fullmatch(pattern, line)):
            self._in_step = True
            raise self.refusal(int(match[1]), command)

    def _answers(self, within_s: float) -> Iterator[str]:
        """The lines that `overhear` leaves, until the port is quiet or has talked for too long."""
        deadline = time.perf_counter() + within_s
        while (line := self._next_line(deadline)) is not None:
            if line and not self._overhear(line):
                yield line
            if time.perf_counter() > deadline + self.timeout_s:
                return

    def _next_line(self, deadline: float) -> str | None:
        """None once the port is quiet after the deadline: a busy computer loses no reply."""
        end = self._dialect.reply_end
        while end not in self._received:
            overdue_s = time.perf_counter() - deadline
            with self._watching_cable():
                data = self._port.read(self._port.in_waiting or 1)
            self._received = self._received[-LONGEST_REPLY_BYTES:] + data
            if overdue_s >= (self.timeout_s if data else 0) and end not in data:
                return None
        line, _, self._received = self._received.partition(end)
        _log.debug("%s > %r", self.description, line)
        return line.decode("latin-1").strip()

    def _silence_error(self, heard: list[str]) -> DeviceError:
        name, said = self._dialect.name, next(filter(None, heard), "")
        if said:
            return DeviceError(
                f"{self.description} answers {said[:40]!a}, which is not how a {name} talks.",
                f"Check that stage.driver names this controller, and that it runs at {self._baud} "
                "baud (stage.baud).",
            )
        return DeviceError(
            f"{self.description} does not answer.",
            f"Check its power, its cable, stage.port, stage.driver, and that it runs at "
            f"{self._baud} baud (stage.baud). {self._dialect.advice}".rstrip(),
        )

    @contextmanager
    def _watching_cable(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._in_step = False
            self._failure = DeviceError(
                f"{self.description} was disconnected ({error}).", "Check its cable and its power."
            )
            raise self._failure from error

    def _open(self, name: str) -> serial.SerialBase:
        try:
            port = serial.serial_for_url(
                name,
                baudrate=self._baud,
                stopbits=self._dialect.stop_bits,
                timeout=READ_S,
                write_timeout=2.0,
                exclusive=True,
            )
        except (OSError, ValueError) as error:
            raise self._opening_error(error) from error
        if name.startswith("socket://"):
            # pyserial has no option for it, and without it a short command can wait 40 ms.
            port._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return port

    def _opening_error(self, error: Exception) -> DeviceError:
        code = getattr(error, "errno", None)
        # Windows denies access to a port that is in use, and pyserial passes that on as text.
        if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
            return DeviceError(
                f"{self.description} is in use by another program.", "Close that program."
            )
        if code == errno.EACCES:
            return DeviceError(
                f"{self.description} may not be opened by this login.",
                "Add the login to the port's group (dialout), then log in again.",
            )
        return DeviceError(
            f"{self.description} cannot be opened ({os.strerror(code) if code else error}).",
            "Check its cable, and that stage.port is one of those that `papscan doctor` lists.",
        )
