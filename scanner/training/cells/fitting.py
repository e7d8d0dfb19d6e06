"""Fitting a single-cell method, and scoring it on cells that it never saw."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

from scanner.classifiers.cell_methods import CellMethod
from scanner.classifiers.cell_model import pool
from scanner.errors import InputError
from scanner.jobs import Progress, no_progress
from scanner.training.cells.estimators import candidates
from scanner.training.cells.folds import Fold, make_folds
from scanner.training.cells.labelled import Described

_INNER_FOLDS = 3


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    outputs: tuple[str, ...]
    """The class that each of the estimator's own stands for. Several may stand for one."""

    def predict(self, rows: NDArray) -> NDArray[np.str_]:
        if len(set(self.outputs)) == len(self.outputs):
            return np.array(self.outputs)[self.estimator.predict(rows)]
        classes, chances = pool(self.outputs, self.estimator.predict_proba(rows))
        return classes[chances.argmax(axis=1)]


@dataclass(frozen=True)
class Task:
    method: CellMethod
    classes: Mapping[str, str]
    """The class of each diagnosis."""
    epochs: int = 0
    """For Smear-net."""

    def truth(self, cells: Described) -> NDArray[np.str_]:
        return np.array([self.classes[name] for name in cells.diagnoses])

    def fit(self, cells: Described, progress: Progress = no_progress) -> Fitted:
        """Any parameter is chosen by further folds within these cells."""
        cells = cells.take(cells.usable)
        # Our own method learns the finest classes that it is given: "normal" is not one shape.
        taught = cells.diagnoses if self.method is CellMethod.DINOV2 else self.truth(cells)
        # A class of one cell has no spread.
        kinds, counts = np.unique(taught, return_counts=True)
        kept = np.isin(taught, kinds[counts > 1])
        cells = cells.take(kept)
        _, firsts, numbers = np.unique(taught[kept], return_index=True, return_inverse=True)
        outputs = tuple(self.truth(cells)[firsts].tolist())
        if len(set(outputs)) < 2:
            raise InputError(
                "Leaving patients out for scoring leaves only one class to learn from.",
                "Give cells of each class from more patients.",
            )
        if any(not np.ptp(cells.rows[numbers == each], axis=0).any() for each in set(numbers)):
            raise InputError("A class's pictures are all alike.", "Give different cells.")
        # The papers' networks stop at a set number of steps.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return Fitted(self._fit(cells, numbers, progress), outputs)

    def held_out(
        self, cells: Described, folds: Iterable[Fold], progress: Progress = no_progress
    ) -> NDArray[np.str_]:
        """Each cell's class, by the model of the fold that left it out, or else "".

        A cell in which the method finds nothing still counts: it gets the commonest class.
        """
        truth, usable = self.truth(cells), cells.usable
        called = np.zeros_like(truth)
        for fit, score in folds:
            classes, counts = np.unique(truth[fit], return_counts=True)
            called[score] = classes[counts.argmax()]
            if len(seen := score[usable[score]]):
                called[seen] = self.fit(cells.take(fit), progress).predict(cells.rows[seen])
        return called

    def _fit(self, cells: Described, numbers: NDArray, progress: Progress) -> Any:
        if self.method is CellMethod.DEVARAJ_SMEARNET:
            from scanner.training.cells.smear_net import fit_smear_net

            return fit_smear_net(cells.rows, numbers, self.epochs, progress)
        inner = _inner_folds(numbers, cells.groups) or _inner_folds(
            numbers, cells.ungrouped().groups
        )
        estimator, grid = candidates(self.method, min(len(fit) for fit, _ in inner))
        if grid is None:
            return estimator.fit(cells.rows, numbers)
        return GridSearchCV(estimator, grid, cv=inner).fit(cells.rows, numbers).best_estimator_


def _inner_folds(numbers: NDArray, groups: NDArray) -> list[Fold]:
    folds = make_folds(numbers, groups, _INNER_FOLDS)
    return [(fit, score) for fit, score in folds if len(set(numbers[fit])) > 1]
