"""Small pictures of a tile, made without the cost of decoding all of it."""

import math
import re
import struct
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.geometry import Transform
from scanner.imaging.codec import START_OF_SCAN, decode, jpeg_segments
from scanner.imaging.samples import Pixels

THUMBNAIL_REDUCTION = 8
OUTSIDE_GREY = 205

_RESTART_MARKER = re.compile(rb"\xff[\xd0-\xd7]")
_BASELINE_FRAME, _RESTART_INTERVAL = 0xC0, 0xDD


def thumbnail(pixels: Pixels) -> bytes:
    """A JPEG at an eighth of the size, for the zoomed-out slide."""
    size = np.ceil(np.divide(pixels.shape[1::-1], THUMBNAIL_REDUCTION)).astype(int)
    # Averaging every pixel takes six times as long, for no difference that shows.
    sampled = cv2.resize(pixels, (2 * size).tolist(), interpolation=cv2.INTER_LINEAR)
    return for_screen(cv2.resize(sampled, size.tolist(), interpolation=cv2.INTER_AREA), quality=85)


def for_screen(pixels: NDArray[Any], quality: int = 90) -> bytes:
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".jpg", ordered, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def window(data: bytes, to_tile: Transform, side_px: int) -> Pixels:
    """A square out of an encoded tile; `to_tile` maps the square's pixels to the tile's."""
    rows = [to_tile(x, y)[1] for x in (0.0, side_px) for y in (0.0, side_px)]
    data, top_px = only_rows(data, min(rows) - 4, max(rows) + 4)
    pixels, to_source = decode(data), to_tile.shifted(0, -top_px)
    if to_source.scale > 1.5:
        pixels = np.asarray(cv2.blur(pixels, (int(to_source.scale) | 1,) * 2))
    drawn = cv2.warpAffine(
        pixels,
        np.reshape(to_source, (2, 3)),
        (side_px, side_px),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderValue=(OUTSIDE_GREY,) * 3,
    )
    return np.asarray(drawn)


def band_height_px(data: bytes) -> int | None:
    """A band is a row of JPEG blocks that restarts the coder. Scanned tiles are made of them."""
    segments = jpeg_segments(data)
    if not {_BASELINE_FRAME, _RESTART_INTERVAL, START_OF_SCAN} <= segments.keys():
        return None
    width_px, channels, _, sampling = struct.unpack_from(
        ">HBBB", data, segments[_BASELINE_FRAME] + 5
    )
    block_width_px, band_px = (8 * n for n in divmod(sampling, 16)) if channels > 1 else (8, 8)
    (interval,) = struct.unpack_from(">H", data, segments[_RESTART_INTERVAL] + 2)
    is_one_scan = data[segments[START_OF_SCAN] + 2] == channels
    return band_px if is_one_scan and interval == math.ceil(width_px / block_width_px) else None


def only_rows(data: bytes, top_px: float, bottom_px: float) -> tuple[bytes, int]:
    """Cut a picture down to the bands, if it has any, that hold those rows; and its first row."""
    band_px = band_height_px(data)
    if band_px is None:
        return data, 0
    segments = jpeg_segments(data)
    frame, scan = segments[_BASELINE_FRAME], segments[START_OF_SCAN]
    (height_px,) = struct.unpack_from(">H", data, frame + 3)
    (header_length,) = struct.unpack_from(">H", data, scan)
    header = bytearray(data[: scan + header_length])
    bands = _RESTART_MARKER.split(data[len(header) :])
    first = min(max(0, int(top_px // band_px)), len(bands) - 1)
    wanted = bands[first : max(first, int(bottom_px // band_px)) + 1]
    rows = min(len(wanted) * band_px, height_px - first * band_px)
    struct.pack_into(">H", header, frame + 3, rows)
    body = b"".join(band + bytes((0xFF, 0xD0 + n % 8)) for n, band in enumerate(wanted))
    return bytes(header) + body[:-2] + b"\xff\xd9", first * band_px
