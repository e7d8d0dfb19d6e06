"""What screening one tile gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Screening:
    """Every object in a tile, one row each. Positions are in the tile's own pixels."""

    x_px: NDArray[np.floating]
    y_px: NDArray[np.floating]
    outlines: list[NDArray[np.int32]]
    """For each object, its polygon's (x, y) corners, shape (n, 2)."""
    features: NDArray[np.floating]
    """Finite values, one column for each of `scanner.features.names.FEATURES`."""
    clump: NDArray[np.bool_]
    """Touching nuclei that could not be split."""
    kind: NDArray[np.uint8]
    """Index into `scanner.vocabulary.KINDS`."""
    cascade_score: NDArray[np.floating]
    second_score: NDArray[np.floating]
    """NaN where the network did not look."""
    score: NDArray[np.floating]
    """From 0 to 1, the most abnormal highest."""
    evidence: dict[str, float]
    """Figures about the tile as a whole, which the slide's summary weighs."""

    @property
    def xy_px(self) -> NDArray[np.floating]:
        return np.column_stack([self.x_px, self.y_px])
