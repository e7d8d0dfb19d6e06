import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import directed_hausdorff
from sklearn.metrics import cohen_kappa_score

from scanner.classifiers.cell_methods import CellMethod
from scanner.training.cells.fitting import Task
from scanner.training.cells.folds import make_folds
from scanner.training.cells.labelled import Described
from scanner.training.cells.metrics import grading, overlap
from scanner.training.studies.ihlow import score_regions, voronoi
from scanner.training.studies.splits import both_ways, classes_of

CLASSES = {"a": "a", "b": "b"}


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=2), st.integers(2, 12))
def test_each_row_is_scored_once_and_apart_from_its_group(rows, count):
    labels, groups = np.array(rows).T
    folds = make_folds(labels, groups, count)
    assert len(folds) == min(count, len(set(groups)))
    assert sorted(np.concatenate([score for _, score in folds])) == list(range(len(rows)))
    for fit, score in folds:
        assert len(score) == len(rows) - len(fit) > 0
        assert not set(groups[fit]) & set(groups[score])


def test_folds_share_out_each_class():
    labels = np.repeat([0, 1], [10, 40])
    for _, score in make_folds(labels, np.arange(50), 5):
        assert np.bincount(labels[score]).tolist() == [2, 8]


def test_only_the_random_split_rewards_recognising_the_patient():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(40), 10)
    rows = rng.random((40, 9))[patients] + rng.normal(0, 0.01, (400, 9))
    cells = Described(rows, np.array(["a", "b"])[patients % 2], patients)
    calls = both_ways(Task(CellMethod.CHANKONG_KNN, CLASSES), cells, 5)
    assert np.mean(np.equal(*calls["random"])) > 0.99
    assert np.mean(np.equal(*calls["grouped"])) < 0.7


def test_a_cell_that_cannot_be_measured_still_counts():
    diagnoses = np.repeat(["a", "b"], [20, 10])
    rows = np.random.default_rng(0).normal(1 + (diagnoses == "b")[:, None], 0.01, (30, 9))
    rows[-1] = np.nan
    cells = Described(rows, diagnoses, np.arange(30))
    _, called = both_ways(Task(CellMethod.CHANKONG_LDA, CLASSES), cells, 3)["grouped"]
    assert called.tolist() == [*diagnoses[:-1], "a"]


def test_the_measures_give_chankongs_figures_from_its_own_confusion_matrix():
    counts = [
        [68, 3, 2, 0, 0, 0, 1],
        [1, 62, 4, 0, 1, 1, 1],
        [0, 3, 91, 1, 0, 1, 2],
        [0, 0, 1, 173, 1, 7, 0],
        [1, 1, 0, 1, 139, 3, 1],
        [0, 0, 1, 2, 3, 189, 2],
        [0, 0, 3, 2, 4, 3, 138],
    ]
    classes = classes_of(7)
    truth, called = (
        np.repeat(np.take(classes, each), np.ravel(counts)) for each in np.indices((7, 7))
    )
    assert grading(truth, called, classes) == {
        "accuracy": pytest.approx(0.9378, abs=5e-5),
        "sensitivity": pytest.approx(0.9896, abs=5e-5),
        "specificity": pytest.approx(0.9669, abs=5e-5),
        "spearman": pytest.approx(0.94, abs=0.01),
        "kappa": pytest.approx(cohen_kappa_score(truth, called)),
        "weighted_kappa": pytest.approx(0.93, abs=0.005),
    }


def test_overlap_of_two_boxes():
    found, reference = np.zeros((2, 20, 20), bool)
    found[:10, :10] = reference[:5, 4:20] = True
    points = np.argwhere(found), np.argwhere(reference)
    assert overlap(found, reference) == pytest.approx(
        {
            "precision": 30 / 100,
            "recall": 30 / 80,
            "zsi": 60 / 180,
            "error_percent": 30,
            "hausdorff_px": max(directed_hausdorff(*each)[0] for each in (points, points[::-1])),
        }
    )


def test_each_voronoi_region_has_its_own_accuracy():
    regions = voronoi(np.array([[2.0, 5.0], [17.0, 5.0]]), (10, 20))
    found, reference = np.zeros((2, 10, 20), bool)
    reference[4:6, 1:3] = reference[4:6, 16:18] = found[4:6, 1:3] = found[0, 10:] = True
    assert score_regions(found, reference, regions).tolist() == [[1, 1], [0.86, 0]]
