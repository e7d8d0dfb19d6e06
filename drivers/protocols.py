"""What the scanner asks of a stage and of a camera."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

if TYPE_CHECKING:
    from numpy.typing import NDArray

Axis = Literal["x", "y", "z"]
AXES: tuple[Axis, ...] = ("x", "y", "z")


class Position(NamedTuple):
    x_um: float
    y_um: float
    z_um: float | None = None
    """None on a stage with no focus motor."""


class Limits(NamedTuple):
    """The (low, high) range of each axis. An axis with no range is never moved."""

    x_um: tuple[float, float] | None = None
    y_um: tuple[float, float] | None = None
    z_um: tuple[float, float] | None = None


class Backlash(NamedTuple):
    """The travel that each axis loses when it reverses."""

    x_um: float = 0.0
    y_um: float = 0.0
    z_um: float = 0.0


class Stage(Protocol):
    description: str
    simulated: bool
    has_focus: bool
    limits: Limits
    backlash: Backlash
    needs_homing: bool
    """X and Y refuse to move until `home` is called."""

    def position(self) -> Position: ...

    def move_to(
        self, x_um: float | None = None, y_um: float | None = None, z_um: float | None = None
    ) -> Position:
        """Move the given axes together; return where they came to rest, once settled."""

    def stop(self) -> None:
        """Halt every axis where it is."""

    def home(self) -> None:
        """Find the origin of X and Y. Z is never homed."""

    def free_joystick(self) -> None: ...

    def close(self) -> None: ...


class Controller(Protocol):
    """A motor controller's dialect. `drivers.stage.GuardedStage` makes a `Stage` of it."""

    description: str
    simulated: bool
    has_focus: bool
    xy_step_um: float
    z_step_um: float
    """The smallest moves that it can make."""
    poll_s: float
    """The pause between two calls of `is_moving`."""

    def position(self) -> Position:
        """Where the motors are, by the controller's own count."""

    def start_move(self, xy_um: tuple[float, float] | None, z_um: float | None) -> None:
        """Start an absolute move. What is None stays where it is."""

    def is_moving(self) -> bool:
        """Raises `DeviceError` if an alarm ended the move."""

    def pressed_switches(self) -> list[str]:
        """Such as "+X", as far as it can tell. Asked only to explain a move that fell short."""

    def stop(self) -> None: ...

    def home(self, wait: Callable[[], None]) -> None:
        """Find the origin of X and Y. `wait` returns when `is_moving` is false."""

    def is_homed(self) -> bool:
        """False unless the controller knows that it was homed since it was switched on."""

    def set_joystick(self, enabled: bool) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class CameraState:
    """Every setting that a calibration depends on."""

    width_px: int
    height_px: int
    colour: bool
    bit_depth: int
    exposure_ms: float
    gain: float = 1.0
    binning: int = 1
    black_level: int = 0


@dataclass(frozen=True)
class Frame:
    """A finished exposure. Its pixels are worked out on first use, so the stage can move on."""

    develop: Callable[[], NDArray[Any]]
    state: CameraState

    @cached_property
    def pixels(self) -> NDArray[Any]:
        """RGB (height, width, 3) or grey (height, width); uint8, or low-aligned uint16."""
        return self.develop()


class Camera(Protocol):
    description: str
    simulated: bool

    def state(self) -> CameraState: ...

    def set_exposure_ms(self, exposure_ms: float) -> None: ...

    def grab(self) -> Frame:
        """Take a frame whose exposure starts after this call."""

    def close(self) -> None: ...
