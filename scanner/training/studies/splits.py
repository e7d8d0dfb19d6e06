"""Scoring a method both ways: with cells split at random, as the papers do, and by group."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scanner.jobs import Progress, counting, no_progress
from scanner.training.cells.fitting import Task
from scanner.training.cells.folds import make_folds
from scanner.training.cells.labelled import PROBLEMS, Described
from scanner.training.cells.metrics import grading

SPLITS = ("random", "grouped")


class Calls(NamedTuple):
    """Every cell's true class, and the class that it was given while left out."""

    truth: NDArray[np.str_]
    called: NDArray[np.str_]

    def graded(self, problem: int) -> dict[str, float]:
        return grading(self.truth, self.called, classes_of(problem))

    def merged(self, problem: int) -> "Calls":
        """From the seven classes to fewer."""
        return Calls(*map(np.vectorize(PROBLEMS[problem].get), self))


def classes_of(problem: int) -> list[str]:
    return list(dict.fromkeys(PROBLEMS[problem].values()))


def both_ways(
    task: Task, cells: Described, folds: int, progress: Progress = no_progress
) -> dict[str, Calls]:
    calls = {}
    for split, each in zip(SPLITS, (cells.ungrouped(), cells), strict=True):
        made = make_folds(each.diagnoses, each.groups, folds)
        steps = counting(progress, f"{task.method}, {split} split", made)
        calls[split] = Calls(task.truth(each), task.held_out(each, steps, progress))
    return calls
