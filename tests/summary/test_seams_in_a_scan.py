"""Counting once, through the whole path, against what is really on the simulated glass."""

import numpy as np
from scipy.spatial import KDTree

from scanner.profile.loading import load_profile
from scanner.store.cells import cells_by_id, list_cells
from scanner.store.database import Store
from scanner.workflows.scanning import scan_slide
from simulators.glass import Glass

CROOKED = (
    "simulator.seed=5",
    "simulator.motion.error_um=3",
    "simulator.sensor.rotation_deg=2",
    "simulator.sensor.width_px=1024",
    "simulator.sensor.height_px=1024",
    "simulator.specimen.diameter_um=2000",
    "scan.diameter_um=2000",
)
NEAR_UM = 4


def test_under_half_a_percent_of_nuclei_are_doubled_or_lost(tmp_path):
    profile = load_profile("simulated", CROOKED)
    with Store(tmp_path) as store:
        result = scan_slide(store, profile, "A")
        kept = list(list_cells(store, "A"))
        seen = list(cells_by_id(store, list(range(1, 2 * result.cells))).values())
    truth = Glass(profile.simulator, seed=5).truth()
    nuclei_um = np.column_stack([truth.x_um, truth.y_um])[truth.kind != "junk"]

    def tiles_that_show(cells):
        near = KDTree([(c.x_um, c.y_um) for c in cells]).query_ball_point(nuclei_um, NEAR_UM)
        return np.array([len({cells[index].tile for index in indices}) for indices in near])

    before, after = tiles_that_show(seen), tiles_that_show(kept)
    assert np.mean(before > 1) > 0.1
    assert np.mean(before > 0) > 0.9
    assert np.mean(after[before > 0] != 1) < 0.005
