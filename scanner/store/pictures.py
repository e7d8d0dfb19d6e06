"""Stored tiles as people look at them: one at a time, or stitched."""

from functools import partial

from sqlalchemy import select

from scanner.errors import NotFoundError
from scanner.geometry import Transform
from scanner.imaging.codec import decode
from scanner.imaging.mosaic import Mosaic, PlacedTile
from scanner.imaging.previews import THUMBNAIL_REDUCTION, thumbnail
from scanner.readers.imported import ImportedImage
from scanner.store.database import Store
from scanner.store.imports import imported_images
from scanner.store.scans import planned_sites
from scanner.store.schema.results import screenings
from scanner.store.schema.upkeep import remnants
from scanner.store.thumbnails import save_thumbnail, saved_thumbnail
from scanner.store.tiles import Tile, current_tiles, every_take, read_tile
from scanner.tiles import Site


def read_picture(store: Store, tile: Tile) -> bytes:
    """The encoded tile or, if it was deleted to save space, what was kept of it."""
    with store.read() as db:
        remnant = db.scalar(select(remnants.c.picture).where(remnants.c.tile_id == tile.id))
    return remnant or read_tile(store, tile)


def read_thumbnail(store: Store, tile: Tile) -> bytes:
    """A thumbnail never stands in for a tile that is lost or deleted."""
    has_file = not tile.lost and (store.folder / tile.path).exists()
    if has_file and (jpeg := saved_thumbnail(store, tile.path)):
        return jpeg
    jpeg = thumbnail(decode(read_picture(store, tile)))
    if has_file:
        save_thumbnail(store, tile.path, jpeg)
    return jpeg


def open_mosaic(store: Store, scan_id: int, run_id: int | None) -> Mosaic:
    """The scan as it stands, placed as the run registered it, with gaps for missing tiles."""
    tiles = current_tiles(store, scan_id)
    if not tiles:
        raise NotFoundError("The slide has no tiles to show.", "Scan or analyze it again.")
    placements = tile_placements(store, scan_id, run_id)
    placed = [
        PlacedTile(placements[tile.id], tile.width_px, tile.height_px, partial(_read, store, tile))
        for tile in tiles
    ]
    images = imported_images(store, scan_id)
    frames = [PlacedTile(i.placement, i.width_px, i.height_px, None) for i in images.values()]
    taken = {tile.site_number for tile in tiles}
    for site in planned_sites(store, scan_id):
        if site.number not in taken and (site.image is None or site.image in images):
            placed.append(_gap(site, images.get(site.image or ""), like=tiles[0]))
    return Mosaic(placed, frames)


def tile_placements(store: Store, scan_id: int, run_id: int | None) -> dict[int, Transform]:
    """Where the run's overlaps put each tile, by id. Tiles cut from one picture need no shift."""
    sites = planned_sites(store, scan_id)
    cut = {site.image for site in sites if site.offset_x_px or site.offset_y_px}
    exact = {site.number for site in sites if site.image in cut}
    query = select(screenings.c.tile_id, screenings.c.shift_x_um, screenings.c.shift_y_um)
    with store.read() as db:
        rows = db.execute(query.where(screenings.c.run_id == run_id))
        shifts_um = {tile_id: (x_um, y_um) for tile_id, x_um, y_um in rows}
    return {
        tile.id: tile.placement
        if tile.site_number in exact
        else tile.placement.shifted(*shifts_um.get(tile.id, (0.0, 0.0)))
        for tile in every_take(store, scan_id)
    }


def _read(store: Store, tile: Tile, reduction: int) -> bytes:
    if reduction >= THUMBNAIL_REDUCTION:
        return read_thumbnail(store, tile)
    return read_picture(store, tile)


def _gap(site: Site, image: ImportedImage | None, like: Tile) -> PlacedTile:
    """Where the site's tile would be: its part of an imported picture, or a camera's field."""
    if image is None:
        to_centre = Transform.centring(like.width_px, like.height_px)
        placement = to_centre.then(like.placement._replace(x0=site.x_um, y0=site.y_um))
        return PlacedTile(placement, like.width_px, like.height_px, None)
    placement = Transform(x0=site.offset_x_px, y0=site.offset_y_px).then(image.placement)
    centre_px = placement.inverse()(site.x_um, site.y_um)
    return PlacedTile(placement, round(2 * centre_px[0] + 1), round(2 * centre_px[1] + 1), None)
