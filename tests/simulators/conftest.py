import pytest

from drivers.protocols import Position
from simulators.microscope import VirtualCamera
from simulators.settings import SimulatorSettings

SMALL = {"specimen": {"diameter_um": 3000}, "sensor": {"width_px": 320, "height_px": 256}}
IDEAL = {
    "optics": {"vignetting": 0, "tint": (1, 1, 1)},
    "sensor": {"noise": 0, "dark": 0, "bit_depth": 16},
}


class Microscope:
    """A small virtual camera over a stage that is wherever it is told."""

    def __init__(self, seed=1, stain="pap", ideal=False, **settings):
        for table, keys in [*SMALL.items(), *(IDEAL.items() if ideal else ())]:
            settings[table] = keys | settings.get(table, {})
        self.position = Position(0, 0, 0)
        self.camera = VirtualCamera(
            SimulatorSettings(**settings), seed, stain, lambda: self.position
        )
        self.glass = self.camera.glass

    def look(self, x_um=0.0, y_um=0.0, z_um=0.0):
        self.position = Position(x_um, y_um, z_um)
        return self.camera.grab().pixels

    def transmittance(self, x_um=0.0, y_um=0.0, z_um=0.0):
        sensor = self.camera.sensor
        return (self.look(x_um, y_um, z_um).astype("f4") - sensor.dark) / sensor.flat()


@pytest.fixture
def microscope():
    return Microscope
