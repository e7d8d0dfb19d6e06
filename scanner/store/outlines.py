"""A nucleus's outline, as the `cells` table holds it.

The first corner is two little-endian int16, and each later one is an int8 step in x, then in y.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LONGEST_STEP_PX = 127


def pack_outlines(outlines_px: Sequence[NDArray[Any]]) -> list[bytes]:
    """A tile's outlines together, which is ten times as fast as one by one."""
    import numpy as np

    if not outlines_px:
        return []
    starts = [0, *accumulate(map(len, outlines_px))]
    corners_px = np.concatenate(outlines_px)
    steps_px = np.diff(corners_px, axis=0, prepend=0)
    steps_px[starts[:-1]] = 0
    if np.abs(steps_px).max() > _LONGEST_STEP_PX:
        return pack_outlines([_with_long_steps_halved(outline) for outline in outlines_px])
    firsts, steps = corners_px[starts[:-1]].astype("<i2").tobytes(), steps_px.astype("i1").tobytes()
    return [
        firsts[4 * index : 4 * index + 4] + steps[2 * start + 2 : 2 * end]
        for index, (start, end) in enumerate(pairwise(starts))
    ]


def unpack_outline(packed: bytes) -> list[tuple[int, int]]:
    """The polygon's (x, y) corners, in the tile's pixels."""
    x_px, y_px, *steps_px = struct.unpack(f"<hh{len(packed) - 4}b", packed)
    xs, ys = accumulate(steps_px[::2], initial=x_px), accumulate(steps_px[1::2], initial=y_px)
    return list(zip(xs, ys, strict=True))


def _with_long_steps_halved(corners_px: NDArray[Any]) -> NDArray[Any]:
    import numpy as np

    long = np.flatnonzero((np.abs(np.diff(corners_px, axis=0)) > _LONGEST_STEP_PX).any(axis=1))
    return np.insert(corners_px, long + 1, (corners_px[long] + corners_px[long + 1]) // 2, axis=0)
