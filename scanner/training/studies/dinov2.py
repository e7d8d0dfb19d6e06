"""Our own single-cell method on Herlev, scored as the papers' methods are."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from scanner.classifiers.cell_methods import CellMethod
from scanner.features.dinov2 import embed
from scanner.jobs import Progress, counting
from scanner.screening.single_cell import describe_nucleus
from scanner.segmentation.cell import Mask
from scanner.segmentation.outline import find_nucleus
from scanner.segmentation.probe import nucleus_chances
from scanner.training.cells.fitting import Task
from scanner.training.cells.labelled import COLUMNAR, PROBLEMS, read_herlev, tabulate
from scanner.training.cells.metrics import zsi
from scanner.training.public_sets import CREDITS, HerlevCell
from scanner.training.studies.figures import confusions, panels, show_outlines
from scanner.training.studies.findings import Findings, Setup
from scanner.training.studies.splits import Calls, both_ways, classes_of

_FOLDS = 10
_MISTAKES = (4, 8)


def run(setup: Setup, progress: Progress) -> Findings:
    folds = setup.folds or _FOLDS
    cells = read_herlev(setup.data)
    nuclei, found_rows, given_rows = [], [], []
    for cell in counting(progress, "Measuring", cells):
        patches = embed(cell.rgb)
        nucleus = find_nucleus(cell.rgb, nucleus_chances(patches, cell.rgb.shape))
        nuclei.append(nucleus)
        found_rows.append(describe_nucleus(cell.rgb, patches, nucleus) if nucleus.any() else None)
        given_rows.append(describe_nucleus(cell.rgb, patches, cell.nucleus))
    found = tabulate(cells, found_rows)

    findings = Findings(f"{len(cells)} cells in {folds} folds.\nHerlev: {CREDITS['Herlev']}")
    matches = [zsi(nucleus, cell.nucleus) for nucleus, cell in zip(nuclei, cells, strict=True)]
    findings.compare("nucleus ZSI", "", [float(np.mean(matches))] * 2, ".3f")
    trials = {f"{problem} classes": (problem, found) for problem in PROBLEMS} | {
        "2 classes, no columnar cells": (2, found.take(found.diagnoses != COLUMNAR)),
        "2 classes, reference masks": (2, tabulate(cells, given_rows)),
    }
    rows = findings.tables["classification"] = []
    for name, (problem, used) in counting(progress, "Classifying", list(trials.items())):
        calls = both_ways(Task(CellMethod.DINOV2, PROBLEMS[problem]), used, folds)
        rows += [
            {"trial": name, "split": key} | each.graded(problem) for key, each in calls.items()
        ]
        findings.compare(name, "", [row["accuracy"] for row in rows[-2:]])
        if used is found:
            findings.figures[f"confusion-{problem}"] = confusions(name, classes_of(problem), calls)
        if name == "2 classes":
            for measure in ("sensitivity", "specificity"):
                findings.compare(f"{name}, {measure}", "", [row[measure] for row in rows[-2:]])
            findings.figures["mistakes"] = _mistakes(cells, nuclei, calls["grouped"])
    return findings


def _mistakes(cells: Sequence[HerlevCell], nuclei: Sequence[Mask], calls: Calls) -> Figure:
    wrong = np.flatnonzero(calls.truth != calls.called)
    title = f"Of {len(wrong)} grouped mistakes on two classes: our nucleus red, Herlev's yellow"
    figure, axes = panels(title, *_MISTAKES, (1.7, 1.7))
    for ax in axes.flat:
        ax.set_axis_off()
    for ax, index in zip(axes.flat, np.random.default_rng(0).permutation(wrong), strict=False):
        cell = cells[index]
        show_outlines(ax, cell.rgb, reference=cell.nucleus, nucleus=nuclei[index])
        ax.set_title(cell.diagnosis.replace("_", " "), fontsize=9)
    return figure
