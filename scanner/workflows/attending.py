"""What a long job needs of the computer: room on its disk, no sleep, and a log."""

import gc
import logging
import platform
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from drivers.protocols import CameraState
from scanner.errors import StoreError
from scanner.store.database import Store

log = logging.getLogger(__name__)

_BYTES_PER_SAMPLE = {False: 0.15, True: 0.7}
"""Of a crowded tile, by whether it is lossless."""
_CELL_BYTES_PER_PX = 0.2
_SPARE_BYTES = 50_000_000


class _QuietFileHandler(logging.FileHandler):
    """A full disk is for the store to report, once."""

    def handleError(self, record: logging.LogRecord) -> None:
        pass

    def close(self) -> None:
        with suppress(OSError):
            super().close()


def bytes_needed(tiles: int, camera: CameraState, lossless: bool) -> int:
    per_px = _BYTES_PER_SAMPLE[lossless] * (3 if camera.colour else 1) + _CELL_BYTES_PER_PX
    return round(tiles * camera.width_px * camera.height_px * per_px) + _SPARE_BYTES


def check_room(folder: Path, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(folder).free
    if free_bytes < needed_bytes:
        raise StoreError(
            f"The scan needs about {needed_bytes / 1e6:,.0f} MB, "
            f"and the disk that holds {folder} has {free_bytes / 1e6:,.0f} MB free.",
            "Free some space, or name another store with --store.",
        )


@contextmanager
def attended(store: Store, job: str) -> Iterator[None]:
    """Keep the computer awake, and log the block, with any error, in the store's `logs`."""
    from wakepy import keep

    gc.collect()  # the last job's frames sit in cycles, which few new objects would free late
    name = f"{datetime.now():%Y%m%d-%H%M%S}-{job}-{uuid.uuid4().hex[:4]}.log"
    with _logging_to(store, store.folder / "logs" / name), keep.running(on_fail="pass") as awake:
        log.info("papscan %s on %s", version("papscan"), platform.platform())
        log.info("Sleep is %s", "held off" if awake.active else "not ours to prevent")
        try:
            yield
        except BaseException:
            log.exception("The %s ended early", job)
            raise


@contextmanager
def _logging_to(store: Store, path: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with store.explaining_faults():
            path.parent.mkdir(exist_ok=True)
            handler = stack.enter_context(closing(_QuietFileHandler(path, encoding="utf-8")))
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        for logger in map(logging.getLogger, ("scanner", "drivers")):
            stack.callback(logger.setLevel, logger.level)
            stack.callback(logger.removeHandler, handler)
            logger.setLevel(logging.DEBUG)
            logger.addHandler(handler)
        yield
