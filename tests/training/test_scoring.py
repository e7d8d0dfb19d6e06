from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from scanner.training import scoring
from scanner.training.datasets import Coverage, Field, assign_members
from scanner.training.evaluation import choose_threshold
from scanner.training.figures import over_groups, proportion


def scored(points, labels, found, scores, group="a", coverage=Coverage.ALL_NUCLEI, **more):
    """Everything lies along a line, at 1 um a pixel."""
    points_px, xy_px = (np.column_stack([xs, np.zeros(len(xs))]) for xs in (points, found))
    field = Field(Path(group), 1, group, coverage, points_px, np.array(labels, int), **more)
    return scoring.Scored(field, xy_px, np.array(scores, float), np.ones(len(scores), bool))


@given(st.integers(0, 1000))
def test_with_every_nucleus_found_the_figures_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    labels, scores, xs = (
        np.append([0, 1], rng.integers(2, size=40)),
        rng.random(42),
        np.arange(42) * 50,
    )
    results = [scored(xs, labels, xs + 2, scores)]
    assert scoring.average_precision(results) == pytest.approx(
        average_precision_score(labels, scores)
    )
    assert scoring.within_field_auc(results) == pytest.approx(roc_auc_score(labels, scores))


def test_a_second_detection_is_a_false_flag_and_an_unfound_nucleus_a_miss():
    results = [scored([0, 100, 200], [1, 1, 1], [1, 2, 105, 207], [0.9, 0.8, 0.7, 0.6])]
    assert scoring.average_precision(results) == pytest.approx((1 + 2 / 3) / 3)
    assert scoring.recall_at_precision(results) == pytest.approx(1 / 3)
    assert scoring.precision_at_threshold(results, 0.75) == 0.5
    assert scoring.detection_f(results) == pytest.approx(2 * 2 / (4 + 3))


@pytest.mark.parametrize("unknown", [{"labelled_width_px": 50}, {"coverage": Coverage.SOME}])
def test_where_nobody_looked_nothing_is_wrong(unknown):
    assert scoring.average_precision([scored([0], [1], [0, 99], [0.5, 0.9])]) == 0.5
    assert scoring.average_precision([scored([0], [1], [0, 99], [0.5, 0.9], **unknown)]) == 1


def test_the_threshold_keeps_its_stated_rate():
    tops = np.linspace(0.5, 0.99, 200)
    fields = [scored([], [], [0, 50], [top, top - 0.001]) for top in tops]
    assert (tops >= choose_threshold(fields, 0.02)).sum() == 4


def test_intervals_count_groups_not_fields():
    def width(groups):
        results = [scored([0], [1], [0], [n % 2], group=str(n % groups)) for n in range(60)]
        (figure,) = over_groups(results, {"": lambda some: scoring.recall_at_threshold(some, 0.5)})
        assert figure.value == 0.5
        return figure.high - figure.low

    assert width(6) > 2 * width(60)


def test_ten_of_ten_is_not_certainty():
    assert proportion("", 10, 10)[0].low == pytest.approx(0.7225, abs=1e-3)  # Wilson's, by hand


def test_folds_share_out_the_abnormal_groups():
    fields = [scored([0], [n < 3], [], [], group=str(n)).field for n in range(9)]
    members = assign_members(fields)
    assert {members[group] for group in "012"} == {1, 2, 3}
