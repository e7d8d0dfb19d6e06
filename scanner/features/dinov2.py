"""What the frozen DINOv2-small (Oquab et al. 2023, Apache 2.0) sees in a picture."""

from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.errors import ModelError, needing_extra

MODEL_NAME = "facebook/dinov2-small"
PATCHES = 12
"""Along each side of a picture, which is stretched to a square."""
WIDTH = 384

_SIDE_PX = 14 * PATCHES
_BLOCKS = (6, 9, 12)
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Patches(NamedTuple):
    """A row for each patch, at three depths of the network."""

    middle: NDArray[np.float32]
    late: NDArray[np.float32]
    last: NDArray[np.float32]


def embed(rgb: NDArray[np.uint8]) -> Patches:
    network = _network()
    import torch

    method = cv2.INTER_AREA if min(rgb.shape[:2]) > _SIDE_PX else cv2.INTER_CUBIC
    square = cv2.resize(rgb, (_SIDE_PX, _SIDE_PX), interpolation=method)
    pixels = torch.from_numpy((square / np.float32(255) - _MEAN) / _DEVIATION).permute(2, 0, 1)
    with torch.inference_mode():
        states = network(pixels[None], output_hidden_states=True).hidden_states
        return Patches(*(network.layernorm(states[block][0, 1:]).numpy() for block in _BLOCKS))


def cover(mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    """The share of each patch that lies in a mask."""
    shares = cv2.resize(mask.astype(np.float32), (PATCHES, PATCHES), interpolation=cv2.INTER_AREA)
    return np.asarray(shares, np.float32).ravel()


@cache
def _network() -> Any:
    with needing_extra("pretrained"):
        import torch  # noqa: F401
        import transformers
    transformers.logging.disable_progress_bar()
    try:
        return transformers.Dinov2Model.from_pretrained(MODEL_NAME).eval()
    except OSError as error:
        raise ModelError(
            f"{MODEL_NAME} is not on this computer, and could not be fetched from Hugging Face.",
            "Connect to the internet once, or copy another computer's HF_HOME folder.",
        ) from error
