"""A fitted decision tree as plain arrays: it predicts, explains and prints itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

LEAF = -1


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in depth-first order, so the child for values at or below a threshold comes next."""

    feature: NDArray[np.intp]
    """The column that each node tests, or `LEAF`."""
    threshold: NDArray[np.float64]
    above: NDArray[np.intp]
    """The child for values above the threshold."""
    cases: NDArray[np.float64]
    """The weight of the training cases that reached each node, a column for each class."""

    def leaves(self, rows: NDArray) -> NDArray[np.intp]:
        """The leaf that each row reaches."""
        nodes = np.zeros(len(rows), np.intp)
        moving = np.arange(len(rows))
        while len(moving := moving[self.feature[nodes[moving]] != LEAF]):
            at = nodes[moving]
            is_above = rows[moving, self.feature[at]] > self.threshold[at]
            nodes[moving] = np.where(is_above, self.above[at], at + 1)
        return nodes

    def path_to(self, leaf: int) -> Iterator[int]:
        """The nodes that test a row on its way to a leaf."""
        node = 0
        while node != leaf:
            yield node
            node = int(self.above[node]) if leaf >= self.above[node] else node + 1

    def text(self, feature_names: Sequence[str], class_names: Sequence[str]) -> str:
        """The tree in C4.5's layout. A leaf shows its class and (its cases / its errors)."""

        def verdict(node: int) -> str:
            cases = self.cases[node]
            wrong = cases.sum() - cases.max()
            return f"{class_names[cases.argmax()]} ({cases.sum():.1f}/{wrong:.1f})"

        def lines(node: int, depth: int) -> Iterator[str]:
            name, threshold = feature_names[self.feature[node]], self.threshold[node]
            for sign, child in (("<=", node + 1), (">", int(self.above[node]))):
                test = f"{'|   ' * depth}{name} {sign} {threshold:.6g}"
                if self.feature[child] == LEAF:
                    yield f"{test}: {verdict(child)}"
                else:
                    yield test
                    yield from lines(child, depth + 1)

        return verdict(0) if self.feature[0] == LEAF else "\n".join(lines(0, 0))

    def to_data(self, feature_names: Sequence[str]) -> list[dict[str, Any]]:
        """Plain data for JSON, which names each feature."""
        nodes: list[dict[str, Any]] = [{"cases": row} for row in self.cases.round(2).tolist()]
        for index in np.flatnonzero(self.feature != LEAF):
            nodes[index] |= {
                "feature": feature_names[self.feature[index]],
                "threshold": float(self.threshold[index]),
                "above": int(self.above[index]),
            }
        return nodes

    @classmethod
    def from_data(cls, nodes: list[dict[str, Any]], feature_names: Sequence[str]) -> Self:
        columns = {name: column for column, name in enumerate(feature_names)} | {"": LEAF}
        tree = cls(
            np.array([columns[node.get("feature", "")] for node in nodes], np.intp),
            np.array([node.get("threshold", 0) for node in nodes], np.float64),
            np.array([node.get("above", 0) for node in nodes], np.intp),
            np.array([node["cases"] for node in nodes], np.float64),
        )
        tests = np.flatnonzero(tree.feature != LEAF)
        if (
            not nodes
            or ((tree.above[tests] <= tests + 1) | (tree.above[tests] >= len(nodes))).any()
        ):
            raise ValueError("its nodes do not form a tree")
        return tree
