"""Exports, read back by other people's libraries."""

import json
import threading
from pathlib import Path

import cv2
import numpy as np
import ome_types
import openslide
import pandas as pd
import pytest
import shapely
import tifffile
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from shapely.geometry import shape

from scanner.errors import StoppedError
from scanner.exports.geojson import polygons_around
from scanner.features.names import FEATURES
from scanner.store.cases import Case, save_case
from scanner.store.outlines import pack_outlines, unpack_outline
from scanner.store.slides import get_slide
from scanner.store.terms import Verdict
from scanner.store.tiles import current_tiles
from scanner.store.verdicts import give_verdict, place_at
from scanner.workflows.exporting import export_slide
from scanner.workflows.scanning import scan_slide
from tests.lab.drawing import PER_CM, UM_PER_PX, assert_each_found_once, painted, scattered

ENDINGS = (".ome.tif", ".tif", ".geojson", ".csv", ".png")
CENTRES_PX = scattered(300, 200) + np.array((800, 400))
PICTURE = painted(1101, 603, CENTRES_PX)


@pytest.fixture
def export(papscan):
    def to(name, slide="A"):
        outcome = papscan("export", slide, "--to", name)
        assert outcome.status == 0, outcome.err
        return Path(name)

    return to


@pytest.fixture
def one_image(analyze):
    Image.fromarray(PICTURE).save("=cmd.png")
    return analyze("=cmd.png", "--um-per-px", UM_PER_PX)


def features_in(path):
    collection = json.loads(path.read_text(), parse_constant=pytest.fail)
    assert collection["type"] == "FeatureCollection"
    return collection["features"]


def test_an_ome_pyramid_holds_one_image_at_its_own_extent(one_image, export):
    with tifffile.TiffFile(export("a.OME.tif")) as file:
        levels = [level.asarray() for level in file.series[0].levels]
        assert len(file.pages) == 1
        assert all(page.is_reduced and page.is_tiled for page in file.pages.first.pages)
    assert [level.shape[:2] for level in levels] == [(603, 1101), (302, 551), (151, 276)]
    assert np.array_equal(levels[0], PICTURE)
    halved = PICTURE[:602, :1100].reshape(301, 2, 550, 2, 3).mean(axis=(1, 3))
    assert np.abs(levels[1][:301, :550] - halved).max() <= 0.5
    pixels = ome_types.from_tiff("a.OME.tif").images[0].pixels
    assert (pixels.size_x, pixels.size_y, pixels.significant_bits) == (1101, 603, 8)
    assert (pixels.physical_size_x, pixels.physical_size_y) == (UM_PER_PX, UM_PER_PX)
    assert pixels.physical_size_x_unit.name == "MICROMETER"


@pytest.mark.parametrize(("name", "mean_error"), [("in.png", 0), ("in.jpg", 1.5)])
def test_openslide_reads_the_pyramid_and_its_scale(name, mean_error, analyze, export):
    Image.fromarray(PICTURE).save(name, quality=95)
    analyze(name, "--um-per-px", UM_PER_PX)
    with openslide.OpenSlide(export("a.tif")) as slide:
        assert slide.level_dimensions == ((1101, 603), (551, 302), (276, 151))
        assert float(slide.properties["openslide.mpp-x"]) == pytest.approx(UM_PER_PX)
        pixels = np.asarray(slide.read_region((0, 0), 0, slide.dimensions).convert("RGB"))
    assert np.abs(pixels - PICTURE.astype(int)).mean() <= mean_error


def test_outlines_carry_kinds_scores_and_verdicts(one_image, export, store, judge):
    judged = judge("A", 3)
    missed = place_at(store, get_slide(store, "A").run, 100 * UM_PER_PX, 50 * UM_PER_PX)
    give_verdict(store, missed, Verdict.ABNORMAL, "ann")
    *found, marked = features_in(export("a.geojson"))
    centres = np.array([shape(one["geometry"]).centroid.coords[0] for one in found])
    assert_each_found_once(centres, CENTRES_PX + 0.5, within=0.5)
    for one, cell in zip(found, one_image, strict=True):
        properties = one["properties"]
        assert properties["objectType"] == "detection"
        assert properties["classification"]["name"] == cell["kind"]
        assert properties["measurements"]["score"] == pytest.approx(cell["score"], abs=1e-6)
        is_judged = cell["cell"] == judged.cell
        assert properties["metadata"].get("verdict") == ("abnormal" if is_judged else None)
    assert marked["geometry"] == {"type": "Point", "coordinates": [100.5, 50.5]}


def assert_outlines_overlay_nuclei(export, slide):
    """No shift of the outlines makes what they enclose darker."""
    grey = tifffile.imread(export("a.ome.tif", slide)).mean(axis=2)
    polygons = [shape(one["geometry"]) for one in features_in(export("a.geojson", slide))]
    assert all(polygon.is_valid and polygon.area for polygon in polygons)
    rows, columns = np.indices(grey.shape)
    inside = shapely.contains_xy(shapely.union_all(polygons), columns + 0.5, rows + 0.5)
    shifts = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)]
    brightness = [grey[np.roll(inside, shift, (0, 1))].mean() for shift in shifts]
    assert np.argmin(brightness) == 0
    assert brightness[0] < 0.7 * grey.mean()


def test_outlines_overlay_a_scan_by_a_turned_camera(store, tiny_profile, export):
    scan_slide(store, tiny_profile("simulator.sensor.rotation_deg=2", "simulator.seed=1"), "S")
    assert_outlines_overlay_nuclei(export, "S")
    assert "Simulated" in ome_types.from_tiff("a.ome.tif").images[0].description


def test_outlines_overlay_loose_fields(add_slide, export):
    add_slide("A", fields=3)
    assert_outlines_overlay_nuclei(export, "A")


def test_a_cut_up_slide_comes_back_whole_and_can_be_imported_again(analyze, export):
    centres_px = scattered(400, 130) + np.array((1600, 0))
    tifffile.imwrite("in.tif", painted(8500, 130, centres_px), **PER_CM)
    analyze("in.tif")
    assert tifffile.imread(export("out.tif")).shape == (130, 8500, 3)
    again = analyze("out.tif", slide="B")
    assert_each_found_once([(cell["x_px"], cell["y_px"]) for cell in again], centres_px)


@settings(max_examples=150)
@given(arrays(np.uint8, (7, 7), elements=st.integers(0, 1), fill=st.nothing()))
@example(np.ones((1, 1), np.uint8))
@example(np.eye(5, dtype=np.uint8))
@example(np.kron(np.eye(2, dtype=np.uint8), np.ones((3, 3), np.uint8)))
@example(np.pad(np.zeros((3, 3), np.uint8), 1, constant_values=1))
def test_one_pixel_pinched_and_holed_nuclei_are_valid_polygons(mask):
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (polygon,) = polygons_around([contour[:, 0].astype(float)])
        assert polygon.is_valid
        assert shapely.contains_xy(polygon, contour[:, 0]).all()


def test_an_outline_with_long_sides_survives_packing():
    corners_px = np.array([(8000, 3), (8000, 700), (7000, 700)])
    large, dot = map(unpack_outline, pack_outlines([corners_px, corners_px[:1]]))
    assert shapely.Polygon(large).equals(shapely.Polygon(corners_px))
    assert dot == [(8000, 3)]


def test_the_table_has_every_feature_and_no_formula(one_image, export):
    table = pd.read_csv(export("a.csv"))
    assert table["cell"].tolist() == [cell["cell"] for cell in one_image]
    assert table["x_px"].tolist() == pytest.approx([cell["x_px"] for cell in one_image])
    assert np.isfinite(table[list(FEATURES)].to_numpy(float)).all()
    assert set(table["image"]) == {"'=cmd.png"}


def test_no_export_names_the_patient_or_the_pathologist(add_slide, store, export, judge):
    add_slide("A")
    save_case(store, "A", Case(patient_name="Marguerite Zielinski", patient_id="MRN77123"), "ann")
    judge("A")
    for ending in ENDINGS:
        data = export(f"a{ending}").read_bytes()
        assert not any(word in data for word in (b"Zielinski", b"MRN77123", b"Okafor"))


def test_a_slide_with_no_cells_exports(analyze, export):
    Image.new("L", (100, 80), 230).save("in.png")
    analyze("in.png", "--um-per-px", UM_PER_PX)
    assert tifffile.imread(export("a.ome.tif")).shape == (80, 100, 3)
    assert features_in(export("a.geojson")) == []
    assert pd.read_csv(export("a.csv")).empty
    assert Image.open(export("a.png")).width


def test_no_file_is_replaced_unasked(add_slide, papscan):
    add_slide("A")
    Path("a.csv").write_text("mine")
    assert "exists already" in papscan("export", "A", "--to", "a.csv").err
    assert Path("a.csv").read_text() == "mine"
    assert papscan("export", "A", "--to", "a.csv", "--replace").status == 0
    assert len(pd.read_csv("a.csv")) == 30


@pytest.mark.parametrize("ending", ENDINGS[1:4])
def test_a_stopped_export_leaves_the_folder_as_it_was(ending, add_slide, store, tmp_path):
    add_slide("A")
    target, stop = tmp_path / f"a{ending}", threading.Event()
    target.write_text("mine")
    stop.set()
    with pytest.raises(StoppedError):
        export_slide(store, "A", target, replace=True, stop=stop)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_mistakes_are_explained(add_slide, papscan):
    add_slide("A")
    assert "names no format" in papscan("export", "A", "--to", "a.xlsx").err
    assert "cannot be written" in papscan("export", "A", "--to", "absent/a.csv").err
    assert "no slide 'B'" in papscan("export", "B", "--to", "a.csv").err


def test_a_damaged_tile_is_drawn_as_missing_and_told(add_slide, store, papscan):
    tile = current_tiles(store, add_slide("A").scan)[0]
    (store.folder / tile.path).write_bytes(b"rot")
    assert "1 of its tiles are missing or damaged" in papscan("export", "A", "--to", "a.tif").err
    assert tifffile.imread("a.tif")[:200, :280].std(axis=(0, 1)).min() > 30
