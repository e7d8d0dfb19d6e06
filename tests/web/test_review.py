"""The worklist, the gallery, verdicts and queries, through the API."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
import shapely
from PIL import Image
from sqlalchemy import update
from typer.testing import CliRunner

from scanner import cli
from scanner.profile.analysis import AnalysisSettings
from scanner.screening.recipe import Recipe
from scanner.store import runs
from scanner.store.labels import training_labels
from scanner.store.pictures import open_mosaic
from scanner.store.schema.base import now
from scanner.store.schema.glass import scans
from scanner.store.schema.results import summaries
from scanner.store.tiles import current_tiles
from scanner.workflows.importing import analyze_images
from scanner.workflows.screening import finish_run, screen_run


def listed(person, **query):
    return [item["slide"] for item in person.http.post("/worklist", json=query).json()["slides"]]


def said(card):
    return [(given["person"], given["verdict"]) for given in card["verdicts"]]


def grey(jpeg):
    return np.asarray(Image.open(io.BytesIO(jpeg)).convert("L"), float)


def bare_glass(person, card):
    """A position near the card that is far from every nucleus."""
    x_um, y_um = card["x_um"], card["y_um"]
    nuclei = shapely.MultiPoint(
        [c for one in outlines(person, card, 80) for c in one["corners_um"]]
    )
    extent = person.get(f"/scans/{card['scan']}/view", run=card["run"])
    inward = 1 if y_um < extent["top_um"] + 100 else -1
    near = [(x_um, y_um + inward * step) for step in range(15, 70, 3)]
    x_um, y_um = max(near, key=lambda point: nuclei.distance(shapely.Point(point)))
    return {"run": card["run"], "x_um": x_um, "y_um": y_um}


def outlines(person, card, reach_um):
    x_um, y_um = card["x_um"], card["y_um"]
    across = {"left_um": x_um - reach_um, "right_um": x_um + reach_um}
    down = {"top_um": y_um - reach_um, "bottom_um": y_um + reach_um}
    return person.get(f"/scans/{card['scan']}/outlines", run=card["run"], **across, **down)


def test_the_worklist_is_by_urgency_and_no_scant_slide_sinks(store, pat):
    with store.write() as db:
        for run, priority in (1, 0.9), (2, 0.3), (3, 0.1):
            db.execute(update(summaries).where(summaries.c.run_id == run).values(priority=priority))
        db.execute(update(scans).where(scans.c.id == 1).values(started_at=now() - timedelta(3)))
    assert listed(pat) == ["SIM", "P2", "P1"]
    assert pat.post("/worklist")["slides"][0]["days_waiting"] == 3
    assert listed(pat, search="muller ZOE") == ["P2", "P1"]
    assert listed(pat, search="%") == []
    assert listed(pat, status="complete") == ["P1"]
    pat.sign(2, "LSIL")
    assert (listed(pat), listed(pat, stages=["signed"])) == (["SIM", "P2"], ["P1"])
    (earlier,) = pat.get("/slides/3")["patient_slides"]
    assert (earlier["slide"], earlier["report"]["category"]) == ("P1", "LSIL")


def test_the_gallery_grows_without_reordering(pat):
    first, more = (pat.get("/slides/1/gallery", count=count) for count in (30, 60))
    assert more[:30] == first
    assert len({card["cell"] for card in more}) == 60
    assert first[0]["score"] == max(card["score"] for card in more)


def test_picture_viewer_and_outline_agree_on_where_a_nucleus_is(pat):
    (card, *_) = pat.post("/cells", slide="SIM", kind="epithelial", min_area_um2=60)
    card = pat.get(f"/slides/1/cells/{card['cell']}")
    picture = grey(pat.get(f"/tiles/{card['tile']}/picture", x_px=card["x_px"], y_px=card["y_px"]))
    assert picture[115:125, 115:125].mean() < np.median(picture) - 30

    extent = pat.get("/scans/1/view", run=1)
    squares = [
        [grey(pat.get(f"/scans/1/view/0/{x}/{y}", run=1)) for x in range(5)] for y in range(5)
    ]
    x_px, y_px = (
        round((card[f"{axis}_um"] - extent[edge]) / extent["um_per_px"])
        for axis, edge in (("x", "left_um"), ("y", "top_um"))
    )
    halved = grey(pat.get("/scans/1/view/1/1/0", run=1))
    expected = np.block(squares)[:512, 512:1024].reshape(256, 2, 256, 2).mean(axis=(1, 3))
    assert np.abs(halved - expected).mean() < 2
    in_viewer = np.block(squares)[y_px - 3 : y_px + 3, x_px - 3 : x_px + 3]
    assert in_viewer.mean() == pytest.approx(picture[115:125, 115:125].mean(), abs=10)

    (outline,) = [one for one in outlines(pat, card, 20) if one["cell"] == card["cell"]]
    assert shapely.Polygon(outline["corners_um"]).contains(
        shapely.Point(card["x_um"], card["y_um"])
    )


@pytest.mark.parametrize("level", [0, 1])
def test_viewer_tiles_join_into_the_picture_that_is_exported(store, level):
    whole = open_mosaic(store, 1, 1).region(0, 0, 512, 512, 2**level)
    mosaic, starts = open_mosaic(store, 1, 1), range(0, 512, 128)
    rows = [np.hstack([mosaic.region(x, y, 128, 128, 2**level) for x in starts]) for y in starts]
    assert np.abs(np.vstack(rows).astype(int) - whole).mean() < 0.05


def test_verdicts_are_only_added_and_undo_is_one_too(pat):
    cell = pat.get("/slides/2/gallery")[0]["cell"]
    pat.post("/verdicts", cell=cell, verdict="abnormal", grade="HSIL")
    pat.post("/verdicts", 400, cell=cell, verdict="benign", grade="HSIL")
    pat.post("/verdicts", cell=cell, verdict="benign")
    history = pat.post("/verdicts", cell=cell, verdict=None)["history"]
    assert [(given["verdict"], given["grade"]) for given in history] == [
        ("abnormal", "HSIL"),
        ("benign", None),
        ("withdrawn", None),
    ]
    assert all(given["person"] == "pat" and given["given_at"] for given in history)
    assert said(pat.get("/slides/2/gallery")[0]) == []


def test_two_reviewers_at_once_keep_both_their_words(pat, paul):
    cells = [card["cell"] for card in pat.get("/slides/1/gallery", count=10)]

    def review(person, verdict):
        for cell in cells:
            person.post("/verdicts", cell=cell, verdict=verdict)

    with ThreadPoolExecutor() as pool:
        list(pool.map(review, (pat, paul), ("benign", "abnormal")))
    judged = pat.get("/slides/1/gallery", show="judged")
    assert [said(card) for card in judged] == [[("paul", "abnormal"), ("pat", "benign")]] * 10


def test_verdicts_and_missed_cells_outlive_a_new_analysis_and_a_new_scan(store, pat):
    card = pat.get("/slides/2/gallery")[0]
    pat.post("/verdicts", cell=card["cell"], verdict="abnormal")
    mark = bare_glass(pat, card)
    pat.post("/verdicts", mark=mark, verdict="abnormal", grade="LSIL")
    pat.post("/verdicts", 400, mark=mark | {"x_um": 1e6}, verdict="abnormal")

    run = runs.start_run(store, card["scan"], Recipe.load(AnalysisSettings()))
    screen_run(store, run)
    finish_run(store, run)
    missed, found = pat.get("/slides/2/gallery")[:2]
    assert missed["cell"] is None
    assert (missed["x_um"], missed["y_um"]) == pytest.approx((mark["x_um"], mark["y_um"]), abs=0.5)
    assert (found["run"], said(found)) == (run, [("pat", "abnormal")])

    analyze_images(store, [store.folder / current_tiles(store, 1)[0].path], "P1", 0.55, rescan=True)
    cards = pat.get("/slides/2/gallery")
    assert [one["scan"] for one in cards[:3]] == [card["scan"], card["scan"], 4]


def test_training_gets_the_latest_definite_verdicts_grouped_by_patient(store, pat, paul):
    changed, doubted, undone = (card["cell"] for card in pat.get("/slides/2/gallery", count=3))
    other_slide, simulated = (pat.get(f"/slides/{n}/gallery")[0]["cell"] for n in (3, 1))
    for person, cell, verdict in [
        (pat, changed, "benign"),
        (paul, changed, "abnormal"),
        (pat, doubted, "unsure"),
        (pat, undone, "benign"),
        (pat, undone, None),
        (pat, other_slide, "not-a-cell"),
        (pat, simulated, "abnormal"),
    ]:
        person.post("/verdicts", cell=cell, verdict=verdict)
    labels = training_labels(store)
    assert [label.verdict for label in labels] == ["abnormal", "not-a-cell"]
    assert labels[0].group == labels[1].group


@pytest.mark.parametrize(
    "query",
    [
        {"kind": "epithelial", "min_area_um2": 40, "max_score": 0.9},
        {"verdict": "benign", "since": "2000-01-01"},
    ],
)
def test_a_query_its_csv_and_the_command_agree(store, pat, query):
    pat.post("/verdicts", cell=pat.get("/slides/3/gallery")[0]["cell"], verdict="benign")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in query.items()]
    printed = CliRunner().invoke(
        cli.app, ["cells", f"--store={store.folder}", "--format=json", *options]
    )
    expected = [row["cell"] for row in json.loads(printed.stdout)]
    saved = csv.DictReader(io.StringIO(pat.post("/cells.csv", **query).decode("utf-8-sig")))
    assert expected
    assert [row["cell"] for row in pat.post("/cells", top=2000, **query)] == expected
    assert [int(row["cell"]) for row in saved] == expected


def test_a_misspelt_or_impossible_filter_is_refused(pat):
    assert "min scores" in pat.post("/cells", 422, min_scores=0.5)["cause"]
    assert "Swap" in pat.post("/cells", 400, min_score=0.9, max_score=0.1)["remedy"]


def test_exports_name_no_patient_and_leave_nothing_behind(store, pat):
    before = set(store.folder.iterdir())
    files = {
        end: pat.get(f"/slides/2/export/{end}") for end in ("ome.tif", "tif", "geojson", "csv")
    }
    assert b"PhysicalSizeX" in files["ome.tif"]
    assert len(json.loads(files["geojson"])["features"]) == pat.get("/slides/2")["result"]["cells"]
    assert not any("Müller".encode() in data for data in files.values())
    assert set(store.folder.iterdir()) == before
