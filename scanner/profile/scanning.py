"""The `scan` table of a profile."""

from pydantic import Field

from drivers.settings import Settings


class ScanSettings(Settings):
    overlap: float = Field(0.09, ge=0, le=0.5, description="The share of a field that tiles share.")
