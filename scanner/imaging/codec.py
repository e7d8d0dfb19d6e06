"""Between a stored tile's bytes and its pixels."""

import io
import re
from typing import TYPE_CHECKING, BinaryIO

import cv2
import numpy as np
import simplejpeg

from scanner.errors import ImageError
from scanner.imaging.faults import damaged, explaining_image_faults
from scanner.imaging.samples import Pixels, brightest, significant_bits, to_8_bits, to_rgb_or_grey

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

JPEG_QUALITY = 92
START_OF_SCAN = 0xDA

_SIGNATURES = {
    ".jpg": (b"\xff\xd8",),
    ".png": (b"\x89PNG",),
    ".bmp": (b"BM",),
    ".tif": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2, 0xC3)
_JPEG_DAMAGE = re.compile(r"Premature end|Corrupt JPEG data: (?!\d{1,2} extraneous)")


def encode(pixels: Pixels, lossless: bool = False) -> tuple[bytes, str]:
    """Encode RGB or grey pixels; return the bytes and their file ending."""
    suffix, options = (".png", ()) if lossless else (".jpg", _jpeg_options(pixels))
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(suffix, ordered, options)[1].tobytes(), suffix


def encode_as_tiff(pixels: Pixels) -> tuple[bytes, str]:
    """Lossless, and three times as quick as PNG, though fewer programs open it."""
    from tifffile import imwrite

    stream = io.BytesIO()
    imwrite(
        stream,
        pixels,
        photometric="rgb" if pixels.ndim == 3 else "minisblack",
        compression="zstd",
        compressionargs={"level": 1},
        predictor=True,
        maxworkers=1,
    )
    return stream.getvalue(), ".tif"


def decode(data: bytes) -> Pixels:
    """RGB (height, width, 3) or grey (height, width) pixels, in the file's own orientation."""
    decoders = {
        ".jpg": _decode_jpeg,
        ".png": _decode_png,
        ".bmp": _decode_plain,
        ".tif": _decode_tiff,
    }
    with explaining_image_faults():
        return to_rgb_or_grey(decoders[suffix_of(data)](data))


def decode_to_size(data: bytes, width_px: int, height_px: int) -> Pixels:
    """Like `decode`, reduced to that size. A JPEG skips most of the work."""
    is_jpeg = suffix_of(data) == ".jpg"
    with explaining_image_faults():
        pixels = _decode_jpeg(data, width_px, height_px) if is_jpeg else decode(data)
    if pixels.shape[:2] == (height_px, width_px):
        return pixels
    return np.asarray(cv2.resize(pixels, (width_px, height_px), interpolation=cv2.INTER_AREA))


def suffix_of(data: bytes) -> str:
    """The ending that a file's first bytes call for, whatever its name."""
    for suffix, signatures in _SIGNATURES.items():
        if data.startswith(signatures):
            return suffix
    cause = "It is not a JPEG, PNG, BMP or TIFF image." if data else "The file is empty."
    raise ImageError(cause, "Copy or save it again.")


def open_header(stream: BinaryIO, suffix: str) -> "ImageFile":
    """Unlike `Image.open`, this leaves the size limit to the caller, and warns of nothing."""
    from PIL.BmpImagePlugin import BmpImageFile
    from PIL.JpegImagePlugin import JpegImageFile
    from PIL.PngImagePlugin import PngImageFile

    if suffix == ".jpg":
        return JpegImageFile(stream)
    return PngImageFile(stream) if suffix == ".png" else BmpImageFile(stream)


def size_if_12_bit_jpeg(data: bytes) -> tuple[int, int] | None:
    """Its width and height. Pillow and simplejpeg read only 8 bits."""
    for marker, at in jpeg_segments(data).items():
        if marker in _JPEG_FRAMES and data[at + 2] == 12:
            return int.from_bytes(data[at + 5 : at + 7]), int.from_bytes(data[at + 3 : at + 5])
    return None


def jpeg_segments(data: bytes) -> dict[int, int]:
    """Where each marker's segment starts, up to the first scan. Empty for other formats."""
    segments: dict[int, int] = {}
    at = 2 if data.startswith(b"\xff\xd8") else len(data)
    while at + 4 <= len(data) and data[at] == 0xFF and START_OF_SCAN not in segments:
        segments[data[at + 1]] = at + 2
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return segments


def _jpeg_options(pixels: Pixels) -> tuple[int, ...]:
    """A restart marker after each row of blocks lets a crop be decoded without the rest."""
    blocks_a_row = -(-pixels.shape[1] // (16 if pixels.ndim == 3 else 8))
    return cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY, cv2.IMWRITE_JPEG_RST_INTERVAL, blocks_a_row


def _decode_jpeg(data: bytes, min_width_px: int = 0, min_height_px: int = 0) -> Pixels:
    """Strictly: other decoders fill what is missing with grey, which would pass for blank glass."""
    if size_if_12_bit_jpeg(data):
        from imagecodecs import jpeg8_decode

        if b"\xff\xd9" not in data[jpeg_segments(data)[START_OF_SCAN] :]:
            raise damaged()
        return to_8_bits(jpeg8_decode(data), 12)
    try:
        grey = simplejpeg.decode_jpeg_header(data)[2] == "Gray"
        pixels = simplejpeg.decode_jpeg(
            data, "GRAY" if grey else "RGB", min_width=min_width_px, min_height=min_height_px
        )
    except ValueError as complaint:
        if _JPEG_DAMAGE.search(str(complaint)):
            raise damaged() from complaint
        return _decode_plain(data)  # a camera's harmless quirk, such as a few bytes of padding
    return np.asarray(pixels[..., 0] if grey else pixels)


def _decode_png(data: bytes) -> Pixels:
    from imagecodecs import png_decode

    samples = png_decode(data)
    if samples.dtype == np.uint8:
        return samples
    return to_8_bits(samples, significant_bits(brightest(samples)))


def _decode_plain(data: bytes) -> Pixels:
    return np.asarray(open_header(io.BytesIO(data), suffix_of(data)).convert("RGBA"))


def _decode_tiff(data: bytes) -> Pixels:
    from tifffile import TiffFile

    from scanner.imaging.tiffs import check_page, read_page

    with TiffFile(io.BytesIO(data)) as tiff:
        check_page(tiff.pages.first)
        return read_page(tiff.pages.first)
