"""Loading a maker's library, and telling its failures as device errors."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from drivers.errors import DeviceError

Failure = type[Exception] | tuple[type[Exception], ...]


def import_sdk(module: str, device: str, remedy: str) -> Any:
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        raise DeviceError(
            f"{device} needs {module}, which cannot load ({error}).", remedy
        ) from None


@contextmanager
def reporting(failure: Failure, device: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except failure as error:
        said = " ".join(str(error).split()).rstrip(".")
        raise DeviceError(f"{device} failed: {said}.", remedy) from error
