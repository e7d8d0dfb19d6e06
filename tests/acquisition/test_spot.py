"""Finding the spot, and stopping early when there is none to find."""

import numpy as np
import pytest

from scanner.errors import ScanError

# Fields of 0.56 mm on a spot of 2.4 mm.
WIDE = (
    "simulator.optics.um_per_px=1.1",
    "simulator.sensor.width_px=512",
    "simulator.sensor.height_px=512",
    "simulator.specimen.cells_per_mm2=235",
    "simulator.specimen.diameter_um=2400",
    "scan.diameter_um=2400",
)


def share_covered(bench, *overrides):
    x_um, y_um = bench.nuclei_um(*overrides).T
    depths_px = []
    for tile in bench.good_tiles():
        x_px, y_px = tile.placement.inverse()(x_um, y_um)
        depths_px.append(np.min([x_px, y_px, tile.width_px - x_px, tile.height_px - y_px], axis=0))
    return np.mean(np.max(depths_px, axis=0) > 0)


@pytest.mark.parametrize(
    "off", [["simulator.specimen.offset_um=[0, 1000]", "simulator.sensor.swap_axes=true"],
            ["simulator.specimen.offset_um=[-700, 700]", "analysis.stain=feulgen"]]
)  # fmt: skip
def test_a_spot_1_mm_off_is_covered_whole(bench, off):
    result = bench.scan(*WIDE, *off)
    assert result.status != "incomplete"
    assert share_covered(bench, *WIDE, *off) == 1


@pytest.mark.parametrize(
    ("obstacle", "offset", "edge"),
    [
        ("scan.follow_um=0", "[0, -300]", "-Y"),
        ("stage.x_range_um=[-1000, 250]", "[300, 0]", "+X"),
    ],
)
def test_an_edge_that_cannot_be_followed_is_named(bench, obstacle, offset, edge):
    result = bench.scan(
        obstacle, f"simulator.specimen.offset_um={offset}", "simulator.sensor.mirror_x=true"
    )
    assert result.status == "incomplete"
    assert f"cut at the scan's {edge} edge." in result.notes[0]


def test_a_cut_edge_is_mended_by_a_resume_that_may_follow_it(bench):
    off = "simulator.specimen.offset_um=[0, -300]"
    bench.scan(off, "scan.follow_um=0")
    assert bench.resume(off).status == "scant"
    assert share_covered(bench, off) == 1


@pytest.mark.parametrize(
    ("setting", "cause", "most_moves"),
    [
        ("simulator.glass.loaded=false", "No cells are in view", 10),
        ("simulator.optics.lamp=0", "Switch the lamp on", 1),
        ("simulator.optics.lamp=3", "Turn the lamp down", 1),
    ],
)
@pytest.mark.parametrize("has_focus", [True, False])
def test_no_slide_or_no_light_stops_the_scan_at_once(
    bench, motion, setting, cause, most_moves, has_focus
):
    with pytest.raises(ScanError, match=cause):
        bench.scan(setting, f"simulator.motion.has_focus={has_focus}")
    assert len(motion.along("x")) <= most_moves
    assert not bench.scans()


def test_a_rectangle_is_scanned(bench):
    result = bench.scan("scan.rectangle_um=[760, 560]")
    assert (result.tiles_done, result.tiles_planned) == (12, 12)
