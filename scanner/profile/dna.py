"""The `analysis.dna` table of a profile: limits that labs set differently."""

from pydantic import BaseModel, ConfigDict, Field


class DnaSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    min_reference_cells: int = Field(30, ge=5, description="With fewer, the index is withheld.")
    max_reference_cv: float = Field(0.06, gt=0, le=0.1, description="So it is above this CV.")
    suspicious_cells: int = Field(3, ge=1, description="So many above 5c give priority 0.5.")
    suspicious_share: float = Field(
        0.1, gt=0, le=1, description="So does this share of cells from 2.5c to 5c."
    )
