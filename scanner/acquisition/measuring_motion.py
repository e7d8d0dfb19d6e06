"""Calibrating the motion: how the picture follows the stage, and how much slack each axis has.

The stage's own backlash correction must be off. Every measured move comes from below, except
those that measure the slack.
"""

import math
import statistics
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from scanner.acquisition.autofocus import FINE, interior_peak, sweep
from scanner.acquisition.microscope import Microscope
from scanner.acquisition.plan import Area
from scanner.acquisition.survey import Survey
from scanner.errors import ScanError
from scanner.geometry import Transform
from scanner.imaging.matching import shift_px

Vector = NDArray[np.float64]

_MAX_XY_SLACK_UM = 200.0
_MAX_Z_SLACK_UM = 30.0
_FIRST_STEP_UM = 15.0
_STEP_SHARE = 0.4
"""Of the frame: the most that leaves enough overlap to measure."""
_BASELINE_UM = 10_000.0
"""Over this, a stage's few um of error come to well under 0.1%."""
_MAX_STEPS = 40
_SQUARE_WITHIN = 0.03


def z_backlash_um(scope: Microscope, places: Iterable[tuple[float, float]]) -> float:
    """The focus comes that much lower on the way down than on the way up."""
    if scope.z_range_um is None:
        return 0.0
    depth_um = scope.depth_of_field_um
    for place in places:
        scope.move_to(*place)
        rough_um = interior_peak(sweep(scope, FINE, np.arange(*scope.z_range_um, 2 * depth_um)))
        if rough_um is None:
            continue
        reach_um = _MAX_Z_SLACK_UM + 2 * depth_um
        planes_um = rough_um + np.arange(-reach_um, reach_um, depth_um / 2)
        up_um = interior_peak(sweep(scope, FINE, planes_um))
        down_um = interior_peak(sweep(scope, FINE, planes_um[::-1]))
        if up_um is not None and down_um is not None:
            return round(max(up_um - down_um, 0.0), 1)
    return 0.0  # with nothing in focus anywhere, the survey that follows says why


def camera_axes(scope: Microscope, seen: Survey, area: Area) -> Transform:
    """From a step in pixels to one in um: scale, mirror, swap and rotation together."""
    spans_um = min(_BASELINE_UM, 0.6 * area.width_um), min(_BASELINE_UM, 0.6 * area.height_um)
    columns = [
        _px_per_um(scope, seen, np.array([area.x_um, area.y_um]), along, span_um)
        for along, span_um in zip(np.eye(2), spans_um, strict=True)
    ]
    # Content moves against the stage.
    matrix = -np.linalg.pinv(np.column_stack(columns))
    longer, shorter = np.linalg.svd(matrix, compute_uv=False)
    if not shorter > (1 - _SQUARE_WITHIN) * longer:
        raise ScanError(
            f"A pixel measures {longer:.3f} um one way and {shorter:.3f} um the other.",
            "Check the steps per mm of both axes in the controller, and that neither slips.",
        )
    (xx, xy), (yx, yy) = matrix.tolist()
    return Transform(xx, xy, 0, yx, yy, 0)


def xy_backlash_um(scope: Microscope, seen: Survey, axes: Transform) -> tuple[float, float]:
    """Sent to one place from above, the stage stops that much short of where it does from below."""
    slacks_um = []
    for axis, along in enumerate(np.eye(2)):
        tries_um = []
        for offset_um in (0, 50, 100):
            place_um = seen.anchor_um + offset_um * along
            from_below = _arrive(scope, seen, place_um, along)
            from_above = _arrive(scope, seen, place_um, -along)
            tries_um.append(-axes(*_shift(from_below, from_above, np.zeros(2)))[axis])
        slacks_um.append(round(max(float(statistics.median(tries_um)), 0.0), 1))
    return slacks_um[0], slacks_um[1]


def _px_per_um(
    scope: Microscope, seen: Survey, middle_um: Vector, along: Vector, span_um: float
) -> Vector:
    """Walk across the spot in overlapping steps, and fit the picture's travel to the stage's."""
    rate = _rough_px_per_um(scope, seen, along)
    frame = scope.calibration.camera
    step_um = _STEP_SHARE / np.abs(rate / (frame.width_px, frame.height_px)).max()
    steps = min(math.ceil(span_um / step_um), _MAX_STEPS)
    offsets_um = min(step_um, span_um / steps) * (np.arange(steps + 1) - steps / 2)
    before = _arrive(scope, seen, middle_um + offsets_um[0] * along, along)
    stretches = [[np.array([scope.position[:2] @ along, 0, 0])]]
    for offset_um in offsets_um[1:]:
        seen.visit(scope, *(middle_um + offset_um * along))
        after, at_um = scope.look().pixels, scope.position[:2] @ along
        last_um, *last_px = stretches[-1][-1]
        moved_px = shift_px(before, after, rate * (at_um - last_um))
        if moved_px is None:  # blank glass breaks the chain
            stretches.append([np.array([at_um, 0, 0])])
        else:
            stretches[-1].append(np.array([at_um, *(last_px + moved_px)]))
        before = after
    if max(map(len, stretches)) <= steps / 3:
        raise _too_few_cells()
    centred = np.vstack([stretch - np.mean(stretch, axis=0) for stretch in stretches])
    return centred[:, 0] @ centred[:, 1:] / (centred[:, 0] @ centred[:, 0])


def _rough_px_per_um(scope: Microscope, seen: Survey, along: Vector) -> Vector:
    """Knowing nothing of the scale, begin with a move too short to leave any field of view."""
    start = _arrive(scope, seen, np.array(seen.anchor_um), along)
    rate, distance_um = np.zeros(2), _FIRST_STEP_UM
    while distance_um < _BASELINE_UM:
        seen.visit(scope, *(seen.anchor_um + distance_um * along))
        moved_px = _shift(start, scope.look().pixels, rate * distance_um)
        rate = moved_px / distance_um
        if np.hypot(*moved_px) > _STEP_SHARE / 2.5 * min(start.shape[:2]):
            return rate
        distance_um *= 2
    raise ScanError(
        f"The picture does not follow the stage's {'XY'[along.argmax()]} axis.",
        "Check that its motor turns and carries the slide.",
    )


def _arrive(scope: Microscope, seen: Survey, place_um: Vector, along: Vector) -> NDArray[np.uint8]:
    """The picture at a place, reached in that direction with all slack taken up."""
    across = along[::-1] if along.sum() > 0 else -along[::-1]
    seen.visit(scope, *(place_um - _MAX_XY_SLACK_UM * (along + across)))
    seen.visit(scope, *place_um)
    return scope.look().pixels


def _shift(before: NDArray[np.uint8], after: NDArray[np.uint8], expected_px: Vector) -> Vector:
    moved_px = shift_px(before, after, expected_px)
    if moved_px is None:
        raise _too_few_cells()
    return moved_px


def _too_few_cells() -> ScanError:
    return ScanError(
        "The cells could not be followed from one picture to the next.",
        "Calibrate on a slide with more cells, and check that it is held firmly.",
    )
