"""Each tile at an eighth of its size. They are disposable: one that is absent is made again."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from scanner.files import replacing
from scanner.store.database import Store


def folder(store: Store, scan_id: int) -> Path:
    return store.folder / "thumbnails" / str(scan_id)


def save_thumbnail(store: Store, tile_path: str, jpeg: bytes) -> None:
    file = _file(store, tile_path)
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as partial:
            partial.write_bytes(jpeg)


def saved_thumbnail(store: Store, tile_path: str) -> bytes | None:
    with suppress(OSError):
        # A power cut may have left it short, since it is not synced.
        if (jpeg := _file(store, tile_path).read_bytes()).endswith(b"\xff\xd9"):
            return jpeg
    return None


def _file(store: Store, tile_path: str) -> Path:
    path = PurePosixPath(tile_path)
    return folder(store, int(path.parent.name)) / f"{path.stem}.jpg"
