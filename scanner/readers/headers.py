"""From a file of any format to the pictures in it, without reading their pixels."""

import math
from functools import partial
from pathlib import Path

from scanner.imaging.codec import open_header, size_if_12_bit_jpeg, suffix_of
from scanner.imaging.faults import damaged, explaining_image_faults, stack_error
from scanner.readers.finding import OPENSLIDE_SUFFIXES
from scanner.readers.micromanager import Sidecars
from scanner.readers.sources import (
    DecodedRaster,
    Source,
    believable_size,
    check_fits_memory,
    check_streamable,
)

_UM_PER_INCH = 25_400
_JPEG_HEADER_BYTES = 2**17


class Headers:
    """Reads one import's files, some of which may belong together."""

    def __init__(self) -> None:
        self._sidecars = Sidecars()
        self._dicom_series: set[str] = set()

    def sources_in(self, path: Path) -> list[Source]:
        with explaining_image_faults():
            if path.exists() and not path.is_file():
                raise damaged()
            sources = self._read(path)
        for source in sources:
            check_streamable(source)
        return sources

    def _read(self, path: Path) -> list[Source]:
        if path.suffix.lower() not in OPENSLIDE_SUFFIXES:
            with path.open("rb") as stream:
                suffix = suffix_of(stream.read(4))
            if suffix != ".tif":
                return [_plain_source(path, suffix)]

            from scanner.readers.tiffs import tiff_sources

            if sources := tiff_sources(path, self._sidecars):
                return sources

        from scanner.readers.whole_slides import whole_slide_sources

        return whole_slide_sources(path, self._dicom_series)


def _plain_source(path: Path, suffix: str) -> Source:
    with path.open("rb") as stream:
        if size_px := size_if_12_bit_jpeg(stream.read(_JPEG_HEADER_BYTES)):
            check_fits_memory(math.prod(size_px))
            return Source(path, *size_px, partial(DecodedRaster, path), lossy=True)
        stream.seek(0)
        header = open_header(stream, suffix)
    check_fits_memory(header.width * header.height)
    if (frames := getattr(header, "n_frames", 1)) > 1:
        raise stack_error(frames)
    size_um = [_UM_PER_INCH / float(dpi) if dpi else None for dpi in header.info.get("dpi", (0, 0))]
    return Source(
        path,
        header.width,
        header.height,
        partial(DecodedRaster, path),
        um_per_px=believable_size(*size_um),
        lossy=suffix == ".jpg",
    )
