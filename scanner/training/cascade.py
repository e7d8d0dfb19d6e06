"""Fitting the cascade."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from scanner.classifiers.c45 import C45Classifier
from scanner.classifiers.cascade import Cascade, Curve, epithelial_chance
from scanner.classifiers.tree import LEAF, Tree
from scanner.errors import InputError
from scanner.features.names import FEATURES
from scanner.training.examples import UNKNOWN, Examples
from scanner.vocabulary import KINDS

_MISS_WEIGHT = 4.0
"""An abnormal nucleus that the tree calls junk is a miss, which is far the worst of its errors."""
_SMALLEST_LEAF_SHARE = 1 / 600
_CONFIDENCE = 0.1
_INVERSE_PENALTY = 0.03
_LEAST_WEIGHT = 0.5
_COLOUR = ("redness", "yellowness")
"""They tell blood from nuclei; but given them, the LR would learn which lab stained a slide."""
_KNOT_QUANTILES = (0.02, 0.2, 0.5, 0.8, 0.98)
_MOST_OF_A_KIND = 15_000


def fit_cascade(examples: Examples, features: Sequence[str] = FEATURES) -> Cascade:
    """Fit both levels on some of the features. The result still takes rows of all of them."""
    if not {0, 1} <= set(np.unique(examples.abnormal)):
        raise InputError(
            "The labelled images hold no abnormal nucleus, or nothing else.",
            "Label both normal and abnormal nuclei.",
        )
    tree = _fit_tree(examples, np.array([FEATURES.index(name) for name in features]))
    graded = Examples(*(column[examples.abnormal != UNKNOWN] for column in examples))
    colourless = [name for name in features if name not in _COLOUR]
    return Cascade(FEATURES, tree, *_fit_curves(graded, tree, colourless))


def _fit_tree(examples: Examples, columns: NDArray) -> Tree:
    rows, weights = _thin_out(examples.kind)
    weights[examples.abnormal[rows] == 1] *= _MISS_WEIGHT
    c45 = C45Classifier(max(2, _SMALLEST_LEAF_SHARE * weights.sum()), _CONFIDENCE)
    tree = c45.fit(examples.features[rows][:, columns], examples.kind[rows], weights).tree_
    cases = np.zeros((len(tree.cases), len(KINDS)))
    cases[:, c45.classes_] = tree.cases
    feature = np.where(tree.feature == LEAF, LEAF, columns[tree.feature])
    return Tree(feature, tree.threshold, tree.above, cases)


def _thin_out(kind: NDArray) -> tuple[NDArray, NDArray]:
    """Few enough rows of each kind, and weights that give a common kind back part of its lead."""
    rng = np.random.default_rng(0)
    kinds = [np.flatnonzero(kind == index) for index in range(len(KINDS))]
    rows = np.concatenate([rng.permutation(each)[:_MOST_OF_A_KIND] for each in kinds])
    counts = np.array([len(each) for each in kinds])
    return rows, np.sqrt(np.maximum(counts / _MOST_OF_A_KIND, 1))[kind[rows]]


def _fit_curves(
    examples: Examples, tree: Tree, features: Sequence[str]
) -> tuple[float, dict[str, Curve]]:
    """LR on a linear spline of each feature, since both extremes of most are suspect.

    Each object counts by the chance that the tree gives it of being epithelial, so the LR also
    learns the leukocytes and junk that the tree lets through.
    """
    weights = epithelial_chance(tree)[tree.leaves(examples.features)]
    # Most objects weigh next to nothing, so a few of them, weighed up, stand for the rest.
    least = np.where(examples.abnormal == 1, 0, _LEAST_WEIGHT)
    used = np.random.default_rng(0).random(len(weights)) * least < weights
    values = {name: examples.features[used, FEATURES.index(name)] for name in features}
    weights = np.maximum(weights, least)[used]
    knots = {name: _knots(column, weights) for name, column in values.items()}
    ramps = [_ramps(values[name], knots[name]) for name in features]
    fitted = LogisticRegression(C=_INVERSE_PENALTY, solver="newton-cholesky")
    fitted.fit(np.hstack(ramps), examples.abnormal[used], weights)

    intercept, curves = float(fitted.intercept_[0]), {}
    rises = np.split(fitted.coef_[0], np.cumsum([each.shape[1] for each in ramps])[:-1])
    for name, ramp, rise in zip(features, ramps, rises, strict=True):
        average = float(np.average(ramp @ rise, weights=weights))
        intercept += average
        log_odds = np.append(0, rise.cumsum()) - average
        curves[name] = Curve(knots[name].tolist(), log_odds.round(4).tolist())
    return round(intercept, 4), curves


def _knots(values: NDArray, weights: NDArray) -> NDArray:
    quantiles = np.quantile(values, _KNOT_QUANTILES, weights=weights, method="inverted_cdf")
    return np.unique([float(f"{knot:.4g}") for knot in quantiles])


def _ramps(values: NDArray, knots: NDArray) -> NDArray:
    """A column for each span between knots, which rises across it from 0 to 1."""
    return np.clip((values[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
