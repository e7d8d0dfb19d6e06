from pathlib import Path

import cv2
import numpy as np

from drivers.protocols import Position
from simulators.microscope import VirtualCamera


def test_every_command_and_example(reader, tiny_options, tiny_profile):
    camera = VirtualCamera(tiny_profile().simulator, 1, "pap", lambda: Position(0, 0, 0))
    Path("fields").mkdir()
    cv2.imwrite("fields/1.png", camera.grab().pixels)

    reader.follow("docs/simulator.md", add={"": tiny_options})
    truth = np.genfromtxt("truth.csv", delimiter=",", names=True, encoding="utf-8-sig")
    assert np.hypot(truth["x_um"], truth["y_um"]).max() < 220
    (example,) = reader.blocks("docs/simulator.md", "python")
    exec(example)
