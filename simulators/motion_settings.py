"""The `simulator.motion` table of a profile."""

from drivers.settings import Settings


class MotionSettings(Settings):
    pass
