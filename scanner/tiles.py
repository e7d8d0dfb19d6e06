"""What scanning and importing both hand to the store."""

from dataclasses import dataclass

from scanner.geometry import Transform


@dataclass(frozen=True)
class Site:
    """A planned field, written down before work starts."""

    number: int
    """Its place in the plan, from 1."""
    x_um: float
    y_um: float
    """Its centre on the slide."""
    image: str | None = None
    """The name of the imported file that it is, or is cut from."""
    offset_x_px: int = 0
    offset_y_px: int = 0
    """Its top-left pixel in that file."""


@dataclass(frozen=True)
class Take:
    """One encoded picture of a site."""

    site_number: int
    data: bytes
    suffix: str
    """The ending that names the encoding, such as ``.jpg``."""
    width_px: int
    height_px: int
    placement: Transform
    """From its pixels to micrometres on the slide."""
    fault: str | None = None
    """Why it does not count as a good tile, such as ``blurred``."""
    z_um: float | None = None
    sharpness: float | None = None
    exposure_ms: float | None = None
    thumbnail: bytes | None = None
    """Made while the pixels are in hand, to spare the viewer decoding the tile."""
