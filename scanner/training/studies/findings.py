"""What a study is given, what it gives back, and how that is saved."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from scanner.exports.spreadsheet import write_csv


class Setup(NamedTuple):
    data: Path
    folds: int | None = None
    """None for the study's own default, as for the epochs."""
    epochs: int | None = None


class Comparison(NamedTuple):
    measure: str
    paper_claims: str
    its_protocol: str
    grouped_split: str


Table = list[dict[str, Any]]


@dataclass
class Findings:
    protocol: str
    """What was run, and on whose data."""
    comparison: list[Comparison] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)

    def compare(self, measure: str, claim: str, ours: Sequence[float], form: str = ".1%") -> None:
        """`ours` is under the paper's protocol, and then under the grouped split."""
        self.comparison.append(Comparison(measure, claim, *(format(each, form) for each in ours)))

    def save(self, folder: Path) -> None:
        (folder / "protocol.txt").write_text(self.protocol + "\n", encoding="utf-8")
        comparison = [row._asdict() for row in self.comparison]
        for name, table in {"comparison": comparison, **self.tables}.items():
            with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                write_csv(file, list(table[0]), ([*map(_rounded, row.values())] for row in table))
        for name, figure in self.figures.items():
            figure.savefig(folder / f"{name}.png", dpi=110, bbox_inches="tight")


def _rounded(value: Any) -> Any:
    return round(float(value), 4) if isinstance(value, float) else value
