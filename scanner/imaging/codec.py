"""Between a stored tile's bytes and its pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.errors import ImageError

JPEG_QUALITY = 92

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
_PNG = (cv2.IMWRITE_PNG_COMPRESSION, 1, cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE)


def encode(pixels: NDArray[np.uint8], lossless: bool = False) -> tuple[bytes, str]:
    """Encode RGB or grey pixels; return the bytes and their file ending."""
    suffix, options = (".png", _PNG) if lossless else (".jpg", _JPEG)
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(suffix, ordered, options)[1].tobytes(), suffix


def decode(data: bytes) -> NDArray[np.uint8]:
    """RGB (height, width, 3) or grey (height, width) pixels, in the file's own orientation."""
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if data else None
    if pixels is None:
        raise ImageError("The image is damaged or cut off.", "Copy or save it again.")
    if pixels.ndim == 3:
        cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels)
    return np.asarray(pixels, np.uint8)


def decode_reduced(data: bytes, factor: int) -> NDArray[np.uint8]:
    """Like `decode`, at about 1/`factor` of the size."""
    pixels = decode(data)
    size = [-(-side // factor) for side in pixels.shape[1::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
