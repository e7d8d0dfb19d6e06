"""What a model says about itself."""

from pydantic import BaseModel, ConfigDict, Field

from scanner.vocabulary import Stain


class Card(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    um_per_px: float = Field(ge=0.1, le=2, description="Images are resampled to this.")
    stain: Stain = Field(description="The stain of the real images that it was fitted on.")
    flag_threshold: float = Field(ge=0, le=1)
    notes: tuple[str, ...] = ()
