"""`papscan slides` and `papscan cells`, as a script that reads them would."""

import csv
import io
import json

import pytest

from scanner.store.database import Store
from scanner.store.scans import create_scan
from scanner.tiles import Site
from scanner.workflows.scanning import scan_slide

FORMULA = "=1+1 é"


@pytest.fixture(scope="module")
def store(tmp_path_factory, tiny_profile):
    folder = tmp_path_factory.mktemp("lab") / "mes lames étudiées"
    with pytest.MonkeyPatch.context() as patch, Store(folder) as opened:
        patch.setenv("PAPSCAN_HOME", str(folder.parent))
        for barcode, share in (("007", 0), (FORMULA, 0.3)):
            scan_slide(opened, tiny_profile(f"simulator.specimen.abnormal_share={share}"), barcode)
        create_scan(opened, "cut short", [Site(1, 0, 0)])
    return folder


@pytest.fixture(scope="module")
def listed(papscan, store):
    def rows(*words):
        done = papscan(*words, "--store", store, "--format", "json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return rows


@pytest.fixture(scope="module")
def slides(listed):
    return {row["slide"]: row for row in listed("slides")}


@pytest.fixture(scope="module")
def cells(listed):
    return listed("cells", FORMULA)


def test_the_abnormal_slide_comes_first_and_barcodes_stay_text(slides):
    assert next(iter(slides)) == FORMULA
    assert slides.keys() == {FORMULA, "007", "cut short"}
    assert slides[FORMULA]["priority"] > slides["007"]["priority"]
    assert slides["cut short"]["status"] == "incomplete"


def test_the_counts_of_a_slide_are_those_of_its_cells(slides, cells):
    slide = slides[FORMULA]
    assert slide["simulated"] is True
    assert slide["cells"] == len(cells) == len({cell["cell"] for cell in cells})
    assert slide["epithelial"] == sum(cell["kind"] == "epithelial" for cell in cells)
    assert slide["flagged"] == sum(cell["flagged"] is True for cell in cells) > 0


def test_cells_come_highest_score_first(cells):
    scores = [cell["score"] for cell in cells]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] < scores[0] <= 1


def test_filters_keep_the_order(listed, cells):
    assert listed("cells", FORMULA, "--flagged") == [cell for cell in cells if cell["flagged"]]
    leukocytes = [cell for cell in cells if cell["kind"] == "neutrophil"]
    assert listed("cells", FORMULA, "--kind", "neutrophil", "--top", 3) == leukocytes[:3]


def test_csv_holds_the_same_cells_and_no_formula(papscan, store, cells):
    text = papscan("cells", FORMULA, "--store", store, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [int(row["cell"]) for row in rows] == [cell["cell"] for cell in cells]
    assert {row["flagged"] for row in rows} == {"true", "false"}
    assert not rows[0]["slide"].startswith("=")


@pytest.mark.parametrize("words", [["--help"], ["slides"], ["cells", "007", "--top", "30"]])
def test_a_listing_loads_nothing_heavy(papscan, store, words, monkeypatch):
    monkeypatch.setenv("PAPSCAN_STORE", str(store))
    done = papscan(*words, python_options=["-X", "importtime"])
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in loaded
    assert not loaded & {"numpy", "cv2", "numba", "alembic", "fastapi"}


def test_an_unknown_slide_gets_one_message(papscan, store):
    done = papscan("cells", "7", "--store", store)
    assert (done.returncode, done.stdout) == (1, "")
    assert len(done.stderr.splitlines()) == 1
    assert "'7'" in done.stderr


def test_listing_an_absent_store_makes_none(papscan, tmp_path):
    done = papscan("slides", "--store", tmp_path / "absent", "--format", "json")
    assert json.loads(done.stdout) == []
    assert not (tmp_path / "absent").exists()
