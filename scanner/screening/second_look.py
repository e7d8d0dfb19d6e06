"""The second look: a glance at every object past the gate, and a close look at the doubtful."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.members import GLANCE, LOOK, MEMBERS, member_file, members_of
from scanner.classifiers.model import Model
from scanner.classifiers.second_look import (
    CALL,
    KIND,
    OFFSET,
    OFFSET_UNIT_PX,
    OTHER_KINDS,
    Call,
    Network,
    Picture,
    load_network,
    softmax,
)
from scanner.compiling import kernel
from scanner.vocabulary import KINDS, Kind

GATE = 3e-4
"""The cascade dismisses an object that scores below this, unless it is epithelial or a clump."""

_EPITHELIAL, _JUNK = KINDS.index(Kind.EPITHELIAL), KINDS.index(Kind.JUNK)
_WORTH_A_LOOK = 0.25
_DOUBTFUL_KIND = (0.35, 0.7)
_WORTH_TURNING = 0.45
_CUT_UM, _CUT_LOG_ODDS = 4.0, 1.5
_VIEWS = 3
# Chosen on Cervix93's training split. Member 1 was fitted without the richest group.
_LOOK_ORDER = (3, 2, 4, 1)
_EPITHELIAL_CHANCE = 0.6
_SAME_NUCLEUS_UM = 5.0
_FRAGMENT_SHARE = 0.01
# The cascade keeps a small say. Its errors are not the network's, and it cannot learn a stain.
_CASCADE_WEIGHT = 0.3
_CASCADE_RANGE, _CASCADE_NEUTRAL_ODDS = (0.003, 0.9), 0.15


class Opinion(NamedTuple):
    """One row for each object."""

    centres_px: NDArray[np.float64]
    kind: NDArray[np.uint8]
    second_score: NDArray[np.float64]
    score: NDArray[np.float64]

    @classmethod
    def of_cascade(cls, centres_px: NDArray, kind: NDArray, score: NDArray) -> Self:
        return cls(centres_px, kind, np.full(len(score), np.nan), score)


@dataclass(frozen=True)
class SecondLook:
    glance: Network
    """Sees a crop at half size, for a sixth of the cost."""
    looks: tuple[Network, ...]
    """The first looks at every doubtful object. They all take turns at the suspicious ones."""
    um_per_px: float

    @classmethod
    def of(cls, model: Model) -> Self:
        present = members_of(model) or MEMBERS  # with none, reading names the missing file
        members = sorted(present, key=_LOOK_ORDER.index)[:_VIEWS]
        glance = model.read(member_file(GLANCE, present[-1]), load_network)
        looks = tuple(model.read(member_file(LOOK, member), load_network) for member in members)
        return cls(glance, looks, model.card.um_per_px)

    def revise(self, first: Opinion, clump: NDArray, picture: Picture, half: Picture) -> Opinion:
        rows = np.flatnonzero((first.score >= GATE) | (first.kind == _EPITHELIAL) | clump)
        revised: list[NDArray] = [np.array(column) for column in first]
        judged = self._judge(first.centres_px[rows], first.score[rows], picture, half)
        for column, values in zip(revised, judged, strict=True):
            column[rows] = values
        return Opinion(*revised)

    def _judge(
        self, centroids_px: NDArray, cascade_score: NDArray, picture: Picture, half: Picture
    ) -> Opinion:
        outputs, centres_px = self._examine(centroids_px, picture, half)
        # What the image's edge cuts in half is hard to judge. A neighbouring tile has it whole.
        inside_px = np.minimum(centres_px, picture.last_px - centres_px).min(axis=1)
        outputs[inside_px * self.um_per_px < _CUT_UM, Call.ABNORMAL] -= _CUT_LOG_ODDS

        abnormal, epithelial = _chances(outputs)
        fragment = self._fragments(outputs, centres_px)
        is_nucleus = (epithelial > _EPITHELIAL_CHANCE) & ~fragment
        other = np.where(fragment, _JUNK, OTHER_KINDS[outputs[:, KIND].argmax(axis=1)])
        cascade = cascade_score.clip(*_CASCADE_RANGE)
        weighed = abnormal * (cascade / (1 - cascade) / _CASCADE_NEUTRAL_ODDS) ** _CASCADE_WEIGHT
        score = weighed / (weighed + 1 - abnormal)
        return Opinion(
            np.where(is_nucleus[:, None], centres_px.clip(0, picture.last_px), centroids_px),
            np.where(is_nucleus, _EPITHELIAL, other),
            abnormal,
            np.where(fragment, score * _FRAGMENT_SHARE, score),
        )

    def _examine(
        self, centroids_px: NDArray, picture: Picture, half: Picture
    ) -> tuple[NDArray, NDArray]:
        """The best-informed outputs for each object, and the centre of its nucleus."""
        outputs = self.glance(half, (centroids_px - 0.5) / 2)
        abnormal, epithelial = _chances(outputs)
        doubtful = (epithelial > _DOUBTFUL_KIND[0]) & (epithelial < _DOUBTFUL_KIND[1])
        rows = np.flatnonzero(doubtful | (abnormal > _WORTH_A_LOOK))
        outputs[rows] = self.looks[0](picture, centroids_px[rows])
        centres_px = centroids_px + _offsets_px(outputs)

        suspicious = _chances(outputs)[0] > _WORTH_TURNING
        rows = np.flatnonzero(suspicious & ~self._fragments(outputs, centres_px))
        for turn in range(1, _VIEWS):
            turned = self.looks[turn % len(self.looks)](picture, centres_px[rows], turn)
            outputs[rows] += turned
            centres_px[rows] += _offsets_px(turned, turn) / turn
        outputs[rows] /= _VIEWS
        return outputs, centres_px

    def _fragments(self, outputs: NDArray, centres_px: NDArray) -> NDArray[np.bool_]:
        """A large or mottled nucleus is often cut into pieces, and the best one stands for it."""
        abnormal, epithelial = _chances(outputs)
        nuclei = np.flatnonzero((epithelial > _EPITHELIAL_CHANCE) | (abnormal > _WORTH_A_LOOK))
        nuclei = nuclei[np.argsort(-(abnormal + epithelial / 10)[nuclei], kind="stable")]
        fragment = np.zeros(len(outputs), bool)
        fragment[nuclei] = _follows_another(centres_px[nuclei] * self.um_per_px, _SAME_NUCLEUS_UM)
        return fragment


def _chances(outputs: NDArray) -> tuple[NDArray, NDArray]:
    """That each object is an abnormal nucleus, and that it is an epithelial nucleus at all."""
    chances = softmax(outputs[:, CALL])
    return chances[:, Call.ABNORMAL], 1 - chances[:, Call.OTHER]


def _offsets_px(outputs: NDArray, turn: int = 0) -> NDArray:
    """From each crop's middle to its nucleus, in the picture's own directions."""
    return outputs[:, OFFSET] @ np.linalg.matrix_power([[0, 1], [-1, 0]], turn) * OFFSET_UNIT_PX


@kernel
def _follows_another(xy: NDArray, reach: float) -> NDArray[np.bool_]:
    """Whether each point is within reach of an earlier one that itself follows none."""
    follows = np.zeros(len(xy), np.bool_)
    for first in range(len(xy)):
        if not follows[first]:
            for later in range(first + 1, len(xy)):
                across, down = xy[later, 0] - xy[first, 0], xy[later, 1] - xy[first, 1]
                follows[later] |= across * across + down * down < reach * reach
    return follows
