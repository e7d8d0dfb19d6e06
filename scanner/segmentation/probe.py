"""Each pixel's chance of being nucleus, by a linear regression on DINOv2's patches."""

import json
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.features.dinov2 import PATCHES, Patches

WEIGHTS_FILE = Path(__file__).with_name("probe.json")
_UNSURE = (0.3, 0.7)
"""As shares of the picture's highest response."""


def nucleus_chances(patches: Patches, shape: tuple[int, ...]) -> NDArray[np.floating]:
    weights, intercept = _weights()
    coarse = (patches.late @ weights + intercept).reshape(PATCHES, PATCHES)
    response: NDArray = cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return np.interp(response / max(response.max(), 1e-6), _UNSURE, (0, 1))


@cache
def _weights() -> tuple[NDArray[np.float64], float]:
    probe = json.loads(WEIGHTS_FILE.read_bytes())
    return np.array(probe["weights"]), probe["intercept"]
