"""The papers' measures of a segmentation and of a classification."""

import warnings
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from scanner.segmentation.cell import Mask

_SEVEN_CLASS_LIKENESS = (
    np.array(
        [
            [4, 2, 0, 1, 1, 0, 0],
            [2, 4, 0, 1, 1, 0, 0],
            [0, 0, 4, 0, 0, 0, 0],
            [1, 1, 0, 4, 2, 1, 1],
            [1, 1, 0, 2, 4, 2, 2],
            [0, 0, 0, 1, 2, 4, 2],
            [0, 0, 0, 1, 2, 2, 4],
        ]
    )
    / 4
)
"""Chankong's weights for kappa."""


def zsi(found: Mask, reference: Mask) -> float:
    """Zijdenbos's similarity index, which is Dice's."""
    both, each = np.count_nonzero(found & reference), map(np.count_nonzero, (found, reference))
    return 2 * both / sum(each)


def overlap(found: Mask, reference: Mask) -> dict[str, float]:
    """Finding nothing has no precision, and lies a whole diagonal away."""
    both = np.count_nonzero(found & reference)
    apart_px = max(_farthest_px(found, reference), _farthest_px(reference, found))
    return {
        "precision": both / max(found.sum(), 1),
        "recall": both / reference.sum(),
        "zsi": zsi(found, reference),
        "error_percent": 100 * float(np.mean(found != reference)),
        "hausdorff_px": min(apart_px, float(np.hypot(*found.shape))),
    }


def recognition(truth: NDArray, called: NDArray) -> dict[str, float]:
    """Accuracy, and the means over the classes of precision, recall and F."""
    means = precision_recall_fscore_support(truth, called, average="macro", zero_division=0)
    return {"accuracy": float(np.mean(truth == called))} | dict(
        zip(("precision", "recall", "f"), map(float, means[:3]), strict=True)
    )


def grading(truth: NDArray, called: NDArray, classes: Sequence[str]) -> dict[str, float]:
    """Chankong's six. The classes run from the mildest, and the normal ones are named so."""
    counts = confusion_matrix(truth, called, labels=classes)
    normal = np.char.startswith(classes, "normal")
    ranks = [[classes.index(name) for name in each] for each in (truth, called)]
    same = np.eye(len(classes))
    with warnings.catch_warnings(action="ignore"):  # undefined if every cell gets one class
        spearman = float(spearmanr(*ranks).statistic)
    return {
        "accuracy": counts.trace() / counts.sum(),
        "sensitivity": counts[~normal][:, ~normal].sum() / counts[~normal].sum(),
        "specificity": counts[normal][:, normal].sum() / counts[normal].sum(),
        "spearman": spearman,
        "kappa": _kappa(counts, same),
        "weighted_kappa": _kappa(counts, _SEVEN_CLASS_LIKENESS if len(classes) == 7 else same),
    }


def _kappa(counts: NDArray, likeness: NDArray) -> float:
    shares = counts / counts.sum()
    by_chance = shares.sum(axis=1) @ likeness @ shares.sum(axis=0)
    return float((np.sum(likeness * shares) - by_chance) / (1 - by_chance))


def _farthest_px(points: Mask, target: Mask) -> float:
    if not target.any():
        return np.inf
    distance = cv2.distanceTransform((~target).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return float(distance[points].max(initial=0))
