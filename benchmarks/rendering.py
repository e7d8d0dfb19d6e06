"""The CPU time of one virtual 2048 x 2048 colour tile."""

import statistics
import time
from collections.abc import Iterator
from itertools import product
from typing import Any

import cv2

from benchmarks.table import Row
from drivers.protocols import Position
from simulators.mechanics import STEP_UM
from simulators.microscope import VirtualCamera
from simulators.settings import SimulatorSettings


def rendering(what: str, z_um: float = 0.0, stain: str = "pap", **settings: Any) -> Row:
    places = [Position(x * STEP_UM, y * STEP_UM, z_um) for y, x in product(range(-2, 3), repeat=2)]
    stage = iter(places)
    camera = VirtualCamera(SimulatorSettings(**settings), 1, stain, lambda: next(stage))
    costs_ms = []
    for _ in places:
        start_s = time.process_time()
        camera.grab().develop()
        costs_ms.append(1000 * (time.process_time() - start_s))
    return Row(f"Drawing a tile: {what}", f"{statistics.median(costs_ms):.0f} ms", "", "40 ms")


def measure() -> Iterator[Row]:
    cv2.setNumThreads(1)
    yield rendering("Pap")
    yield rendering("Feulgen", stain="feulgen")
    yield rendering("camera turned by 2 degrees", sensor={"rotation_deg": 2})
    yield rendering("3 um out of focus", z_um=3)
    yield rendering("100 um out of focus", z_um=100)
