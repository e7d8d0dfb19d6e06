"""Devaraj et al. (2024): Smear-net on Herlev's seven classes."""

import numpy as np

from scanner.classifiers.cell_methods import CellMethod
from scanner.jobs import Progress
from scanner.training.cells.fitting import Task
from scanner.training.cells.labelled import PROBLEMS, describe_cells, read_herlev
from scanner.training.cells.metrics import recognition
from scanner.training.public_sets import CREDITS
from scanner.training.studies.figures import confusions, panels
from scanner.training.studies.findings import Findings, Setup
from scanner.training.studies.splits import both_ways, classes_of

_FOLDS, _EPOCHS = 2, 10
_CLAIMS = {"accuracy": "99.57%", "sensitivity": "98.57%", "specificity": "97.30%"}


def run(setup: Setup, progress: Progress) -> Findings:
    folds, epochs = setup.folds or _FOLDS, setup.epochs or _EPOCHS
    cells = read_herlev(setup.data)
    streams = describe_cells(cells, "devaraj", progress)
    task = Task(CellMethod.DEVARAJ_SMEARNET, PROBLEMS[7], epochs)
    calls = both_ways(task, streams, folds, progress)

    findings = Findings(
        f"{len(cells)} cells, {folds} folds of {epochs} epochs; the paper has 10 folds of 250.\n"
        f"Herlev: {CREDITS['Herlev']}"
    )
    rows = findings.tables["classification"] = [
        {"classes": problem, "split": split}
        | recognition(*each.merged(problem))
        | each.merged(problem).graded(problem)
        for problem in (2, 7)
        for split, each in calls.items()
    ]
    for measure, claim in _CLAIMS.items():
        findings.compare(f"2 classes, {measure}", claim, [row[measure] for row in rows[:2]])
    findings.compare("7 classes, mean recall", "95.15%", [row["recall"] for row in rows[2:]])
    findings.compare("7 classes, accuracy", "", [row["accuracy"] for row in rows[2:]])
    findings.figures["confusion"] = confusions("Smear-net", classes_of(7), calls)

    findings.figures["streams"], axes = panels("Smear-net's two streams", 3, 7, (1.8, 1.7))
    for column, diagnosis in zip(axes.T, classes_of(7), strict=True):
        index = int(np.argmax(streams.diagnoses == diagnosis))
        for ax, picture in zip(column, (cells[index].rgb, *streams.rows[index]), strict=True):
            ax.imshow(picture, "gray")
            ax.set(xticks=[], yticks=[])
        column[0].set_title(diagnosis.replace("_", " "), fontsize=10)
    for ax, name in zip(axes[:, 0], ("cell", "equalised", "edges and distance"), strict=True):
        ax.set_ylabel(name)
    return findings
