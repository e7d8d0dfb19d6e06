"""A nucleus's outline, as the `cells` table holds it."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


def pack_outline(corners_px: NDArray[Any]) -> bytes:
    return corners_px.astype("<i2").tobytes()


def unpack_outline(packed: bytes) -> list[tuple[int, int]]:
    """The polygon's (x, y) corners, in the tile's pixels."""
    return list(struct.iter_unpack("<hh", packed))
