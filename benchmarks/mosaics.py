"""Tiles of 2048 x 2048 pixels at 0.55 um, laid together from real fields."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scanner.imaging.codec import decode
from scanner.imaging.prepared import prepare
from scanner.training.public_sets import cric

SIDE_PX = 2048
UM_PER_PX = 0.55


def mosaics(count: int) -> Iterator[NDArray[np.uint8]]:
    """CRIC's smears are several times as crowded as a thin-prep slide, so these are hard tiles."""
    fields = cric(Path(os.environ["PAPSCAN_DATA"]))
    rng = np.random.default_rng(0)

    @cache
    def piece(index: int) -> NDArray[np.uint8]:
        field = fields[index]
        return prepare(decode(field.path.read_bytes()), field.um_per_px, UM_PER_PX).pixels

    height, width = 440, 620  # fits within every field
    for _ in range(count):
        chosen = rng.integers(len(fields), size=(-(-SIDE_PX // height), -(-SIDE_PX // width)))
        rows = [np.hstack([piece(index)[:height, :width] for index in row]) for row in chosen]
        yield np.ascontiguousarray(np.vstack(rows)[:SIDE_PX, :SIDE_PX])
