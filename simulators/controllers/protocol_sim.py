"""`sim://` ports: a pyserial protocol handler with a simulated controller at the other end."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import serial

from simulators.controllers.base import SimulatedController

SCHEME = "sim://"
_PAUSE_S = 0.002
_plugged_in: dict[str, SimulatedController] = {}

serial.protocol_handler_packages.append(__package__)


@contextmanager
def plugged_in(controller: SimulatedController) -> Iterator[str]:
    """Give the controller a URL that `serial.serial_for_url` can open."""
    url = SCHEME + uuid.uuid4().hex[:6]
    _plugged_in[url] = controller
    try:
        yield url
    finally:
        del _plugged_in[url]


class Serial(serial.SerialBase):
    def open(self) -> None:
        if self.port not in _plugged_in:
            raise serial.SerialException(f"nothing is plugged into {self.port}")
        self._controller = _plugged_in[self.port]
        self._controller.connected()
        self._received = bytearray()
        self.is_open = True

    def close(self) -> None:
        self.is_open = False

    @property
    def in_waiting(self) -> int:
        self._check_cable()
        self._received += self._over_the_wire(self._controller.transmit())
        return len(self._received)

    def read(self, size: int = 1) -> bytes:
        timeout = serial.Timeout(self.timeout)
        while self.in_waiting < size and not timeout.expired():
            time.sleep(_PAUSE_S)
        data = bytes(self._received[:size])
        del self._received[:size]
        return data

    def write(self, data: bytes) -> int:
        self._check_cable()
        self._controller.receive(self._over_the_wire(data))
        return len(data)

    def reset_input_buffer(self) -> None:
        self.read(self.in_waiting)

    def _reconfigure_port(self) -> None:
        """The settings are looked at as each byte passes."""

    def _over_the_wire(self, data: bytes) -> bytes:
        return data if self.baudrate == self._controller.baud else b"\xfe" * len(data)

    def _check_cable(self) -> None:
        if not self.is_open:
            raise serial.PortNotOpenError
        if self._controller.unplugged:
            raise serial.SerialException("the device is gone")
