"""The map between a tile's pixels and micrometres on the slide.

Pixel (0, 0) is the centre of the top-left pixel; x runs right and y runs down.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

if TYPE_CHECKING:
    from numpy.typing import NDArray

Coordinate = TypeVar("Coordinate", float, "NDArray[Any]")


class Transform(NamedTuple):
    """The affine map ``(x, y) -> (xx*x + xy*y + x0, yx*x + yy*y + y0)``."""

    xx: float = 1.0
    xy: float = 0.0
    x0: float = 0.0
    yx: float = 0.0
    yy: float = 1.0
    y0: float = 0.0

    @classmethod
    def similarity(
        cls, scale: float = 1.0, rotation_deg: float = 0.0, x0: float = 0.0, y0: float = 0.0
    ) -> Transform:
        """Scale and turn about the origin, then shift."""
        angle = math.radians(rotation_deg)
        cos, sin = scale * math.cos(angle), scale * math.sin(angle)
        return cls(cos, -sin, x0, sin, cos, y0)

    @classmethod
    def centring(cls, width_px: int, height_px: int) -> Transform:
        """From a picture's pixels to steps from its middle."""
        return cls(x0=(1 - width_px) / 2, y0=(1 - height_px) / 2)

    @classmethod
    def enlarging(cls, x_factor: float, y_factor: float) -> Transform:
        """From a reduced picture's pixel centres to the full picture's."""
        return cls(x_factor, 0.0, (x_factor - 1) / 2, 0.0, y_factor, (y_factor - 1) / 2)

    def __call__(self, x: Coordinate, y: Coordinate) -> tuple[Coordinate, Coordinate]:
        return self.xx * x + self.xy * y + self.x0, self.yx * x + self.yy * y + self.y0

    @property
    def determinant(self) -> float:
        return self.xx * self.yy - self.xy * self.yx

    @property
    def scale(self) -> float:
        """Output units per input unit: um per pixel, for a tile's placement."""
        return math.sqrt(abs(self.determinant))

    @property
    def linear(self) -> Transform:
        """Without the shift: what the map does to a step."""
        return self._replace(x0=0.0, y0=0.0)

    @property
    def orientation(self) -> Transform:
        """The turn and mirroring alone, at unit scale."""
        return self.linear.then(Transform.similarity(1 / self.scale))

    def shifted(self, dx: float, dy: float) -> Transform:
        return self._replace(x0=self.x0 + dx, y0=self.y0 + dy)

    def then(self, other: Transform) -> Transform:
        """This map followed by `other`."""
        linear = other.linear
        (xx, yx), (xy, yy) = linear(self.xx, self.yx), linear(self.xy, self.yy)
        x0, y0 = other(self.x0, self.y0)
        return Transform(xx, xy, x0, yx, yy, y0)

    def inverse(self) -> Transform:
        det = self.determinant
        linear = Transform(self.yy / det, -self.xy / det, 0.0, -self.yx / det, self.xx / det, 0.0)
        return linear.shifted(*linear(-self.x0, -self.y0))
