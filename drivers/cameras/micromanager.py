"""The default camera of a Micro-Manager configuration."""

import re
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from drivers.errors import DeviceError
from drivers.micromanager import DEVICE_REMEDY, is_demo_device, required_device
from drivers.protocols import CameraState, Frame
from drivers.sdk import reporting
from drivers.settings import CameraSettings

HIGH_ALIGNED_ADAPTERS = {"IDSPeak"}
_AUTOMATIC = re.compile(r"(?=.*auto).*(exposure|gain|white)", re.IGNORECASE)
_OFF = {"off", "no", "false", "0"}


class MicroManagerCamera:
    def __init__(self, core: Any, settings: CameraSettings) -> None:
        self._core = core
        self._label = required_device(core.get_camera_device(), "camera")
        self.description = f"The Micro-Manager camera '{self._label}'"
        self.simulated = is_demo_device(core, self._label)
        adapter = core.get_device_library(self._label)
        self._high_aligned = settings.high_aligned or adapter in HIGH_ALIGNED_ADAPTERS
        with self._reporting():
            self._properties = set(core.get_device_property_names(self._label))
            self._switch_off_automatics()

    def state(self) -> CameraState:
        core = self._core
        with self._reporting():
            components = core.get_number_of_components()
            container_bits = 8 * core.get_bytes_per_pixel() // components
            if container_bits > 16:
                raise DeviceError(
                    f"{self.description} gives floating-point pixels.",
                    "Set its PixelType to 8 or 16 bits, or to RGB, in the configuration.",
                )
            return CameraState(
                core.get_image_width(),
                core.get_image_height(),
                colour=components > 1,
                bit_depth=min(core.get_image_bit_depth(), container_bits),
                exposure_ms=core.get_exposure(),
                gain=self._number("Gain", 1),
                binning=round(self._number("Binning", 1)),
                black_level=round(self._number("Offset", 0)),
            )

    def set_exposure_ms(self, exposure_ms: float) -> None:
        with self._reporting():
            self._core.set_exposure(float(exposure_ms))

    def grab(self) -> Frame:
        state = self.state()
        with self._reporting():
            self._core.snap_image()
            return Frame(partial(self._develop, self._core.get_image(), state), state)

    def close(self) -> None:
        """The device is unloaded with the core."""

    def _develop(self, raw: NDArray[Any], state: CameraState) -> NDArray[Any]:
        if state.colour:
            # Each pixel is one wide integer whose parts are B, G, R and A.
            parts = raw.view(f"u{raw.itemsize // 4}").reshape(*raw.shape, 4)
            raw = cv2.cvtColor(parts, cv2.COLOR_BGRA2RGB)
        if raw.itemsize == 1:
            return raw
        if self._high_aligned:
            raw = raw >> (16 - state.bit_depth)
        elif int(raw.max()) >> state.bit_depth:
            raise DeviceError(
                f"{self.description} exceeds the {state.bit_depth} bits that it reports.",
                "Set camera.high_aligned = true.",
            )
        return raw.astype(np.uint8) if state.bit_depth <= 8 else raw

    def _switch_off_automatics(self) -> None:
        for name in filter(_AUTOMATIC.match, self._properties):
            for value in self._core.get_allowed_property_values(self._label, name):
                if value.lower() in _OFF:
                    self._core.set_property(self._label, name, value)

    def _number(self, name: str, usual: float) -> float:
        """Adapters write binning as 2, or as 2x2."""
        text = self._core.get_property(self._label, name) if name in self._properties else ""
        return float(match[0]) if (match := re.search(r"-?\d+(\.\d+)?", text)) else usual

    def _reporting(self) -> AbstractContextManager[None]:
        return reporting(RuntimeError, self.description, DEVICE_REMEDY)
