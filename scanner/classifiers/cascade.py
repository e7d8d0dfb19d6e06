"""The two levels of Su et al. (2016): C4.5 tells the kind, and logistic regression (LR) scores."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.tree import Tree
from scanner.vocabulary import KINDS, Kind, Stain

EPITHELIAL = KINDS.index(Kind.EPITHELIAL)


class Curve(NamedTuple):
    """What one feature adds to the log-odds: straight between knots, and flat beyond them."""

    knots: list[float]
    log_odds: list[float]


class Step(NamedTuple):
    """One test on a cell's way through the tree."""

    feature: str
    value: float
    threshold: float

    @property
    def above(self) -> bool:
        return self.value > self.threshold


class Driver(NamedTuple):
    """A feature's push on the LR's log-odds, against an average nucleus. Positive is abnormal."""

    feature: str
    value: float
    log_odds: float


@dataclass(frozen=True, eq=False)
class Cascade:
    features: Sequence[str]
    """The name of each column in the rows that it is given."""
    tree: Tree
    """Its classes are `KINDS`."""
    intercept: float
    curves: dict[str, Curve]

    def classify(self, rows: NDArray) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
        """Each row's kind, and its score: the chance that it is epithelial, and abnormal if so.

        So an object that the tree doubts sinks in the list, but is not thrown away.
        """
        leaves = self.tree.leaves(rows)
        kinds = self.tree.cases.argmax(axis=1).astype(np.uint8)[leaves]
        log_odds = self.intercept + sum(self._pushes(rows).values(), np.zeros(len(rows)))
        return kinds, epithelial_chance(self.tree)[leaves] * (1 + np.tanh(log_odds / 2)) / 2

    def path(self, row: Sequence[float]) -> list[Step]:
        """The tests that gave one cell its kind, from the root down."""
        tree = self.tree
        return [
            Step(self.features[column], float(row[column]), float(tree.threshold[node]))
            for node in tree.path_to(int(tree.leaves(np.array([row]))[0]))
            for column in [tree.feature[node]]
        ]

    def drivers(self, row: Sequence[float]) -> list[Driver]:
        """Every feature's share in one cell's LR score, the strongest first."""
        values = dict(zip(self.features, row, strict=True))
        pushes = self._pushes(np.array([row])).items()
        drivers = [Driver(name, float(values[name]), float(push[0])) for name, push in pushes]
        return sorted(drivers, key=lambda driver: -abs(driver.log_odds))

    def tree_text(self) -> str:
        return self.tree.text(self.features, KINDS)

    def to_json(self) -> bytes:
        """One node or curve a line, so that the file can be read and compared."""
        curves = (
            f"{json.dumps(name)}: {json.dumps(c._asdict())}" for name, c in self.curves.items()
        )
        nodes = map(json.dumps, self.tree.to_data(self.features))
        curve_lines, node_lines = ",\n".join(curves), ",\n".join(nodes)
        return (
            f'{{"intercept": {self.intercept},\n'
            f'"curves": {{\n{curve_lines}\n}},\n"tree": [\n{node_lines}\n]}}\n'
        ).encode()

    @classmethod
    def from_json(cls, text: bytes, features: Sequence[str]) -> Self:
        """Raises ValueError, LookupError or TypeError if the text is not such a cascade."""
        data = json.loads(text)
        curves = {name: Curve(**curve) for name, curve in data["curves"].items()}
        cascade = cls(features, Tree.from_data(data["tree"], features), data["intercept"], curves)
        scores = cascade.classify(np.zeros((1, len(features))))[1]
        if cascade.tree.cases.shape[1] != len(KINDS) or not np.isfinite(scores).all():
            raise ValueError("it gives no kind or no score")
        return cascade

    def _pushes(self, rows: NDArray) -> dict[str, NDArray[np.float64]]:
        return {
            name: np.interp(rows[:, self.features.index(name)], *curve)
            for name, curve in self.curves.items()
        }


def epithelial_chance(tree: Tree) -> NDArray[np.float64]:
    """For each node, with Laplace's correction, so that no leaf is ever certain."""
    return (tree.cases[:, EPITHELIAL] + 1) / (tree.cases.sum(axis=1) + 2)


def cascade_file(stain: Stain) -> str:
    """A model has a cascade for each stain that it knows: Feulgen leaves the cytoplasm clear."""
    return f"cascade-{stain}.json"
