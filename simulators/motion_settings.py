"""The `simulator.motion` table of a profile: the virtual stage, its flaws and its faults."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from drivers.settings import Settings

Fault = Literal["stall", "jam", "hang", "unplug", "mute", "lose", "delay", "garble"]


class MotionSettings(Settings):
    step_s: float = Field(
        0.0, ge=0, description="The time of a 1025 um XY move. It grows as the distance's root."
    )
    settle_s: float = Field(0.0, ge=0, description="How long the stage shakes after an XY move.")
    z_move_s: float = Field(0.0, ge=0, description="The time of the shortest Z move.")
    z_s_per_um: float = Field(0.0, ge=0, description="What each um adds to it.")
    has_focus: bool = Field(True, description="Whether there is a focus motor.")
    reach_um: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = Field(
        (57_000.0, 37_500.0, 1000.0), description="From the centre to the X, Y and Z switches."
    )
    backlash_um: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = Field(
        (0.0, 0.0, 0.0), description="The slack in X, Y and Z."
    )
    error_um: float = Field(
        0.0, ge=0, description="The standard deviation of where X and Y truly stop."
    )
    origin_shift_um: tuple[float, float] = Field(
        (0.0, 0.0), description="How far a power cycle has moved the origin, until it is homed."
    )
    prior_reply: Literal["at-once", "at-end"] = Field(
        "at-once", description="When a simulated Prior controller acknowledges a move."
    )
    fault: Fault | None = Field(
        None,
        description="stall: the motors count but nothing moves. jam: they stop halfway. hang: the "
        "move never ends. unplug: the cable is pulled mid-move. mute: the port stays "
        "but falls silent. lose, delay, garble: what happens to one serial reply.",
        examples=["unplug"],
    )
    fault_at_move: int = Field(1, ge=1, description="The XY move that meets the fault.")
    fault_at_reply: int = Field(1, ge=1, description="Which reply from that move on is spoilt.")
    delay_s: float = Field(1.5, ge=0, description="How late a delayed reply comes.")
