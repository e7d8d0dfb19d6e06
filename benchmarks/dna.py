"""The DNA index of scanned, simulated Feulgen slides against their truth."""

import tempfile
from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from benchmarks.table import Row
from scanner import api
from simulators.glass import Glass

_SLIDE = (
    "analysis.stain=feulgen",
    "scan.diameter_um=6000",
    "simulator.seed=2027",
    "simulator.specimen.abnormal_share=0.05",
    "simulator.glass.tilt_um=[100, 0]",
    "simulator.glass.warp_um=10",
)


def measure() -> Iterator[Row]:
    profile = api.load_profile("simulated", _SLIDE)
    with tempfile.TemporaryDirectory() as folder, api.Store(folder) as store:
        api.scan_slide(store, profile, "F1")
        cells = list(api.list_cells(store, "F1"))
    truth = Glass(profile.simulator, profile.simulator.seed_for("F1")).truth()
    places = KDTree(np.column_stack([truth.x_um, truth.y_um]))
    nearest = places.query([(cell.x_um, cell.y_um) for cell in cells])[1]
    index = np.array([cell.dna_index for cell in cells], float)
    flagged, abnormal = np.array([cell.flagged for cell in cells]), truth.abnormal[nearest]
    measured = (truth.kind[nearest] == "epithelial") & np.isfinite(index)

    for name, chosen in (("normal", measured & ~abnormal), ("abnormal", measured & abnormal)):
        errors = np.abs(index[chosen] / truth.dna_index[nearest][chosen] - 1)
        figures = f"median error {np.median(errors):.1%}; {np.mean(errors < 0.03):.0%} within 3%"
        yield Row(f"DNA index of {chosen.sum():,} {name} nuclei", figures, target="within 3%")
    yield Row(
        "Cells flagged",
        f"{flagged.sum()}, of which {(flagged & ~abnormal).sum()} are normal",
        f"{(truth.dna_index > 2.5).sum()} are above 5c",
    )
