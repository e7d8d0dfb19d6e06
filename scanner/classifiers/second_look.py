"""The small convolutional networks, run by ONNX Runtime, and the crops that they are shown."""

from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from scanner.compiling import kernel
from scanner.imaging.prepared import Prepared
from scanner.vocabulary import KINDS, Kind

FAMILIARITY_FILES = {2: "familiarity-near.onnx", 4: "familiarity-far.onnx"}
"""By how many times smaller each sees the image. One sees nuclei, and the other whole cells."""

CROP_PX = 48
OFFSET_UNIT_PX = 4
OTHER_KINDS = np.array(
    [KINDS.index(kind) for kind in (Kind.LYMPHOCYTE, Kind.NEUTROPHIL, Kind.JUNK)], np.uint8
)
CALL, KIND, OFFSET = slice(0, 3), slice(3, 6), slice(6, 8)
"""The output columns: logits of a `Call`, logits of `OTHER_KINDS`, and (x, y) to the centre."""

GLASS_LEVEL = 245
_GLARE = 8  # keeps the density of black finite, and its noise small
_BATCH = 32  # the activations of this many crops stay in the processor's cache


class Call(IntEnum):
    NORMAL = 0
    ABNORMAL = 1
    OTHER = 2
    """Not an epithelial nucleus."""


class Sight(IntEnum):
    """What a familiarity network takes a patch for."""

    FAMILIAR = 0
    ENLARGED = 1
    SHRUNK = 2
    FOREIGN = 3


def density(levels: NDArray) -> NDArray[np.float32]:
    """Natural-log optical density of levels that have bare glass at `GLASS_LEVEL`."""
    return -np.log((np.minimum(levels, 255) + _GLARE) / (GLASS_LEVEL + _GLARE), dtype=np.float32)


def levels(transmittance: NDArray) -> NDArray[np.uint8]:
    """The inverse of `density`, from `exp(-density)`."""
    return (transmittance * (GLASS_LEVEL + _GLARE) - (_GLARE - 0.5)).clip(0, 255).astype(np.uint8)


class Picture(NamedTuple):
    """Pixels to crop from. Crops are densities against the image's own white, so no lamp shows."""

    pixels: NDArray[np.uint8]
    """(height, width, 1 or 3)."""
    densities: NDArray[np.float32]
    """For each channel, the density of each level."""

    @classmethod
    def of(cls, image: Prepared) -> Self:
        balanced = np.arange(256) * (GLASS_LEVEL / image.white[:, None])
        return cls(np.atleast_3d(image.pixels), density(balanced))

    @property
    def last_px(self) -> NDArray[np.int64]:
        """The (x, y) of the bottom right pixel."""
        return np.array(self.pixels.shape[1::-1]) - 1

    def halved(self) -> Self:
        height, width = (max(1, side // 2) for side in self.pixels.shape[:2])
        even = self.pixels[: 2 * height, : 2 * width]
        half = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
        return self._replace(pixels=np.atleast_3d(half))

    def crops(self, centres_px: NDArray, size_px: int) -> NDArray[np.float32]:
        """(n, 3, size, size). The edge is drawn out: a mirror would make half a nucleus whole."""
        corners = np.round(centres_px - (size_px - 1) / 2).astype(np.int64)
        return _cut(np.ascontiguousarray(self.pixels), self.densities, corners, size_px)


class Network:
    """One ONNX file. Any number of threads may call it, and each call uses only its own."""

    def __init__(self, file: bytes) -> None:
        self._session = open_session(file)
        (crops,), (outputs,) = self._session.get_inputs(), self._session.get_outputs()
        self._input, self._size_px, self._columns = crops.name, crops.shape[3], outputs.shape[1]

    def __call__(self, picture: Picture, centres_px: NDArray, turn: int = 0) -> NDArray[np.float32]:
        """A row of outputs for each centre, seeing its crop after that many quarter turns."""
        rows = np.empty((len(centres_px), self._columns), np.float32)
        for start in range(0, len(rows), _BATCH):
            crops = picture.crops(centres_px[start : start + _BATCH], self._size_px)
            feed = {self._input: np.ascontiguousarray(np.rot90(crops, turn, (2, 3)))}
            rows[start : start + _BATCH] = self._session.run(None, feed)[0]
        return rows


@lru_cache(maxsize=16)
def load_network(file: bytes) -> Network:
    """Remembered, since every step of a job reads its recipe from the store anew."""
    return Network(file)


def open_session(file: bytes) -> onnxruntime.InferenceSession:
    """On one thread. Raises ValueError if the file is not ONNX."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ValueError(error) from error


def softmax(logits: NDArray) -> NDArray[np.float64]:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(axis=1, keepdims=True)


@kernel
def _cut(pixels: NDArray, densities: NDArray, corners: NDArray, size: int) -> NDArray:
    height, width, channels = pixels.shape
    crops = np.empty((len(corners), 3, size, size), np.float32)
    for index, (left, top) in enumerate(corners):
        columns = np.clip(np.arange(left, left + size), 0, width - 1).astype(np.uint32)
        for y in range(size):
            row = pixels[min(max(top + y, 0), height - 1)]
            for channel in range(3):
                source = min(channel, channels - 1)
                for x in range(size):
                    crops[index, channel, y, x] = densities[source, row[columns[x], source]]
    return crops
