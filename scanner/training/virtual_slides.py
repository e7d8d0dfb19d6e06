"""Slides dealt from labelled cells that were scored out of fold, for want of real whole slides."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.card import Figure
from scanner.summary.triage import gallery, priority
from scanner.training.datasets import Label
from scanner.training.figures import figure
from scanner.training.scoring import REACH_UM, Scored, auc

_SLIDES = 1000
_CELLS, _ABNORMAL = 900, 5
_SIDE_UM = 5000


def virtual_slide_figures(results: Sequence[Scored], threshold: float) -> list[Figure]:
    """Each slide also gets its share of the unlabelled objects: leukocytes, debris and the rest."""
    scores = np.concatenate([each.point_scores for each in results])
    labels = np.concatenate([each.field.labels for each in results])
    normal, abnormal = scores[labels == Label.NORMAL], scores[labels == Label.ABNORMAL]
    if len(normal) < _CELLS or len(abnormal) < _ABNORMAL:
        return []
    unlabelled = np.concatenate(
        [each.score[each.judged & (each.distances_um > REACH_UM).all(axis=1)] for each in results]
    )
    rng = np.random.default_rng(0)

    def deal(abnormal_cells: int) -> NDArray:
        """The abnormal cells come last, so that ties go against them."""
        hands = (
            (unlabelled, len(unlabelled) * _CELLS // len(scores)),
            (normal, _CELLS - abnormal_cells),
            (abnormal, abnormal_cells),
        )
        return np.concatenate([rng.choice(pack, count, replace=False) for pack, count in hands])

    sick, well = ([deal(count) for _ in range(_SLIDES)] for count in (_ABNORMAL, 0))
    positions_um = rng.uniform(0, _SIDE_UM, (len(sick[0]), 2))
    shown = [gallery(slide, positions_um).max() >= len(slide) - _ABNORMAL for slide in sick]
    priorities = ([priority(slide, threshold) for slide in some] for some in (sick, well))
    return [
        figure("An abnormal cell is in the gallery", np.mean(shown).item()),
        figure("Priority AUC against all-normal slides", auc(*priorities)),
    ]
