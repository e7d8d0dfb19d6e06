"""Quinlan's C4.5 (release 8) for continuous attributes, as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from scanner.classifiers.tree import LEAF, Tree

_MAX_DEPTH = 200  # far beyond any useful tree, and within Python's recursion limit
_TIE = 1e-9
_PRUNING_SLACK = 0.1  # of one case: C4.5 takes the simpler tree when it is nearly as good


class C45Classifier(ClassifierMixin, BaseEstimator):
    """A decision tree grown by gain ratio and pruned by its pessimistic error.

    Parameters
    ----------
    min_cases : float
        The least weight on each side of a test: C4.5's `-m`.
    confidence : float or None
        C4.5's `-c`, as a fraction. Lower values prune harder; None does not prune.

    Attributes
    ----------
    tree_ : Tree
        The fitted tree, which needs only numpy to predict.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "min_cases": [Interval(Real, 0, None, closed="neither")],
        "confidence": [Interval(Real, 0, 0.5, closed="right"), None],
    }

    def __init__(self, min_cases: float = 2, confidence: float | None = 0.25) -> None:
        self.min_cases = min_cases
        self.confidence = confidence

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A case of weight 2 counts as two cases."""
        self._validate_params()
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        weights = _check_sample_weight(sample_weight, values, ensure_non_negative=True)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        votes = np.eye(len(self.classes_))[classes] * weights[:, None]
        cases = _Cases(values[weights > 0], votes[weights > 0])
        rows = np.arange(len(cases.values))
        root = _Grower(cases, self.min_cases).grow(rows)
        if self.confidence is not None:
            root = _Pruner(cases, self.confidence).prune(root, rows)
        self.tree_ = _flatten(root, cases)
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        leaves = self.tree_.leaves(validate_data(self, X, dtype=np.float64, reset=False))
        cases = self.tree_.cases[leaves]
        return cases / cases.sum(axis=1, keepdims=True)

    def predict(self, X: ArrayLike) -> NDArray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def export_text(self, feature_names: Sequence[str] | None = None) -> str:
        """The tree as C4.5 prints it."""
        check_is_fitted(self)
        if feature_names is None:
            numbered = [f"x{column}" for column in range(self.n_features_in_)]
            feature_names = getattr(self, "feature_names_in_", numbered)
        return self.tree_.text(feature_names, [str(name) for name in self.classes_])


@dataclass(frozen=True)
class _Test:
    """An inner node. A leaf is None: its class follows from the cases that reach it."""

    feature: int
    threshold: float
    below: "_Test | None" = None
    above: "_Test | None" = None


class _Cases(NamedTuple):
    values: NDArray[np.float64]
    votes: NDArray[np.float64]
    """Each case's weight, in the column of its class."""

    def divide(self, rows: NDArray, test: _Test) -> tuple[NDArray, NDArray]:
        is_above = self.values[rows, test.feature] > test.threshold
        return rows[~is_above], rows[is_above]


class _Cut(NamedTuple):
    feature: int
    midpoint: float
    gain: float
    ratio: float


class _Grower:
    def __init__(self, cases: _Cases, min_cases: float) -> None:
        self._cases = cases
        self._min_cases = min_cases
        self._seen = np.sort(cases.values.T)

    def grow(self, rows: NDArray, depth: int = 0) -> _Test | None:
        votes = self._cases.votes[rows].T
        votes = np.ascontiguousarray(votes[votes.any(axis=1)])  # a row for each class still here
        if depth == _MAX_DEPTH or len(votes) < 2:
            return None
        columns = enumerate(self._cases.values[rows].T)
        cuts = [cut for column in columns if (cut := self._best_cut(*column, votes))]
        if not cuts:
            return None
        # The ratio alone would favour lopsided cuts that gain next to nothing.
        mean_gain = sum(cut.gain for cut in cuts) / len(cuts)
        gainful = (cut for cut in cuts if cut.gain >= mean_gain - _TIE)
        best = max(gainful, key=lambda cut: round(cut.ratio / _TIE))
        # A threshold is always a value that occurs in the training set.
        seen = self._seen[best.feature]
        test = _Test(best.feature, seen[np.searchsorted(seen, best.midpoint, "right") - 1])
        sides = (self.grow(side, depth + 1) for side in self._cases.divide(rows, test))
        return _Test(test.feature, test.threshold, *sides)

    def _best_cut(self, feature: int, values: NDArray, votes: NDArray) -> _Cut | None:
        """The cut of greatest gain, less the cost of naming it among all those possible."""
        order = values.argsort()
        values, running = values[order], votes.take(order, axis=1).cumsum(axis=1)
        weights = running.sum(axis=0)
        total = weights[-1]
        least = max(self._min_cases, min(25, 0.1 * total / self._cases.votes.shape[1])) - _TIE
        places = np.flatnonzero(
            (values[:-1] < values[1:]) & (weights[:-1] >= least) & (total - weights[:-1] >= least)
        )
        if not len(places):
            return None
        everything, below = running[:, -1:], running.take(places, axis=1)
        saved = _bits(everything) - _bits(below) - _bits(everything - below)
        best = int(np.argmax(saved >= saved.max() - _TIE))
        gain = (saved[best] - np.log2(len(places))) / total
        if gain <= _TIE:
            return None
        place = places[best]
        split_bits = _bits(np.array([weights[place], total - weights[place]])) / total
        midpoint = min(
            values[place] / 2 + values[place + 1] / 2, np.nextafter(values[place + 1], -np.inf)
        )
        return _Cut(feature, max(midpoint, values[place]), gain, float(gain / split_bits))


def _bits(weights: NDArray) -> NDArray:
    """The total weight times the entropy, of the classes along the first axis."""
    return _times_log(weights.sum(axis=0)) - _times_log(weights).sum(axis=0)


def _times_log(weights: NDArray) -> NDArray:
    return weights * np.log2(np.maximum(weights, _TIE))


class _Pruner:
    def __init__(self, cases: _Cases, confidence: float) -> None:
        self._cases = cases
        self._confidence = confidence

    def prune(self, test: _Test | None, rows: NDArray) -> _Test | None:
        """From the leaves up, swap a subtree for a leaf or its larger branch if that errs less."""
        if test is None:
            return None
        below, above = self._cases.divide(rows, test)
        test = _Test(
            test.feature,
            test.threshold,
            self.prune(test.below, below),
            self.prune(test.above, above),
        )
        votes = self._cases.votes
        larger = test.below if votes[below].sum() >= votes[above].sum() else test.above
        as_leaf, as_branch, as_is = (self._errors(each, rows) for each in (None, larger, test))
        if as_leaf <= min(as_branch, as_is) + _PRUNING_SLACK:
            return None
        return self.prune(larger, rows) if as_branch <= as_is + _PRUNING_SLACK else test

    def _errors(self, test: _Test | None, rows: NDArray) -> float:
        """The errors to expect on new cases: at each leaf, a binomial upper confidence limit."""
        if test is not None:
            below, above = self._cases.divide(rows, test)
            return self._errors(test.below, below) + self._errors(test.above, above)
        weights = self._cases.votes[rows].sum(axis=0)
        total, right = weights.sum(), weights.max()
        return float(total * betaincinv(total - right + 1, right, 1 - self._confidence))


def _flatten(root: _Test | None, cases: _Cases) -> Tree:
    nodes: list[list[Any]] = []

    def add(test: _Test | None, rows: NDArray) -> None:
        node = [LEAF, 0.0, 0, cases.votes[rows].sum(axis=0)]
        nodes.append(node)
        if test is not None:
            below, above = cases.divide(rows, test)
            add(test.below, below)
            node[:3] = test.feature, test.threshold, len(nodes)
            add(test.above, above)

    add(root, np.arange(len(cases.values)))
    return Tree(*map(np.array, zip(*nodes, strict=True)))
