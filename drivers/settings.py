"""The `stage`, `camera` and `micromanager` tables of a profile."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints


def _ascending(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise ValueError("A range is [low, high], with the low end first")
    return ends


Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
Driver = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
Options = dict[str, str | bool | int | float]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class StageSettings(Settings):
    driver: Driver = Field(
        description="What moves the stage: prior, tango, asi, grbl, micromanager or simulated."
    )
    port: str | None = Field(
        None, description="Its serial port, such as COM3 or /dev/ttyUSB0.", examples=["COM3"]
    )
    baud: int | None = Field(
        None,
        ge=300,
        le=4_000_000,
        description="The port's speed. Unset, the maker's default.",
        examples=[9600],
    )
    focus_driver: Driver | None = Field(
        None,
        description="What moves Z, if it is another controller. 'none' leaves Z alone.",
        examples=["none"],
    )
    focus_port: str | None = Field(
        None, description="That controller's serial port.", examples=["COM4"]
    )
    focus_baud: int | None = Field(
        None, ge=300, le=4_000_000, description="That port's speed.", examples=[9600]
    )
    x_range_um: Range | None = Field(
        None,
        description="How far X may travel, as [low, high]. It narrows the range from set-up.",
        examples=[(0, 100_000)],
    )
    y_range_um: Range | None = Field(
        None, description="How far Y may travel.", examples=[(0, 70_000)]
    )
    z_range_um: Range | None = Field(
        None,
        description="Where Z is clear of the objective. With none here or set up, Z never moves.",
        examples=[(-150, 150)],
    )
    require_homing: bool = Field(
        True, description="Home X and Y before moving them. False for a stage with no switches."
    )
    settle_s: float = Field(
        0.03, ge=0, le=10, description="The wait for vibration to die down after an XY move."
    )
    tolerance_um: float = Field(
        5.0, gt=0, description="How far from its target X or Y may stop. Z may miss by a fifth."
    )
    slowest_um_per_s: float = Field(
        1000.0, gt=0, description="XY moves slower than this time out. Z may be ten times slower."
    )
    reply_timeout_s: float = Field(
        1.0, gt=0, le=60, description="How long the controller may take to answer."
    )
    options: Options = Field({}, description="Settings for a driver from another package.")

    def of_focus_controller(self) -> "StageSettings | None":
        """The settings of the second controller, if Z has its own."""
        if self.focus_driver in (None, "none"):
            return None
        own = {"driver": self.focus_driver, "port": self.focus_port, "baud": self.focus_baud}
        return self.model_copy(update=own)


class CameraSettings(Settings):
    driver: Driver = Field(
        description="What reaches the camera: ids-peak, ueye, video, micromanager or simulated."
    )
    device: str | None = Field(
        None,
        description="Which camera: its serial number (IDS), or its index or path (video). Unset, "
        "the only one.",
        examples=["4103712345"],
        coerce_numbers_to_str=True,
    )
    exposure_ms: float | None = Field(
        None,
        gt=0,
        le=10_000,
        description="The exposure until a calibration sets its own.",
        examples=[5],
    )
    gain: float = Field(1.0, ge=1, description="An IDS camera's gain, as a factor.")
    bit_depth: int = Field(
        8, ge=8, le=12, multiple_of=2, description="What an IDS camera delivers: 8, 10 or 12."
    )
    high_aligned: bool = Field(
        False, description="A Micro-Manager camera stretches its bits to fill 16."
    )
    stale_frames: int = Field(
        0, ge=0, le=30, description="Frames to drop first, for a camera that hands out old ones."
    )
    options: Options = Field({}, description="Settings for a driver from another package.")


class MicroManagerSettings(Settings):
    config: Path | None = Field(
        None,
        description="The hardware configuration file (.cfg).",
        examples=["C:/Micro-Manager/bench.cfg"],
    )
    folder: Path | None = Field(
        None,
        description="The Micro-Manager folder, with its adapters.",
        examples=["C:/Micro-Manager"],
    )
    demo: bool = Field(False, description="Use Micro-Manager's demo devices instead.")
