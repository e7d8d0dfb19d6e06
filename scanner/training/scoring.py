"""How well a screener did on whole labelled fields. A nucleus that it never found is a miss."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from scanner.training.datasets import Coverage, Field, Label

REACH_UM = 6.0
"""A detection this close to a point is on that nucleus."""


@dataclass(frozen=True, eq=False)
class Scored:
    """A field beside what a screener found in it, one row for each detection."""

    field: Field
    xy_px: NDArray[np.floating]
    score: NDArray[np.floating]
    epithelial: NDArray[np.bool_]

    @cached_property
    def distances_um(self) -> NDArray[np.floating]:
        """From each detection to each labelled point."""
        return cdist(self.xy_px.reshape(-1, 2), self.field.points_px) * self.field.um_per_px

    @cached_property
    def judged(self) -> NDArray[np.bool_]:
        """The detections that the labels can call right or wrong."""
        on_a_point = (self.distances_um <= REACH_UM).any(axis=1)
        if self.field.coverage is Coverage.SOME:
            return np.asarray(on_a_point)
        return self.xy_px.reshape(-1, 2)[:, 0] <= self.field.labelled_width_px

    @cached_property
    def hits(self) -> NDArray[np.bool_]:
        """Going down the scores, a detection claims the nearest unclaimed abnormal point."""
        distances = self.distances_um[:, self.field.abnormal]
        hits = np.zeros(len(self.score), bool)
        close = np.flatnonzero(self.judged & (distances <= REACH_UM).any(axis=1))
        for row in close[np.argsort(-self.score[close], kind="stable")]:
            if distances[row].min() <= REACH_UM:
                hits[row] = True
                distances[:, distances[row].argmin()] = np.inf
        return hits

    @cached_property
    def point_scores(self) -> NDArray[np.floating]:
        """The highest score on each labelled point, or 0 if it was never found."""
        return ((self.distances_um <= REACH_UM) * self.score[:, None]).max(axis=0, initial=0.0)

    @property
    def top_score(self) -> float:
        return float(self.score.max(initial=0.0))

    @property
    def negative_scores(self) -> NDArray[np.floating]:
        """Of each point that is not abnormal, and of the field if none of it is."""
        if len(self.field.labels) or self.field.coverage is Coverage.SOME:
            return self.point_scores[~self.field.abnormal]
        return np.array([self.top_score])

    @cached_property
    def pairs_won(self) -> tuple[float, int]:
        """Among the field's pairs of an abnormal and a normal nucleus, and their number."""
        normal = self.field.labels == Label.NORMAL
        return _pairs_won(self.point_scores[self.field.abnormal], self.point_scores[normal])


def precision_recall(results: Sequence[Scored]) -> tuple[NDArray[np.floating], ...]:
    """Precision and recall at each hit, going down the pooled scores."""
    score = np.concatenate([each.score[each.judged] for each in results])
    hits = np.concatenate([each.hits[each.judged] for each in results])
    # Among equal scores false flags come first, so that ties earn nothing.
    ranks = np.flatnonzero(hits[np.lexsort((hits, -score))]) + 1
    found = np.arange(1, len(ranks) + 1)
    return found / ranks, found / max(_abnormal_points(results), 1)


def average_precision(results: Sequence[Scored]) -> float:
    precision, _ = precision_recall(results)
    return _share(precision.sum(), _abnormal_points(results))


def recall_at_precision(results: Sequence[Scored], at_least: float = 0.8) -> float:
    precision, recall = precision_recall(results)
    return float(recall[precision >= at_least].max(initial=0.0))


def auc(abnormal: ArrayLike, normal: ArrayLike) -> float:
    """The chance that an abnormal score beats a normal one, a tie counting half."""
    return _share(*_pairs_won(np.asarray(abnormal), np.asarray(normal)))


def within_field_auc(results: Sequence[Scored]) -> float:
    """Abnormal against normal nuclei of the same field, which the field's look cannot help."""
    return _share(*np.sum([each.pairs_won for each in results], axis=0))


def field_auc(results: Sequence[Scored]) -> float:
    """Fields of abnormal slides against those of normal ones, by their top scores."""
    return auc(
        [each.top_score for each in results if each.field.abnormal_slide],
        [each.top_score for each in results if each.field.abnormal_slide is False],
    )


def recall_at_threshold(results: Sequence[Scored], threshold: float) -> float:
    return _share(_flags(results, threshold)[0], _abnormal_points(results))


def precision_at_threshold(results: Sequence[Scored], threshold: float) -> float:
    right, wrong = _flags(results, threshold)
    return _share(right, right + wrong)


def false_flags_a_field(results: Sequence[Scored], threshold: float) -> float:
    return _share(_flags(results, threshold)[1], len(results))


def detection_f(results: Sequence[Scored], reach_um: float = REACH_UM) -> float:
    """F of the detections called epithelial against all epithelial points, one to one."""
    matched = detections = points = 0
    for each in results:
        called = each.epithelial & each.judged
        matched += count_matches(each.distances_um[called][:, each.field.epithelial] <= reach_um)
        detections += called.sum()
        points += each.field.epithelial.sum()
    return _share(2 * matched, detections + points)


def share_found(results: Sequence[Scored]) -> float:
    """The share of labelled nuclei that have an object of their own, of any kind."""
    matched = sum(
        count_matches(each.distances_um[:, each.field.epithelial] <= REACH_UM) for each in results
    )
    return _share(matched, _nuclei(results))


def objects_per_nucleus(results: Sequence[Scored]) -> float:
    return _share(sum(each.judged.sum() for each in results), _nuclei(results))


def count_matches(allowed: NDArray[np.bool_]) -> int:
    """The size of the largest one-to-one matching of rows to columns."""
    return int(allowed[linear_sum_assignment(allowed, maximize=True)].sum())


def _flags(results: Sequence[Scored], threshold: float) -> tuple[int, int]:
    """How many are right, and how many wrong."""
    hits = np.concatenate([each.hits[each.judged & (each.score >= threshold)] for each in results])
    return int(hits.sum()), int((~hits).sum())


def _pairs_won(abnormal: NDArray[np.floating], normal: NDArray[np.floating]) -> tuple[float, int]:
    count = len(abnormal)
    ranks = rankdata(np.concatenate([abnormal, normal]))
    return ranks[:count].sum() - count * (count + 1) / 2, count * len(normal)


def _abnormal_points(results: Sequence[Scored]) -> int:
    return sum(int(each.field.abnormal.sum()) for each in results)


def _nuclei(results: Sequence[Scored]) -> int:
    return sum(int(each.field.epithelial.sum()) for each in results)


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")
