"""One slide's plan, from image files: where each lies, and the tiles that it is cut into."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, product

from scanner.geometry import Transform
from scanner.readers.imported import ImportedImage
from scanner.readers.sources import Box, Source
from scanner.readers.survey import Survey
from scanner.tiles import Site

OVERLAP_UM = 64.0
"""Twice the largest nucleus, so that one tile always shows it whole."""

_TILE_SIDE_PX = (2048, 4096)
_GAP_UM = 100.0


def lay_out(survey: Survey, kept: Mapping[str, ImportedImage]) -> dict[str, ImportedImage]:
    """Place every usable picture, leaving the `kept` ones where they are.

    Those with no stage position go in rows beneath the rest, with gaps, so that none is taken to
    overlap another.
    """
    placed = {name: _on_stage(survey, name) for name in survey.staged}
    placed |= {n: _image(survey, n, kept[n].placement) for n in survey.sources if n in kept}
    bottoms_um = [_bottom_um(image) for image in (*kept.values(), *placed.values())]
    top_um = max(bottoms_um, default=-_GAP_UM) + _GAP_UM
    loose = [name for name in survey.sources if name not in placed]
    return placed | {image.name: image for image in _in_rows(survey, loose, top_um)}


def plan_sites(
    survey: Survey, placed: Mapping[str, ImportedImage], names: Iterable[str], first_number: int
) -> list[Site]:
    """A picture that cannot be used gets a site too, so that the slide stays incomplete."""
    numbers, plan = count(first_number), []
    for name in names:
        if name not in placed:
            plan.append(Site(next(numbers), 0.0, 0.0, name))
            continue
        for left, top, width, height in tile_boxes(survey.sources[name], survey.um_per_px[name]):
            centre_um = placed[name].placement(left + (width - 1) / 2, top + (height - 1) / 2)
            plan.append(Site(next(numbers), *centre_um, name, left, top))
    return plan


def tile_boxes(source: Source, um_per_px: float) -> list[Box]:
    """The whole of a field, or equal overlapping tiles that cover a large picture."""
    if source.fits_one_tile:
        return [Box(0, 0, source.width_px, source.height_px)]
    overlap_px = math.ceil(OVERLAP_UM / um_per_px)
    most_px = min(max(_TILE_SIDE_PX[0], 8 * overlap_px), _TILE_SIDE_PX[1])
    lefts, width_px = _spread(source.width_px, most_px, overlap_px)
    tops, height_px = _spread(source.height_px, most_px, overlap_px)
    return [Box(left, top, width_px, height_px) for top, left in product(tops, lefts)]


def _spread(length_px: int, most_px: int, overlap_px: int) -> tuple[list[int], int]:
    tiles = max(1, math.ceil((length_px - overlap_px) / (most_px - overlap_px)))
    side_px = math.ceil((length_px + (tiles - 1) * overlap_px) / tiles)
    return [(length_px - side_px) * i // max(1, tiles - 1) for i in range(tiles)], side_px


def _image(survey: Survey, name: str, placement: Transform) -> ImportedImage:
    source = survey.sources[name]
    return ImportedImage(
        name, source.path.stat().st_size, source.width_px, source.height_px, placement
    )


def _on_stage(survey: Survey, name: str) -> ImportedImage:
    source = survey.sources[name]
    to_centre = Transform.centring(source.width_px, source.height_px)
    to_stage = Transform.similarity(survey.um_per_px[name], 0.0, *source.stage_um or ())
    return _image(survey, name, to_centre.then(source.axes).then(to_stage))


def _bottom_um(image: ImportedImage) -> float:
    corners = product((0.0, image.width_px), (0.0, image.height_px))
    return max(image.placement(*corner)[1] for corner in corners)


def _in_rows(survey: Survey, names: list[str], top_um: float) -> Iterator[ImportedImage]:
    """Pitches are whole pixels, so that stitching the fields resamples none of them."""
    pitches_um = {}
    for name in names:
        source, scale = survey.sources[name], survey.um_per_px[name]
        gap_px = math.ceil(_GAP_UM / scale)
        pitches_um[name] = ((source.width_px + gap_px) * scale, (source.height_px + gap_px) * scale)
    row_um = math.sqrt(sum(width * height for width, height in pitches_um.values()))
    left_um = tallest_um = 0.0
    for name, (width_um, height_um) in pitches_um.items():
        if left_um >= row_um:
            left_um, top_um, tallest_um = 0.0, top_um + tallest_um, 0.0
        yield _image(
            survey, name, Transform.similarity(survey.um_per_px[name], 0.0, left_um, top_um)
        )
        left_um, tallest_um = left_um + width_um, max(tallest_um, height_um)
