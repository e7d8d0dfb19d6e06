"""Assembling the stage and camera that a profile names."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from drivers.protocols import Camera, Limits, Stage
from drivers.stage import GuardedStage
from scanner.profile.loading import Profile
from simulators.controllers.direct import DirectController
from simulators.mechanics import Mechanics

SIMULATED_LIMITS = Limits((-50_000.0, 50_000.0), (-35_000.0, 35_000.0), (-250.0, 250.0))


@dataclass(frozen=True)
class Instrument:
    stage: Stage
    camera: Camera

    @property
    def simulated(self) -> bool:
        return self.stage.simulated or self.camera.simulated


@contextmanager
def open_instrument(profile: Profile, slide: str | None = None) -> Iterator[Instrument]:
    from simulators.microscope import VirtualCamera

    seed = profile.simulator.seed
    if seed is None:
        seed = zlib.crc32((slide or "").encode())
    mechanics = Mechanics(profile.simulator.motion, seed)
    with ExitStack() as stack:
        stage = stack.enter_context(
            closing(GuardedStage(DirectController(mechanics), profile.stage))
        )
        stage.limits = Limits(
            *(own or usual for own, usual in zip(stage.limits, SIMULATED_LIMITS, strict=True))
        )
        camera = VirtualCamera(
            profile.simulator, seed, profile.analysis.stain, mechanics.true_position
        )
        yield Instrument(stage, stack.enter_context(closing(camera)))
