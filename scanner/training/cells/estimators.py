"""Each single-cell method's classifier, with the grid that its parameters are chosen from."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import (
    LinearDiscriminantAnalysis,
    QuadraticDiscriminantAnalysis,
)
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler
from sklearn.svm import SVC

from scanner.classifiers.c45 import C45Classifier
from scanner.classifiers.cell_methods import CellMethod
from scanner.features.dinov2 import WIDTH
from scanner.features.mpeg7 import DESCRIPTOR_COLUMNS
from scanner.features.setting import SETTING_FEATURES, SIZE_FEATURES

_CHANKONG_SIGMA = 1.8
_CHANKONG_NEIGHBOURS = 7
_GAMMAS = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_PATCH_WEIGHT = 3 / WIDTH**0.5
"""Hundreds of patch features together weigh about as much as the sizes beside them."""

Grid = list[dict[str, list[Any]]]


class Candidates(NamedTuple):
    estimator: Any
    grid: Grid | None = None


def candidates(method: CellMethod, cells: int) -> Candidates:
    """`cells` is the fewest that it will be fitted on, which limits the neighbours."""
    match method.family:
        case "chankong":
            classifier, grid = _chankong(method.classifier, cells)
            return Candidates(Pipeline([("scale", MaxAbsScaler()), ("classify", classifier)]), grid)
        case "camargo":
            return _camargo(method.classifier, cells)
        case "su":
            return Candidates(su_classifier(method.classifier))
    return Candidates(_three_regressions())


def su_classifier(name: str) -> Any:
    classifier = {"bayes": GaussianNB(), "lr": LogisticRegression(solver="newton-cholesky")}
    if name == "c45":
        return C45Classifier()
    return Pipeline([("scale", StandardScaler()), ("classify", classifier[name])])


def _chankong(name: str, cells: int) -> Candidates:
    return {
        "bayes": Candidates(QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=1e-3, tol=0)),
        "lda": Candidates(LinearDiscriminantAnalysis()),
        "knn": Candidates(KNeighborsClassifier(min(_CHANKONG_NEIGHBOURS, cells))),
        "ann": Candidates(MLPClassifier(15, "tanh", solver="lbfgs", alpha=0.01, random_state=0)),
        "svm": Candidates(
            SVC(gamma=1 / (2 * _CHANKONG_SIGMA**2)), [{"classify__C": [10, 100, 1000]}]
        ),
    }[name]


def _camargo(name: str, cells: int) -> Candidates:
    """The descriptor is chosen like any other parameter."""
    descriptors = {
        "descriptor": [
            ColumnTransformer([(title, MinMaxScaler(), list(columns))])
            for title, columns in DESCRIPTOR_COLUMNS.items()
        ]
    }
    classifier, svm = OneVsRestClassifier(SVC()), "classify__estimator__"
    grid: Grid = [
        {f"{svm}kernel": ["rbf"], f"{svm}gamma": list(_GAMMAS)},
        {f"{svm}kernel": ["poly"], f"{svm}gamma": [1.0], f"{svm}degree": [1, 2, 3]},
    ]
    if name == "knn":
        classifier = KNeighborsClassifier()
        grid = [{"classify__n_neighbors": list(range(1, min(15, cells) + 1, 2))}]
    pipeline = Pipeline([("descriptor", "passthrough"), ("classify", classifier)])
    return Candidates(pipeline, [descriptors | each for each in grid])


def _three_regressions() -> VotingClassifier:
    """One on the measurements, and one on the sizes with each of DINOv2's two summaries."""
    ends = np.cumsum([len(SETTING_FEATURES), WIDTH, WIDTH])
    measurements, nucleus, picture = (
        each.tolist() for each in np.split(np.arange(ends[2]), ends[:2])
    )

    def regression(own: list[int], patches: list[int]) -> Pipeline:
        parts = [("own", StandardScaler(), own), ("patches", StandardScaler(), patches)]
        columns = ColumnTransformer(parts, transformer_weights={"patches": _PATCH_WEIGHT})
        classifier = LogisticRegression(tol=1e-3, class_weight="balanced")
        return Pipeline([("scale", columns), ("classify", classifier)])

    sizes = measurements[: len(SIZE_FEATURES)]
    voters = {
        "measurements": regression(measurements, []),
        "nucleus": regression(sizes, nucleus),
        "picture": regression(sizes, picture),
    }
    return VotingClassifier(list(voters.items()), voting="soft", flatten_transform=False)
