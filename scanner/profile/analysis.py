"""The `analysis` table of a profile."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from scanner.profile.dna import DnaSettings
from scanner.vocabulary import Stain


class AnalysisSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    stain: Stain = Field(Stain.PAP, description="How the slides are stained.")
    segmenter: Literal["threshold", "fcm", "em", "watershed"] = Field(
        "threshold", description="How nuclei are found."
    )
    second_look: bool = Field(True, description="Re-score doubtful objects with the network.")
    model: Path | None = Field(
        None, description="A lab's own model, instead of the shipped one.", examples=["our-model"]
    )
    dna: DnaSettings = DnaSettings()
