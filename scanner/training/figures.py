"""Figures with confidence intervals, from resampling whole groups."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.stats import binomtest

from scanner.classifiers.card import Figure
from scanner.exports.spreadsheet import write_csv
from scanner.training.scoring import Scored

Item = TypeVar("Item")
Result = TypeVar("Result", bound=Scored)

_RESAMPLES = 400
_FEWEST_GROUPS = 3


@dataclass
class Evaluation:
    figures: list[Figure]
    pictures: dict[str, bytes] = field(default_factory=dict)
    """PNG files by name."""
    notes: list[str] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "figures.csv").open("w", encoding="utf-8", newline="") as table:
            write_csv(table, Figure._fields, self.figures)
        for name, picture in self.pictures.items():
            (folder / name).write_bytes(picture)


def over_groups(
    results: Iterable[Result], measures: Mapping[str, Callable[[list[Result]], float]]
) -> list[Figure]:
    return resampled(by_group(results), measures)


def by_group(results: Iterable[Result]) -> list[list[Result]]:
    groups = defaultdict(list)
    for each in results:
        groups[each.field.group].append(each)
    return list(groups.values())


def resampled(
    groups: Sequence[Sequence[Item]], measures: Mapping[str, Callable[[list[Item]], float]]
) -> list[Figure]:
    """Each measure that the data define. Too few groups give no interval."""
    draws = np.random.default_rng(0).integers(len(groups), size=(_RESAMPLES, len(groups)))
    samples = [[item for index in draw for item in groups[index]] for draw in draws]
    figures = []
    for name, measure in measures.items():
        value = measure([item for group in groups for item in group])
        if np.isnan(value):
            continue
        enough = len(groups) >= _FEWEST_GROUPS
        ends = np.nanquantile([*map(measure, samples)], (0.025, 0.975)) if enough else ()
        figures.append(figure(name, value, *ends))
    return figures


def proportion(name: str, part: int, whole: int) -> list[Figure]:
    """With Wilson's interval, which stays honest when every case is right."""
    if not whole:
        return []
    return [figure(name, part / whole, *binomtest(part, whole).proportion_ci(method="wilson"))]


def figure(name: str, *values: float) -> Figure:
    return Figure(name, *(round(float(value), 4) for value in values))
