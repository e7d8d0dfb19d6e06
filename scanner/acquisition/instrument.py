"""Assembling the stage and the camera that a profile names."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from drivers.cameras.flushed import FlushedCamera
from drivers.micromanager import has_only_demo_devices, open_core
from drivers.protocols import Camera, Controller, Limits, Position, Stage
from drivers.registry import open_camera, open_controller
from drivers.settings import StageSettings
from drivers.stage import GuardedStage
from drivers.stages.micromanager import MicroManagerStage
from drivers.stages.paired import PairedController
from scanner.acquisition.lock import hold_instrument
from scanner.profile.loading import Profile
from simulators.controllers.catalogue import CONTROLLERS, simulated_controller
from simulators.controllers.direct import DirectController
from simulators.controllers.protocol_sim import SCHEME, plugged_in
from simulators.mechanics import Mechanics

if TYPE_CHECKING:
    from simulators.microscope import VirtualCamera

VIRTUAL_LIMITS = Limits((-50_000.0, 50_000.0), (-35_000.0, 35_000.0), (-250.0, 250.0))
"""For a simulated axis that the profile gives no range. A real axis never gets one."""


@contextmanager
def open_instrument(
    profile: Profile, slide: str | None = None, store_folder: Path | None = None
) -> Iterator[Instrument]:
    """Lock and connect the instrument. Nothing moves. `slide` chooses a simulator's glass."""
    with reserve_instrument(profile, slide, store_folder) as instrument:
        _ = instrument.stage, instrument.camera
        yield instrument


@contextmanager
def reserve_instrument(
    profile: Profile, slide: str | None = None, store_folder: Path | None = None
) -> Iterator[Instrument]:
    """Lock the instrument, and leave each device to connect when it is first used."""
    with hold_instrument(profile, store_folder), ExitStack() as stack:
        yield Instrument(profile, slide, stack)


class Instrument:
    def __init__(self, profile: Profile, slide: str | None, stack: ExitStack) -> None:
        self._profile = profile
        self._stack = stack
        self._seed = profile.simulator.seed_for(slide)
        self._mechanics = Mechanics(profile.simulator.motion)

    @property
    def simulated(self) -> bool:
        return self.stage.simulated or self.camera.simulated

    @cached_property
    def stage(self) -> Stage:
        settings = self._profile.stage
        with ExitStack() as unless_all_connect:
            xy = focus = controller = self._controller(settings, focus=not settings.focus_driver)
            unless_all_connect.callback(xy.close)
            if focus_settings := settings.of_focus_controller():
                focus = self._controller(focus_settings, xy=False)
                unless_all_connect.callback(focus.close)
                controller = PairedController(xy, focus)
            stage = GuardedStage(controller, settings)
            unless_all_connect.pop_all()
        axes = zip(
            stage.limits, VIRTUAL_LIMITS, map(self._is_virtual, (xy, xy, focus)), strict=True
        )
        stage.limits = Limits(
            *(own or (usual if virtual else None) for own, usual, virtual in axes)
        )
        return self._stack.enter_context(closing(stage))

    @cached_property
    def camera(self) -> Camera:
        settings = self._profile.camera
        camera = self.virtual_camera or self._stack.enter_context(closing(self._real_camera()))
        if settings.exposure_ms:
            camera.set_exposure_ms(settings.exposure_ms)
        return FlushedCamera(camera, settings.stale_frames) if settings.stale_frames else camera

    @cached_property
    def virtual_camera(self) -> VirtualCamera | None:
        """What `camera` shows, if it is the `simulated` one."""
        profile = self._profile
        if profile.camera.driver != "simulated":
            return None
        from simulators.microscope import VirtualCamera

        return VirtualCamera(profile.simulator, self._seed, profile.analysis.stain, self._where())

    def load(self, slide: str) -> None:
        """Put a barcode's virtual glass on the stage, which renews `camera`."""
        seed = self._profile.simulator.seed_for(slide)
        if self.virtual_camera and seed != self._seed:
            exposure_ms, self._seed = self.camera.state().exposure_ms, seed
            del self.camera, self.virtual_camera
            self.camera.set_exposure_ms(exposure_ms)

    @cached_property
    def _core(self) -> Any:
        return self._stack.enter_context(open_core(self._profile.micromanager))

    def _controller(
        self, settings: StageSettings, xy: bool = True, focus: bool = True
    ) -> Controller:
        if settings.driver == "simulated":
            return DirectController(self._mechanics)
        if settings.driver == "micromanager":
            return MicroManagerStage(self._core, xy=xy, focus=focus)
        if settings.port == SCHEME:
            peer = simulated_controller(settings.driver, self._mechanics)
            url = self._stack.enter_context(plugged_in(peer))
            settings = settings.model_copy(update={"port": url})
        return open_controller(settings)

    def _is_virtual(self, controller: Controller) -> bool:
        """A configuration can pair a demo stage with a real focus drive."""
        if isinstance(controller, MicroManagerStage):
            return has_only_demo_devices(self._profile.micromanager)
        return controller.simulated

    def _real_camera(self) -> Camera:
        profile = self._profile
        if profile.camera.driver == "micromanager":
            from drivers.cameras.micromanager import MicroManagerCamera

            return MicroManagerCamera(self._core, profile.camera)
        return open_camera(profile.camera)

    def _where(self) -> Callable[[], Position]:
        """The virtual glass rides on our own mechanics, or else follows what the stage reports."""
        settings = self._profile.stage
        parts = filter(None, (settings, settings.of_focus_controller()))
        if all(map(_drives_our_mechanics, parts)):
            return self._mechanics.true_position
        stage = self.stage
        return lambda: stage.position() if stage.limits.z_um else Position(*stage.position()[:2])


def _drives_our_mechanics(settings: StageSettings) -> bool:
    is_serial = settings.driver in CONTROLLERS
    return settings.driver == "simulated" or (is_serial and settings.port == SCHEME)
