import math

import pytest

from scanner.errors import NotFoundError
from scanner.store.cells import list_cells
from scanner.store.database import Store
from scanner.workflows.explaining import explain_cell
from scanner.workflows.scanning import scan_slide


def test_a_stored_cell_explains_itself(tmp_path, tiny_profile):
    with Store(tmp_path) as store:
        scan_slide(store, tiny_profile("analysis.second_look=false"), "A")
        top = next(iter(list_cells(store, "A")))
        why = explain_cell(store, top.cell)
        with pytest.raises(NotFoundError):
            explain_cell(store, 10**9)
    assert why.cascade_score == pytest.approx(top.score, abs=1e-3)
    assert why.path
    pushes = [abs(driver.log_odds) for driver in why.drivers]
    assert pushes == sorted(pushes, reverse=True)
    reach_um = max(math.hypot(*corner) for corner in why.outline_um)
    assert 0.7 < reach_um / math.sqrt(why.area_um2.value / math.pi) < 3
