"""What a fake camera looks at, and what can go wrong on the way to the computer."""

import numpy as np


class Scene:
    """One even colour, which an exposure of 5 ms records as `rgb`, in shares of full scale."""

    def __init__(self, width_px=50, height_px=32, colour=True):
        self.width_px, self.height_px, self.colour = width_px, height_px, colour
        self.rgb = (0.8, 0.4, 0.2)
        self.plugged_in = True
        self.in_use = False
        self.mishaps = []
        """What happens to the next frames: "late" or "damaged"."""

    def light(self, exposure_ms):
        return np.full((self.height_px, self.width_px, 3), self.rgb) * exposure_ms / 5

    def counts(self, exposure_ms, bit_depth, automatic=False):
        shares = self.light(exposure_ms)
        if automatic:
            shares = shares / shares.max()
        counts = np.rint(shares.clip(0, 1) * (2**bit_depth - 1))
        return (counts if self.colour else counts[..., 1]).astype("u1" if bit_depth == 8 else "<u2")

    def next_mishap(self):
        return self.mishaps.pop(0) if self.mishaps else None
