"""A simulated controller on a TCP port of this computer, for one client at a time."""

import select
import socket
import threading
from contextlib import suppress

from drivers.sdk import reporting
from simulators.controllers.base import SimulatedController

HOST = "127.0.0.1"
_PAUSE_S = 0.005


class ControllerServer:
    """A socket has no baud rate, so any will do."""

    def __init__(self, controller: SimulatedController, port: int = 0) -> None:
        self._controller = controller
        with reporting(OSError, f"Listening on port {port}", "Choose another port."):
            self._listener = socket.create_server((HOST, port))
        self.url = f"socket://{HOST}:{self._listener.getsockname()[1]}"

    def serve(self, stop: threading.Event) -> None:
        with self._listener:
            while not stop.is_set():
                if _readable(self._listener, 0.1):
                    with self._listener.accept()[0] as client, suppress(ConnectionError):
                        self._converse(client, stop)

    def _converse(self, client: socket.socket, stop: threading.Event) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A client empties its input as it opens the port, and would miss an instant greeting.
        _readable(client, 0.1)
        self._controller.connected()
        while not (stop.is_set() or self._controller.unplugged):
            if due := self._controller.transmit():
                client.sendall(due)
            if _readable(client, _PAUSE_S):
                if not (data := client.recv(4096)):
                    return
                self._controller.receive(data)


def _readable(connection: socket.socket, within_s: float) -> bool:
    return bool(select.select([connection], [], [], within_s)[0])
