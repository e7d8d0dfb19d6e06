"""Each query, against filtering and sorting the plain listings in Python."""

from datetime import date, timedelta

import pytest

from scanner.store.cells import CellFilter, list_cells
from scanner.store.database import Store
from scanner.store.terms import Verdict
from scanner.store.verdicts import give_verdict, place_of_cell
from scanner.vocabulary import Kind
from scanner.workflows.reanalysis import reanalyze
from scanner.workflows.scanning import scan_slide


@pytest.fixture(scope="module")
def lab(tmp_path_factory, tiny_profile):
    """Two slides with overlaps, one of which has an older run that no query may show."""
    with pytest.MonkeyPatch.context() as patch, Store(tmp_path_factory.mktemp("lab")) as store:
        patch.setenv("PAPSCAN_HOME", str(tmp_path_factory.mktemp("home")))
        for barcode in "AB":
            scan_slide(store, tiny_profile("simulator.specimen.abnormal_share=0.5"), barcode)
        for cell in list(list_cells(store, "A"))[:6:2]:
            give_verdict(store, place_of_cell(store, cell.cell), Verdict.BENIGN, "ann")
        reanalyze(store, ["A"])
        yield store


QUERIES = [
    ({}, lambda cell: True),
    ({"flagged": True}, lambda cell: cell.flagged),
    ({"kind": Kind.LYMPHOCYTE}, lambda cell: cell.kind == "lymphocyte"),
    ({"flagged": True, "min_area_um2": 30}, lambda cell: cell.flagged and cell.area_um2 >= 30),
    ({"max_score": 0.2, "max_area_um2": 50}, lambda c: c.score <= 0.2 and c.area_um2 <= 50),
    ({"verdict": Verdict.BENIGN}, lambda cell: cell.verdict == "benign"),
]


@pytest.mark.parametrize("top", [None, 2])
@pytest.mark.parametrize("barcode", ["A", None])
@pytest.mark.parametrize(("only", "keeps"), QUERIES)
def test_a_query_gives_the_matching_cells_in_order(lab, only, keeps, barcode, top):
    every = [cell for name in barcode or "AB" for cell in list_cells(lab, name)]
    expected = sorted(filter(keeps, every), key=lambda cell: -cell.score)[:top]
    assert expected
    assert list(list_cells(lab, barcode, CellFilter(top=top, **only))) == expected


def test_slides_are_chosen_by_their_day(lab):
    before, after = (date.today() + timedelta(days) for days in (-2, 2))
    assert list(list_cells(lab, None, CellFilter(since=before, until=after, top=1)))
    assert not list(list_cells(lab, None, CellFilter(since=after)))
    assert not list(list_cells(lab, None, CellFilter(until=before)))
