"""Chankong et al. (2014) on Herlev: three segmenters, nine features and five classifiers."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from scanner.classifiers.cell_methods import CellMethod
from scanner.features.cell import measure_cell
from scanner.jobs import Progress, counting
from scanner.segmentation.cell import CellMasks
from scanner.training.cells.fitting import Task
from scanner.training.cells.labelled import COLUMNAR, PROBLEMS, Described, read_herlev, tabulate
from scanner.training.public_sets import CREDITS, HerlevCell
from scanner.training.studies.chankong_masks import reference_masks, study_segmentation
from scanner.training.studies.figures import confusions, panels
from scanner.training.studies.findings import Findings, Setup, Table
from scanner.training.studies.splits import SPLITS, both_ways, classes_of

_FOLDS = 5
_METHODS = [method for method in CellMethod if method.family == "chankong"]
_COUNTS = range(5, 10)
_VARIANTS = [("fcm", count) for count in _COUNTS] + [
    (masks, 9) for masks in ("hcm", "watershed", "reference")
]
"""Whose masks are measured, and how many of the features are used."""
_CLAIMS = {
    (2, "fcm"): {
        "bayes": "89.38%",
        "lda": "94.14%",
        "knn": "94.99%",
        "ann": "99.27%",
        "svm": "95.36%",
    },
    (4, "fcm"): {"ann": "95.00%, on other cells"},
    (7, "fcm"): {
        "bayes": "82.33%",
        "lda": "80.26%",
        "knn": "73.28%",
        "ann": "93.78%",
        "svm": "85.39%",
    },
    (7, "hcm"): {"ann": "88.88%"},
    (7, "watershed"): {"ann": "85.39%"},
    (7, "reference"): {"ann": ""},
}


def run(setup: Setup, progress: Progress) -> Findings:
    folds = setup.folds or _FOLDS
    cells = read_herlev(setup.data)
    findings = Findings(
        f"{len(cells)} cells in {folds} folds; the paper leaves out one cell at a time. "
        f"Its two classes omit the columnar cells.\nHerlev: {CREDITS['Herlev']}"
    )
    masks = study_segmentation(cells, folds, findings, progress)
    masks["reference"] = list(map(reference_masks, cells))
    measured = {name: _measure(cells, found) for name, found in masks.items()}

    rows = findings.tables["classification"] = []
    trials = list(product(PROBLEMS, _VARIANTS, _METHODS))
    for problem, (segmenter, count), method in counting(progress, "Classifying", trials):
        used = measured[segmenter]._replace(rows=measured[segmenter].rows[:, :count])
        if problem == 2:
            used = used.take(used.diagnoses != COLUMNAR)
        calls = both_ways(Task(method, PROBLEMS[problem]), used, folds)
        name = method.classifier
        trial = {"classes": problem, "masks": segmenter, "features": count, "classifier": name}
        rows += [trial | {"split": split} | each.graded(problem) for split, each in calls.items()]
        if count == 9 and (claim := _CLAIMS.get((problem, segmenter), {}).get(name)) is not None:
            measure = f"{problem} classes, {name.upper()}, {segmenter} masks"
            findings.compare(measure, claim, [row["accuracy"] for row in rows[-2:]])
        if (segmenter, count, name) == ("fcm", 9, "ann"):
            findings.figures[f"confusion-{problem}"] = confusions(
                "The ANN on nine features", classes_of(problem), calls
            )
    findings.figures["accuracy"] = _accuracy_by_features(rows)
    return findings


def _measure(cells: Sequence[HerlevCell], masks: Sequence[CellMasks]) -> Described:
    rows = [
        measure_cell(cell.rgb, *found) if found.nucleus.any() else None
        for cell, found in zip(cells, masks, strict=True)
    ]
    return tabulate(cells, rows)


def _accuracy_by_features(rows: Table) -> Figure:
    figure, axes = panels(
        "Accuracy with the first five to nine features", 2, 3, (3.8, 2.8), sharey="col"
    )
    accuracies = np.reshape(
        [row["accuracy"] for row in rows if row["masks"] == "fcm"],
        (len(PROBLEMS), len(_COUNTS), len(_METHODS), len(SPLITS)),
    )
    for (row, split), (column, problem) in product(enumerate(SPLITS), enumerate(PROBLEMS)):
        ax = axes[row, column]
        ax.plot(_COUNTS, 100 * accuracies[column, :, :, row], marker="o")
        ax.set(title=f"{problem} classes, {split} split", xlabel="features", ylabel="%")
        ax.set_xticks(_COUNTS)
    figure.legend([method.classifier.upper() for method in _METHODS], loc="outside right center")
    return figure
