"""Backups: a folder laid out like a store, made from one moment of its database.

A tile's file is on disk before its row is, and never changes. So the tiles that a snapshot of the
database names can be copied at leisure, while a scan goes on. The database is put in place last,
so a copy that was cut short is never taken for a whole one.
"""

import hashlib
import json
import os
import shutil
import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import select

from scanner.errors import InputError, StoreError
from scanner.files import write_durably
from scanner.jobs import Progress, no_progress, stopping
from scanner.store import audit
from scanner.store.database import DATABASE_NAME, FOLDER_MODE, FORMAT_VERSION, Store
from scanner.store.schema.people import audit_log

MANIFEST_NAME = "backup.json"

_PARTIAL_DATABASE = f"{DATABASE_NAME}.partial"
_TILES = (
    "SELECT path, sha256, size_bytes FROM tiles JOIN sites ON sites.id = site_id "
    "JOIN scans ON scans.id = scan_id WHERE pruned_at IS NULL"
)


class Copied(NamedTuple):
    tiles: int
    lost: list[str]
    """The tiles that the copy lacks, because they were missing or damaged at the source."""


def back_up(
    store: Store,
    folder: str | Path,
    person: str,
    *,
    update: bool = False,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> Copied:
    """Copy the store to a new folder or, with `update`, bring its earlier backup up to date."""
    folder = Path(folder).resolve()
    with _explaining_faults(store.folder, folder):
        manifest = _claim(store, folder, update)
        folder.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        with store.write() as db:
            audit.record(db, person, "back up", backup=manifest["id"])
        write_durably(folder / MANIFEST_NAME, json.dumps(manifest).encode())
        _snapshot(store.folder, folder, journal="DELETE")  # one file, which any share can hold
        copied = _copy_tiles(store.folder, folder, stopping(progress, stop))
        manifest["counters"] = _counters(folder / _PARTIAL_DATABASE)
        (folder / _PARTIAL_DATABASE).replace(folder / DATABASE_NAME)
        write_durably(folder / MANIFEST_NAME, json.dumps(manifest).encode())
        _drop_deleted_tiles(folder)
    return copied


def restore(
    backup: str | Path,
    folder: str | Path,
    person: str,
    *,
    stop: threading.Event | None = None,
    progress: Progress = no_progress,
) -> Copied:
    """Make a new store from a backup, checking the database and every tile on the way."""
    backup, folder = Path(backup).resolve(), Path(folder).resolve()
    if not (backup / DATABASE_NAME).is_file():
        raise InputError(f"There is no finished backup in {backup}.", "Check the name.")
    with _explaining_faults(backup, folder):
        if _is_occupied(folder) and not _was_cut_short(folder):
            raise InputError(
                f"{folder} is not empty, and was not changed.",
                "Restore into a new folder with --store, or move that one aside first.",
            )
        _check_format(backup)
        folder.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        _snapshot(backup, folder, journal="WAL")
        copied = _copy_tiles(backup, folder, stopping(progress, stop))
        (folder / _PARTIAL_DATABASE).replace(folder / DATABASE_NAME)
    with Store(folder) as store, store.write() as db:
        db.exec_driver_sql("UPDATE tiles SET lost = 0 WHERE lost")
        for path in copied.lost:
            db.exec_driver_sql("UPDATE tiles SET lost = 1 WHERE path = ?", (path,))
        audit.record(db, person, "restore", tiles_lost=len(copied.lost))
    return copied


def copy_tile(source: Path, target: Path, sha256: str) -> bool:
    """Copy it if it is there and sound, and say whether it was."""
    try:
        data = source.read_bytes()
    except OSError:
        return False
    if hashlib.sha256(data).hexdigest() != sha256:
        return False
    write_durably(target, data)
    return True


def _claim(store: Store, folder: Path, update: bool) -> dict[str, Any]:
    """The folder's manifest, once it is sure that writing there can lose nothing unasked."""
    if folder.is_relative_to(store.folder):
        raise InputError(f"{folder} is inside the store.", "Back up to another disk.")
    if not _is_occupied(folder):
        return {"id": uuid.uuid4().hex}
    manifest = _own_manifest(store, folder)
    if (folder / DATABASE_NAME).exists():
        if not update:
            raise InputError(
                f"{folder} holds an earlier backup, and was not changed.",
                "Choose a new folder, or bring that one up to date with --update.",
            )
        if _counters(folder / DATABASE_NAME) != manifest.get("counters"):
            raise InputError(
                f"The backup in {folder} has been worked in since it was made.",
                "Updating it would lose that work, so choose a new folder.",
            )
    return manifest


def _own_manifest(store: Store, folder: Path) -> dict[str, Any]:
    """The store's log knows its backups, wherever either has been moved since."""
    file = folder / MANIFEST_NAME
    manifest: dict[str, Any] = json.loads(file.read_bytes()) if file.is_file() else {}
    with store.read() as db:
        made = db.scalars(select(audit_log.c.details).where(audit_log.c.action == "back up"))
        if {"backup": manifest.get("id")} not in list(made):
            raise InputError(
                f"{folder} is neither empty nor a backup of this store, and was not changed.",
                "Choose a new folder.",
            )
    return manifest


def _is_occupied(folder: Path) -> bool:
    return folder.exists() and any(folder.iterdir())


def _was_cut_short(folder: Path) -> bool:
    return (folder / _PARTIAL_DATABASE).exists() and not (folder / DATABASE_NAME).exists()


def _opened(database: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(database, timeout=60))


def _counters(database: Path) -> dict[str, int]:
    """The last id given in each table, which any new scan, verdict or report moves on."""
    with _opened(database) as db:
        return dict(db.execute("SELECT name, seq FROM sqlite_sequence"))


def _check_format(backup: Path) -> None:
    with _opened(backup / DATABASE_NAME) as db:
        (version,) = db.execute("SELECT version_num FROM alembic_version").fetchone()
    if not version.isdecimal() or int(version) > FORMAT_VERSION:
        raise StoreError(f"The backup in {backup} is from a newer papscan.", "Upgrade papscan.")


def _snapshot(source: Path, target: Path, journal: str) -> None:
    (target / _PARTIAL_DATABASE).unlink(missing_ok=True)
    with _opened(source / DATABASE_NAME) as db, _opened(target / _PARTIAL_DATABASE) as copy:
        db.backup(copy)
        copy.execute(f"PRAGMA journal_mode = {journal}")
        (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError("the database is damaged")


def _copy_tiles(source: Path, target: Path, progress: Progress) -> Copied:
    lost = []
    with _opened(target / _PARTIAL_DATABASE) as db:
        (total,) = db.execute(f"SELECT count(*) FROM ({_TILES})").fetchone()
        for done, (path, sha256, size_bytes) in enumerate(db.execute(_TILES), 1):
            file = target / path
            if not Path(os.path.normpath(file)).is_relative_to(target):
                raise sqlite3.DatabaseError(f"the database names a tile outside it, {path}")
            is_there = file.is_file() and file.stat().st_size == size_bytes
            if not is_there and not copy_tile(source / path, file, sha256):
                lost.append(path)
            progress("Copying", done, total)
    return Copied(total - len(lost), lost)


def _drop_deleted_tiles(backup: Path) -> None:
    with _opened(backup / DATABASE_NAME) as db:
        kept = {str(scan) for (scan,) in db.execute("SELECT id FROM scans WHERE pruned_at IS NULL")}
    for folder in backup.glob("tiles/*/"):
        if folder.name.isdecimal() and folder.name not in kept:
            shutil.rmtree(folder)


@contextmanager
def _explaining_faults(source: Path, target: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, json.JSONDecodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise StoreError(
            f"{source} cannot be copied to {target}: {reason}.",
            "Check both disks, and that there is room. Repeating the command goes on from here.",
        ) from error
