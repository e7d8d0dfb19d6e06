"""How much of its plan a scan has covered, field by field."""

from collections.abc import Hashable
from dataclasses import dataclass

from sqlalchemy import func, select

from scanner.store.database import Store
from scanner.store.schema.glass import sites, tiles
from scanner.store.schema.results import summaries
from scanner.store.tiles import Tile, current_tiles, scan_folder


@dataclass(frozen=True)
class PlannedField:
    number: int
    x_um: float
    y_um: float
    fault: str | None
    tile: int | None = None
    placement: tuple[float, ...] | None = None
    width_px: int | None = None
    height_px: int | None = None


def coverage_of(store: Store, scan_id: int) -> list[PlannedField]:
    taken = {tile.site_number: tile for tile in current_tiles(store, scan_id)}
    query = select(sites.c.number, sites.c.x_um, sites.c.y_um, sites.c.problem)
    with store.read() as db:
        plan = db.execute(query.where(sites.c.scan_id == scan_id).order_by(sites.c.number)).all()
    return [
        PlannedField(
            *site[:3], _fault(store, tile), tile.id, tile.placement, tile.width_px, tile.height_px
        )
        if (tile := taken.get(site.number))
        else PlannedField(*site)
        for site in plan
    ]


def picture_version(store: Store, scan_id: int, run_id: int | None) -> Hashable:
    """It changes whenever the stitched picture may: a tile comes or goes, or the run ends."""
    takes = select(func.max(tiles.c.id), func.total(tiles.c.lost)).select_from(tiles.join(sites))
    finished = select(summaries.c.finished_at).where(summaries.c.run_id == run_id)
    folder = scan_folder(store, scan_id)
    with store.read() as db:
        return (
            db.execute(takes.where(sites.c.scan_id == scan_id)).one(),
            db.scalar(finished),
            folder.exists() and folder.stat().st_mtime_ns,
        )


def _fault(store: Store, tile: Tile) -> str | None:
    return (
        "its file is gone" if tile.lost or not (store.folder / tile.path).exists() else tile.fault
    )
