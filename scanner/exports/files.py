"""The file that a user names for an export. It replaces another only when asked to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scanner.errors import InputError
from scanner.files import replacing


@contextmanager
def written_whole(path: Path, replace: bool = False) -> Iterator[Path]:
    """Yield a scratch file beside `path`, which takes its name only if the block succeeds."""
    try:
        _check_free(path, replace)
        with replacing(path) as partial:
            partial.touch()
            yield partial
            with partial.open("r+b") as stream:
                os.fsync(stream.fileno())
            _check_free(path, replace)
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
