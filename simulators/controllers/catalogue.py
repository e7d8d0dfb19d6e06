"""The simulated controllers, by the name of the driver that talks to each."""

from drivers.errors import DeviceError
from simulators.controllers.asi import SimulatedAsi
from simulators.controllers.base import SimulatedController
from simulators.controllers.grbl import SimulatedGrbl
from simulators.controllers.prior import SimulatedPrior
from simulators.controllers.tango import SimulatedTango
from simulators.mechanics import Mechanics

CONTROLLERS: dict[str, type[SimulatedController]] = {
    "prior": SimulatedPrior,
    "tango": SimulatedTango,
    "asi": SimulatedAsi,
    "grbl": SimulatedGrbl,
}


def simulated_controller(dialect: str, mechanics: Mechanics) -> SimulatedController:
    if dialect not in CONTROLLERS:
        raise DeviceError(
            f"There is no simulated '{dialect}' controller.", f"Choose: {', '.join(CONTROLLERS)}."
        )
    return CONTROLLERS[dialect](mechanics)
