"""Holding each tile against its neighbours, since a stalled or slipping motor still counts."""

from collections import deque
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scanner.acquisition.calibration import Calibration
from scanner.acquisition.microscope import Shot
from scanner.imaging.matching import overlaps_agree, pattern_of

_STAGE_SLACK_UM = 40.0
_REMEMBERED_TILES = 128
"""Enough to reach back to the row before."""


@dataclass(frozen=True)
class Sight:
    """What was seen at one position of the stage, small enough to keep."""

    x_px: float
    y_px: float
    """That position, in the pattern's own axes and pixels."""
    slack_px: int
    pattern: NDArray[np.float16]

    @classmethod
    def of(cls, shot: Shot, calibration: Calibration) -> Self:
        pixel_um = shot.appearance.medium_um
        place_px = calibration.axes.inverse()(*shot.position[:2])
        x_px, y_px = (px * calibration.um_per_px / pixel_um for px in place_px)
        pattern = pattern_of(shot.appearance.medium).astype(np.float16)
        return cls(x_px, y_px, round(_STAGE_SLACK_UM / pixel_um), pattern)

    def agrees_with(self, other: Self) -> bool | None:
        """None unless they overlap where there are cells."""
        corner_px = round(other.x_px - self.x_px), round(other.y_px - self.y_px)
        return overlaps_agree(self.pattern, other.pattern, corner_px, self.slack_px)


class Trail:
    """The latest tiles, and the numbers of those whose place nothing has yet confirmed."""

    def __init__(self) -> None:
        self._sights: deque[Sight] = deque(maxlen=_REMEMBERED_TILES)
        self.unjoined: list[int] = []
        """Since one last agreed with its neighbours along both axes."""
        self.blank_in_a_row = 0
        """They could be one place seen again and again."""

    def verdicts(self, sight: Sight) -> list[bool]:
        """One from each neighbour that has something to say."""
        return [said for other in self._sights if (said := other.agrees_with(sight)) is not None]

    def add(self, number: int, sight: Sight, joins: int, is_blank: bool) -> None:
        self._sights.append(sight)
        self.unjoined = [*self.unjoined, number] if joins < 2 else []
        self.blank_in_a_row = self.blank_in_a_row + 1 if is_blank else 0

    def confirm(self) -> None:
        self.unjoined, self.blank_in_a_row = [], 0
