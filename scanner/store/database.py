"""Opening a store, and its transactions."""

import errno
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError, IntegrityError

from scanner.errors import StoreError
from scanner.home import store_folder

DATABASE_NAME = "papscan.db"
FORMAT_VERSION = 1
"""The number of the newest migration."""

FOLDER_MODE = 0o770
"""A store names patients, so a new one is closed to logins outside its group."""
_BUSY_TIMEOUT_S = 60


class NoStoreError(StoreError):
    """Nothing has been stored in that folder yet."""


class Store:
    """A folder that holds the database and the tiles. Threads and processes may share it.

    With no folder named, it is the one that the command line would use.
    """

    def __init__(self, folder: str | Path | None = None, *, create: bool = True) -> None:
        self.folder = store_folder(folder).resolve()
        database = self.folder / DATABASE_NAME
        if not create and not database.exists():
            raise NoStoreError(
                f"There is no store in {self.folder}.",
                "Scan or analyze a slide first, or name another store with --store.",
            )
        # Threads queue here; SQLite's own waiting is a coarse sleep that would stall the stage.
        self._writer = threading.Lock()
        self._engine = create_engine(
            URL.create("sqlite", database=str(database)),
            connect_args={"timeout": _BUSY_TIMEOUT_S, "isolation_level": None},
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        try:
            self._bring_up_to_date()
        except StoreError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which neither waits for a writer nor holds one up."""
        with self.explaining_faults(), self._engine.connect() as db:
            db.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, on disk when the block ends. Keep it short, and do not nest it."""
        with self._writer, self.explaining_faults(), self._engine.begin() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def explaining_faults(self) -> Iterator[None]:
        """Turn a disk or database fault into a message for the user."""
        try:
            yield
        except IntegrityError:
            raise
        except DatabaseError as error:
            full = getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            raise self._fault(str(error.orig), full) from error
        except OSError as error:
            raise self._fault(error.strerror or str(error), error.errno == errno.ENOSPC) from error

    def _fault(self, reason: str, disk_full: bool) -> StoreError:
        if disk_full:
            return StoreError(
                f"The disk that holds {self.folder} is full.",
                "What was finished is kept. Free some space, then resume.",
            )
        return StoreError(
            f"The store in {self.folder} cannot be used: {reason}.",
            "Check that it is a folder you may write to, on a sound disk with room, "
            "or restore it from a backup.",
        )

    def _bring_up_to_date(self) -> None:
        with self.explaining_faults():
            self.folder.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        version = self._stored_version()
        if version > FORMAT_VERSION:
            raise StoreError(
                f"The store in {self.folder} has format {version}, from a newer papscan; "
                f"this one reads up to format {FORMAT_VERSION}.",
                "Upgrade papscan. The store was not changed.",
            )
        if version < FORMAT_VERSION:
            self._migrate()

    def _stored_version(self) -> int:
        with self.read() as db:
            if not db.dialect.has_table(db, "alembic_version"):
                return 0
            stamp = db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
        return int(stamp) if stamp.isdecimal() else FORMAT_VERSION + 1

    def _migrate(self) -> None:
        from alembic import command, config
        from filelock import FileLock

        settings = config.Config()
        settings.set_main_option("script_location", "scanner.store:migrations")
        with self.explaining_faults(), FileLock(self.folder / "migration.lock"):
            with self._engine.connect() as db:
                db.exec_driver_sql("PRAGMA journal_mode = WAL")
                # Altering a table copies and drops it, which must not cascade to its children.
                db.exec_driver_sql("PRAGMA foreign_keys = OFF")
                db.exec_driver_sql("BEGIN IMMEDIATE")
                settings.attributes["connection"] = db
                command.upgrade(settings, "head")
                db.commit()
            self._engine.dispose()


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")  # labs lose power
