"""What a model says about itself."""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from scanner.vocabulary import Stain


class Figure(NamedTuple):
    figure: str
    value: int | float
    low: float | None = None
    high: float | None = None
    """The ends of a 95% confidence interval."""


class Card(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    um_per_px: float = Field(ge=0.1, le=2, description="Images are resampled to this.")
    stain: Stain = Field(description="The stain of the real images that it was fitted on.")
    flag_threshold: float = Field(gt=0, lt=1)
    cascade_flag_threshold: float = Field(0.6, gt=0, lt=1, description="With no second look.")
    data: tuple[str, ...] = Field((), description="What it learned from, with the credits.")
    figures: tuple[Figure, ...] = ()
    notes: tuple[str, ...] = Field((), description="How it was measured, and its limits.")

    def to_json(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"
