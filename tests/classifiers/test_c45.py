"""C4.5, against cases worked by hand and scikit-learn's checks."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from scanner.classifiers.c45 import C45Classifier


def fit(rows, labels, weights=None, **settings):
    return C45Classifier(**settings).fit(np.reshape(rows, (len(labels), -1)), labels, weights)


def from_counts(counts):
    """Rows and labels from {(row, label): how many}."""
    cases = [case for case, count in counts.items() for _ in range(count)]
    return [row for row, _ in cases], [label for _, label in cases]


@parametrize_with_checks([C45Classifier()])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_quinlans_sunny_days():
    """The threshold is a value that occurs, not the midpoint of 77.5."""
    tree = fit([70, 90, 85, 95, 70], ["play", "stay", "stay", "stay", "play"])
    assert tree.export_text(["humidity"]) == (
        "humidity <= 70: play (2.0/0.0)\nhumidity > 70: stay (3.0/0.0)"
    )


def test_it_prefers_the_gain_ratio_where_cart_takes_the_gain():
    """x0 gains 0.278 bits by an even cut. x1 gains 0.236, but its cut costs 0.722: 0.328 a bit.

    x2 gains 0.029, which brings the mean gain below that of x1.
    """
    ones_of_50 = [(40, 20, 20), (10, 0, 30)]  # for each class, in each column
    rows = np.vstack([np.arange(50)[:, None] < ones for ones in ones_of_50])
    labels = [0] * 50 + [1] * 50
    cart = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(rows, labels)
    assert cart.tree_.feature[0] == 0
    assert fit(rows, labels, confidence=None).tree_.feature[0] == 1
    # Without x2, the gain of x1 is below the mean, which rules it out.
    assert fit(rows[:, :2], labels, confidence=None).tree_.feature[0] == 0


def test_a_cut_must_pay_for_being_chosen_among_many():
    """The cut in the middle saves 1.51 bits, but naming one of 3 places costs 1.58."""
    labels = [0, 0, 1, 0, 1, 0, 1, 1]
    assert len(fit(range(8), labels, min_cases=3, confidence=None).tree_.feature) == 1
    assert len(fit([0] * 4 + [1] * 4, labels, min_cases=3, confidence=None).tree_.feature) == 3


@pytest.mark.parametrize(("odd_ones", "nodes"), [(1, 1), (2, 3)])
def test_pruning_weighs_pessimistic_errors(odd_ones, nodes):
    """The binomial limit at 25% expects 7.81 errors of a leaf with 6 wrong in 15.

    Beside it, 1 wrong in 3 makes 9.83 in all: within 0.1 of one merged leaf's 9.92, so it goes.
    With 0 wrong in 3 it makes 8.92 against 10.88, and stays.
    """
    counts = {(0, "a"): 9, (0, "b"): 6, (1, "a"): 2 - odd_ones, (1, "b"): odd_ones + 1}
    rows, labels = from_counts(counts)
    assert len(fit(rows, labels, confidence=None).tree_.feature) == 3
    assert len(fit(rows, labels).tree_.feature) == nodes


def test_pruning_removes_noise_and_keeps_the_rule():
    rng = np.random.default_rng(0)
    rows = rng.random((1500, 4)).round(1)
    truth = (rows[:, 0] > 0.45) & (rows[:, 1] > 0.25)
    labels = truth ^ (rng.random(1500) < 0.15)
    pruned = fit(rows, labels, confidence=0.1)
    assert len(fit(rows, labels, confidence=None).tree_.feature) > 10
    assert len(pruned.tree_.feature) == 5
    assert np.array_equal(pruned.predict(rows), truth)


def test_a_heavier_class_wins_the_mixed_leaf():
    rows, labels = from_counts({(0, 0): 20, (1, 0): 12, (1, 1): 8})
    assert fit(rows, labels).predict([[1]]) == 0
    assert fit(rows, labels, 1 + 3 * np.array(labels)).predict([[1]]) == 1


def test_the_print_nests_and_counts_errors():
    counts = {((0, 0), "a"): 20, ((0, 1), "a"): 20, ((1, 0), "b"): 9, ((1, 0), "a"): 1}
    tree = fit(*from_counts(counts | {((1, 1), "c"): 10}))
    assert tree.export_text(["size", "stain"]).splitlines() == [
        "size <= 0: a (40.0/0.0)",
        "size > 0",
        "|   stain <= 0: b (10.0/1.0)",
        "|   stain > 0: c (10.0/0.0)",
    ]
