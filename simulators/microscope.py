"""The virtual camera, which sees the virtual glass wherever the stage really is."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drivers.errors import DeviceError
from drivers.protocols import CameraState, Frame, Position
from simulators.glass import Glass
from simulators.optics import Projection, blur_sigma_um
from simulators.sensor import Sensor
from simulators.settings import Fault, SimulatorSettings

_BAND_PX = 128
_EXPOSURE_FACTORS = {"saturated": 4.0, "dark": 0.05}
_BLURRED_DEPTHS_OF_FIELD = 4


class _Exposure(NamedTuple):
    """All that decides a frame's pixels."""

    x_um: float
    y_um: float
    z_um: float
    exposure_ms: float
    repeat: int = 0
    """How many frames were just taken at the same place. Each has noise of its own."""


class VirtualCamera:
    description = "The simulated camera"
    simulated = True

    def __init__(
        self, settings: SimulatorSettings, seed: int, stain: str, where: Callable[[], Position]
    ) -> None:
        self.glass = Glass(settings, seed, stain)
        self.sensor = Sensor(settings)
        self._settings = settings
        self._seed = seed
        self._where = where
        self._exposure_ms = settings.sensor.exposure_ms
        self._frames = 0
        self._strikes: Counter[int] = Counter()
        self._last_exposed: _Exposure | None = None
        self._last_delivered: _Exposure | None = None

    def state(self) -> CameraState:
        return self.sensor.state(self._exposure_ms)

    def set_exposure_ms(self, exposure_ms: float) -> None:
        self._exposure_ms = exposure_ms

    def grab(self) -> Frame:
        position = self._where()
        self._frames += 1
        faults = self._faults_at(position)
        if "unplugged" in faults:
            raise DeviceError(
                "The simulated camera stopped answering.", "Remove it from simulator.faults."
            )
        exposed = delivered = self._latch(position, faults)
        if "stale" in faults:
            delivered = self._last_exposed or delivered
        if "repeated" in faults:
            delivered = self._last_delivered or delivered
        self._last_exposed, self._last_delivered = exposed, delivered
        if self._settings.sensor.timed:
            time.sleep(self._exposure_ms / 1000)
        return Frame(partial(self._develop, delivered), self.state())

    def close(self) -> None:
        pass

    def _faults_at(self, position: Position) -> set[str]:
        striking = {
            index: fault.kind
            for index, fault in enumerate(self._settings.faults)
            if _applies(fault, self._frames, position) and self._strikes[index] != fault.times
        }
        self._strikes.update(striking.keys())
        return set(striking.values())

    def _latch(self, position: Position, faults: set[str]) -> _Exposure:
        x_um, y_um, z_um = position
        if z_um is None:  # A person has focused on the middle of the glass.
            z_um = self.glass.focus_um(0, 0)
        if "blurred" in faults:
            z_um += _BLURRED_DEPTHS_OF_FIELD * self._settings.optics.depth_of_field_um
        exposure_ms = self._exposure_ms
        for fault in faults:
            exposure_ms *= _EXPOSURE_FACTORS.get(fault, 1)
        last = self._last_exposed
        repeat = last.repeat + 1 if last and last[:3] == (x_um, y_um, z_um) else 0
        return _Exposure(x_um, y_um, z_um, exposure_ms, repeat)

    def _develop(self, exposure: _Exposure) -> NDArray[Any]:
        x_um, y_um, z_um, exposure_ms, _ = exposure
        field = self.glass.under(self.sensor.view(x_um, y_um))
        defocus_um = z_um - self.glass.focus_um(x_um, y_um)
        sigma_um = partial(blur_sigma_um, depth_of_field_um=self._settings.optics.depth_of_field_um)
        cells = Projection(self.glass.specimen, field, sigma_um(defocus_um))
        dust = self.glass.dust and Projection(
            self.glass.dust, field, sigma_um(defocus_um - self._settings.glass.dust_height_um)
        )
        rng = np.random.default_rng([self._seed, *(round(1e3 * part) % 2**32 for part in exposure)])
        frame = self.sensor.blank_frame()
        for top in range(0, field.height_px, _BAND_PX):
            band = field.window(0, top, field.width_px, min(_BAND_PX, field.height_px - top))
            passed = cells.draw(band)
            if dust:
                passed *= dust.draw(band)
            self.sensor.expose(frame, top, passed, exposure_ms, rng)
        return frame


def _applies(fault: Fault, frame: int, position: Position) -> bool:
    if frame <= fault.after or (fault.frames is not None and frame not in fault.frames):
        return False
    if fault.at is None:
        return True
    x_um, y_um, radius_um = fault.at
    return bool(np.hypot(position.x_um - x_um, position.y_um - y_um) <= radius_um)
