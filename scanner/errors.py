"""Errors that a user can act on. Device faults have their own root, `drivers.errors`."""

from collections.abc import Iterator
from contextlib import contextmanager


class PapscanError(Exception):
    """A mistake or fault, told as its cause and then its remedy."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


class ProfileError(PapscanError):
    """A profile or setting is missing or wrong."""


class InputError(PapscanError):
    """A file, name or number that the user gave cannot be used."""


class NotFoundError(InputError):
    """The store holds no such slide, cell or record."""


class ImageError(InputError):
    """An image cannot be read or screened."""


class ModelError(PapscanError):
    """A model is missing, damaged or unfit for the images."""


class StoreError(PapscanError):
    """The store cannot be opened, read or written."""


class ScanError(PapscanError):
    """A scan or calibration cannot start or go on."""


class StoppedError(PapscanError):
    def __init__(self) -> None:
        super().__init__("The job was stopped before its end.", "Start it again.")


@contextmanager
def needing_extra(name: str) -> Iterator[None]:
    """Tell a missing package as the extra that installs it."""
    try:
        yield
    except ModuleNotFoundError as missing:
        remedy = f'Install it with: pip install "papscan[{name}]"'
        raise InputError(f"This needs {missing.name}.", remedy) from missing
