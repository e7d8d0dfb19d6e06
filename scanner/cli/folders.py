"""The folder that `--out` names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scanner.errors import InputError


@contextmanager
def writing_to(folder: Path, *, must_be_empty: bool = False) -> Iterator[None]:
    """Make the folder before the long work starts, and leave no empty one if that fails."""
    is_new = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if must_be_empty and any(folder.iterdir()):
            raise InputError(f"{folder} is not empty.", "Name a new folder with --out.")
        yield
    except OSError as error:
        raise InputError(
            f"{error.filename or folder} cannot be used: {error.strerror}.",
            "Check it, or name another folder with --out.",
        ) from error
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
