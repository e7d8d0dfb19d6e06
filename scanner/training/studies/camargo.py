"""Camargo et al. (2013): MPEG-7 descriptors with kNN and SVM, on Herlev's two classes."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure
from sklearn.model_selection import ParameterGrid, cross_val_predict

from scanner.classifiers.cell_methods import CellMethod
from scanner.features.mpeg7 import DESCRIPTORS
from scanner.jobs import Progress, counting
from scanner.training.cells.estimators import candidates
from scanner.training.cells.fitting import Task
from scanner.training.cells.folds import make_folds
from scanner.training.cells.labelled import (
    NORMAL,
    PROBLEMS,
    Described,
    describe_cells,
    read_herlev,
)
from scanner.training.public_sets import CREDITS
from scanner.training.studies.figures import confusions, panels
from scanner.training.studies.findings import Findings, Setup, Table
from scanner.training.studies.splits import SPLITS, both_ways, classes_of

_FOLDS = 10
_CLAIMS = {CellMethod.CAMARGO_KNN: "", CellMethod.CAMARGO_SVM: "best on these cells"}
_AXES = {"kNN": "neighbours", "rbf": "gamma", "poly": "degree"}


def run(setup: Setup, progress: Progress) -> Findings:
    folds = setup.folds or _FOLDS
    cells = describe_cells(read_herlev(setup.data), "camargo", progress)
    findings = Findings(
        f"{len(cells.rows)} cells in {folds} folds; the paper has 10. The comparison chooses the "
        f"descriptor and the parameters inside the training folds.\nHerlev: {CREDITS['Herlev']}"
    )
    tasks = [Task(method, PROBLEMS[2]) for method in _CLAIMS]
    findings.tables["classification"] = []
    for task in tasks:
        name, calls = task.method.classifier, both_ways(task, cells, folds, progress)
        rows = [{"classifier": name, "split": key} | each.graded(2) for key, each in calls.items()]
        findings.tables["classification"] += rows
        errors = [1 - each.graded(2)["accuracy"] for each in calls.values()]
        findings.compare(f"error, {name.upper()}", _CLAIMS[task.method], errors)
        findings.figures[f"confusion-{name}"] = confusions(task.method, classes_of(2), calls)
    floor = float(np.mean(tasks[0].truth(cells) == NORMAL))
    findings.compare("error, calling every cell abnormal", "", [floor, floor])

    usable = cells.take(cells.usable)
    grid = [row for task in tasks for row in _grid_errors(task, usable, folds, progress)]
    findings.tables["grid"], findings.figures["grid"] = grid, _plot(grid, floor)
    return findings


def _grid_errors(task: Task, cells: Described, count: int, progress: Progress) -> Table:
    """Every setting's own error, as the paper plots them. The lowest of many flatters."""
    truth = task.truth(cells)
    splits = [
        make_folds(cells.diagnoses, each.groups, count) for each in (cells.ungrouped(), cells)
    ]
    estimator, grid = candidates(task.method, min(len(fit) for each in splits for fit, _ in each))
    rows = []
    for setting in counting(progress, f"{task.method}, grid", list(ParameterGrid(grid))):
        estimator.set_params(**setting)
        values = {key.rpartition("__")[2]: value for key, value in setting.items()}
        row = {
            "descriptor": setting["descriptor"].transformers[0][0],
            "classifier": values.get("kernel", "kNN"),
            "parameter": values.get("n_neighbors") or values.get("degree") or values["gamma"],
        }
        for split, folds in zip(SPLITS, splits, strict=True):
            called = cross_val_predict(estimator, cells.rows, truth, cv=folds)
            row[f"{split}_error"] = float(np.mean(called != truth))
        rows.append(row)
    return rows


def _plot(grid: Table, floor: float) -> Figure:
    figure, axes = panels("Error on two classes, for every setting", 2, 3, (3.8, 2.8), sharey=True)
    for ax, (split, classifier) in zip(axes.flat, product(SPLITS, _AXES), strict=True):
        chosen = [row for row in grid if row["classifier"] == classifier]
        for descriptor in DESCRIPTORS:
            rows = [row for row in chosen if row["descriptor"] == descriptor]
            points = [(row["parameter"], 100 * row[f"{split}_error"]) for row in rows]
            ax.plot(*zip(*points, strict=True), marker="o")
        ax.axhline(100 * floor, color="grey", linestyle=":")
        ax.set(title=f"{classifier}, {split} split", xlabel=_AXES[classifier], ylabel="%")
        ticks = [parameter for parameter, _ in points]
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks], fontsize=9)
    figure.legend([*DESCRIPTORS, "all called abnormal"], loc="outside lower center", ncols=4)
    return figure
