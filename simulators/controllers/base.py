"""The serial end of a simulated controller: lines in, replies out, and faults on the way."""

import time
from abc import ABC, abstractmethod
from collections import deque
from typing import ClassVar

from simulators.mechanics import Mechanics

MARK = "PAPSCAN SIMULATOR"
LONGEST_LINE_BYTES = 256


class SimulatedController(ABC):
    """It needs no thread: what is due is worked out whenever the other end reads."""

    baud: ClassVar[int]
    line_ends: ClassVar[bytes] = b"\r"
    reply_end: ClassVar[str] = "\r"

    def __init__(self, mechanics: Mechanics) -> None:
        self.mechanics = mechanics
        self.joystick = True
        self._line = bytearray()
        self._outbox: deque[tuple[float, bytes]] = deque()
        self._replies_since_fault = 0

    @property
    def unplugged(self) -> bool:
        return self.mechanics.fault == "unplug"

    def receive(self, data: bytes) -> None:
        for byte in data:
            if self.mechanics.fault == "mute" or self._interrupt(byte):
                continue
            if byte in self.line_ends:
                line, self._line = self._line.decode("latin-1"), bytearray()
                self._advance()
                self._obey(line.strip())
            elif len(self._line) < LONGEST_LINE_BYTES:
                self._line.append(byte)

    def transmit(self) -> bytes:
        """The bytes that are due. A late reply holds up those behind it."""
        self._advance()
        due = b""
        while self._outbox and self._outbox[0][0] <= time.perf_counter():
            due += self._outbox.popleft()[1]
        return due

    def connected(self) -> None:
        """The port was opened."""
        self._outbox.clear()

    def _say(self, *lines: str) -> None:
        data = "".join(line + self.reply_end for line in lines).encode("latin-1")
        settings, fault = self.mechanics.settings, self.mechanics.fault
        self._replies_since_fault += fault is not None
        spoilt = fault if self._replies_since_fault == settings.fault_at_reply else None
        if spoilt == "garble":
            data = _garble(data)
        if fault != "mute" and spoilt != "lose":
            delay_s = settings.delay_s if spoilt == "delay" else 0.0
            self._outbox.append((time.perf_counter() + delay_s, data))

    def _interrupt(self, byte: int) -> bool:
        """Act on a byte that needs no line, if this is one."""
        return False

    def _advance(self) -> None:  # noqa: B027
        """Do what was waiting for a move to end."""

    @abstractmethod
    def _obey(self, line: str) -> None: ...


def _garble(data: bytes) -> bytes:
    """The worst that noise can do to a number is to leave it a number."""
    for place, byte in enumerate(data):
        if byte in b"123456789" and data[place + 1 : place + 2].isdigit():
            return data[:place] + data[place + 1 :]
    return b"\xf8" + data[1:]
