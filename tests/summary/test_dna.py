import json

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree
from typer.testing import CliRunner

from drivers.protocols import Position
from scanner.cli import app
from scanner.errors import InputError
from scanner.geometry import Transform
from scanner.profile.analysis import AnalysisSettings
from scanner.screening.recipe import Recipe
from scanner.summary.records import FEULGEN_FIELDS, Findings, ScreenedTile
from scanner.summary.slide import summarize
from scanner.vocabulary import KINDS, Kind, Status
from simulators.microscope import VirtualCamera
from simulators.settings import SimulatorSettings

PLAIN = {
    "x_px": 500,
    "y_px": 500,
    "area_um2": 45,
    "density_od": 0.25,
    "peak_od": 0.3,
    "convexity": 1,
    "anisometry": 1.2,
    "mean": 140,
    "deviation": 12,
}


def nuclei(count, content_c=2.0, cv=0.02, **measures):
    cells = np.zeros(count, FEULGEN_FIELDS)
    cells["iod_um2"] = 6 * content_c * np.exp(np.random.default_rng(count).normal(0, cv, count))
    for name, value in (PLAIN | measures).items():
        cells[name] = value
    return cells


def summary_of(*groups, white_level=240, **limits):
    cells = np.concatenate(groups)
    tile = ScreenedTile(1, Transform(), 1000, 1000, True, {"white_level": white_level}, cells)
    recipe = Recipe.load(AnalysisSettings(stain="feulgen", dna=limits))
    return summarize(Findings([tile], 1, []), recipe)


def test_cells_above_5c_are_flagged_and_three_make_the_slide_suspicious():
    normal = nuclei(6000), nuclei(40, 4)
    summaries = [summary_of(nuclei(count, 6.1, cv=0), *normal) for count in (0, 1, 3, 20)]
    assert [summary.flagged for summary in summaries] == [0, 1, 3, 20]
    assert {summary.status for summary in summaries} == {Status.COMPLETE}
    none, one, three, many = (summary.priority for summary in summaries)
    assert none < one < 0.5 == three < many < 1
    assert set(summaries[2].gallery[:3]) == {0, 1, 2}
    assert summaries[2].dna.dna_index[0] == pytest.approx(3.05, rel=0.005)


def test_the_histogram_and_counts_follow_the_dna():
    groups = nuclei(100, cv=0), nuclei(7, 3.1, cv=0), nuclei(4, 5.6, cv=0), nuclei(2, 14, cv=0)
    figures = summary_of(*groups, nuclei(50, kind=KINDS.index(Kind.LYMPHOCYTE))).details["dna"]
    filled = {n * figures["bin_c"]: cells for n, cells in enumerate(figures["histogram"]) if cells}
    assert filled == {2: 100, 3: 7, 5.5: 4, 10: 2}
    assert [figures[name] for name in ("raised", "above_5c", "above_9c")] == [7, 6, 2]


def test_a_stemline_that_outnumbers_the_diploid_cells_is_not_taken_for_them():
    summary = summary_of(nuclei(300, 3.2), nuclei(100))
    assert np.median(summary.dna.dna_index[:300]) == pytest.approx(1.6, rel=0.01)
    assert summary.priority > 0.5


def test_an_aneuploid_nucleus_is_flagged_whatever_its_kind():
    assert summary_of(nuclei(1, 7, kind=KINDS.index(Kind.JUNK)), nuclei(100)).flagged == 1


@pytest.mark.parametrize(
    "oddity",
    [{"clump": True}, {"convexity": 0.85}, {"anisometry": 2.5}, {"deviation": 25}, {"x_px": 2}],
)
def test_overlapping_or_cut_nuclei_are_shown_but_not_counted(oddity):
    summary = summary_of(nuclei(1, 6, **oddity), nuclei(100))
    assert (summary.flagged, summary.priority, summary.gallery[0]) == (0, 0, 0)
    assert np.isnan(summary.dna.dna_index[0])


@pytest.mark.parametrize(
    ("cells", "white_level", "reason"),
    [
        (nuclei(0), 240, "only 0 reference cells"),
        (nuclei(29), 240, "only 29 reference cells"),
        (nuclei(6000, cv=0.1), 240, "reference cells vary by"),
        (nuclei(6000, ring_od=0.2), 240, "not a Feulgen slide"),
        (nuclei(6000, peak_od=2.5), 240, "too dark"),
        (nuclei(6000), 255, "saturated"),
    ],
)
def test_an_unfit_slide_has_no_index_and_no_low_priority(cells, white_level, reason):
    summary = summary_of(cells, white_level=white_level)
    assert summary.status is Status.UNFAMILIAR
    assert reason in summary.notes[0]
    assert summary.priority >= 0.5
    assert np.isnan(summary.dna.dna_index).all()


def test_too_few_reference_cells_hide_no_flag():
    assert summary_of(nuclei(2, 7, cascade_score=0.999), nuclei(10)).flagged == 2


def test_a_lab_sets_its_own_limits():
    cells = nuclei(1, 7), nuclei(20, cv=0.07)
    limits = {"min_reference_cells": 10, "max_reference_cv": 0.1, "suspicious_cells": 1}
    assert summary_of(*cells, **limits).priority == 0.5


def papscan(*arguments):
    return CliRunner().invoke(app, [str(part) for part in arguments], catch_exceptions=False).stdout


def test_a_scan_measures_the_simulators_dna_within_3_percent(tmp_path):
    store = "--store", tmp_path
    slide = "F1", "--profile", "simulated"
    for setting in (
        "analysis.stain=feulgen",
        "scan.diameter_um=2500",
        "simulator.specimen.diameter_um=2500",
        "simulator.specimen.abnormal_share=0.1",
    ):
        slide += "--set", setting
    papscan("scan", *slide, *store)
    truth = json.loads(papscan("truth", *slide, "--format", "json"))
    cells = json.loads(papscan("cells", "F1", *store, "--format", "json"))
    places = KDTree([(true["x_um"], true["y_um"]) for true in truth])
    pairs = [(cell, truth[places.query((cell["x_um"], cell["y_um"]))[1]]) for cell in cells]

    for abnormal in (False, True):
        errors = [
            abs(cell["dna_index"] / true["dna_index"] - 1)
            for cell, true in pairs
            if cell["dna_index"] and true["kind"] == "epithelial" and true["abnormal"] == abnormal
        ]
        assert len(errors) > 40
        assert np.quantile(errors, 0.8) < 0.03
    flagged = [true for cell, true in pairs if cell["flagged"]]
    assert all(true["abnormal"] for true in flagged)
    nearest_um = places.query(places.data, k=2)[0][:, 1]
    alone = [true for true, gap_um in zip(truth, nearest_um, strict=True) if gap_um > 20]
    well_above_5c = [true for true in alone if true["dna_index"] > 2.6]
    assert len(well_above_5c) > 20
    assert np.mean([true in flagged for true in well_above_5c]) > 0.8
    histogram = json.loads(papscan("dna", "F1", *store, "--format", "json"))
    assert sum(row["cells"] for row in histogram if row["from_c"] >= 5) == len(flagged)


@pytest.mark.parametrize(
    ("stain", "lamp", "reason"), [("pap", 1, "not a Feulgen slide"), ("feulgen", 1.4, "saturated")]
)
def test_unfit_images_are_recognised_from_their_pixels(tmp_path, stain, lamp, reason):
    settings = SimulatorSettings(
        specimen={"diameter_um": 1000},
        optics={"lamp": lamp},
        sensor={"width_px": 1024, "height_px": 1024},
    )
    camera = VirtualCamera(settings, 1, stain, lambda: Position(0, 0, 0))
    Image.fromarray(camera.grab().pixels).save(tmp_path / "field.tif")
    store = "--store", tmp_path / "store"
    options = "--slide", "F2", "--um-per-px", 0.55, "--set", "analysis.stain=feulgen"
    papscan("analyze", tmp_path / "field.tif", *options, *store)
    [slide] = json.loads(papscan("slides", *store, "--format", "json"))
    assert (slide["status"], slide["flagged"]) == ("unfamiliar", 0)
    with pytest.raises(InputError, match=reason):
        papscan("dna", "F2", *store)


def test_a_missing_tile_does_not_hide_why_the_index_is_withheld():
    tile = ScreenedTile(1, Transform(), 1000, 1000, True, {"white_level": 255}, nuclei(100))
    findings = Findings([tile], 2, [("tile 2", "not taken")])
    summary = summarize(findings, Recipe.load(AnalysisSettings(stain="feulgen")))
    assert summary.status is Status.INCOMPLETE
    assert summary.notes[0] == "tile 2: not taken."
    assert "saturated" in summary.notes[1]
