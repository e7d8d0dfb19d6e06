"""A first look at a slide: is there light, are there cells, and where are they in focus?"""

import logging
import math
from dataclasses import dataclass

from scanner.acquisition.autofocus import focus_anywhere, focus_near
from scanner.acquisition.microscope import Microscope, Shot
from scanner.acquisition.plan import Area
from scanner.acquisition.surface import FocusPoint, FocusSurface, Tilt
from scanner.errors import ScanError
from scanner.imaging.appearance import Appearance
from scanner.imaging.quality import MIN_SHARPNESS, Fault
from scanner.jobs import Progress, no_progress

log = logging.getLogger(__name__)

_PLACES = (
    *((0, 0), (0.6, 30), (0.6, 150), (0.6, 270)),
    *((0.6, 330), (0.6, 90), (0.6, 210), (0.25, 240), (0.25, 0), (0.25, 120)),
)
"""Shares of the way to the edge, and bearings. The later ones stand in for those that fail."""
_POINTS_WANTED = 4
_WEAK_SHARE = 0.12
"""A peak this much weaker than the best is dust over blank glass."""
_STRAY_DEPTHS = 2
_MIN_COVER = 0.001


@dataclass(frozen=True)
class Survey:
    anchor_um: tuple[float, float]
    """A place with cells, to come back to when the instrument is in doubt."""
    surface: FocusSurface | None
    """None where Z is not ours to move."""
    sharp: bool
    """False if nothing was in focus, and no motor could change that."""

    def z_um(self, x_um: float, y_um: float) -> float | None:
        return self.surface.z_um(x_um, y_um) if self.surface else None

    def visit(self, scope: Microscope, x_um: float, y_um: float) -> None:
        scope.move_to(x_um, y_um, self.z_um(x_um, y_um))

    def require_sharp(self) -> None:
        if not self.sharp:
            raise ScanError(
                "The slide is out of focus, and there is no focus motor that papscan may move.",
                "Focus by hand on the middle of the spot, and try again.",
            )

    def recheck(self, scope: Microscope) -> None:
        """Raise if the lamp, the stage or the camera has failed since."""
        self.visit(scope, *self.anchor_um)
        _check_response(scope)
        _lit_shot(scope)


def survey(
    scope: Microscope, area: Area, focus_um: float | None, progress: Progress = no_progress
) -> Survey:
    """`focus_um` is where the focus usually is."""
    if not scope.sees_glass:
        return Survey((area.x_um, area.y_um), None, sharp=True)
    anchor_um, sharpness = None, 0.0
    contrasts: dict[FocusPoint, float] = {}
    points: list[FocusPoint] = []
    for x_um, y_um in (area.point(*place) for place in _PLACES):
        progress("Focusing", min(len(points), _POINTS_WANTED - 1), _POINTS_WANTED)
        z_um = Tilt(points).z_um(x_um, y_um) if points else focus_um
        scope.move_to(x_um, y_um, z_um)
        if anchor_um is None or scope.in_doubt or scope.z_range_um is None:
            appearance = _first_sight(scope)
            if appearance.cover < _MIN_COVER:
                continue
            anchor_um = anchor_um or (x_um, y_um)
            sharpness = max(sharpness, appearance.sharpness or 0)
        if scope.z_range_um is None or z_um is None:
            if sharpness >= MIN_SHARPNESS:
                break
        elif peak := (len(points) >= 3 and focus_near(scope, z_um)) or focus_anywhere(scope, z_um):
            contrasts[FocusPoint(*scope.position[:2], peak.z_um)] = peak.contrast
            points = _credible(contrasts, scope.depth_of_field_um)
            if len(points) >= _POINTS_WANTED and _agree(points, scope.depth_of_field_um):
                break
    result = _conclude(scope, anchor_um, points, sharpness)
    progress("Focusing", _POINTS_WANTED, _POINTS_WANTED)
    return result


def _conclude(
    scope: Microscope,
    anchor_um: tuple[float, float] | None,
    points: list[FocusPoint],
    sharpness: float,
) -> Survey:
    log.info("Survey: cells at %s, sharpness %.2f, focus %s", anchor_um, sharpness, points)
    if anchor_um is None:
        raise ScanError(
            "No cells are in view anywhere in the scan area.",
            "Check that a stained slide is in the holder. If one is, run `papscan setup` again.",
        )
    if scope.z_range_um is None:
        return Survey(anchor_um, None, sharp=sharpness >= MIN_SHARPNESS)
    if not points:
        _lit_shot(scope)
        low_um, high_um = scope.z_range_um
        raise ScanError(
            f"No cells come into focus between Z = {low_um:.0f} and {high_um:.0f} um.",
            "Check that the slide lies flat with its coverslip up, or run `papscan setup` again.",
        )
    return Survey(points[0][:2], FocusSurface(points, scope.depth_of_field_um), sharp=True)


def _first_sight(scope: Microscope) -> Appearance:
    if scope.in_doubt or _lit_shot(scope).appearance.cover >= _MIN_COVER:
        _check_response(scope)
    return _lit_shot(scope).appearance


def _check_response(scope: Microscope) -> None:
    x_um, y_um, _ = scope.position
    step_um = scope.field_um / 4
    scope.check_response(
        x_um + (step_um if scope.reaches(x_um + step_um, y_um) else -step_um), y_um
    )


def _lit_shot(scope: Microscope) -> Shot:
    """One bad frame may be a flicker; two are the lamp."""
    for _ in range(2):
        shot = scope.look()
        if shot.fault not in (Fault.DARK, Fault.SATURATED):
            return shot
    if shot.fault is Fault.DARK:
        raise ScanError(
            f"The picture is dark: {shot.appearance.brightness:.0%} of its calibrated brightness.",
            "Switch the lamp on, set it as it was at calibration, and send light to the camera.",
        )
    raise ScanError(
        "The picture is saturated.",
        "Turn the lamp down to where it was at calibration, or run `papscan calibrate`.",
    )


def _credible(contrasts: dict[FocusPoint, float], depth_of_field_um: float) -> list[FocusPoint]:
    """The strong points, strongest first, less any that the others outvote."""
    floor = _WEAK_SHARE * max(contrasts.values())
    points = sorted((p for p in contrasts if contrasts[p] >= floor), key=contrasts.__getitem__)
    points.reverse()
    while len(points) > _POINTS_WANTED and not _agree(points, depth_of_field_um):
        points = min(([p for p in points if p != odd] for odd in points), key=_stray_um)
    return points


def _agree(points: list[FocusPoint], depth_of_field_um: float) -> bool:
    return _stray_um(points) < _STRAY_DEPTHS * depth_of_field_um


def _stray_um(points: list[FocusPoint]) -> float:
    tilt = Tilt(points)
    return math.hypot(*(z_um - tilt.z_um(x_um, y_um) for x_um, y_um, z_um in points))
