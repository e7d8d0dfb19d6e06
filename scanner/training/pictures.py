"""The curves and the sheets of errors that an evaluation leaves."""

import io
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import roc_curve

from scanner.imaging.codec import decode
from scanner.imaging.sheets import Panel, contact_sheet
from scanner.training.datasets import Field, Label
from scanner.training.scoring import Scored, precision_recall

_COLUMNS, _PANELS = 8, 40
_PANEL_PX, _PANEL_UM = 168, 50.0
_MOST_FROM_A_FIELD = 3
_NAME_LETTERS = 14


class Curve(NamedTuple):
    x_label: str
    y_label: str
    x: ArrayLike
    y: ArrayLike


def recall_curve(results: Sequence[Scored]) -> Curve:
    precision, recall = precision_recall(results)
    return Curve("Recall", "Precision", recall, precision)


def roc(abnormal: Sequence[float] | NDArray, normal: Sequence[float] | NDArray) -> Curve:
    x, y = [], []
    if len(abnormal) and len(normal):
        x, y, _ = roc_curve([1] * len(abnormal) + [0] * len(normal), [*abnormal, *normal])
    return Curve("1 - specificity", "Sensitivity", x, y)


def nucleus_roc(results: Sequence[Scored]) -> Curve:
    scores = np.concatenate([each.point_scores for each in results])
    labels = np.concatenate([each.field.labels for each in results])
    return roc(scores[labels == Label.ABNORMAL], scores[labels == Label.NORMAL])


def plot(curves: Mapping[str, Curve]) -> bytes:
    figure = Figure((4.2 * len(curves), 4.2), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (title, curve) in zip(panels, curves.items(), strict=True):
        axes.plot(curve.x, curve.y)
        axes.set(title=title, xlabel=curve.x_label, ylabel=curve.y_label)
        axes.set(xlim=(-0.01, 1.01), ylim=(0, 1.01))
        axes.grid(alpha=0.3)
    encoded = io.BytesIO()
    figure.savefig(encoded, format="png", dpi=110)
    return encoded.getvalue()


def false_flags_sheet(results: Sequence[Scored], threshold: float) -> bytes:
    places = []
    for each in results:
        wrong = np.flatnonzero(each.judged & ~each.hits)
        worst = wrong[np.argsort(-each.score[wrong])[:_MOST_FROM_A_FIELD]]
        places += [(each.score[row], each.field, each.xy_px[row]) for row in worst]
    places.sort(key=lambda place: -place[0])
    panels = [_panel(*place, wrong=place[0] >= threshold) for place in places[:_PANELS]]
    heading = "The highest scores on what is not labelled abnormal\nA red frame marks a false flag."
    return contact_sheet(heading, panels, _COLUMNS)


def misses_sheet(results: Sequence[Scored], threshold: float) -> bytes:
    places = [
        (each.point_scores[point], each.field, each.field.points_px[point])
        for each in results
        for point in np.flatnonzero(each.field.abnormal)
    ]
    places.sort(key=lambda place: place[0])
    panels = [_panel(*place, wrong=place[0] < threshold) for place in places[:_PANELS]]
    heading = "The lowest scores on abnormal nuclei\nA red frame marks a miss."
    return contact_sheet(heading, panels, _COLUMNS)


def _panel(score: float, field: Field, xy_px: NDArray, wrong: bool) -> Panel:
    side_px = round(_PANEL_UM / field.um_per_px)
    crop = cv2.getRectSubPix(decode(field.read()), (side_px, side_px), xy_px.tolist())
    pixels = cv2.resize(crop, (_PANEL_PX, _PANEL_PX), interpolation=cv2.INTER_CUBIC)
    name = f"{field.path.parent.name}/{field.path.stem}"[-_NAME_LETTERS:]
    return Panel(np.asarray(pixels), f"{score:.2f}  {name}", wrong)
