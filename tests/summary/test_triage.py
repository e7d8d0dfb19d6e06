import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner.profile.analysis import AnalysisSettings
from scanner.screening.recipe import Recipe
from scanner.summary.records import CELL_FIELDS
from scanner.summary.triage import GALLERY_SIZE, gallery, priority, triage
from scanner.vocabulary import KINDS, SUSPICIOUS_PRIORITY, Kind

THRESHOLD = 0.7
slides = st.lists(st.floats(0, 1), min_size=50, max_size=200).map(np.array)


def normal_scores(rng, count):
    """Three in 10,000 pass the threshold, with an exponential tail of log-odds."""
    log_odds = np.log(THRESHOLD / (1 - THRESHOLD)) + 0.5 * (rng.exponential(size=count) - 8.1)
    return 1 / (1 + np.exp(-log_odds))


@given(slides, st.integers(2, 30))
def test_more_of_the_same_cells_leave_the_priority_alone(scores, copies):
    assert priority(np.tile(scores, copies), THRESHOLD) == pytest.approx(
        priority(scores, THRESHOLD)
    )


@given(slides, st.integers(0, 49))
def test_a_worse_cell_never_lowers_the_priority(scores, cell):
    worse = scores.copy()
    worse[cell] = (1 + worse[cell]) / 2
    assert 0 <= priority(scores, THRESHOLD) <= priority(worse, THRESHOLD) <= 1


@pytest.mark.parametrize("count", [500, 100_000])
def test_false_flags_do_not_make_a_slide_suspicious_but_a_few_clear_cells_do(count):
    rng = np.random.default_rng(0)
    normal = [normal_scores(rng, count) for _ in range(20)]
    assert sum(priority(each, THRESHOLD) >= SUSPICIOUS_PRIORITY for each in normal) <= 2
    assert priority(np.append(normal[0], [0.995] * 5), THRESHOLD) > SUSPICIOUS_PRIORITY


def test_an_empty_slide_has_no_priority_and_no_gallery():
    assert priority(np.empty(0), THRESHOLD) == 0
    assert len(gallery(np.empty(0), np.empty((0, 2)))) == 0


def test_one_clump_cannot_fill_the_gallery():
    rng = np.random.default_rng(0)
    scores = np.append(rng.uniform(0.9, 1, 40), rng.uniform(0, 0.9, 200))
    clump_um = 13 * np.argwhere(np.ones((5, 5)))[np.argsort(np.argsort(-scores[:40])) % 25]
    positions_um = np.vstack([clump_um, rng.uniform(500, 20_000, (200, 2))])
    shown = gallery(scores, positions_um)
    assert len(shown) == GALLERY_SIZE
    assert shown[:3].tolist() == np.argsort(-scores)[:3].tolist()
    assert shown[3:].tolist() == (40 + np.argsort(-scores[40:])[:27]).tolist()
    assert len(set(gallery(scores[:40], positions_um[:40]))) == GALLERY_SIZE


def test_a_cell_with_two_nuclei_is_shown_once():
    positions_um = np.array([(0, 0), (7, 0), *((200 * n, 500) for n in range(40))], float)
    assert gallery(np.linspace(1, 0, 42), positions_um).tolist() == [0, *range(2, GALLERY_SIZE + 1)]


@pytest.mark.parametrize(("hidden", "said"), [(0, ""), (60, "partly"), (90, "unsatisfactory")])
def test_inflammation_is_the_share_of_cells_under_leukocytes(hidden, said):
    nuclei_um = np.array([(25 + 200 * (n % 10), 25 + 200 * (n // 10)) for n in range(100)])
    swarms_um = np.repeat(nuclei_um[:hidden], 15, axis=0)
    swarms_um = swarms_um + np.random.default_rng(0).uniform(-20, 20, swarms_um.shape)
    positions_um = np.vstack([nuclei_um, swarms_um, nuclei_um + 100])
    cells = np.zeros(len(positions_um), CELL_FIELDS)
    cells["kind"][100:] = KINDS.index(Kind.NEUTROPHIL)
    result = triage(cells, positions_um, [], Recipe.load(AnalysisSettings(second_look=False)))
    assert result.details["obscured_share"] == hidden / 100
    assert said in "".join(result.notes)
    assert bool(result.notes) == bool(said)
