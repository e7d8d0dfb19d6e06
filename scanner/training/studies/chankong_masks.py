"""The first half of Chankong's study: how well its segmenters match Herlev's masks."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from scanner.jobs import Progress, counting
from scanner.segmentation.cell import CellMasks, Patched, by_watershed
from scanner.segmentation.cmeans import hard_centres
from scanner.training.cells.folds import make_folds
from scanner.training.cells.metrics import overlap, zsi
from scanner.training.public_sets import HerlevCell
from scanner.training.studies.figures import panels, show_outlines
from scanner.training.studies.findings import Findings, Table
from scanner.training.studies.splits import SPLITS, classes_of

_SHARES = {"nucleus": np.arange(6, 14) / 10, "cell": np.arange(9, 17) / 10}
"""The thresholds that the paper chooses from."""
_CLAIMS = {"fcm": ("0.80", "0.86"), "hcm": ("0.78", "0.85"), "watershed": ("0.62", "0.77")}

Masks = dict[str, list[CellMasks]]


def reference_masks(cell: HerlevCell) -> CellMasks:
    return CellMasks(cell.nucleus, cell.nucleus | cell.cytoplasm)


def study_segmentation(
    cells: Sequence[HerlevCell], folds: int, findings: Findings, progress: Progress
) -> Masks:
    """Add to the findings, and give each segmenter's masks at the paper's own thresholds."""
    patched = [Patched(cell.rgb) for cell in counting(progress, "Fuzzy C-means", cells)]
    masks = {
        "fcm": [each.masks() for each in patched],
        "hcm": [
            Patched(cell.rgb, hard_centres).masks()
            for cell in counting(progress, "Hard C-means", cells)
        ],
        "watershed": [by_watershed(cell.rgb) for cell in counting(progress, "Watershed", cells)],
    }
    diagnoses = np.array([cell.diagnosis for cell in cells])
    groups = np.arange(len(cells)), np.array([cell.group for cell in cells])
    grid = np.array(
        [
            _zsi_by_threshold(*pair)
            for pair in counting(progress, "Thresholds", list(zip(cells, patched, strict=True)))
        ]
    )
    chosen: Masks = {}
    findings.tables["thresholds"] = []
    for split, group in zip(SPLITS, groups, strict=True):
        shares = np.zeros((len(cells), 2))
        for fit, score in make_folds(diagnoses, group, folds):
            best = _by_class(grid[fit], diagnoses[fit]).argmax(axis=0)
            pair = {part: _SHARES[part][index] for part, index in zip(_SHARES, best, strict=True)}
            findings.tables["thresholds"].append({"split": split} | pair)
            shares[score] = list(pair.values())
        chosen[f"fcm, {split}"] = [each.masks(*s) for each, s in zip(patched, shares, strict=True)]

    table = findings.tables["segmentation"] = _table(cells, diagnoses, chosen | masks)
    mean = {(row["masks"], row["part"]): row["zsi"] for row in table if row["class"] == "average"}
    for number, part in enumerate(_SHARES):
        ours = [mean[f"fcm, {split}", part] for split in SPLITS]
        findings.compare(f"{part} ZSI, fcm, chosen threshold", _CLAIMS["fcm"][number], ours, ".3f")
        for name, claims in _CLAIMS.items():
            findings.compare(f"{part} ZSI, {name}", claims[number], [mean[name, part]] * 2, ".3f")
    findings.figures["segmentation"] = _examples(cells, diagnoses, masks)
    return masks


def _zsi_by_threshold(cell: HerlevCell, patched: Patched) -> list[list[float]]:
    """A row for each step of the thresholds, with the nucleus's ZSI and the cell's."""
    reference = reference_masks(cell)
    return [
        [
            zsi(patched.masks(nucleus=nucleus).nucleus, reference.nucleus),
            zsi(patched.masks(cell=whole).cell, reference.cell),
        ]
        for nucleus, whole in zip(*_SHARES.values(), strict=True)
    ]


def _by_class(values: NDArray, diagnoses: NDArray) -> NDArray:
    """The paper's average gives each class the same weight."""
    return np.mean([values[diagnoses == name].mean(axis=0) for name in np.unique(diagnoses)], 0)


def _table(cells: Sequence[HerlevCell], diagnoses: NDArray, masks: Masks) -> Table:
    rows: Table = []
    for (name, found), (number, part) in product(masks.items(), enumerate(_SHARES)):
        scores = [
            overlap(each[number], reference_masks(cell)[number])
            for each, cell in zip(found, cells, strict=True)
        ]
        values = np.array([list(each.values()) for each in scores])
        parts = {each: values[diagnoses == each] for each in classes_of(7)}
        summaries = {label: (each.mean(0), each.std(0)) for label, each in parts.items()}
        summaries["average"] = tuple(np.mean(list(summaries.values()), axis=0))
        summaries["all cells"] = values.mean(0), values.std(0)
        for label, (means, deviations) in summaries.items():
            rows.append(
                {"masks": name, "part": part, "class": label}
                | dict(zip(scores[0], means, strict=True))
                | {f"{key}_sd": each for key, each in zip(scores[0], deviations, strict=True)}
            )
    return rows


def _examples(cells: Sequence[HerlevCell], diagnoses: NDArray, masks: Mapping) -> Figure:
    figure, axes = panels("The first cell of each class: nucleus red, cell blue", 4, 7, (1.8, 1.7))
    for column, diagnosis in zip(axes.T, classes_of(7), strict=True):
        index = int(np.argmax(diagnoses == diagnosis))
        shown = [reference_masks(cells[index]), *(found[index] for found in masks.values())]
        for ax, found in zip(column, shown, strict=True):
            show_outlines(ax, cells[index].rgb, **found._asdict())
        column[0].set_title(diagnosis.replace("_", " "), fontsize=10)
    for ax, name in zip(axes[:, 0], ("reference", *masks), strict=True):
        ax.set_ylabel(name)
    return figure
