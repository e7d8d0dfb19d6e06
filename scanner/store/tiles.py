"""Tile files and their rows. A row is committed only once its file is safely on disk."""

import hashlib
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, insert, select, update

from scanner.errors import NotFoundError, StoreError
from scanner.files import write_durably
from scanner.geometry import Transform
from scanner.store.database import Store
from scanner.store.schema.glass import sites, tiles
from scanner.store.thumbnails import save_thumbnail
from scanner.tiles import Take


@dataclass(frozen=True)
class Tile:
    id: int
    scan_id: int
    site_number: int
    path: str
    sha256: str
    size_bytes: int
    width_px: int
    height_px: int
    placement: Transform
    fault: str | None
    z_um: float | None
    sharpness: float | None
    exposure_ms: float | None
    reading: dict[str, Any] | None
    lost: bool

    @property
    def good(self) -> bool:
        return self.fault is None and not self.lost

    @classmethod
    def from_row(cls, row: Row[Any]) -> "Tile":
        values = row._asdict()
        placement = Transform(*(values.pop(name) for name in Transform._fields))
        del values["site_id"], values["taken_at"]
        return cls(placement=placement, **values)


class LostTileError(StoreError):
    def __init__(self, store: Store, tile: Tile) -> None:
        super().__init__(
            f"The tile {store.folder / tile.path} is missing or damaged.",
            "Restore it from a backup, or scan the slide again with --resume.",
        )


def scan_folder(store: Store, scan_id: int) -> Path:
    return store.folder / "tiles" / str(scan_id)


def add_tile(store: Store, scan_id: int, take: Take, reading: dict[str, Any] | None = None) -> int:
    """Store one take of a site; earlier takes stay."""
    name = f"{take.site_number:04d}-{uuid.uuid4().hex[:8]}{take.suffix}"
    file = scan_folder(store, scan_id) / name
    with store.explaining_faults():
        write_durably(file, take.data)
    path = file.relative_to(store.folder).as_posix()
    if take.thumbnail:
        save_thumbnail(store, path, take.thumbnail)
    site = select(sites.c.id).where(sites.c.scan_id == scan_id, sites.c.number == take.site_number)
    row = insert(tiles).values(
        site_id=site.scalar_subquery(),
        path=path,
        sha256=hashlib.sha256(take.data).hexdigest(),
        size_bytes=len(take.data),
        width_px=take.width_px,
        height_px=take.height_px,
        fault=take.fault,
        z_um=take.z_um,
        sharpness=take.sharpness,
        exposure_ms=take.exposure_ms,
        reading=reading,
        **take.placement._asdict(),
    )
    with store.write() as db:
        return db.execute(row.returning(tiles.c.id)).scalar_one()


def read_tile(store: Store, tile: Tile) -> bytes:
    """The bytes that were stored, or an error: a damaged tile is never passed on as a blank."""
    try:
        data = (store.folder / tile.path).read_bytes()
    except OSError as error:
        raise LostTileError(store, tile) from error
    if hashlib.sha256(data).hexdigest() != tile.sha256:
        raise LostTileError(store, tile)
    return data


def get_tile(store: Store, tile_id: int) -> Tile:
    with store.read() as db:
        row = db.execute(select_tiles().where(tiles.c.id == tile_id)).first()
    if row is None:
        raise NotFoundError(f"The store has no tile {tile_id}.", "It may have been deleted.")
    return Tile.from_row(row)


def current_tiles(store: Store, scan_id: int) -> list[Tile]:
    """The take that stands for each site that has one, in the plan's order."""
    query = select_tiles().where(sites.c.scan_id == scan_id, is_current()).order_by(sites.c.number)
    with store.read() as db:
        return [Tile.from_row(row) for row in db.execute(query)]


def every_take(store: Store, scan_id: int) -> list[Tile]:
    query = select_tiles().where(sites.c.scan_id == scan_id)
    with store.read() as db:
        return [Tile.from_row(row) for row in db.execute(query)]


def verify_tiles(store: Store, scan_id: int) -> list[Tile]:
    """Check a scan's files against their checksums, record the outcome, and return the lost."""
    lost = []
    for tile in every_take(store, scan_id):
        intact = _is_intact(store, tile)
        if intact == tile.lost:
            mark_lost(store, tile.id, not intact)
        if not intact:
            lost.append(tile)
    return lost


def mark_lost(store: Store, tile_id: int, lost: bool = True) -> None:
    with store.write() as db:
        db.execute(update(tiles).where(tiles.c.id == tile_id).values(lost=lost))


def mark_faulty(store: Store, tile_id: int, fault: str) -> None:
    """For a fault that came to light after the tile was stored."""
    with store.write() as db:
        db.execute(update(tiles).where(tiles.c.id == tile_id).values(fault=fault))


def select_tiles() -> Select[Any]:
    """Rows for `Tile.from_row`."""
    return select(tiles, sites.c.scan_id, sites.c.number.label("site_number")).join(sites)


def is_current() -> ColumnElement[bool]:
    """True of a site's newest good take or, if it has none, its newest."""
    take = tiles.alias()
    best = (
        select(take.c.id)
        .where(take.c.site_id == tiles.c.site_id)
        .order_by(take.c.lost, take.c.fault.is_not(None), take.c.id.desc())
        .limit(1)
    )
    return tiles.c.id == best.scalar_subquery()


def _is_intact(store: Store, tile: Tile) -> bool:
    try:
        read_tile(store, tile)
    except LostTileError:
        return False
    return True
