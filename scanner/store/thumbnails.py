"""Each tile at an eighth of its size. They are disposable: one that is absent is made again."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from scanner.files import replacing
from scanner.store.database import Store

if TYPE_CHECKING:
    from scanner.store.tiles import Tile


def folder(store: Store, scan_id: int) -> Path:
    return store.folder / "thumbnails" / str(scan_id)


def save_thumbnail(store: Store, tile_path: str, jpeg: bytes) -> None:
    file = _file(store, tile_path)
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as partial:
            partial.write_bytes(jpeg)


def read_thumbnail(store: Store, tile: Tile) -> bytes:
    """A thumbnail never stands in for a tile that is lost or deleted."""
    from scanner.imaging.codec import decode
    from scanner.imaging.previews import thumbnail
    from scanner.store.pictures import read_picture

    has_file = not tile.lost and (store.folder / tile.path).exists()
    with suppress(OSError):
        # A power cut may have left it short, since it is not synced.
        if has_file and (jpeg := _file(store, tile.path).read_bytes()).endswith(b"\xff\xd9"):
            return jpeg
    jpeg = thumbnail(decode(read_picture(store, tile)))
    if has_file:
        save_thumbnail(store, tile.path, jpeg)
    return jpeg


def _file(store: Store, tile_path: str) -> Path:
    path = PurePosixPath(tile_path)
    return folder(store, int(path.parent.name)) / f"{path.stem}.jpg"
