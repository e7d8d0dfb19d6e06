"""Writing a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scanner.errors import InputError


@contextmanager
def written_whole(path: Path, replace: bool = False) -> Iterator[Path]:
    """Yield a scratch file beside `path`, which takes its name only if the block succeeds."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        _check_free(path, replace)
        partial.touch()
        try:
            yield partial
            with partial.open("r+b") as stream:
                os.fsync(stream.fileno())
            _check_free(path, replace)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}.",
            "Choose a folder that exists, has room and may be written to.",
        ) from error


def _check_free(path: Path, replace: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder.", "Name a file.")
    if path.exists() and not replace:
        raise InputError(
            f"{path} exists already, and was not changed.", "Choose another name, or add --replace."
        )
