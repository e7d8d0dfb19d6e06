"""Labelled images in one form, whatever their source, and splits that keep a group together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.members import FOLDS, fingerprint
from scanner.errors import ImageError


class Label(IntEnum):
    NORMAL = 0
    ABNORMAL = 1
    OTHER = 2
    """Not an epithelial nucleus: a leukocyte or debris."""
    UNGRADED = 3
    """An epithelial nucleus, normal or not."""


class Coverage(Enum):
    """What a field's points say about the objects that have none."""

    ALL_NUCLEI = auto()
    """They are not epithelial nuclei."""
    ALL_ABNORMAL = auto()
    """They are not abnormal."""
    SOME = auto()
    """Nothing."""


@dataclass(frozen=True, eq=False)
class Field:
    """One image and its labelled points, in the image's own pixels."""

    path: Path
    um_per_px: float
    group: str
    """The slide or patient. No group is ever split between fitting and scoring."""
    coverage: Coverage
    points_px: NDArray[np.floating] = field(default_factory=lambda: np.empty((0, 2)))
    """(x, y) rows."""
    labels: NDArray[np.integer] = field(default_factory=lambda: np.empty(0, np.int64))
    """A `Label` for each point."""
    labelled_width_px: float = np.inf
    """Nobody looked to the right of this."""
    abnormal_slide: bool | None = None
    """The slide's diagnosis, where known."""
    thin_prep: bool = False
    """Marks the normal thin-prep fields of a set whose abnormal cells all come from smears."""
    slide: str = ""
    """Its barcode, where known."""
    simulated: bool = False

    def read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise ImageError(
                f"{self.path} cannot be read: {error.strerror}.", "Restore it."
            ) from error

    @cached_property
    def fingerprints(self) -> frozenset[str]:
        """What a model remembers of the fields that it learned from."""
        return frozenset(
            [fingerprint(self.read()), *([fingerprint(self.slide)] if self.slide else [])]
        )

    @property
    def abnormal(self) -> NDArray[np.bool_]:
        return self.labels == Label.ABNORMAL

    @property
    def epithelial(self) -> NDArray[np.bool_]:
        return self.labels != Label.OTHER


def assign_members(fields: Sequence[Field]) -> dict[str, int]:
    """For each group, the member of a model that is fitted without it.

    The folds even out first the abnormal nuclei and then the fields.
    """
    abnormal: Counter[str] = Counter()
    for each in fields:
        abnormal[each.group] += int(each.abnormal.sum())
    sizes = Counter(each.group for each in fields)
    fold_abnormal, fold_sizes = np.zeros((2, len(FOLDS)))
    member_of = {}
    for group in sorted(sizes, key=lambda name: (-abnormal[name], -sizes[name], name)):
        fold = int(np.argmin(fold_abnormal if abnormal[group] else fold_sizes))
        fold_abnormal[fold] += abnormal[group]
        fold_sizes[fold] += sizes[group]
        member_of[group] = FOLDS[fold]
    return member_of
