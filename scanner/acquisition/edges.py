"""Following a spot that lies off its usual place, and telling where it could not be followed."""

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scanner.acquisition.plan import Layout, Square, direction
from scanner.tiles import Site

_SIDES: tuple[Square, ...] = ((-1, 0), (1, 0), (0, -1), (0, 1))
"""A picture's left, right, top and bottom, as steps in the grid."""
_RIM_SHARE = 0.035
_BORDER_SHARE = 0.2
# Shares of the slide's usual density of cells.
_SPILLS = 0.06
_NEARS = 0.02
_CUT = 0.25


@dataclass(frozen=True)
class Spread:
    """The share of a tile that holds cells: in all, and towards each of its four sides."""

    whole: float
    rims: Sequence[float]
    """In the outermost strip, which lies beyond the tile's own square."""
    borders: Sequence[float]
    """In a wider one."""

    @classmethod
    def of(cls, detail: NDArray[np.bool_]) -> "Spread":
        def strips(share: float) -> list[float]:
            rows, columns = (max(1, int(share * length)) for length in detail.shape)
            parts = detail[:, :columns], detail[:, -columns:], detail[:rows], detail[-rows:]
            return [round(float(part.mean()), 4) for part in parts]

        return cls(round(float(detail.mean()), 4), strips(_RIM_SHARE), strips(_BORDER_SHARE))


class Frontier:
    """The sides of the tiles so far that no other tile adjoins."""

    def __init__(self, layout: Layout, plan: Sequence[Site], spreads: Mapping[int, Spread]) -> None:
        self._layout = layout
        self._next_number = len(plan) + 1
        self._spreads = {layout.square_of(site): spreads.get(site.number) for site in plan}
        held = [spread.whole for spread in spreads.values() if spread.whole]
        self._usual = statistics.median_high(held) if held else 1.0
        self._has_grown = len(plan) > len(layout.plan())

    def further_sites(
        self, follow_um: float, reaches: Callable[[float, float], bool]
    ) -> list[Site]:
        """The fields into which the cells go on, as far as they may be followed."""
        sides = list(self._open_sides())
        if not self._has_grown and all(rim < _SPILLS for _, _, rim, _ in sides):
            return []
        # The spot is known to be off, so even a corner that it only nears is worth a look.
        wanted = {square for square, _, rim, border in sides if rim >= _SPILLS or border >= _NEARS}
        allowed = (
            square
            for square in wanted
            if self._layout.gap_um(square) < follow_um and reaches(*self._layout.grid(*square))
        )
        return self._layout.sites(allowed, self._next_number)

    def cut_edges(self) -> str | None:
        """A sentence that names the edges at which the cells go on unscanned."""
        steps = self._layout.grid.linear
        cut = {
            direction(*steps(*side))
            for _, side, rim, border in self._open_sides()
            if min(rim, border) >= _CUT
        }
        if not cut:
            return None
        return (
            f"The cell spot is cut at the scan's {' and '.join(sorted(cut))} "
            f"{'edges' if len(cut) > 1 else 'edge'}. Seat the slide properly and scan it again, "
            "or widen scan.follow_um and resume."
        )

    def _open_sides(self) -> Iterator[tuple[Square, Square, float, float]]:
        """The square beyond each, the step to it, and the density at the rim and the border."""
        for (column, row), spread in self._spreads.items():
            for index, side in enumerate(_SIDES):
                beyond = column + side[0], row + side[1]
                if spread and beyond not in self._spreads:
                    rim, border = spread.rims[index], spread.borders[index]
                    yield beyond, side, rim / self._usual, border / self._usual
