"""Is this the glass of a stored scan, and how does it lie now?"""

import cmath
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
from numpy.typing import NDArray

from scanner.acquisition.microscope import Microscope, Shot
from scanner.geometry import Transform
from scanner.imaging.matching import MATCH_UM, Ground, Picture, enlarging, locate

log = logging.getLogger(__name__)

MAX_SHIFT_UM = 1_000.0

_RINGS = 2
_MAX_VIEWS = (2 * _RINGS + 1) ** 2
_MIN_CELLS_UM2 = 50_000.0
_UNMOVED_UM = 5.0
_UNMOVED_DEG = 0.5
"""A few cells give the turn only roughly, and glass that was put back is always shifted too."""

Point = tuple[float, float]
Visit = Callable[[float, float], None]
"""Brings the stage to a position, in focus."""


@dataclass(frozen=True)
class StoredField:
    placement: Transform
    width_px: int
    height_px: int
    detail: float
    """The share of it that holds cells."""
    read: Callable[[int], NDArray[np.uint8] | None]
    """Its pixels, reduced by about that factor. None if its file is lost."""

    @property
    def centre_um(self) -> Point:
        return self.placement((self.width_px - 1) / 2, (self.height_px - 1) / 2)


def is_same_glass(scope: Microscope, fields: Sequence[StoredField], visit: Visit) -> bool:
    """One look, close to where the stage is: quick enough to come before every scan."""
    if not (rich := [at for at in _rich_places(fields) if scope.reaches(*at)]):
        return False
    place = min(rich, key=lambda at: math.dist(at, scope.position[:2]))
    return _sight(scope, fields, visit, place, Transform(), views=1) is not None


def find_glass(
    scope: Microscope, fields: Sequence[StoredField], visit: Visit, near_um: Point
) -> Transform | None:
    """The map from a stored scan's um to the stage's, exact at `near_um`. None for other glass."""
    rich = sorted(_rich_places(fields), key=lambda at: math.dist(at, near_um))
    first = _sight(scope, fields, visit, rich[0], Transform(), _MAX_VIEWS)
    if first is None:
        return None
    if math.dist(first(*rich[0]), scope.position[:2]) > scope.field_um / 10:
        # It was seen at the edge of a view, and a full one places it better.
        first = _sight(scope, fields, visit, rich[0], first, views=1) or first
    to_stage, places = first, [rich[0]]
    far = max(rich, key=lambda at: math.dist(at, rich[0]))
    if math.dist(far, rich[0]) > scope.field_um:
        second = _sight(scope, fields, visit, far, first, _MAX_VIEWS)
        if second is None:
            return None
        to_stage = _through(rich[0], first(*rich[0]), far, second(*far))
        places.append(far)
    turn_deg = math.degrees(math.atan2(to_stage.yx, to_stage.xx))
    shift_um = max(math.dist(at, to_stage(*at)) for at in places)
    log.info("The glass is known: moved by %.1f um, turned by %.3f deg", shift_um, turn_deg)
    unmoved = shift_um < _UNMOVED_UM and abs(turn_deg) < _UNMOVED_DEG
    return Transform() if unmoved else to_stage


def can_be_known(fields: Sequence[StoredField]) -> bool:
    """Whether the fields hold enough cells to tell this glass from another."""
    return sum(_cells_um2(field) for field in fields) > _MIN_CELLS_UM2


def _cells_um2(field: StoredField) -> float:
    return field.detail * field.width_px * field.height_px * field.placement.scale**2


def _rich_places(fields: Sequence[StoredField]) -> list[Point]:
    if not can_be_known(fields):
        return []
    enough = 0.7 * np.quantile([field.detail for field in fields if field.detail], 0.9)
    return [field.centre_um for field in fields if field.detail >= enough]


def _sight(
    scope: Microscope,
    fields: Sequence[StoredField],
    visit: Visit,
    place_um: Point,
    to_stage: Transform,
    views: int,
) -> Transform | None:
    """Look where the stored place should be, and then further and further around."""
    half_um = scope.field_um / 2
    ground = Ground.around(*place_um, MAX_SHIFT_UM + half_um, _pictures(fields, place_um, half_um))

    def match(shot: Shot) -> Transform | None:
        seen = Picture(shot.pixels, scope.calibration.placement(*shot.position[:2]))
        return locate(Ground.around(*shot.position[:2], 0.95 * half_um, [seen]), ground)

    around = (to_stage(*at) for at in _spiral(place_um, 0.7 * scope.field_um))
    for x_um, y_um in islice((at for at in around if scope.reaches(*at)), views):
        visit(x_um, y_um)
        if to_slide := scope.shoot(match).result():
            return to_slide.inverse()
    return None


def _pictures(fields: Sequence[StoredField], place_um: Point, half_um: float) -> Iterator[Picture]:
    for field in fields:
        scale = field.placement.scale
        reach_um = MAX_SHIFT_UM + half_um + scale * max(field.width_px, field.height_px) / 2
        if np.abs(np.subtract(field.centre_um, place_um)).max() < reach_um:
            pixels = field.read(2 ** int(math.log2(max(1.2 * MATCH_UM / scale, 1))))
            if pixels is not None:
                to_full = enlarging(pixels.shape, field.width_px, field.height_px)
                yield Picture(pixels, to_full.then(field.placement))


def _spiral(middle_um: Point, step_um: float) -> list[Point]:
    steps = sorted(product(range(-_RINGS, _RINGS + 1), repeat=2), key=lambda at: math.hypot(*at))
    return [(middle_um[0] + x * step_um, middle_um[1] + y * step_um) for x, y in steps]


def _through(first: Point, first_now: Point, second: Point, second_now: Point) -> Transform:
    """The shift and turn that carry `first` exactly, and point `second` the right way."""
    before, now = complex(*second) - complex(*first), complex(*second_now) - complex(*first_now)
    turn = Transform.similarity(1, math.degrees(cmath.phase(now / before)), *first_now)
    return Transform().shifted(-first[0], -first[1]).then(turn)
