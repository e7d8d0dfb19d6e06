"""Which of a TIFF's pages are fields, which are their pyramids, and what the file says of them."""

import re
import struct
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from tifffile import COMPRESSION, RESUNIT, TiffFile, TiffPage

from scanner.errors import ImageError
from scanner.imaging.faults import damaged, stack_error
from scanner.imaging.tiffs import check_page
from scanner.readers import micromanager
from scanner.readers.micromanager import Frame, Sidecars
from scanner.readers.ome import UM_PER_UNIT, OmeImage, ome_images
from scanner.readers.sources import Source, believable_size
from scanner.readers.tiff_rasters import PageKey, TiffRaster, check_band, page_at
from scanner.vocabulary import SIMULATED_NOTICE

MAX_PAGES = 10_000

_NOT_CELLS = re.compile(r"\b(label|macro|overview|thumbnail|preview)\b", re.IGNORECASE)
_APERIO_SIZE = re.compile(r"\|\s*MPP\s*=\s*(\d*[.,]?\d+)")
_APERIO_JPEG_2000 = (COMPRESSION.APERIO_JP2000_YCBC, COMPRESSION.APERIO_JP2000_RGB)
_LOSSY = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
_UNITS: dict[int, str] = {
    RESUNIT.INCH: "inch",
    RESUNIT.CENTIMETER: "cm",
    RESUNIT.MILLIMETER: "mm",
    RESUNIT.MICROMETER: "um",
}


@dataclass(frozen=True)
class _File:
    path: Path
    tiff: TiffFile
    pages: list[TiffPage]


def tiff_sources(path: Path, sidecars: Sidecars) -> list[Source]:
    """The file's fields, or none if it is a slide scanner's and so for OpenSlide."""
    with TiffFile(path) as tiff:
        file = _File(path, tiff, _pages(tiff))
        first = file.pages[0]
        by_scanner = first.is_ndpi or first.is_philips or first.is_scn or first.is_bif
        if by_scanner or first.compression in _APERIO_JPEG_2000:
            return []
        # An ordinary pyramid, which OpenSlide takes four times as long to read.
        if first.description.startswith("Aperio"):
            stated = _APERIO_SIZE.search(first.description)
            size_um = believable_size(float(stated[1].replace(",", ".")), None) if stated else None
            return [_source(file, OmeImage("", [0], size_um, None))]
        if first.is_micromanager:
            return _tagged_frames(file, sidecars)
        sources = [_source(file, image) for image in _images(file)]
        if frame := sidecars.frames_beside(path).get(path.name):
            _refuse_stack(list(sidecars.frames_beside(path).values()))
            return [_frame_source(file, 0, frame)]
        return sources


def _pages(tiff: TiffFile) -> list[TiffPage]:
    pages = [page.aspage() for page in islice(tiff.pages, MAX_PAGES + 1)]
    if len(pages) > MAX_PAGES:
        raise ImageError(f"It has over {MAX_PAGES:,} pages.", "Save one slide's fields alone.")
    # tifffile stops quietly at a page that lies past the end of the file.
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if not pages or any(
        struct.unpack(tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize))
    ):
        raise damaged()
    return pages


def _tagged_frames(file: _File, sidecars: Sidecars) -> list[Source]:
    summary = (file.tiff.micromanager_metadata or {}).get("Summary", {})
    beside = sidecars.frames_beside(file.path)
    summary = summary | beside.get(file.path.name, {})
    frames = [summary | page.tags["MicroManagerMetadata"].value for page in file.pages]
    _refuse_stack(list(beside.values()) if file.path.name in beside else frames)
    return [_frame_source(file, index, frame) for index, frame in enumerate(frames)]


def _refuse_stack(frames: list[Frame]) -> None:
    """Frames of one acquisition that share a place differ in focus, time or channel."""
    places = [micromanager.stage_position_um(frame) or (0.0, 0.0) for frame in frames]
    distinct = {(round(x_um / 20), round(y_um / 20)) for x_um, y_um in places}
    if len(distinct) < len(frames):
        raise stack_error(-(-len(frames) // len(distinct)))


def _frame_source(file: _File, index: int, frame: Frame) -> Source:
    bits = micromanager.bit_depth(frame)
    source = _source(file, OmeImage("", [index], None, None), bits)
    if bits not in (None, 8, 12, 16) and not file.pages[index].is_micromanager:
        source = replace(source, is_whole_file=False)  # the file alone does not tell its depth
    return micromanager.with_frame(source, frame)


def _images(file: _File) -> list[OmeImage]:
    xml = file.tiff.ome_metadata
    described = ome_images(xml, file.path.name) if xml else []
    imagej = file.tiff.imagej_metadata or {}
    if imagej.get("images", 1) == imagej.get("channels") == 3 and imagej.get("mode") == "composite":
        return [OmeImage("", [0, 1, 2], None, None)]  # how ImageJ saves 16-bit colour
    images = described or [
        OmeImage(page.description if index else "", [index], None, None)
        for index, page in enumerate(file.pages)
        if not page.is_mask
    ]
    main = max(images, key=lambda image: file.pages[image.pages[0]].size)
    fields = [image for image in images if image is main or not _is_extra(file, image, main)]
    if not described and (planes := max(len(fields), imagej.get("images", 1))) > 1:
        raise stack_error(planes)
    return fields


def _is_extra(file: _File, image: OmeImage, main: OmeImage) -> bool:
    page, main_page = file.pages[image.pages[0]], file.pages[main.pages[0]]
    smaller = page.size < main_page.size
    return smaller and bool(
        page.is_reduced or _NOT_CELLS.search(image.name) or _is_level(page, main_page)
    )


def _is_level(page: TiffPage, full: TiffPage) -> bool:
    """Smaller by half or more, and of the same shape to within a pixel or two."""
    factor = full.imagewidth / page.imagewidth
    slack_px = 2 * max(1, full.imagelength / full.imagewidth)
    return factor > 1.9 and abs(full.imagelength / factor - page.imagelength) <= slack_px


def _source(file: _File, image: OmeImage, bits: int | None = None) -> Source:
    page = file.pages[image.pages[0]]
    full: list[PageKey] = [(index, None) for index in image.pages]
    levels = [full, *_reduced_levels(file, image)]
    for level in levels:
        for key in level:
            check_page(page_at(file.tiff, key))
    check_band(page)
    return Source(
        file.path,
        page.imagewidth,
        page.imagelength,
        partial(TiffRaster, file.path, levels, bits),
        um_per_px=image.um_per_px or _tagged_size_um(file.tiff, page),
        is_whole_file=len(file.pages) == 1,
        lossy=page.compression in _LOSSY,
        stage_um=image.stage_um,
        simulated=SIMULATED_NOTICE in page.description,
    )


def _reduced_levels(file: _File, image: OmeImage) -> list[list[PageKey]]:
    full = file.pages[image.pages[0]]
    levels: list[list[PageKey]] = [
        [(index, sub) for index in image.pages] for sub in range(len(full.subifds or ()))
    ]
    if image.pages == [0] and not file.tiff.is_ome:
        levels += [[(index, None)] for index, page in enumerate(file.pages) if page.is_tiled]
    return [level for level in levels if _is_level(page_at(file.tiff, level[0]), full)]


def _tagged_size_um(tiff: TiffFile, page: TiffPage) -> float | None:
    unit = (tiff.imagej_metadata or {}).get("unit") or _UNITS.get(page.resolutionunit)
    um_per_unit = UM_PER_UNIT.get(unit or "")
    if not um_per_unit or "XResolution" not in page.tags:
        return None
    return believable_size(*(um_per_unit / dots if dots else None for dots in page.resolution))
