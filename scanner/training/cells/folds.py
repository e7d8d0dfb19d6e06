"""Folds that keep a group together and spread each class evenly."""

import numpy as np
from numpy.typing import NDArray

Fold = tuple[NDArray[np.intp], NDArray[np.intp]]
"""The rows to fit on, and the rows to score."""


def make_folds(labels: NDArray, groups: NDArray, count: int) -> list[Fold]:
    """At most a fold for each group, so a high count leaves one out at a time.

    The largest group is placed first, each in the fold that has least of its classes so far.
    scikit-learn's splitters refuse a class with fewer members than there are folds.
    """
    group_of, class_of = (np.unique(each, return_inverse=True)[1] for each in (groups, labels))
    members = np.zeros((group_of.max() + 1, class_of.max() + 1))
    np.add.at(members, (group_of, class_of), 1)
    shares = members / members.sum(axis=0)
    held = np.zeros((min(count, len(members)), members.shape[1]))
    fold_of = np.zeros(len(members), int)
    shuffled = np.random.default_rng(0).permutation(len(members))
    for group in shuffled[np.argsort(-members[shuffled].sum(axis=1), kind="stable")]:
        fold_of[group] = np.lexsort((held.sum(axis=1), held @ shares[group]))[0]
        held[fold_of[group]] += shares[group]
    scored = (fold_of[group_of] == fold for fold in range(len(held)))
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in scored]
