"""One message for whatever goes wrong in a decoder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from scanner.errors import ImageError, PapscanError

for _library in ("tifffile", "imagecodecs", "PIL"):
    logging.getLogger(_library).addHandler(logging.NullHandler())  # or they write to stderr


def damaged() -> ImageError:
    return ImageError("The image is damaged or cut off.", "Copy or save it again.")


def stack_error(planes: int) -> ImageError:
    return ImageError(
        f"It is a stack of {planes} planes (focus, time or channels), with no one field to screen.",
        "Save the plane in focus as one grey or RGB image.",
    )


@contextmanager
def explaining_image_faults() -> Iterator[None]:
    try:
        yield
    except (PapscanError, MemoryError, ImportError):
        raise
    except Exception as error:  # on damaged input, decoders raise nearly anything
        if isinstance(error, PermissionError | FileNotFoundError):
            cause = f"The file cannot be opened: {error.strerror}."
            raise ImageError(cause, "Check that it is there and may be read.") from error
        raise damaged() from error
