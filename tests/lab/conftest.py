import json
import shutil

import pytest
from PIL import Image

from scanner.store.barcodes import slide_id_of
from scanner.store.cells import list_cells
from scanner.store.database import Store
from scanner.store.reports import add_report
from scanner.store.terms import Grade, Verdict
from scanner.store.verdicts import give_verdict, place_of_cell
from scanner.workflows.importing import analyze_images
from tests.docs.conftest import reader  # noqa: F401
from tests.lab.drawing import CASCADE_ALONE, UM_PER_PX, field


@pytest.fixture(scope="session")
def _empty_store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("empty")) as store:
        return store.folder


@pytest.fixture
def store(_empty_store, tmp_path_factory, monkeypatch):
    """The one that the command line uses too."""
    folder = shutil.copytree(_empty_store, tmp_path_factory.mktemp("lab") / "store")
    monkeypatch.setenv("PAPSCAN_STORE", str(folder))
    with Store(folder) as opened:
        yield opened


@pytest.fixture
def papscan(reader, store):  # noqa: F811
    """Run a command in the test's own folder."""
    return reader.run


@pytest.fixture
def listing(papscan):
    def rows(*words):
        outcome = papscan(*words, "--format", "json")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return rows


@pytest.fixture
def analyze(papscan, listing):
    """Import a slide, which must succeed, and list its cells."""

    def cells(*words, slide="A"):
        outcome = papscan("analyze", *words, "--slide", slide, CASCADE_ALONE)
        assert outcome.status == 0, outcome.err
        return listing("cells", slide)

    return cells


@pytest.fixture
def add_slide(store, tmp_path_factory):
    def add(barcode, fields=2):
        folder = tmp_path_factory.mktemp("fields")
        for seed in range(fields):
            Image.fromarray(field(seed)).save(folder / f"{seed}.jpg", quality=95)
        return analyze_images(store, [folder], barcode, UM_PER_PX)

    return add


@pytest.fixture
def sign_as_negative(store):
    def sign(result):
        with store.write() as db:
            row = {"person": "ann", "adequacy": "satisfactory", "category": "NILM", "content": {}}
            add_report(db, slide_id_of(db, result.slide), [], version=1, run_id=result.run, **row)

    return sign


@pytest.fixture
def judge(store):
    """Call a slide's nth cell abnormal, and return it."""

    def call_abnormal(barcode, nth=0):
        cell = list(list_cells(store, barcode))[nth]
        place = place_of_cell(store, cell.cell)
        give_verdict(store, place, Verdict.ABNORMAL, "Dr Okafor", grade=Grade.HSIL)
        return cell

    return call_abnormal
