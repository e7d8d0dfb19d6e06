"""Su et al. (2016) on CRIC: naive Bayes at each level, and single classifiers against the cascade.

This is the paper's plain cascade on its 28 features, not the one that papscan screens with.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.metrics import recall_score, roc_auc_score, roc_curve

from scanner.errors import InputError
from scanner.features.names import FEATURES, NUCLEAR_FEATURES
from scanner.imaging.codec import decode
from scanner.jobs import Progress, counting
from scanner.training.cells.estimators import su_classifier
from scanner.training.cells.folds import Fold, make_folds
from scanner.training.cells.labelled import ABNORMAL, NORMAL
from scanner.training.cells.metrics import recognition
from scanner.training.datasets import Field
from scanner.training.examples import UNKNOWN, join, label_view
from scanner.training.public_sets import CREDITS
from scanner.training.studies.fields import read_cric
from scanner.training.studies.figures import confusions, panels
from scanner.training.studies.findings import Findings, Setup
from scanner.training.studies.splits import SPLITS
from scanner.vocabulary import KINDS, Kind

_FOLDS = 5
_KINDS = [str(kind) for kind in KINDS]
_GRADES = [NORMAL, ABNORMAL]
_FIVE = [*_GRADES, *(kind for kind in _KINDS if kind != Kind.EPITHELIAL)]
_SHARES = (1, 1, 2, 2, 2)
"""The paper's 20,000 cells, by class."""
_LEVELS = {"level 1": _KINDS, "level 2": _GRADES, "five classes": _FIVE}
_NAMES = {"c45": "C4.5", "lr": "LR", "bayes": "naive Bayes", "cascade": "cascade"}
_CLAIMS = {
    ("level 1", "c45"): {"accuracy": "97.185%"},
    ("level 1", "bayes"): {"accuracy": "lower"},
    ("level 2", "lr"): {"accuracy": "98.58%", "auc": "99.6%"},
    ("level 2", "bayes"): {"accuracy": "lower", "auc": ""},
    ("five classes", "c45"): {"accuracy": "lower", "abnormal_recall": "92.7%"},
    ("five classes", "lr"): {"accuracy": "lower", "abnormal_recall": "93.2%"},
    ("five classes", "bayes"): {"accuracy": "lower", "abnormal_recall": "lower"},
    ("five classes", "cascade"): {"accuracy": "95.805%", "abnormal_recall": "95.642%"},
}

Trial = tuple[str, str]
"""A level and a classifier."""


class Result(NamedTuple):
    truth: NDArray
    called: NDArray
    abnormal_chance: NDArray


def run(setup: Setup, progress: Progress) -> Findings:
    folds = setup.folds or _FOLDS
    rows, truth, groups = _sample(read_cric(setup.data), progress)
    counts = ", ".join(f"{np.sum(truth == name)} {name}" for name in _FIVE)
    findings = Findings(
        f"{counts}; {folds} folds. CRIC labels no leukocyte or junk: those are model-labelled, by "
        f"rules on shape and stain.\nCRIC: {CREDITS['CRIC']}"
    )
    results = {
        split: _held_out(rows, truth, make_folds(truth, each, folds), split, progress)
        for split, each in zip(SPLITS, (np.arange(len(truth)), groups), strict=True)
    }
    table = findings.tables["classification"] = []
    for (level, name), claims in _CLAIMS.items():
        for split in SPLITS:
            trial = {"level": level, "classifier": _NAMES[name], "split": split}
            table.append(trial | _measures(results[split][level, name]))
        for measure, claim in claims.items():
            title = f"{level}, {_NAMES[name]}, {measure.replace('_', ' ').replace('auc', 'AUC')}"
            findings.compare(title, claim, [row[measure] for row in table[-2:]])
        findings.figures[f"confusion-{level.replace(' ', '-')}-{name}"] = confusions(
            f"{level}, {_NAMES[name]}",
            _LEVELS[level],
            {split: results[split][level, name][:2] for split in SPLITS},
        )
    findings.figures["roc"] = _roc(results)
    return findings


def _sample(fields: Sequence[Field], progress: Progress) -> tuple[NDArray, NDArray, NDArray]:
    """The features, class and group of objects drawn in the paper's proportions, where CRIC can."""
    parts = [
        label_view(field, decode(field.path.read_bytes()), "threshold")
        for field in counting(progress, "Measuring", fields)
    ]
    found = join(parts)
    groups = np.repeat([field.group for field in fields], [len(part.kind) for part in parts])
    truth = np.where(found.kind == UNKNOWN, "", np.take(_KINDS, found.kind))
    truth = np.where(truth == Kind.EPITHELIAL, np.take(_GRADES, found.abnormal), truth)
    if any(len(set(groups[truth == grade])) < 2 for grade in _GRADES):
        raise InputError(
            "Fewer than two groups hold normal cells, or abnormal ones.", "Give more of CRIC."
        )
    rng, unit = np.random.default_rng(0), min(np.sum(truth == grade) for grade in _GRADES)
    chosen = np.concatenate(
        [
            rng.permutation(np.flatnonzero(truth == name))[: share * unit]
            for name, share in zip(_FIVE, _SHARES, strict=True)
        ]
    )
    columns = [FEATURES.index(name) for name in NUCLEAR_FEATURES]
    return found.features[chosen][:, columns].astype(float), truth[chosen], groups[chosen]


def _held_out(
    rows: NDArray, five: NDArray, folds: Sequence[Fold], split: str, progress: Progress
) -> dict[Trial, Result]:
    epithelial = np.isin(five, _GRADES)
    truths = {"level 1": np.where(epithelial, Kind.EPITHELIAL, five), "level 2": five}
    results = {
        trial: Result(truths.get(trial[0], five), np.zeros_like(five), np.zeros(len(five)))
        for trial in _CLAIMS
    }
    cascade = results["five classes", "cascade"]
    for fit, score in counting(progress, f"Classifying, {split} split", folds):
        for (level, name), result in results.items():
            if result is not cascade:
                used = fit[epithelial[fit]] if level == "level 2" else fit
                model = su_classifier(name).fit(rows[used], result.truth[used])
                chances = model.predict_proba(rows[score])
                result.called[score] = model.classes_[chances.argmax(axis=1)]
                result.abnormal_chance[score] = chances @ (model.classes_ == ABNORMAL)
    kinds, grades = results["level 1", "c45"].called, results["level 2", "lr"]
    cascade.called[:] = np.where(kinds == Kind.EPITHELIAL, grades.called, kinds)
    cascade.abnormal_chance[:] = (kinds == Kind.EPITHELIAL) * grades.abnormal_chance
    return {
        trial: Result(*(each[epithelial] for each in result)) if trial[0] == "level 2" else result
        for trial, result in results.items()
    }


def _measures(result: Result) -> dict[str, float | None]:
    abnormal = result.truth == ABNORMAL
    graded = abnormal.any()
    return {
        **recognition(result.truth, result.called),
        "abnormal_recall": recall_score(abnormal, result.called == ABNORMAL) if graded else None,
        "auc": roc_auc_score(abnormal, result.abnormal_chance) if graded else None,
    }


def _roc(results: dict[str, dict[Trial, Result]]) -> Figure:
    figure, axes = panels("Abnormal cells against the rest", 2, 2, (4.4, 3.8))
    for row, level in zip(axes, ("level 2", "five classes"), strict=True):
        for ax, split in zip(row, SPLITS, strict=True):
            for number, name in enumerate(_NAMES):
                if result := results[split].get((level, name)):
                    curve = roc_curve(result.truth == ABNORMAL, result.abnormal_chance)[:2]
                    label = f"{_NAMES[name]}, AUC {_measures(result)['auc']:.3f}"
                    ax.plot(*curve, color=f"C{number}", label=label)
            ax.plot([0, 1], [0, 1], ":", color="grey")
            ax.set(title=f"{level}, {split} split", xlabel="1 - specificity", ylabel="sensitivity")
            ax.legend(loc="lower right")
    return figure
