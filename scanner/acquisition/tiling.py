"""Taking a list of sites: move, expose, move on, and keep the focus up to date on the way."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from scanner.acquisition.autofocus import first_plane_um, focus_anywhere, focus_near
from scanner.acquisition.edges import Spread
from scanner.acquisition.microscope import Microscope, Shot
from scanner.acquisition.surface import FocusPoint
from scanner.acquisition.survey import SlipError, Survey
from scanner.acquisition.trail import Sight, Trail
from scanner.geometry import Transform
from scanner.imaging.appearance import SPARSE_COVER
from scanner.imaging.codec import encode
from scanner.imaging.previews import thumbnail
from scanner.imaging.quality import Fault, picture_fault
from scanner.tiles import Site, Take

log = logging.getLogger(__name__)

_FRAMES_IN_HAND = 3
_PROBE_EVERY = 2
"""Blank glass gives no focus point, and should not cost a try at every site."""
_BADLY_LIT_IN_A_ROW = 4
_BLANK_IN_A_ROW = 24
"""After so many, make sure that the stage has not stalled over blank glass."""
_MIN_SHARPNESS_AT_BEST_FOCUS = 0.3


@dataclass(frozen=True)
class Reading:
    """What a tile tells the rest of its scan. Stored with it, so a resumed scan knows the same."""

    spread: Spread
    warp_um: float | None = None
    """How far above the survey's plane the focus was, if it was measured here."""

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Reading":
        return cls(Spread(**record["spread"]), record["warp_um"])

    def record(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class _Focusing:
    tried: bool = False
    warp_um: float | None = None


class Tiler:
    """`keep` is called with each take, in order, on the thread that develops the frames."""

    def __init__(
        self,
        scope: Microscope,
        survey: Survey,
        to_stage: Transform,
        lossless: bool,
        keep: Callable[[Take, Reading], None],
    ) -> None:
        self._scope, self._survey, self._to_stage = scope, survey, to_stage
        self._lossless, self._keep = lossless, keep
        self._recent_faults: deque[Fault | None] = deque(maxlen=_BADLY_LIT_IN_A_ROW)
        self._trail = Trail()
        self._doubted: set[int] = set()
        self.misplaced: list[int] = []
        """Once the stage is found to have failed: the kept sites that may show the wrong place."""

    def learn_focus(self, site: Site, warp_um: float | None) -> None:
        """Bend the surface through a measurement, made now or before the scan was cut short."""
        if (surface := self._survey.surface) and warp_um is not None:
            x_um, y_um = self._to_stage(site.x_um, site.y_um)
            surface.add(FocusPoint(x_um, y_um, surface.tilt.z_um(x_um, y_um) + warp_um))

    def take(
        self, sites: Iterable[Site], refocus: bool = False
    ) -> Iterator[tuple[Site, Fault | None]]:
        """Yield each site once it is stored, with its fault. A repeated picture is not stored."""
        waiting = deque(sites)
        in_hand: deque[tuple[Site, Future[Fault | None]]] = deque()
        while (troubled := self._is_troubled(ending=not waiting)) or waiting or in_hand:
            if waiting and len(in_hand) < _FRAMES_IN_HAND and not troubled:
                site = waiting.popleft()
                in_hand.append((site, self._expose(site, refocus)))
            elif in_hand:
                site, stored = in_hand.popleft()
                self._recent_faults.append(fault := stored.result())
                if fault is Fault.REPEATED and site.number not in self._doubted:
                    self._doubted.add(site.number)
                    waiting.appendleft(site)
                else:
                    yield site, fault
            else:
                self._recheck()

    def _is_troubled(self, ending: bool) -> bool:
        badly_lit = sum(fault in (Fault.DARK, Fault.SATURATED) for fault in self._recent_faults)
        long_blank = self._trail.blank_in_a_row >= (2 if ending else _BLANK_IN_A_ROW)
        return self._scope.in_doubt or long_blank or badly_lit == _BADLY_LIT_IN_A_ROW

    def _recheck(self) -> None:
        log.info("Checking the lamp, the stage and the camera")
        try:
            self._survey.recheck(self._scope)
        except SlipError:
            self.misplaced = self._trail.unjoined
            raise
        self._recent_faults.clear()
        self._trail.confirm()

    def _expose(self, site: Site, refocus: bool) -> Future[Fault | None]:
        x_um, y_um = self._to_stage(site.x_um, site.y_um)
        surface = self._survey.surface
        if surface and (refocus or self._wants_focus(site, x_um, y_um)):
            focusing = self._focus(site, x_um, y_um, surface.z_um(x_um, y_um), refocus)
        else:
            focusing = _Focusing()
            self._survey.visit(self._scope, x_um, y_um)
        return self._scope.shoot(partial(self._finish, site, focusing))

    def _wants_focus(self, site: Site, x_um: float, y_um: float) -> bool:
        assert self._survey.surface
        lost = bool(self._recent_faults) and self._recent_faults[-1] is Fault.BLURRED
        due = (site.number - 1) % _PROBE_EVERY == 0
        return due and (lost or not self._survey.surface.is_known_at(x_um, y_um))

    def _focus(self, site: Site, x_um: float, y_um: float, z_um: float, exactly: bool) -> _Focusing:
        scope, surface = self._scope, self._survey.surface
        assert surface
        scope.move_to(x_um, y_um, first_plane_um(scope, z_um))
        peak_um = focus_near(scope, z_um)
        shows_cells = scope.latest and not scope.latest.fault and scope.latest.appearance.is_dyed
        if peak_um is None and exactly and shows_cells:
            peak_um = focus_anywhere(scope, z_um)
        if peak_um is None:
            scope.move_to(z_um=z_um)
            return _Focusing(tried=True)
        # The sweep ends on the expected plane, and one more move of Z is seldom worth its time.
        close = not exactly and abs(peak_um - z_um) <= scope.depth_of_field_um / 4
        scope.move_to(z_um=z_um if close else peak_um)
        warp_um = peak_um - surface.tilt.z_um(x_um, y_um)
        self.learn_focus(site, warp_um)
        return _Focusing(True, warp_um)

    def _finish(self, site: Site, focusing: _Focusing, shot: Shot) -> Fault | None:
        fault = shot.fault or self._judge(shot, focusing) or self._follow(site, shot)
        sharpness = shot.appearance.sharpness
        log.debug("Tile %d at %s: sharpness %s, %s", site.number, shot.position, sharpness, fault)
        if fault is Fault.REPEATED:
            return fault
        calibration = self._scope.calibration
        take = Take(
            site.number,
            *encode(shot.pixels, self._lossless),
            width_px=calibration.camera.width_px,
            height_px=calibration.camera.height_px,
            placement=calibration.placement(*shot.position[:2]).then(self._to_stage.inverse()),
            fault=fault,
            z_um=shot.position.z_um,
            sharpness=sharpness,
            exposure_ms=calibration.camera.exposure_ms,
            thumbnail=thumbnail(shot.pixels),
        )
        cells = shot.appearance.detail & self._scope.sees_glass
        self._keep(take, Reading(Spread.of(cells), focusing.warp_um))
        return fault

    def _follow(self, site: Site, shot: Shot) -> Fault | None:
        """A tile that does not join its neighbours stands only once the instrument is checked."""
        if not self._scope.sees_glass:
            return None
        sight = Sight.of(shot, self._scope.calibration)
        verdicts = self._trail.verdicts(sight)
        if not all(verdicts) and site.number not in self._doubted:
            log.info("Tile %d does not join its neighbours", site.number)
            self._scope.in_doubt = True
            return Fault.REPEATED
        self._trail.add(site.number, sight, sum(verdicts), shot.appearance.is_blank)
        return None

    def _judge(self, shot: Shot, focusing: _Focusing) -> Fault | None:
        if not self._scope.sees_glass:
            return None
        appearance = shot.appearance
        fault = picture_fault(shot.pixels, self._scope.calibration.um_per_px, appearance)
        if fault is not Fault.BLURRED or not focusing.tried:
            return fault
        if appearance.is_blank:
            return None
        if focusing.warp_um is None:  # a few grey shadows that no nearby plane sharpens are dust
            return None if appearance.cover < SPARSE_COVER and not appearance.is_dyed else fault
        return None if (appearance.sharpness or 0) >= _MIN_SHARPNESS_AT_BEST_FOCUS else fault
