"""What a TIFF page's samples mean."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, PHOTOMETRIC, TIFF, TiffPage

from scanner.errors import ImageError
from scanner.imaging.faults import damaged, stack_error
from scanner.imaging.samples import Pixels, brightest, significant_bits, to_8_bits

_SAVE_AGAIN = "Save it as 8-bit or 16-bit grey or RGB."
_JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_PLAIN = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE)


def check_page(page: TiffPage) -> None:
    """Refuse what cannot be read right. A reader would fill a cut-off page with black."""
    ends = np.add(page.dataoffsets, page.databytecounts)
    if not len(ends) or not page.size or ends.max() > page.parent.filehandle.size:
        raise damaged()
    if page.dtype is None or page.dtype.kind not in "ub" or page.dtype.itemsize > 2:
        raise ImageError(f"Its samples are {page.dtype}, with no set white level.", _SAVE_AGAIN)
    decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression in _JPEGS
    if page.photometric not in _PLAIN and not decoded_to_rgb:
        raise ImageError("Its colours are neither grey nor RGB.", _SAVE_AGAIN)
    if page.imagedepth > 1 or page.samplesperpixel > 4:
        raise stack_error(page.imagedepth * page.samplesperpixel)
    if page.compression not in TIFF.DECOMPRESSORS:
        raise ImageError("Its compression is unknown.", "Save it with LZW, deflate or JPEG.")


def page_bits(page: TiffPage, parts: Iterable[NDArray[Any]], declared: int | None = None) -> int:
    """The page's true depth, judged from `parts` of it where its tags leave that open."""
    if page.bitspersample != 16:
        return page.bitspersample
    return significant_bits(max(map(brightest, parts), default=0), declared or _declared_bits(page))


def page_pixels(page: TiffPage, samples: NDArray[Any], bits: int) -> Pixels:
    """Samples of shape (height, width, samples) as 8-bit intensities."""
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        colours = to_8_bits(page.colormap.T, 16 if page.colormap.max() > 255 else 8)
        return np.take(colours, samples[..., 0], axis=0)
    pixels = to_8_bits(samples, bits)
    return ~pixels if page.photometric == PHOTOMETRIC.MINISWHITE else pixels


def read_page(page: TiffPage) -> Pixels:
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    samples = np.concatenate(planes, axis=2) if len(planes) > 1 else planes[0]
    return page_pixels(page, samples, page_bits(page, [samples]))


def _declared_bits(page: TiffPage) -> int:
    """Zero if the file does not say."""
    if page.is_micromanager:
        return int(page.tags["MicroManagerMetadata"].value.get("BitDepth", 0))
    stated = re.search(r'SignificantBits="(\d+)"', page.parent.pages.first.description)
    if stated:
        return int(stated[1])
    # Some cameras give their full scale here, and some programs the image's own maximum.
    full_scale = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    return {2**bits - 1: bits for bits in (10, 14)}.get(full_scale, 0)
