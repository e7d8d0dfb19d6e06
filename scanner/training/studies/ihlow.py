"""Ihlow et al. (2011): EM with 3 to 6 classes in four colour spaces, scored by Voronoi region."""

from itertools import product

import cv2
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.spatial import KDTree

from scanner.jobs import Progress, counting
from scanner.segmentation.cell import UM_PER_PX, Mask
from scanner.segmentation.em import COLOUR_SPACES, nucleus_pixels
from scanner.segmentation.outline import nucleus_at
from scanner.training.cells.folds import make_folds
from scanner.training.cells.probe import read_field
from scanner.training.datasets import Field
from scanner.training.public_sets import CREDITS
from scanner.training.studies.fields import read_cric
from scanner.training.studies.figures import panels
from scanner.training.studies.findings import Findings, Setup

_FIELDS = 33
_FOLDS = 5
_CLASSES = (3, 4, 5, 6)
_SETTINGS = list(product(COLOUR_SPACES, _CLASSES))
_MEASURES = ("accuracy", "sensitivity")
_CLAIMS = {"RGB": "best, at K = 3", "Lab": "good", "HSV": "worse", "polar HSV": "worse"}
_STEP = 2
"""Every second pixel each way is scored, which is 0.4 um apart."""


def run(setup: Setup, progress: Progress) -> Findings:
    fields = read_cric(setup.data)
    fields = fields[:: -(-len(fields) // _FIELDS)]
    folds = setup.folds or _FOLDS
    parts, floors, figure = [], [], None
    for field in counting(progress, "Clustering", fields):
        rgb, reference, regions = _annotate(field)
        masks = [nucleus_pixels(rgb, classes, space) for space, classes in _SETTINGS]
        parts.append(np.stack([score_regions(each, reference, regions) for each in masks], axis=1))
        floors.append(score_regions(np.zeros_like(reference), reference, regions)[:, 0])
        figure = figure or _examples(rgb, reference, masks)
    scores = np.concatenate(parts)  # by region, setting and measure
    means, deviations = np.nanmean(scores, axis=0), np.nanstd(scores, axis=0)
    floor = float(np.concatenate(floors).mean())

    findings = Findings(
        f"{len(scores)} nuclei in {len(fields)} fields. CRIC has points, so the reference outlines "
        "are model-labelled. As in the paper, the first of our columns takes the K that is best on "
        f"all fields; the second chooses it in {folds} folds by group.\nCRIC: {CREDITS['CRIC']}"
    )
    findings.tables["accuracy"] = [
        {"space": space, "classes": classes}
        | dict(zip(_MEASURES, mean, strict=True))
        | {f"{name}_sd": value for name, value in zip(_MEASURES, deviation, strict=True)}
        for (space, classes), mean, deviation in zip(_SETTINGS, means, deviations, strict=True)
    ]
    groups = np.repeat([field.group for field in fields], [len(part) for part in parts])
    for number, (space, claim) in enumerate(_CLAIMS.items()):
        own = scores[:, number * len(_CLASSES) : (number + 1) * len(_CLASSES)]
        best, held_out = own[..., 0].mean(axis=0).argmax(), np.zeros_like(own[:, 0])
        for fit, score in make_folds(np.zeros(len(own)), groups, folds):
            held_out[score] = own[score, own[fit, :, 0].mean(axis=0).argmax()]
        ours = np.nanmean([own[:, best], held_out], axis=1)
        findings.compare(f"{space}, accuracy (K = {_CLASSES[best]})", claim, list(ours[:, 0]))
        if space == "RGB":
            findings.compare(f"{space}, sensitivity", "high", list(ours[:, 1]))
    findings.compare("marking no pixel, accuracy", "", [floor, floor])
    assert figure is not None
    findings.figures |= {"accuracy": _plot(means, deviations, floor), "segmentation": figure}
    return findings


def voronoi(points_px: NDArray, shape: tuple[int, ...]) -> NDArray[np.intp]:
    """For each pixel, the number of its nearest (x, y) point."""
    return KDTree(points_px[:, ::-1]).query(np.moveaxis(np.indices(shape), 0, -1))[1]


def score_regions(found: Mask, reference: Mask, regions: NDArray) -> NDArray[np.float64]:
    """Each region's accuracy and sensitivity. The latter is NaN if it holds no nucleus."""
    codes = 4 * regions + 2 * reference + found
    counts = np.bincount(codes.ravel(), minlength=4 * regions.max() + 4).reshape(-1, 4)
    true_negative, _, missed, hit = counts[counts.any(axis=1)].T
    total = counts.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return np.column_stack([(true_negative + hit) / total[total > 0], hit / (hit + missed)])


def _annotate(field: Field) -> tuple[NDArray[np.uint8], Mask, NDArray]:
    """The labelled part of a field, its nuclei and their Voronoi regions."""
    rgb, points_px = read_field(field)
    reference = np.any([nucleus_at(rgb, point) for point in points_px], axis=0)
    kept = np.s_[::_STEP, : round(field.labelled_width_px * field.um_per_px / UM_PER_PX) : _STEP]
    rgb, reference = np.ascontiguousarray(rgb[kept]), reference[kept]
    return rgb, reference, voronoi(points_px / _STEP, reference.shape)


def _plot(means: NDArray, deviations: NDArray, floor: float) -> Figure:
    figure, axes = panels("Mean and deviation over the Voronoi regions", 1, 2, (5, 3.8))
    by_space = [100 * each.reshape(len(COLOUR_SPACES), -1, 2) for each in (means, deviations)]
    for (column, name), (row, space) in product(enumerate(_MEASURES), enumerate(COLOUR_SPACES)):
        mean, deviation = (each[row, :, column] for each in by_space)
        ax = axes[0, column]
        ax.errorbar(np.add(_CLASSES, 0.08 * row - 0.12), mean, deviation, fmt="o-", label=space)
        ax.set(xlabel="K", ylabel=f"{name}, %", xticks=_CLASSES)
    axes[0, 0].axhline(100 * floor, color="grey", linestyle=":", label="marking no pixel")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def _examples(rgb: NDArray[np.uint8], reference: Mask, masks: list[Mask]) -> Figure:
    title = "The first field: nucleus pixels found green, missed blue, false red"
    figure, axes = panels(title, len(COLOUR_SPACES), len(_CLASSES), (3.1, 2.7))
    colours = np.array([(0, 0, 0), (230, 40, 40), (30, 90, 255), (0, 200, 60)], np.uint8)
    pale = cv2.addWeighted(rgb, 0.5, rgb, 0, 127)
    for ax, mask, (space, classes) in zip(axes.flat, masks, _SETTINGS, strict=True):
        ax.imshow(np.where((mask | reference)[..., None], colours[2 * reference + mask], pale))
        ax.set(title=f"{space}, K = {classes}", xticks=[], yticks=[])
    return figure
