"""What the serial dialects have in common."""

from abc import ABC, abstractmethod
from contextlib import suppress
from typing import ClassVar

from drivers.errors import DeviceError
from drivers.serial_link import Dialect, SerialLink
from drivers.settings import StageSettings

SIMULATOR_MARK = "PAPSCAN SIMULATOR"
"""Our simulated controllers put this in their identity, however they are connected."""


class SerialController(ABC):
    dialect: ClassVar[Dialect]
    poll_s = 0.002

    def __init__(self, settings: StageSettings) -> None:
        self.has_focus = False
        self.xy_step_um = self.z_step_um = 0.1
        self._settings = settings
        # The commands that put back what other software expects to find.
        self._on_close: list[str] = []
        self._link = SerialLink(self.dialect, settings, self._overhear)
        self.description = self._link.description
        try:
            self.simulated = SIMULATOR_MARK in self._connect()
        except BaseException:
            self.close()
            raise

    def is_homed(self) -> bool:
        return False

    def close(self) -> None:
        with suppress(DeviceError):
            while self._on_close:
                self._try_setting(self._on_close.pop())
        self._link.close()

    def _borrow(self, change: str, undo: str) -> None:
        """Change a setting until the port is closed."""
        self._on_close.append(undo)
        self._try_setting(change)

    def _overhear(self, line: str) -> bool:
        return False

    @abstractmethod
    def _connect(self) -> str:
        """Identify the controller and set its units. Return what it says of itself."""

    @abstractmethod
    def _try_setting(self, command: str) -> None:
        """Send a setting that some firmware lacks."""
