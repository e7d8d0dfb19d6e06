"""Finding the focus at one place, by climbing to a peak of contrast."""

import logging
from collections.abc import Callable, Iterable
from operator import attrgetter

import numpy as np

from scanner.acquisition.microscope import Microscope, Shot
from scanner.imaging.appearance import Appearance

log = logging.getLogger(__name__)

# In depths of field.
_FINE_STEP = 0.6
_FINE_REACH = 6
_COARSE_STEP = 3

_GROWTH = 1.4
_CLEAR_PEAK = 1.01
"""Noise alone moves the contrast of a whole frame far less than this."""

Measure = Callable[[Appearance], float]
FINE: Measure = attrgetter("fine_contrast")
_COARSE: Measure = attrgetter("coarse_contrast")


def focus_near(scope: Microscope, z_um: float) -> float | None:
    """The Z of the clear peak within a few depths of field of `z_um`, if there is one.

    The short reach keeps dust on the coverslip from being taken for the cells.
    """
    depth_um = scope.depth_of_field_um
    return _climb(
        scope, _fine_contrast_of_detail, z_um, _FINE_STEP * depth_um, _FINE_REACH * depth_um
    )


def focus_anywhere(scope: Microscope, z_um: float) -> float | None:
    """Like `focus_near`, after following the cells' bulk through the whole safe range."""
    rough_um = _climb(scope, _COARSE, z_um, _COARSE_STEP * scope.depth_of_field_um, np.inf)
    return focus_near(scope, z_um if rough_um is None else rough_um)


def first_plane_um(scope: Microscope, z_um: float) -> float:
    """Where `focus_near` begins. Arriving there with the XY move saves a move of Z."""
    return z_um - _FINE_STEP * scope.depth_of_field_um


def sweep(scope: Microscope, measure: Measure, planes_um: Iterable[float]) -> dict[float, float]:
    """The contrast at each plane, in that order, or at the nearest safe one. 0 for a bad frame."""

    def score(shot: Shot) -> float:
        return 0.0 if shot.fault else measure(shot.appearance)

    pending = {}
    for z_um in map(scope.safe_z_um, planes_um):
        if z_um is not None and z_um not in pending:
            scope.move_to(z_um=z_um)
            pending[z_um] = scope.shoot(score)
    return {z_um: future.result() for z_um, future in pending.items()}


def interior_peak(scores: dict[float, float]) -> float | None:
    """The top of a curve that clearly falls on both sides, placed between its planes."""
    planes_um = sorted(scores)
    best = int(np.argmax([scores[z_um] for z_um in planes_um]))
    around_um = np.array(planes_um[max(best - 1, 0) : best + 2])
    contrasts = np.array([scores[z_um] for z_um in around_um])
    if len(around_um) < 3 or not 0 < _CLEAR_PEAK * contrasts.min() < contrasts[1]:
        return None
    # Blur adds in squares, so the reciprocal of the contrast is close to a parabola.
    curvature, slope, _ = np.polyfit(around_um - around_um[1], 1 / contrasts, 2)
    return float(around_um[1] - slope / (2 * curvature))


def _fine_contrast_of_detail(appearance: Appearance) -> float:
    return appearance.fine_contrast if appearance.cover > 0 else 0.0


def _climb(
    scope: Microscope, measure: Measure, start_um: float, step_um: float, reach_um: float
) -> float | None:
    if scope.z_range_um is None:
        return None
    start_um = min(max(start_um, scope.z_range_um[0] + step_um), scope.z_range_um[1] - step_um)
    scores = sweep(scope, measure, (start_um - step_um, start_um + step_um, start_um))
    while (best_um := max(scores, key=scores.__getitem__)) in (min(scores), max(scores)):
        next_um = scope.safe_z_um(best_um + (step_um if best_um == max(scores) else -step_um))
        flat = scores[best_um] <= _CLEAR_PEAK * min(scores.values())
        if flat or next_um is None or next_um in scores or abs(next_um - start_um) > reach_um:
            break
        scores |= sweep(scope, measure, [next_um])
        step_um *= _GROWTH if np.isinf(reach_um) else 1
    peak_um = interior_peak(scores)
    log.debug("Focus at (%.0f, %.0f): %s from %s", *scope.position[:2], peak_um, scores)
    return peak_um
