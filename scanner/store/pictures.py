"""Stored tiles as people look at them: one at a time, or stitched."""

from functools import partial

from sqlalchemy import select

from scanner.errors import NotFoundError
from scanner.geometry import Transform
from scanner.imaging.mosaic import Mosaic, PlacedTile
from scanner.store.database import Store
from scanner.store.scans import planned_sites
from scanner.store.schema.results import screenings
from scanner.store.schema.upkeep import remnants
from scanner.store.tiles import Tile, current_tiles, read_tile
from scanner.tiles import Site


def read_picture(store: Store, tile: Tile) -> bytes:
    """The encoded tile or, if it was deleted to save space, what was kept of it."""
    with store.read() as db:
        remnant = db.scalar(select(remnants.c.picture).where(remnants.c.tile_id == tile.id))
    return remnant or read_tile(store, tile)


def open_mosaic(store: Store, scan_id: int, run_id: int | None) -> Mosaic:
    """The scan as it stands, placed as the run registered it, with gaps for missing tiles."""
    tiles = current_tiles(store, scan_id)
    if not tiles:
        raise NotFoundError("The slide has no tiles to show.", "Scan or analyze it again.")
    shifts_um = tile_shifts_um(store, run_id)
    placed = [
        PlacedTile(
            tile.placement.shifted(*shifts_um.get(tile.id, (0.0, 0.0))),
            tile.width_px,
            tile.height_px,
            partial(read_picture, store, tile),
        )
        for tile in tiles
    ]
    taken = {tile.site_number for tile in tiles}
    untaken = [site for site in planned_sites(store, scan_id) if site.number not in taken]
    return Mosaic(placed + [_gap(site, like=tiles[0]) for site in untaken])


def tile_shifts_um(store: Store, run_id: int | None) -> dict[int, tuple[float, float]]:
    """What registering the overlaps added to each tile's placement, by tile id."""
    query = select(screenings.c.tile_id, screenings.c.shift_x_um, screenings.c.shift_y_um)
    with store.read() as db:
        rows = db.execute(query.where(screenings.c.run_id == run_id))
        return {tile_id: (x_um, y_um) for tile_id, x_um, y_um in rows}


def _gap(site: Site, like: Tile) -> PlacedTile:
    to_centre = Transform(x0=(1 - like.width_px) / 2, y0=(1 - like.height_px) / 2)
    placement = to_centre.then(like.placement._replace(x0=site.x_um, y0=site.y_um))
    return PlacedTile(placement, like.width_px, like.height_px, None)
