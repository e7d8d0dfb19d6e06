"""Where the cells are in focus, all over the slide."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_WARP_UM = 6.0
_WARP_LENGTH_UM = 9_000.0
_MEASURING_ERROR_UM = 0.5
_BEND_RADIUS_UM = 1e6
"""Glass that is as flat as expected bends no tighter than this."""
_MIN_REACH_UM = 1_000.0


class FocusPoint(NamedTuple):
    x_um: float
    y_um: float
    z_um: float


class Tilt:
    """The plane through some points. It stays level along any line that they say nothing of."""

    def __init__(self, points: Sequence[FocusPoint]) -> None:
        table = np.array(points)
        self._middle = table.mean(axis=0)
        offsets = table - self._middle
        self._slopes = np.linalg.lstsq(offsets[:, :2], offsets[:, 2], rcond=0.05)[0]

    def z_um(self, x_um: float, y_um: float) -> float:
        return float(self._middle[2] + self._slopes @ ((x_um, y_um) - self._middle[:2]))


class FocusSurface:
    """The survey's plane, bent smoothly through every point measured since."""

    def __init__(self, survey: Sequence[FocusPoint], depth_of_field_um: float) -> None:
        self.tilt = Tilt(survey)
        self._tolerance_um = depth_of_field_um / 3
        # A point vouches for the focus until such a bend has left the depth of field.
        self._reach_um = math.sqrt(2 * _BEND_RADIUS_UM * depth_of_field_um)
        self._places_um = np.empty((0, 2))
        self._warps_um: list[float] = []
        self._reaches_um: list[float] = []
        self._weights: NDArray[np.floating] = np.empty(0)
        for point in survey:
            self._add(point, self._reach_um)

    def z_um(self, x_um: float, y_um: float) -> float:
        warp_um = _covariance(np.array([[x_um, y_um]]), self._places_um) @ self._weights
        return self.tilt.z_um(x_um, y_um) + float(warp_um[0])

    def add(self, point: FocusPoint) -> None:
        """The further a point lies from the surface, the sooner the next one is wanted."""
        surprise_um = abs(point.z_um - self.z_um(point.x_um, point.y_um))
        trust = math.sqrt(self._tolerance_um / max(surprise_um, self._tolerance_um))
        self._add(point, max(self._reach_um * trust, _MIN_REACH_UM))

    def is_known_at(self, x_um: float, y_um: float) -> bool:
        return bool((np.hypot(*(self._places_um - (x_um, y_um)).T) < self._reaches_um).any())

    def _add(self, point: FocusPoint, reach_um: float) -> None:
        self._places_um = np.vstack([self._places_um, point[:2]])
        self._warps_um.append(point.z_um - self.tilt.z_um(point.x_um, point.y_um))
        self._reaches_um.append(reach_um)
        noise = _MEASURING_ERROR_UM**2 * np.eye(len(self._warps_um))
        covariance = _covariance(self._places_um, self._places_um) + noise
        self._weights = np.linalg.solve(covariance, self._warps_um)


def _covariance(
    first_um: NDArray[np.float64], second_um: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Matérn 3/2: smooth, yet slow to overshoot where two points disagree."""
    apart = math.sqrt(3) * np.linalg.norm(first_um[:, None] - second_um, axis=2) / _WARP_LENGTH_UM
    return _WARP_UM**2 * (1 + apart) * np.exp(-apart)
