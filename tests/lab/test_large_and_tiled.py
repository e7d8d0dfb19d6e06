"""Whole-slide files and tile sets: each nucleus once, where it is."""

import shutil
import tracemalloc
from itertools import product

import numpy as np
import openslide
import pytest
import tifffile

from scanner.imaging.codec import decode
from tests.lab.drawing import (
    OME_SCALE,
    PER_CM,
    UM_PER_PX,
    assert_each_found_once,
    field,
    painted,
    save_micromanager,
    scattered,
)

# Too long for one tile, yet cheap: five tiles, whose first seam runs through the nuclei.
STRIP_PX = (9000, 256)
STRIP_CENTRES_PX = np.vstack([scattered(700, 256) + np.array((1500, 0)), [(8950, 200)]])


def pyramid(path, pixels, first, **options):
    with tifffile.TiffWriter(path) as file:
        file.write(pixels, tile=(256, 256), **options | first)
        file.write(pixels[::4, ::4], tile=(256, 256), subfiletype=1, metadata=None, **options)


APERIO = {"description": "Aperio Image Library|MPP = 0.55", "metadata": None}
WHOLE_SLIDES = {
    "a.svs": lambda path, rgb: pyramid(path, rgb, APERIO, compression="jpeg"),
    "jpeg 2000.svs": lambda path, rgb: pyramid(path, rgb, APERIO, compression=33005),
    "a.ome.tif": lambda path, rgb: pyramid(path, rgb, {"subifds": 1, "metadata": OME_SCALE}),
    "generic.tif": lambda path, rgb: pyramid(path, rgb, PER_CM, compression="zlib"),
    "strips.tif": lambda path, rgb: tifffile.imwrite(path, rgb, compression="lzw", **PER_CM),
    "raw.tif": lambda path, rgb: tifffile.imwrite(path, rgb * np.uint16(16), **PER_CM),
}


def places(cells, unit="px"):
    return np.array([(cell[f"x_{unit}"], cell[f"y_{unit}"]) for cell in cells])


@pytest.mark.parametrize("name", WHOLE_SLIDES)
def test_a_whole_slide_is_cut_up_without_its_empty_glass(name, tmp_path, analyze, listing):
    WHOLE_SLIDES[name](tmp_path / name, painted(*STRIP_PX, STRIP_CENTRES_PX))
    cells = analyze(name)
    assert_each_found_once(places(cells), STRIP_CENTRES_PX)
    assert {cell["image"] for cell in cells} == {name}
    (slide,) = listing("slides")
    assert slide["tiles_done"] == slide["tiles_planned"] == 3


def test_an_aperio_file_reads_as_openslide_reads_it_and_its_label_is_not_kept(analyze, store):
    with tifffile.TiffWriter("a.svs") as file:
        as_scanned = {"compression": "jpeg", "compressionargs": {"outcolorspace": "rgb"}}
        file.write(field(), tile=(80, 80), photometric="rgb", **as_scanned, **APERIO)
        file.write(field(1, 90, 90), description="Aperio\nlabel Doe, Jane", metadata=None)
    analyze("a.svs")
    (stored,) = (file.read_bytes() for file in store.folder.glob("tiles/*/*"))
    with openslide.OpenSlide("a.svs") as slide:
        assert np.array_equal(
            decode(stored), slide.read_region((0, 0), 0, (300, 220)).convert("RGB")
        )
    assert b"Doe" not in stored


def test_noisy_glass_is_skipped_but_one_pale_nucleus_keeps_its_tile(analyze, listing):
    pixels = np.random.default_rng(0).normal(220, 3, STRIP_PX[::-1]).astype(np.uint8)
    pixels[100:112, 4500:4512] = 185
    tifffile.imwrite("a.tif", pixels, tile=(256, 256), **PER_CM)
    analyze("a.tif")
    assert listing("slides")[0]["tiles_done"] == 1


def test_a_pyramid_with_blank_levels_hides_no_cell(analyze):
    pixels = painted(*STRIP_PX, STRIP_CENTRES_PX)
    with tifffile.TiffWriter("a.ome.tif") as file:
        file.write(pixels, tile=(256, 256), subifds=1, metadata=OME_SCALE)
        file.write(np.zeros_like(pixels[::4, ::4]), tile=(64, 64), subfiletype=1)
    assert_each_found_once(places(analyze("a.ome.tif")), STRIP_CENTRES_PX)


def test_a_10_gigapixel_file_takes_no_more_memory_than_a_small_one(analyze):
    def peak_mb(tiles_a_side):
        side_px, last = 1024 * tiles_a_side, tiles_a_side**2 - 1
        ends = painted(1024, 1024, []), painted(1024, 1024, scattered(1024, 128))
        tiles = iter([ends[0], *[None] * (last - 1), ends[1]])
        options = {"shape": (side_px, side_px, 3), "dtype": np.uint8, "tile": (1024, 1024)}
        tifffile.imwrite("a.tif", tiles, compression="zlib", **options, **PER_CM)
        tracemalloc.start()
        cells = analyze("a.tif", slide=str(tiles_a_side))
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert_each_found_once(places(cells), scattered(1024, 128) + side_px - 1024)
        return peak_bytes / 1e6

    small_mb = peak_mb(10)
    assert peak_mb(100) < small_mb + 50


SPOT_PX, SIDE_PX, STEP_PX = 640, 380, 260
SPOT_CENTRES_PX = scattered(SPOT_PX, SPOT_PX)
CORNERS_PX = np.array(list(product((0, STEP_PX), repeat=2)))[[3, 0, 2, 1]]
STAGE_ERRORS_UM = np.array([(2, -1), (-2, 0), (1, 2), (-1, -1)])
STAGE_UM = (CORNERS_PX + (SIDE_PX - 1) / 2) * UM_PER_PX + (-31_000, 12_000) + STAGE_ERRORS_UM


@pytest.fixture(scope="module")
def tiles():
    spot = painted(SPOT_PX, SPOT_PX, SPOT_CENTRES_PX)
    return [spot[y : y + SIDE_PX, x : x + SIDE_PX] for x, y in CORNERS_PX]


def assert_the_spot(cells):
    assert_each_found_once(places(cells, "um"), SPOT_CENTRES_PX * UM_PER_PX + (-31_000, 12_000))


@pytest.mark.parametrize("form", ["tagged", "single", "separate"])
def test_a_micromanager_tile_set_lies_where_the_stage_was(form, tiles, tmp_path, analyze):
    assert_the_spot(analyze(save_micromanager(tmp_path / "set", tiles, STAGE_UM.tolist(), form)))


@pytest.mark.parametrize(
    ("camera", "affine"),
    [
        (np.fliplr, "-0.55;0.0;0.0;0.0;0.55;0.0"),
        (np.flipud, "0.0;0.0;0.0;0.0;0.0;0.0"),
        (np.rot90, "0.55;0.0;0.0;0.0;0.55;0.0"),
    ],
    ids=["recorded", "not recorded", "recorded wrongly"],
)
def test_a_mirrored_or_turned_camera_is_allowed_for(camera, affine, tiles, tmp_path, analyze):
    seen = [camera(tile) for tile in tiles]
    save_micromanager(tmp_path / "set", seen, STAGE_UM.tolist(), PixelSizeAffine=affine)
    assert_the_spot(analyze("set"))


def test_the_fields_of_one_ome_file_lie_at_their_positions(tiles, analyze):
    with tifffile.TiffWriter("a.ome.tif") as file:
        for tile, (x_um, y_um) in zip(tiles, STAGE_UM.tolist(), strict=True):
            file.write(tile, metadata=OME_SCALE | {"Plane": {"PositionX": x_um, "PositionY": y_um}})
    assert_the_spot(analyze("a.ome.tif"))


def test_a_tile_set_that_lacks_a_position_is_incomplete(tiles, tmp_path, papscan):
    save_micromanager(tmp_path / "set", tiles, STAGE_UM.tolist(), "separate")
    shutil.rmtree("set/Pos2")
    outcome = papscan("analyze", "set", "--slide", "A")
    assert outcome.status == 1
    assert "planned 4 positions, and only 3" in outcome.err


def test_a_micromanager_focus_stack_is_refused(tmp_path, papscan):
    save_micromanager(tmp_path / "set", [field()] * 3, [(5, 5)] * 3, "single")
    assert "stack of 3" in papscan("analyze", "set", "--slide", "A").err


@pytest.mark.parametrize("stage_um", [[(0, 0)] * 3, [(0, 0), (1, 0), (900, 0)]])
def test_fields_that_report_one_place_are_not_merged(stage_um, tmp_path, analyze):
    cells = analyze(save_micromanager(tmp_path / "set", [field()] * 3, stage_um))
    assert len(cells) == 3 * len(scattered(300, 220))
