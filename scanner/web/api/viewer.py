"""Pictures: the stitched slide, its outlines, and single cells."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Path, Response

from scanner.errors import InputError
from scanner.store.overlay import Box, Outline, outlines_in
from scanner.store.pictures import read_thumbnail
from scanner.store.tiles import get_tile
from scanner.web.context import LAB_STAFF, PATHOLOGISTS, Here, Id, Micrometres, PathId, Pixels
from scanner.web.views import TILE_PX
from scanner.workflows.gallery import cell_picture

router = APIRouter(tags=["pictures"])

OUTLINED_UM = 2500
"""The widest box in which outlines are drawn. In a wider one they would be specks."""


class Jpeg(Response):
    media_type = "image/jpeg"


@dataclass(frozen=True)
class Extent:
    width_px: int
    height_px: int
    um_per_px: float
    left_um: float
    top_um: float
    levels: int
    tile_px: int = TILE_PX
    outlined_um: int = OUTLINED_UM


Index = Annotated[int, Path(ge=0, le=100_000)]


@router.get("/scans/{scan_id}/view", dependencies=[PATHOLOGISTS])
def extent(scan_id: PathId, here: Here, run: Id | None = None) -> Extent:
    """The stitched slide's size and place, with its tiles placed as that run registered them."""
    view = here.views.get(scan_id, run, refresh=True)
    mosaic = view.mosaic
    levels = max(view.coarse) + 1
    left_um, top_um = mosaic.to_px.inverse()(-0.5, -0.5)
    return Extent(mosaic.width_px, mosaic.height_px, mosaic.um_per_px, left_um, top_um, levels)


@router.get(
    "/scans/{scan_id}/view/{level}/{column}/{row}", dependencies=[PATHOLOGISTS], response_class=Jpeg
)
def view_tile(
    scan_id: PathId,
    level: Annotated[int, Path(ge=0, le=20)],
    column: Index,
    row: Index,
    here: Here,
    run: Id | None = None,
) -> Jpeg:
    """A square of the stitched slide. A missing tile is striped, never blank."""
    return Jpeg(here.views.get(scan_id, run).tile(level, column, row))


@router.get("/scans/{scan_id}/outlines", dependencies=[PATHOLOGISTS])
def outlines(
    scan_id: PathId,
    run: Id,
    left_um: Micrometres,
    top_um: Micrometres,
    right_um: Micrometres,
    bottom_um: Micrometres,
    here: Here,
) -> list[Outline]:
    """The nuclei in a box on the slide."""
    if max(right_um - left_um, bottom_um - top_um) > OUTLINED_UM:
        raise InputError(f"The box is over {OUTLINED_UM} um wide.", "Ask for a smaller one.")
    box = Box(left_um, top_um, right_um, bottom_um)
    return outlines_in(here.store, here.views.get(scan_id, run).layout, run, box)


@router.get("/tiles/{tile_id}/picture", dependencies=[PATHOLOGISTS], response_class=Jpeg)
def picture(tile_id: PathId, x_px: Pixels, y_px: Pixels, here: Here) -> Jpeg:
    """The field around a point of a tile, at the gallery's one scale."""
    return Jpeg(cell_picture(here.store, tile_id, x_px, y_px))


@router.get("/tiles/{tile_id}/thumbnail", dependencies=[LAB_STAFF], response_class=Jpeg)
def thumbnail(tile_id: PathId, here: Here) -> Jpeg:
    """A whole tile at an eighth of its size."""
    return Jpeg(read_thumbnail(here.store, get_tile(here.store, tile_id)))
