"""What the store remembers of an imported picture."""

from typing import NamedTuple

from scanner.geometry import Transform


class ImportedImage(NamedTuple):
    name: str
    file_bytes: int
    width_px: int
    height_px: int
    placement: Transform
    """From its pixels to micrometres on the slide."""
