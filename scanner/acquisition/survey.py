"""A first look at a slide: is there light, are there cells, and where are they in focus?"""

import logging
import math
from dataclasses import dataclass
from typing import NamedTuple

from scanner.acquisition.autofocus import focus_anywhere, focus_near
from scanner.acquisition.microscope import Microscope, Shot
from scanner.acquisition.plan import Area
from scanner.acquisition.surface import FocusPoint, FocusSurface, Tilt
from scanner.acquisition.trail import Sight
from scanner.errors import ScanError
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


class SlipError(ScanError):
    def __init__(self) -> None:
        super().__init__(
            "The slide is no longer where the stage says: a motor has stalled or lost steps, "
            "or the slide has slipped.",
            "Check that both motors turn and that the slide is held firmly, then resume.",
        )


@dataclass(frozen=True)
class Survey:
    anchor_um: tuple[float, float]
    """A place with cells, to come back to when the instrument is in doubt."""
    landmark: Sight | None = None
    """What was seen there. None for a demo camera."""
    surface: FocusSurface | None = None
    """None where Z is not ours to move."""
    sharp: bool = True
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
        self.visit(scope, *self.anchor_um)
        shot = _lit_shot(scope)
        agrees = self.landmark and self.landmark.agrees_with(Sight.of(shot, scope.calibration))
        if agrees is False or not shot.appearance.cover:
            raise SlipError


class _Focused(NamedTuple):
    point: FocusPoint
    contrast: float
    sight: Sight


def survey(
    scope: Microscope, area: Area, focus_um: float | None, progress: Progress = no_progress
) -> Survey:
    """`focus_um` is where the focus usually is."""
    if not scope.sees_glass:
        return Survey((area.x_um, area.y_um))
    places = [area.point(*place) for place in _PLACES]
    if scope.z_range_um is None or focus_um is None:
        return _survey_without_motor(scope, places)
    found: list[_Focused] = []
    credible: list[_Focused] = []
    has_cells = False
    for x_um, y_um in places:
        progress("Focusing", min(len(credible), _POINTS_WANTED - 1), _POINTS_WANTED)
        z_um = Tilt(_points(credible)).z_um(x_um, y_um) if credible else focus_um
        scope.move_to(x_um, y_um, z_um)
        is_close = len(credible) >= 3
        if not has_cells or scope.in_doubt:
            appearance = _first_sight(scope).appearance
            if appearance.cover < _MIN_COVER:
                continue
            has_cells, is_close = True, (appearance.sharpness or 0) >= MIN_SHARPNESS
        if focused := _focus(scope, z_um, is_close):
            found.append(focused)
            credible = _credible(found, scope.depth_of_field_um)
            if len(credible) >= _POINTS_WANTED and _agree(credible, scope.depth_of_field_um):
                break
    log.info("Survey: focus at %s", _points(credible))
    if not credible:
        raise _no_focus(scope, scope.z_range_um) if has_cells else _no_cells()
    progress("Focusing", _POINTS_WANTED, _POINTS_WANTED)
    surface = FocusSurface(_points(credible), scope.depth_of_field_um)
    return Survey(credible[0].point[:2], credible[0].sight, surface)


def _survey_without_motor(scope: Microscope, places: list[tuple[float, float]]) -> Survey:
    seen = None
    for place in places:
        scope.move_to(*place)
        shot = _first_sight(scope)
        if shot.appearance.cover >= _MIN_COVER:
            log.info("Survey: sharpness %s at %s", shot.appearance.sharpness, place)
            sharp = (shot.appearance.sharpness or 0) >= MIN_SHARPNESS
            seen = Survey(place, Sight.of(shot, scope.calibration), sharp=sharp)
            if sharp:
                break
    if seen is None:
        raise _no_cells()
    return seen


def _focus(scope: Microscope, z_um: float, is_close: bool) -> _Focused | None:
    peak_um = focus_near(scope, z_um) if is_close else None
    if peak_um is None and (peak_um := focus_anywhere(scope, z_um)) is None:
        return None
    shot = scope.latest  # within a step or two of the peak
    assert shot
    point = FocusPoint(*shot.position[:2], peak_um)
    return _Focused(point, shot.appearance.coarse_contrast, Sight.of(shot, scope.calibration))


def _no_cells() -> ScanError:
    return ScanError(
        "No cells are in view anywhere in the scan area.",
        "Check that a stained slide is in the holder. If one is, run `papscan setup` again.",
    )


def _no_focus(scope: Microscope, z_range_um: tuple[float, float]) -> ScanError:
    _lit_shot(scope)  # the lamp may be the cause
    return ScanError(
        "No cells come into focus between Z = {:.0f} and {:.0f} um.".format(*z_range_um),
        "Check that the slide lies flat with its coverslip up, or run `papscan setup` again.",
    )


def _first_sight(scope: Microscope) -> Shot:
    shot = _lit_shot(scope)
    if scope.in_doubt:
        _check_response(scope)
        return _lit_shot(scope)
    if shot.appearance.cover >= _MIN_COVER:
        _check_response(scope)
    return shot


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


def _credible(found: list[_Focused], depth_of_field_um: float) -> list[_Focused]:
    """The strong points, strongest first, less any that the others outvote."""
    ranked = sorted(found, key=lambda each: -each.contrast)
    kept = [each for each in ranked if each.contrast >= _WEAK_SHARE * ranked[0].contrast]
    while len(kept) > _POINTS_WANTED and not _agree(kept, depth_of_field_um):
        kept = min(([each for each in kept if each is not odd] for odd in kept), key=_stray_um)
    return kept


def _agree(found: list[_Focused], depth_of_field_um: float) -> bool:
    return _stray_um(found) < _STRAY_DEPTHS * depth_of_field_um


def _stray_um(found: list[_Focused]) -> float:
    tilt = Tilt(_points(found))
    return math.hypot(*(z_um - tilt.z_um(x_um, y_um) for x_um, y_um, z_um in _points(found)))


def _points(found: list[_Focused]) -> list[FocusPoint]:
    return [each.point for each in found]
