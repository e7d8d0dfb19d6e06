"""The CPU time of one virtual 2048 x 2048 colour tile, against the target of 40 ms.

python benchmarks/rendering.py [FOLDER_OF_IMAGES UM_PER_PX]
"""

import statistics
import sys
import time
from itertools import product
from typing import Any

import cv2

from drivers.protocols import Position
from simulators.microscope import VirtualCamera
from simulators.settings import SimulatorSettings

STEP_UM = 1025.0


def measure(name: str, z_um: float = 0.0, stain: str = "pap", **settings: Any) -> None:
    places = [Position(x * STEP_UM, y * STEP_UM, z_um) for y, x in product(range(-2, 3), repeat=2)]
    stage = iter(places)
    camera = VirtualCamera(SimulatorSettings(**settings), 1, stain, lambda: next(stage))
    costs_ms = []
    for _ in places:
        start_s = time.process_time()
        camera.grab().develop()
        costs_ms.append(1000 * (time.process_time() - start_s))
    first_ms, *rest_ms = costs_ms
    print(f"{name:28}{statistics.median(rest_ms):8.1f}{max(rest_ms):8.1f}{first_ms:8.0f}")


def main() -> None:
    cv2.setNumThreads(1)
    print(f"{'ms of CPU a tile; target 40':28}{'median':>8}{'worst':>8}{'first':>8}")
    measure("Pap")
    measure("Feulgen", stain="feulgen")
    measure("camera turned by 2 degrees", sensor={"rotation_deg": 2})
    measure("6 um out of focus", z_um=6)
    measure("100 um out of focus", z_um=100)
    measure("dusty coverslip", glass={"dust_per_mm2": 10})
    if len(sys.argv) == 3:
        measure("real images", images=sys.argv[1], um_per_px=sys.argv[2])


if __name__ == "__main__":
    main()
