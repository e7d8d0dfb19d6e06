"""The `stage` and `camera` tables of a profile."""

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class StageSettings(Settings):
    driver: str = Field(description="Which controller moves the stage.")
    port: str | None = Field(None, description="Its serial port, such as COM3 or /dev/ttyUSB0.")


class CameraSettings(Settings):
    driver: str = Field(description="Which library reaches the camera.")
