"""Cells as a FeatureCollection that QuPath lays over the exported pyramid."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TextIO

import numpy as np
import shapely
from numpy.typing import NDArray

from scanner.geometry import Transform
from scanner.store.cells import Cell
from scanner.store.judged import Judged
from scanner.store.measurements import MeasuredCell
from scanner.store.outlines import unpack_outline
from scanner.vocabulary import Kind

_BATCH = 2000
_MEASUREMENTS = ("score", "cascade_score", "second_score", "area_um2", "dna_index")
_COLOURS = {
    Kind.EPITHELIAL: (0, 158, 115),
    Kind.LYMPHOCYTE: (0, 114, 178),
    Kind.NEUTROPHIL: (86, 180, 233),
    Kind.JUNK: (150, 150, 150),
}
_FLAGGED_COLOUR = (213, 94, 0)

Feature = dict[str, Any]


def write_geojson(
    stream: TextIO,
    cells: Iterable[MeasuredCell],
    missed: Iterable[Judged],
    to_pyramid: Mapping[int, Transform],
    description: str,
) -> None:
    """`to_pyramid` maps each tile's pixels, by its id, to the pyramid's."""
    # QuPath counts from the first pixel's corner, not its centre.
    to_qupath = {tile: to_px.shifted(0.5, 0.5) for tile, to_px in to_pyramid.items()}
    encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
    stream.write(f'{{"type":"FeatureCollection","description":{encode(description)},"features":[')
    for number, feature in enumerate(_features(iter(cells), missed, to_qupath)):
        stream.write((",\n" if number else "\n") + encode(feature))
    stream.write("\n]}\n")


def polygons_around(outlines_px: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Valid polygons, half a pixel outside chains of pixel centres.

    A chain alone would not do: it encloses nothing for one pixel or a thread, and touches itself
    where a nucleus is pinched.
    """
    chains = [chain if len(chain) > 3 else np.repeat(chain, 4, axis=0) for chain in outlines_px]
    owners = np.repeat(np.arange(len(chains)), [len(chain) for chain in chains])
    shapes = shapely.make_valid(
        shapely.polygons(shapely.linearrings(np.concatenate(chains), indices=owners))
    )
    polygons = _grown(shapes)
    faulty = ~shapely.is_valid(polygons) | shapely.is_empty(polygons)
    polygons[faulty] = _grown(shapely.convex_hull(shapes[faulty]))
    return polygons


def _grown(shapes: NDArray[Any]) -> NDArray[Any]:
    grown = shapely.buffer(shapes, 0.5, cap_style="square", join_style="mitre", mitre_limit=1.5)
    return shapely.transform(
        shapely.polygons(shapely.get_exterior_ring(grown)), lambda points: points.round(2)
    )


def _features(
    cells: Iterator[MeasuredCell], missed: Iterable[Judged], to_qupath: Mapping[int, Transform]
) -> Iterator[Feature]:
    while batch := list(islice(cells, _BATCH)):
        outlines_px = [_placed(to_qupath[one.cell.tile], one.outline) for one in batch]
        for one, polygon in zip(batch, polygons_around(outlines_px), strict=True):
            ring = shapely.get_coordinates(polygon).tolist()
            yield _feature("Polygon", [ring], _detection(one.cell))
    for place in missed:
        point = [round(value, 2) for value in to_qupath[place.tile](place.x_px, place.y_px)]
        properties = {"objectType": "annotation", "classification": {"name": "marked by a person"}}
        yield _feature("Point", point, properties | _judgement(place.verdict, place.grade))


def _placed(to_px: Transform, outline: bytes) -> NDArray[np.float64]:
    xx, xy, x0, yx, yy, y0 = to_px
    return np.array(unpack_outline(outline)) @ ((xx, yx), (xy, yy)) + np.array((x0, y0))


def _feature(kind: str, coordinates: list[Any], properties: dict[str, Any]) -> Feature:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _detection(cell: Cell) -> dict[str, Any]:
    values = ((name, getattr(cell, name)) for name in _MEASUREMENTS)
    measurements = {name: round(value, 6) for name, value in values if value is not None}
    properties = {
        "objectType": "detection",
        "classification": {"name": cell.kind, "color": _COLOURS[Kind(cell.kind)]},
        "measurements": measurements | {"flagged": int(cell.flagged), "clump": int(cell.clump)},
        **_judgement(cell.verdict, cell.grade),
    }
    properties["metadata"]["cell"] = str(cell.cell)
    if cell.simulated:
        properties["metadata"]["simulated"] = "true"
    return properties | ({"color": _FLAGGED_COLOUR} if cell.flagged else {})


def _judgement(verdict: str | None, grade: str | None) -> dict[str, Any]:
    """QuPath draws an object's name beside it, and tabulates its metadata."""
    said = {key: word for key, word in (("verdict", verdict), ("grade", grade)) if word}
    return {"metadata": said} | ({"name": " ".join(said.values())} if said else {})
