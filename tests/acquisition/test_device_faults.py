"""What stages and cameras do wrong, and what a scan makes of it."""

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

from drivers.errors import DeviceError
from scanner.errors import ScanError
from scanner.store.scans import planned_sites
from scanner.workflows.importing import analyze_images
from simulators.mechanics import Mechanics
from simulators.microscope import VirtualCamera

MOVES_BEFORE_THE_FIRST_TILE = 5
# 3 x 3 fields of 0.56 mm, whose overlaps are wide enough to compare.
JOINED = (
    "simulator.optics.um_per_px=1.1",
    "simulator.sensor.width_px=512",
    "simulator.sensor.height_px=512",
    "scan.overlap=0.15",
    "scan.diameter_um=1400",
    "simulator.specimen.diameter_um=1300",
    "simulator.specimen.cells_per_mm2=300",
)


def at_tile(number, fault):
    move = MOVES_BEFORE_THE_FIRST_TILE + number
    return f"simulator.motion.fault={fault}", f"simulator.motion.fault_at_move={move}"


def test_a_plan_past_the_limits_is_refused_before_anything_moves(bench, motion):
    with pytest.raises(ScanError, match="outside the stage's limits"):
        bench.scan("stage.y_range_um=[-1000, 100]")
    assert not motion.along("y")


def test_rows_align_with_slack_on_all_axes_at_no_extra_move(bench, motion):
    bench.scan("simulator.motion.backlash_um=[25, 15, 4]", "simulator.glass.tilt_um=[0, 200]")
    assert len(motion.along("x")) <= MOVES_BEFORE_THE_FIRST_TILE + 9 + 1
    assert np.abs(bench.defocus_um("simulator.glass.tilt_um=[0, 200]")).max() < 1
    bench.assert_tiles_show_their_places()


def test_nothing_is_exposed_after_a_move_that_never_ends(bench, motion, monkeypatch):
    grab, exposed_in_motion = VirtualCamera.grab, []

    def watched(camera):
        exposed_in_motion.append(motion.mechanics.time_left_s() > 0)
        return grab(camera)

    monkeypatch.setattr(VirtualCamera, "grab", watched)
    with pytest.raises(DeviceError, match="still moving"):
        bench.scan(*at_tile(5, "hang"), "stage.reply_timeout_s=0.01")
    assert not any(exposed_in_motion)
    assert motion.mechanics.time_left_s() == 0
    assert len(bench.tiles()) == 4


@pytest.mark.parametrize("fault", ["lose", "delay", "garble"])
def test_a_spoilt_reply_costs_no_tile(bench, fault):
    prior = ("stage.driver=prior", "stage.port=sim://", "stage.reply_timeout_s=0.3")
    spoilt = ("simulator.motion.fault_at_reply=2", "simulator.motion.delay_s=0.4")
    assert bench.scan(*prior, *at_tile(4, fault), *spoilt).tiles_done == 9
    bench.assert_tiles_show_their_places()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("stall", "picture stays the same"), ("jam", "stopped at"), ("unplug", "disconnected")],
)
def test_a_stage_that_fails_stops_the_scan_and_keeps_its_tiles(bench, fault, cause):
    with pytest.raises((ScanError, DeviceError), match=cause):
        bench.scan(*at_tile(6, fault))
    assert (bench.result().status, len(bench.good_tiles())) == ("incomplete", 5)
    bench.assert_tiles_show_their_places()


def test_a_stall_over_blank_glass_is_not_taken_for_an_empty_slide(bench, monkeypatch):
    margin, true_position, stuck = "scan.rectangle_um=[950, 560]", Mechanics.true_position, []

    def stalling_in_the_corner(mechanics):
        at = true_position(mechanics)
        if abs(at.x_um) > 380:
            stuck.append(at)
        return stuck[0] if stuck else at

    with monkeypatch.context() as patch:
        patch.setattr(Mechanics, "true_position", stalling_in_the_corner)
        with pytest.raises(ScanError, match="a motor has stalled"):
            bench.scan(margin)
    assert not bench.good_tiles()
    assert bench.resume(margin).tiles_done == 15
    bench.assert_tiles_show_their_places()


@pytest.mark.parametrize(("mishap", "turn_deg"), [("one motor stalls", 2), ("the slide slips", 0)])
def test_a_stage_that_is_not_where_it_says_is_noticed(bench, monkeypatch, mishap, turn_deg):
    true_position, camera = Mechanics.true_position, f"simulator.sensor.rotation_deg={turn_deg}"

    def astray(mechanics):
        at = true_position(mechanics)
        if mechanics.xy_moves <= MOVES_BEFORE_THE_FIRST_TILE + 3:
            return at
        return at._replace(y_um=-479 if mishap == "one motor stalls" else at.y_um + 150)

    with monkeypatch.context() as patch:
        patch.setattr(Mechanics, "true_position", astray)
        with pytest.raises(ScanError, match="no longer where the stage says"):
            bench.scan(*JOINED, camera)
    assert all(tile.site_number <= 3 for tile in bench.good_tiles())
    assert bench.resume(*JOINED, camera).tiles_done == 9
    bench.assert_tiles_show_their_places(*JOINED, camera)


@pytest.mark.parametrize("when", ["after=0", "after=36", "at=[0, 192, 20], times=1"])
def test_a_camera_that_lags_gives_no_tile_of_the_wrong_place(bench, when):
    assert bench.scan(f"simulator.faults=[{{kind='stale', {when}}}]").tiles_done == 9
    bench.assert_tiles_show_their_places()


def test_a_repeated_frame_is_taken_again(bench):
    fault = "simulator.faults=[{kind='repeated', at=[0, 192, 20], times=1}]"
    assert bench.scan(fault).tiles_done == 9
    bench.assert_tiles_show_their_places()


@pytest.mark.parametrize("after", [0, 33])
def test_a_frozen_camera_stops_the_scan(bench, after):
    with pytest.raises(ScanError, match="camera has not frozen"):
        bench.scan(f"simulator.faults=[{{kind='repeated', after={after}}}]")
    if bench.scans():
        bench.assert_tiles_show_their_places()


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("mirror_y", [False, True])
@pytest.mark.parametrize("mirror_x", [False, True])
def test_every_mounting_gives_the_same_cell_positions(bench, mirror_x, mirror_y, swap):
    mounting = {"mirror_x": mirror_x, "mirror_y": mirror_y, "swap_axes": swap, "rotation_deg": 2}
    bench.scan(*(f"simulator.sensor.{key}={value}" for key, value in mounting.items()))
    distances_um, _ = KDTree(bench.cells_um()).query(bench.nuclei_um())
    assert np.median(distances_um) < 0.6
    assert np.mean(distances_um < 3) > 0.8


def test_tiles_are_rgb_whatever_the_lamp(bench):
    bench.scan("analysis.stain=feulgen", "simulator.optics.tint=[1, 0.8, 0.5]")
    pixels = bench.pixels(bench.tiles()[4]).reshape(-1, 3)
    assert np.median(pixels, axis=0) == pytest.approx([235] * 3, abs=2)
    red, green, blue = pixels[pixels[:, 1] < 160].mean(axis=0)
    assert red < green < blue  # thionin is blue


def test_another_bit_depth_and_black_level_give_the_same_tile(bench, other_bench):
    bench.scan()
    other_bench.scan("simulator.sensor.bit_depth=12", "simulator.sensor.dark=0.06")
    for usual, deep in zip(bench.tiles(), other_bench.tiles(), strict=True):
        difference = bench.pixels(usual).astype(float) - other_bench.pixels(deep)
        assert abs(difference.mean()) < 0.3
        assert np.abs(difference).mean() < 2


def test_binning_replans_and_cannot_finish_an_unbinned_scan(bench, other_bench):
    binned = (
        *("simulator.sensor.width_px=768", "simulator.sensor.height_px=768"),
        "simulator.sensor.binning=2",
    )
    assert other_bench.scan(*binned).tiles_planned == 4
    assert other_bench.tiles()[0].placement.scale == pytest.approx(1.1)
    bench.scan()
    with pytest.raises(ScanError, match="another camera, objective or mounting"):
        bench.resume(*binned, retake=[1])


def test_332_unpadded_names_are_imported_in_order(bench, tmp_path):
    (folder := tmp_path / "fields").mkdir()
    names = [f"tile{number}.png" for number in range(1, 333)]
    for number, name in enumerate(names):
        cv2.imwrite(folder / name, np.random.default_rng(number).integers(228, 232, (64, 64), "u1"))
    result = analyze_images(bench.store, [folder], "I", 0.55, bench.profile().analysis)
    assert [site.image for site in planned_sites(bench.store, result.scan)] == names
