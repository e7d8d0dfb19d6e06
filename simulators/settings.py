"""The `simulator` table of a profile."""

from pathlib import Path

from pydantic import Field

from drivers.settings import Settings
from simulators.motion_settings import MotionSettings


class SimulatorSettings(Settings):
    seed: int | None = Field(
        None, ge=0, description="Which glass is loaded. Unset, each barcode has its own."
    )
    images: Path | None = Field(None, description="A folder of real fields to lay on the glass.")
    um_per_px: float | None = Field(None, gt=0, description="The pixel size of those images.")
    motion: MotionSettings = MotionSettings()
