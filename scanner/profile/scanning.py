"""The `scan` and `objective` tables of a profile."""

from typing import Annotated

from pydantic import Field

from drivers.settings import Settings

Span = Annotated[float, Field(ge=100, le=100_000)]


class ScanSettings(Settings):
    diameter_um: Span = Field(20_000, description="The cell spot: ThinPrep 20000, SurePath 13000.")
    rectangle_um: tuple[Span, Span] | None = Field(
        None,
        description="A rectangle to scan instead, as [along X, along Y].",
        examples=[(40_000, 20_000)],
    )
    centre_um: tuple[float, float] | None = Field(
        None,
        description="The stage position of its middle. Unset, the one saved at set-up.",
        examples=[(57_000, 37_500)],
    )
    overlap: float = Field(0.09, ge=0, le=0.5, description="The share of a field that tiles share.")
    follow_um: float = Field(
        2_000, ge=0, le=20_000, description="How far to follow cells that lie outside the area."
    )


class ObjectiveSettings(Settings):
    name: str = Field(
        "10x",
        min_length=1,
        max_length=60,
        coerce_numbers_to_str=True,
        description="The objective in use. Each name has a calibration of its own.",
    )
    depth_of_field_um: float = Field(
        7.9, ge=0.5, le=100, description="About 11 at NA 0.25, 7.9 at 0.3, 4.5 at 0.4, 2.8 at 0.5."
    )
