"""The `simulator` table of a profile."""

import zlib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from drivers.settings import Settings
from simulators.motion_settings import MotionSettings

_MAX_SPOT_UM = 40_000.0

Share = Annotated[float, Field(ge=0, le=1)]
Length = Annotated[float, Field(ge=-200_000, le=200_000)]
Point = tuple[Length, Length]
Disc = tuple[Length, Length, Annotated[float, Field(gt=0, le=200_000)]]
"""x, y and radius, in um."""


class SpecimenSettings(Settings):
    diameter_um: float = Field(
        20_000, ge=100, le=_MAX_SPOT_UM, description="The cell spot. Unset, it fits the scan."
    )
    offset_um: Point = Field((0, 0), description="How far the spot lies from its usual place.")
    cells_per_mm2: float = Field(235, ge=0, le=2_000, description="How crowded the spot is.")
    abnormal_share: Share = Field(0.002, description="The share of epithelial cells.")
    leukocyte_share: Share = Field(0.42, description="The share of all cells.")
    stain: Literal["pap", "feulgen"] | None = Field(
        None, description="The stain on the glass. Unset, it is analysis.stain."
    )
    dna_cv: float = Field(0.03, ge=0, le=0.3, description="The scatter of Feulgen staining.")
    blank_patches: tuple[Disc, ...] = Field((), description="Discs with no cells.")


class GlassSettings(Settings):
    loaded: bool = Field(True, description="False is an empty holder.")
    shift_um: Point = Field((0, 0), description="How far off the glass sits in the holder.")
    rotation_deg: float = Field(0, description="How far it is turned about stage (0, 0).")
    focus_um: Length = Field(0, description="The Z that is in focus at the middle of the glass.")
    tilt_um: Point = Field((0, 0), description="The rise of the focus over 20 mm of x and of y.")
    warp_um: float = Field(0, ge=0, le=1_000, description="Its waviness, from trough to crest.")
    dust_per_mm2: float = Field(0, ge=0, le=500, description="Specks on the coverslip.")
    dust_height_um: Length = Field(110, description="How far above the cells they come to focus.")
    bubbles: tuple[Disc, ...] = Field((), description="Air under the coverslip.")


class OpticsSettings(Settings):
    um_per_px: float = Field(0.55, ge=0.05, le=10, description="The true pixel size, unbinned.")
    depth_of_field_um: float = Field(7.9, ge=0.5, le=1_000, description="That of the objective.")
    lamp: float = Field(1, ge=0, le=100, description="Its brightness: 0 is off, 1 is usual.")
    tint: tuple[Share, Share, Share] = Field((1, 0.98, 0.95), description="Its red, green, blue.")
    vignetting: float = Field(0.15, ge=0, le=0.9, description="The light lost in the corners.")


class SensorSettings(Settings):
    width_px: int = Field(2048, ge=32, le=8192, description="Before binning.")
    height_px: int = Field(2048, ge=32, le=8192, description="Before binning.")
    binning: int = Field(1, ge=1, le=8, description="The side of the square read as one pixel.")
    bit_depth: int = Field(8, ge=8, le=16, description="Above 8, frames are low-aligned uint16.")
    colour: bool = Field(True, description="False is a grey camera behind a green filter.")
    exposure_ms: float = Field(5, gt=0, le=10_000, description="At 5, blank glass is near white.")
    timed: bool = Field(False, description="Whether an exposure takes its real time.")
    dark: float = Field(0.015, ge=0, le=0.5, description="The dark level, of full scale.")
    noise: float = Field(0.004, ge=0, le=0.2, description="The noise at white, of full scale.")
    mirror_x: bool = Field(False, description="Columns run against the stage.")
    mirror_y: bool = Field(False, description="Rows run against the stage.")
    swap_axes: bool = Field(False, description="Columns run along the stage's y.")
    rotation_deg: float = Field(0, description="How far the camera is turned on its mount.")


class Fault(Settings):
    """Spoils the frames that meet all its conditions."""

    kind: Literal["stale", "repeated", "saturated", "dark", "blurred", "unplugged"]
    frames: tuple[int, ...] | None = Field(None, description="Only these frames, counted from 1.")
    after: int = Field(0, ge=0, description="Only once this many frames have been taken.")
    at: Disc | None = Field(None, description="Only while the stage is in this disc.")
    times: int | None = Field(None, ge=1, description="Only this often. Unset, always.")


class SimulatorSettings(Settings):
    seed: int | None = Field(
        None, ge=0, description="Which glass is loaded. Unset, each barcode has its own."
    )
    images: Path | None = Field(None, description="A folder of real fields to lay on the glass.")
    um_per_px: float | None = Field(
        None, ge=0.05, le=10, description="The pixel size of those images."
    )
    specimen: SpecimenSettings = SpecimenSettings()
    glass: GlassSettings = GlassSettings()
    optics: OpticsSettings = OpticsSettings()
    sensor: SensorSettings = SensorSettings()
    faults: tuple[Fault, ...] = ()
    motion: MotionSettings = MotionSettings()

    def seed_for(self, slide: str | None) -> int:
        return zlib.crc32((slide or "").encode()) if self.seed is None else self.seed

    def with_usual_spot(self, diameter_um: float) -> Self:
        """With a spot of that size, unless it has been given one."""
        if "diameter_um" in self.specimen.model_fields_set:
            return self
        specimen = self.specimen.model_copy(update={"diameter_um": min(diameter_um, _MAX_SPOT_UM)})
        return self.model_copy(update={"specimen": specimen})

    @model_validator(mode="after")
    def _images_have_a_scale(self) -> Self:
        if self.images is not None and self.um_per_px is None:
            raise ValueError("simulator.images needs simulator.um_per_px, their pixel size")
        return self
