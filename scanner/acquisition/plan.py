"""Which fields to take, and in what order. Plans are plain data and need no hardware."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from scanner.errors import ScanError
from scanner.geometry import Transform
from scanner.tiles import Site

MAX_SITES = 50_000

Square = tuple[int, int]
"""A column and a row of the grid."""


@dataclass(frozen=True)
class Area:
    """A disc or a rectangle, by its middle and its extent along X and Y."""

    x_um: float
    y_um: float
    width_um: float
    height_um: float
    is_disc: bool

    def point(self, share: float, bearing_deg: float) -> tuple[float, float]:
        """The place that lies `share` of the way from the middle to the edge."""
        bearing = math.radians(bearing_deg)
        return (
            self.x_um + share * self.width_um / 2 * math.cos(bearing),
            self.y_um + share * self.height_um / 2 * math.sin(bearing),
        )

    def distance_um(self, x_um: float, y_um: float) -> float:
        """From a point to the area: 0 inside it."""
        dx_um, dy_um = abs(x_um - self.x_um), abs(y_um - self.y_um)
        if self.is_disc:
            return max(math.hypot(dx_um, dy_um) - self.width_um / 2, 0)
        return math.hypot(max(dx_um - self.width_um / 2, 0), max(dy_um - self.height_um / 2, 0))


@dataclass(frozen=True)
class Layout:
    """A grid of fields over an area. It follows the camera's axes, so neighbours overlap evenly."""

    area: Area
    grid: Transform
    """From a column and a row to the middle of that field, in um."""

    @classmethod
    def over(
        cls, area: Area, axes: Transform, width_px: int, height_px: int, overlap: float
    ) -> "Layout":
        """`axes` takes a step in the camera's pixels to one in um."""
        steps = Transform(xx=width_px * (1 - overlap), yy=height_px * (1 - overlap)).then(axes)
        # An even number of fields across meets at the area's middle; an odd number straddles it.
        phases = [(math.ceil(span) + 1) % 2 / 2 for span in _spans(area, steps)]
        return cls(area, Transform().shifted(*phases).then(steps).shifted(area.x_um, area.y_um))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Layout":
        return cls(Area(**record["area"]), Transform(*record["grid"]))

    def record(self) -> dict[str, Any]:
        return asdict(self)

    def plan(self) -> list[Site]:
        """Every field whose own square of the grid touches the area, so no rim is missed."""
        columns, rows = (math.ceil(span) for span in _spans(self.area, self.grid))
        if columns * rows > MAX_SITES:
            raise ScanError(
                f"The area is {columns} by {rows} fields, and a scan takes at most {MAX_SITES:,}.",
                "Scan a smaller area, or use a weaker objective.",
            )
        squares = [
            (column, row)
            for row in range(-(rows // 2), rows - rows // 2)
            for column in range(-(columns // 2), columns - columns // 2)
        ]
        return self.sites(filter(self._touches, squares), first_number=1)

    def sites(self, squares: Iterable[Square], first_number: int) -> list[Site]:
        """Number the squares in serpentine order."""
        ordered = sorted(squares, key=lambda at: (at[1], -at[0] if at[1] % 2 else at[0]))
        return [Site(n, *self.grid(*square)) for n, square in enumerate(ordered, first_number)]

    def square_of(self, site: Site) -> Square:
        column, row = self.grid.inverse()(site.x_um, site.y_um)
        return round(column), round(row)

    def gap_um(self, square: Square) -> float:
        """From the area to the nearest point of a square."""
        middle = self.grid.inverse()(self.area.x_um, self.area.y_um)
        nearest = (min(max(m, at - 0.5), at + 0.5) for m, at in zip(middle, square, strict=True))
        return self.area.distance_um(*self.grid(*nearest))

    def _touches(self, square: Square) -> bool:
        if self.area.is_disc:
            return self.gap_um(square) == 0
        x_um, y_um = self.grid(*square)
        width_um = self.area.width_um + abs(self.grid.xx) + abs(self.grid.xy)
        height_um = self.area.height_um + abs(self.grid.yx) + abs(self.grid.yy)
        return (
            abs(x_um - self.area.x_um) < width_um / 2 and abs(y_um - self.area.y_um) < height_um / 2
        )


def direction(x_um: float, y_um: float) -> str:
    """The way of the stage that a step mostly goes, such as ``-Y``."""
    um, axis = (x_um, "X") if abs(x_um) > abs(y_um) else (y_um, "Y")
    return f"{'+' if um > 0 else '-'}{axis}"


def _spans(area: Area, grid: Transform) -> list[float]:
    """The area's extent in columns and in rows."""
    back = grid.inverse()
    parts = [(x * area.width_um, y * area.height_um) for x, y in (back[0:2], back[3:5])]
    return [math.hypot(x, y) if area.is_disc else abs(x) + abs(y) for x, y in parts]
