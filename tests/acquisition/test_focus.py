import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from drivers.protocols import Frame
from scanner.acquisition.autofocus import focus_anywhere
from scanner.acquisition.plan import Layout
from scanner.acquisition.survey import survey
from scanner.acquisition.tiling import Tiler
from scanner.errors import ScanError
from scanner.geometry import Transform
from simulators.microscope import VirtualCamera

HALF_DEPTH_UM = 7.9 / 2
WHOLE_SPOT = (
    "scan.diameter_um=20000",
    "simulator.specimen.diameter_um=20000",
    "simulator.specimen.cells_per_mm2=235",
    "simulator.optics.um_per_px=1.1",
)
TILTED = ("simulator.glass.tilt_um=[80, 60]", "simulator.glass.warp_um=10")
NO_MOTOR = "simulator.motion.has_focus=false"


def tile(bench, *overrides, rows=slice(None)):
    """Each tile's defocus and fault, over the reference instrument's plan, through small frames."""
    glass, takes = bench.glass(*overrides), {}
    with bench.station(*overrides) as station:
        plan = Layout.over(station.area, Transform.similarity(0.55), 2048, 2048, 0.09).plan()
        seen = survey(station.scope, station.area, station.focus_um)

        def keep(take, _):
            takes[take.site_number] = take

        tiler = Tiler(station.scope, seen, Transform(), False, keep)
        bad = [site for site, fault in tiler.take(plan[rows]) if fault]
        list(tiler.take(bad, refocus=True))
    errors_um = [take.z_um - glass.focus_um(*bench.middle_um(take)) for take in takes.values()]
    return np.abs(errors_um), np.array([take.fault for take in takes.values()]), takes


def test_99_percent_of_a_tilted_and_warped_slide_is_within_half_the_depth_of_field(bench):
    flaws = ("simulator.motion.backlash_um=[5, 5, 1]", "simulator.glass.focus_um=-40")
    errors_um, faults, _ = tile(bench, *WHOLE_SPOT, *TILTED, *flaws)
    assert len(errors_um) == 332
    assert np.mean(errors_um < HALF_DEPTH_UM) >= 0.99
    assert not faults.any()


def test_a_blank_and_dusty_patch_does_not_mislead_the_next_field(bench):
    patch = ("simulator.specimen.blank_patches=[[0, 0, 3500]]", "simulator.glass.dust_per_mm2=20")
    errors_um, faults, takes = tile(bench, *WHOLE_SPOT, *TILTED, *patch, rows=slice(146, 186))
    beyond = np.array([np.hypot(*bench.middle_um(take)) > 3500 for take in takes.values()])
    assert 10 < (~beyond).sum() < 20
    assert errors_um[beyond].max() < HALF_DEPTH_UM
    assert errors_um.max() < 4 * HALF_DEPTH_UM
    assert not faults.any()


def test_on_badly_warped_glass_no_blurred_tile_counts_as_good(bench):
    warp = "simulator.glass.warp_um=80"
    errors_um, faults, takes = tile(bench, *WHOLE_SPOT, warp, rows=slice(0, 50))
    nuclei = KDTree(bench.nuclei_um(*WHOLE_SPOT))
    middles_um = [bench.middle_um(take) for take in takes.values()]
    has_cells = nuclei.query_ball_point(middles_um, 200, np.inf, return_length=True) > 0
    assert np.mean(errors_um[has_cells] < HALF_DEPTH_UM) > 0.7
    assert errors_um[has_cells].max() < 4 * HALF_DEPTH_UM
    assert not faults.any()


@pytest.mark.parametrize(
    "slide",
    [
        ["simulator.glass.focus_um=-110", "simulator.specimen.cells_per_mm2=60"],
        ["simulator.glass.focus_um=-80", "analysis.stain=feulgen"],
        ["simulator.glass.focus_um=150", "simulator.sensor.colour=false"],
    ],
)
def test_the_survey_finds_the_cells_under_a_dusty_coverslip(bench, slide):
    overrides = (*WHOLE_SPOT, "simulator.glass.dust_per_mm2=20", *slide)
    with bench.station(*overrides) as station:
        seen = survey(station.scope, station.area, station.focus_um)
    assert seen.z_um(0, 0) == pytest.approx(bench.glass(*overrides).focus_um(0, 0), abs=2)


@pytest.mark.parametrize("plane_um", [1.0, 2.5])
@pytest.mark.parametrize("start_plane", [0, 7, 19])
def test_autofocus_lands_within_one_plane_on_a_real_stack(
    bench, real_data, monkeypatch, plane_um, start_plane
):
    planes = [cv2.imread(path, 0) for path in sorted((real_data / "zstack").glob("*.jpg"))]
    camera = (
        *("simulator.sensor.width_px=1024", "simulator.sensor.height_px=1024"),
        *("simulator.sensor.colour=false", "simulator.optics.um_per_px=0.33"),
        *("simulator.optics.vignetting=0", "simulator.optics.tint=[1, 1, 1]"),
    )
    with bench.station(*camera, f"stage.z_range_um=[0, {19 * plane_um}]") as station:
        scope = station.scope

        def grab(camera):
            pixels = cv2.convertScaleAbs(planes[round(scope.position.z_um / plane_um)], alpha=0.85)
            return Frame(lambda: pixels, camera.state())

        monkeypatch.setattr(VirtualCamera, "grab", grab)
        peak_um = focus_anywhere(scope, start_plane * plane_um)
    assert abs(round(peak_um / plane_um) - 15) <= 1


def test_z_stays_in_its_range_when_the_focus_lies_outside_it(bench, motion):
    with pytest.raises(ScanError, match="No cells come into focus between Z = -30 and 20"):
        bench.scan("stage.z_range_um=[-30, 20]", "simulator.glass.focus_um=45")
    assert min(motion.along("z")) >= -30
    assert max(motion.along("z")) == 20


@pytest.mark.parametrize("frame", [2, 15, 20])
def test_an_abort_during_autofocus_stops_the_stage_and_leaves_z_alone(
    bench, motion, monkeypatch, frame
):
    grab, moves_by_frame = VirtualCamera.grab, []

    def interrupted(camera):
        moves_by_frame.append(len(motion))
        if len(moves_by_frame) == frame:
            raise KeyboardInterrupt
        return grab(camera)

    monkeypatch.setattr(VirtualCamera, "grab", interrupted)
    with pytest.raises(KeyboardInterrupt):
        bench.scan("stage.z_range_um=[10, 90]", "simulator.glass.focus_um=80")
    assert set(map(str, motion[moves_by_frame[-1] :])) == {"stop"}
    assert all(10 <= z_um <= 90 for z_um in motion.along("z"))


def test_without_a_focus_motor_a_sharp_slide_is_scanned(bench, motion):
    assert bench.scan(NO_MOTOR).tiles_done == 9
    assert not motion.along("z")


def test_without_a_focus_motor_a_blurred_slide_is_refused(bench):
    with pytest.raises(ScanError, match="Focus by hand"):
        bench.scan(NO_MOTOR, "simulator.faults=[{kind='blurred'}]")
    assert not bench.scans()


def test_without_a_focus_motor_a_blurred_tile_is_told(bench):
    result = bench.scan(NO_MOTOR, "simulator.faults=[{kind='blurred', at=[0, 192, 20]}]")
    assert (result.status, result.tiles_done) == ("incomplete", 8)
    assert "focus by hand" in result.notes[0]
    assert bench.resume(NO_MOTOR).tiles_done == 9
