"""Assembling the stage and the camera that a profile names."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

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
from simulators.controllers.catalogue import simulated_controller
from simulators.controllers.direct import DirectController
from simulators.controllers.protocol_sim import SCHEME, plugged_in
from simulators.mechanics import Mechanics

VIRTUAL_LIMITS = Limits((-50_000.0, 50_000.0), (-35_000.0, 35_000.0), (-250.0, 250.0))
"""For a simulated axis that the profile gives no range. A real axis never gets one."""


@dataclass(frozen=True)
class Instrument:
    stage: Stage
    camera: Camera

    @property
    def simulated(self) -> bool:
        return self.stage.simulated or self.camera.simulated


@contextmanager
def open_instrument(profile: Profile, slide: str | None = None) -> Iterator[Instrument]:
    """Lock and connect the instrument. Nothing moves. `slide` chooses a simulator's glass."""
    with open_bench(profile, slide) as bench:
        yield Instrument(bench.stage, bench.camera)


@contextmanager
def open_bench(profile: Profile, slide: str | None = None) -> Iterator["Bench"]:
    with hold_instrument(profile), ExitStack() as stack:
        yield Bench(profile, slide, stack)


class Bench:
    """Connects each device when it is first asked for, so that each can be checked alone."""

    def __init__(self, profile: Profile, slide: str | None, stack: ExitStack) -> None:
        self._profile = profile
        self._stack = stack
        seed = profile.simulator.seed
        self._seed = zlib.crc32((slide or "").encode()) if seed is None else seed
        self._mechanics = Mechanics(profile.simulator.motion, self._seed)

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
        camera = self._stack.enter_context(closing(self._camera()))
        if settings.exposure_ms:
            camera.set_exposure_ms(settings.exposure_ms)
        return FlushedCamera(camera, settings.stale_frames) if settings.stale_frames else camera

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

    def _camera(self) -> Camera:
        profile = self._profile
        if profile.camera.driver == "simulated":
            from simulators.microscope import VirtualCamera

            return VirtualCamera(
                profile.simulator, self._seed, profile.analysis.stain, self._where()
            )
        if profile.camera.driver == "micromanager":
            from drivers.cameras.micromanager import MicroManagerCamera

            return MicroManagerCamera(self._core, profile.camera)
        return open_camera(profile.camera)

    def _where(self) -> Callable[[], Position]:
        """The virtual glass rides on our own mechanics, or else follows what the stage reports."""
        settings = self._profile.stage
        parts = filter(None, (settings, settings.of_focus_controller()))
        if all(part.driver == "simulated" or part.port == SCHEME for part in parts):
            return self._mechanics.true_position
        stage = self.stage
        return lambda: stage.position() if stage.limits.z_um else Position(*stage.position()[:2])
