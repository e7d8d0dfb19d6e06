import numpy as np
import pytest
from scipy import ndimage

from scanner.imaging.prepared import prepare
from scanner.screening.measuring import find_and_measure

UM_PER_PX = 0.55


class Drawing:
    """Stain laid on 110 um of glass. Positions and sizes are in micrometres from its middle."""

    def __init__(self):
        self.y_um, self.x_um = (np.indices((200, 200)) - 100) * UM_PER_PX
        self.density_od = np.zeros((200, 200))
        self.rng = np.random.default_rng(0)

    def disc(self, x_um, y_um, radius_um, density_od):
        """Stain covers what lies under it. The density may be an image."""
        inside = np.hypot(self.x_um - x_um, self.y_um - y_um) <= radius_um
        self.density_od = np.where(inside, density_od, self.density_od)

    def mottle(self, size_um):
        noise = ndimage.gaussian_filter(self.rng.normal(size=(200, 200)), size_um / UM_PER_PX)
        return noise / noise.std()

    def pixels(self, white=(235, 235, 235)):
        light = ndimage.gaussian_filter(10**-self.density_od, 0.7)[..., None] * white
        return (light + self.rng.normal(0, 1, light.shape)).round().astype(np.uint8).squeeze()

    def measured(self, **camera):
        return find_and_measure(prepare(self.pixels(**camera), UM_PER_PX, UM_PER_PX))


@pytest.fixture
def drawing():
    return Drawing()
