"""The slack between one motor and what it carries."""


class Slack:
    """Keeps track of which side of the slack a motor is pushing on.

    A position is what the motor counts while it pushes upwards. Going down, the load trails the
    motor by the width of the slack, so the motor is sent that much further. This costs no extra
    move in either direction.
    """

    def __init__(self) -> None:
        self._rising: bool | None = None

    def forget(self) -> None:
        """Something else has moved the motor."""
        self._rising = None

    def load_um(self, motor_um: float, width_um: float) -> float:
        return motor_um + width_um if self._rising is False else motor_um

    def run_up_um(self, motor_um: float, target_um: float, width_um: float) -> float | None:
        """Where to go first, if the move is too short to take up slack of an unknown side."""
        if self._rising is None and 0 <= target_um - motor_um < width_um:
            return target_um - width_um
        return None

    def aim_um(self, motor_um: float, target_um: float, width_um: float, near_um: float) -> float:
        """Where to send the motor. A load within `near_um` of its target is not turned round."""
        distance_um = target_um - self.load_um(motor_um, width_um)
        if self._rising is None or abs(distance_um) > near_um:
            self._rising = distance_um > 0
        return target_um if self._rising else target_um - width_um
