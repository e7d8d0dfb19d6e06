"""The lamp and the camera: how they sit, and how light becomes numbers."""

import math
from functools import cache, lru_cache
from typing import Any

import numba
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from drivers.protocols import CameraState
from simulators.settings import SimulatorSettings
from simulators.view import Floats, Image, View, rotation

_WHITE_PER_MS = 0.88 / 5
"""The share of full scale that blank glass gives under the usual lamp."""
_LAMP_CENTRE = (0.08, -0.05)
"""In half diagonals from the middle of the field: no condenser is quite centred."""
_READ_NOISE_SHARE = 0.1
"""The variance of the noise in the dark, against that at full scale."""
_NOISE_SAMPLES = 2**17


class Sensor:
    """The true figures of the simulated camera, which a calibration should arrive at."""

    def __init__(self, settings: SimulatorSettings) -> None:
        self._sensor, self._optics = settings.sensor, settings.optics
        self.width_px = self._sensor.width_px // self._sensor.binning
        self.height_px = self._sensor.height_px // self._sensor.binning
        self.full_scale = 2**self._sensor.bit_depth - 1
        self.dark = round(self._sensor.dark * self.full_scale)
        self._light = lru_cache(1)(self._spread_light)

    def state(self, exposure_ms: float | None = None) -> CameraState:
        return CameraState(
            self.width_px,
            self.height_px,
            colour=self._sensor.colour,
            bit_depth=self._sensor.bit_depth,
            exposure_ms=exposure_ms or self._sensor.exposure_ms,
            binning=self._sensor.binning,
            black_level=self.dark,
        )

    def view(self, x_um: float = 0.0, y_um: float = 0.0) -> View:
        """The field with the stage at (x, y), which is the position of its middle."""
        sensor = self._sensor
        mirror = np.diag([-1.0 if sensor.mirror_x else 1.0, -1.0 if sensor.mirror_y else 1.0])
        mount = rotation(sensor.rotation_deg) @ (mirror[::-1] if sensor.swap_axes else mirror)
        axes = mount * self._optics.um_per_px * sensor.binning
        origin_um = (x_um, y_um) - axes @ (self.width_px - 1, self.height_px - 1) / 2
        return View(axes, origin_um, self.width_px, self.height_px)

    def flat(self, exposure_ms: float | None = None) -> Image:
        """The counts above the dark level that blank glass gives, with no noise or clipping."""
        rows, columns = self._light(exposure_ms or self._sensor.exposure_ms)
        return np.multiply.outer(rows, columns).reshape(self._shape)

    def blank_frame(self) -> NDArray[Any]:
        return np.empty(self._shape, np.uint8 if self._sensor.bit_depth == 8 else np.uint16)

    def expose(
        self, frame: NDArray[Any], top: int, passed: Image, exposure_ms: float, rng: Generator
    ) -> None:
        """Fill the rows of `frame` from `top` on, given the share of light that reaches each."""
        if not self._sensor.colour:
            passed = passed[:, :, 1].copy()
        count = len(passed)
        rows, columns = self._light(exposure_ms)
        starts = rng.integers(_NOISE_SAMPLES - len(columns), size=count)
        for_each_row = frame[top : top + count].reshape(count, -1), passed.reshape(count, -1)
        levels = np.array([self.dark, self.full_scale, self._sensor.noise], np.float32)
        _count(*for_each_row, rows[top : top + count], columns, _noise(), starts, levels)

    @property
    def _shape(self) -> tuple[int, ...]:
        return (self.height_px, self.width_px, 3)[: 3 if self._sensor.colour else 2]

    def _spread_light(self, exposure_ms: float) -> tuple[Image, Image]:
        """Its factors for each row, and for each value along a row."""
        optics = self._optics
        white = _WHITE_PER_MS * exposure_ms * optics.lamp * self.full_scale
        tint = optics.tint if self._sensor.colour else optics.tint[1:2]
        columns = np.outer(self._falloff(self.width_px, _LAMP_CENTRE[0]), tint).ravel()
        rows = white * self._falloff(self.height_px, _LAMP_CENTRE[1])
        return rows.astype(np.float32), columns.astype(np.float32)

    def _falloff(self, length_px: int, centre: float) -> Floats:
        half_diagonal_px = math.hypot(self.width_px, self.height_px) / 2
        offsets = (np.arange(length_px) - (length_px - 1) / 2) / half_diagonal_px - centre
        return np.exp(math.log(1 - self._optics.vignetting) * offsets**2)


@cache
def _noise() -> Image:
    """Each row of a frame takes a random stretch of this, which is far quicker than new draws."""
    return np.random.default_rng(0).standard_normal(_NOISE_SAMPLES, np.float32)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _count(
    frame: NDArray[Any],
    passed: Image,
    rows: Image,
    columns: Image,
    noise: Image,
    starts: NDArray[np.int64],
    levels: Image,
) -> None:
    dark, full_scale, spread = levels
    read_variance = np.float32(_READ_NOISE_SHARE * (spread * full_scale) ** 2)
    shot_variance = np.float32((1 - _READ_NOISE_SHARE) * spread**2 * full_scale)
    floor = dark + np.float32(0.5)
    for y in range(len(frame)):
        counts, light, draws = frame[y], np.ascontiguousarray(passed[y]), noise[starts[y] :]
        brightness = rows[y]
        for x in range(len(counts)):
            signal = light[x] * brightness * columns[x]
            value = floor + signal + draws[x] * np.sqrt(read_variance + shot_variance * signal)
            counts[x] = np.int32(min(max(value, np.float32(0)), full_scale))
