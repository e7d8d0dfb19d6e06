import csv
import io
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree
from typer.testing import CliRunner

from drivers.protocols import Position
from scanner.acquisition.instrument import open_instrument
from scanner.cli import app
from scanner.profile.loading import load_profile
from simulators.glass import Glass
from simulators.settings import SimulatorSettings

PLACES = [(0, 0), (300, -200), (-512.3, 77.7), (900, 900)]


def truth_of(seed=1, **specimen):
    return Glass(SimulatorSettings(specimen=specimen), seed).truth()


def lone(truth, clear_um):
    points = np.column_stack([truth.x_um, truth.y_um])
    return KDTree(points).query(points, k=2)[0][:, 1] > clear_um


def test_frames_do_not_depend_on_the_order_or_thread_they_are_made_in(microscope):
    forwards, backwards = microscope(), microscope()
    expected = [forwards.look(*place) for place in PLACES]
    frames = []
    for place in reversed(PLACES):
        backwards.position = Position(*place, 0)
        frames.append(backwards.camera.grab())
    with ThreadPoolExecutor(4) as pool:
        pixels = list(pool.map(lambda frame: frame.develop(), reversed(frames)))
    np.testing.assert_array_equal(pixels, expected)


def test_overlapping_fields_show_the_same_cells(microscope):
    scope = microscope(ideal=True, specimen={"cells_per_mm2": 800})
    first, second = scope.transmittance(0, 0), scope.transmittance(100 * 0.55, 37 * 0.55)
    assert first.min() < 0.3
    np.testing.assert_allclose(first[37:, 100:], second[:-37, :-100], atol=1e-3)


def test_no_two_places_or_seeds_match(microscope):
    size = {"width_px": 768, "height_px": 768}
    scopes = [microscope(seed, sensor=size) for seed in (1, 2)]
    fields = [scope.look(x, 0)[..., 1] for scope in scopes for x in (-500, 500)]
    template = fields[0][128:-128, 128:-128]
    matches = [cv2.matchTemplate(field, template, cv2.TM_CCOEFF_NORMED).max() for field in fields]
    assert matches[0] > 0.99
    assert max(matches[1:]) < 0.45


def test_a_reference_tile_holds_200_to_400_cells_of_every_kind():
    truth = truth_of()
    edges = np.arange(-6, 7) * 2048 * 0.55
    cells = truth.kind != "junk"
    counts = np.histogram2d(truth.x_um[cells], truth.y_um[cells], [edges, edges])[0]
    assert 200 <= counts.min() <= counts.max() <= 400
    assert set(truth.kind) == {"epithelial", "lymphocyte", "neutrophil", "junk"}
    assert 0 < (~lone(truth, 8)).mean() < 0.15, "some nuclei touch"


@pytest.mark.parametrize("share", [0, 0.002, 0.3, 1])
def test_the_abnormal_share_is_as_set(share):
    truth = truth_of(diameter_um=5000, abnormal_share=share)
    assert truth.abnormal.sum() == pytest.approx(
        share * (truth.kind == "epithelial").sum(), rel=0.05, abs=0.9
    )


def test_the_spot_has_its_size_place_and_blank_patches(microscope):
    specimen = {"diameter_um": 2000, "offset_um": (1000, -500), "blank_patches": [(900, -400, 120)]}
    scope = microscope(ideal=True, specimen=specimen | {"cells_per_mm2": 1000})
    truth = scope.glass.truth()
    assert 990 < np.hypot(truth.x_um - 1000, truth.y_um + 500).max() <= 1000
    assert scope.glass.extent_um() == (0, -1500, 2000, 500)
    assert scope.transmittance(900, -400).min() > 0.999
    assert scope.transmittance(-200, -500).min() > 0.999
    assert scope.transmittance(1400, -400).min() < 0.3


def test_feulgen_density_follows_dna_content(microscope):
    scope = microscope(
        stain="feulgen",
        ideal=True,
        specimen={"abnormal_share": 0.3},
        sensor={"width_px": 64, "height_px": 64},
    )
    truth = scope.glass.truth()
    chosen = np.flatnonzero(lone(truth, 45) & (truth.kind == "epithelial"))[:100]
    ratios = []
    for cell in chosen:
        density = -np.log10(scope.transmittance(truth.x_um[cell], truth.y_um[cell])[..., 0])
        in_nucleus = density > 0.03
        near = cv2.dilate(in_nucleus.astype("u1"), np.ones((5, 5))) > 0
        ring = (cv2.dilate(near.astype("u1"), np.ones((5, 5))) > 0) & ~near
        ratios.append((density[near] - np.median(density[ring])).sum() / truth.dna_index[cell])
    assert truth.dna_index[chosen].max() > 2.5
    assert np.quantile(np.abs(ratios / np.median(ratios) - 1), 0.9) < 0.04


def test_the_saved_truth_is_that_of_the_slide_that_a_scan_sees():
    small = "simulator.specimen.diameter_um=1000"
    result = CliRunner().invoke(app, ["truth", "A17", "--set", small])
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    with open_instrument(load_profile("simulated", [small]), slide="A17") as instrument:
        truth = instrument.camera.glass.truth()
    assert len(rows) > 100
    np.testing.assert_allclose([float(row["x_um"]) for row in rows], truth.x_um, atol=1e-3)
    assert [row["kind"] for row in rows] == truth.kind.tolist()
    assert {row["abnormal"] for row in rows} <= {"true", "false"}
