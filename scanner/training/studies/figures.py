"""The kinds of figure that several studies draw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix

_COLOURS = {"reference": "#ffe14d", "nucleus": "#ff2d2d", "cell": "#00d5ff"}


def panels(
    title: str, rows: int, columns: int, size_in: tuple[float, float], sharey: Any = False
) -> tuple[Figure, NDArray]:
    """A figure and its (rows, columns) axes, each of that size."""
    figure = Figure((size_in[0] * columns, size_in[1] * rows + 0.5), layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False, sharey=sharey)


def confusions(
    title: str, classes: Sequence[str], results: Mapping[str, tuple[NDArray, NDArray]]
) -> Figure:
    """A matrix of counts for each pair of true and called classes, shaded by the row's share."""
    side_in = 2.6 + 0.45 * len(classes)
    figure, axes = panels(title, 1, len(results), (side_in + 0.4, side_in))
    names = [name.replace("_", " ") for name in classes]
    for ax, (name, (truth, called)) in zip(axes[0], results.items(), strict=True):
        counts = confusion_matrix(truth, called, labels=classes)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        ax.imshow(shares, "Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            ink = "white" if shares[row, column] > 0.55 else "black"
            ax.text(column, row, count, ha="center", va="center", color=ink)
        ax.set_xticks(range(len(names)), names, rotation=40, ha="right")
        ax.set_yticks(range(len(names)), names)
        ax.set(title=f"{name}: {np.mean(truth == called):.1%}", xlabel="called", ylabel="true")
    return figure


def show_outlines(ax: Axes, rgb: NDArray[np.uint8], **masks: NDArray[np.bool_]) -> None:
    """A `reference` is drawn in yellow, a `nucleus` in red and a `cell` in blue."""
    ax.imshow(rgb)
    for name, mask in masks.items():
        if mask.any() and not mask.all():
            ax.contour(mask, [0.5], colors=_COLOURS[name], linewidths=0.9)
    ax.set(xticks=[], yticks=[])
