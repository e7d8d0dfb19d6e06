"""Fitting the two levels, and the file that holds them."""

import json

import numpy as np
import pytest

from scanner.classifiers.cascade import Cascade
from scanner.errors import InputError
from scanner.features.names import FEATURES, NUCLEAR_FEATURES
from scanner.training.cascade import fit_cascade
from scanner.training.examples import UNKNOWN, Examples
from scanner.vocabulary import KINDS, Kind

EPITHELIAL, LYMPHOCYTE, JUNK = map(KINDS.index, (Kind.EPITHELIAL, Kind.LYMPHOCYTE, Kind.JUNK))
AREA, CONVEXITY, DENSITY = map(FEATURES.index, ("area_um2", "convexity", "density_od"))


def made_up(seed, count=2000):
    """Ragged is junk, small is a lymphocyte, and a dense epithelial nucleus is abnormal."""
    rows = np.random.default_rng(seed).random((count, len(FEATURES)), np.float32)
    kind = np.select(
        [rows[:, CONVEXITY] < 0.3, rows[:, AREA] < 0.3], [JUNK, LYMPHOCYTE], EPITHELIAL
    )
    return Examples(rows, kind, ((kind == EPITHELIAL) & (rows[:, DENSITY] > 0.8)).astype(int))


@pytest.fixture(scope="module")
def cascade():
    return fit_cascade(made_up(0))


def test_it_learns_the_kinds_and_ranks_the_abnormal_first(cascade):
    rows, kind, abnormal = made_up(1)
    found, score = cascade.classify(rows)
    assert (found == kind).mean() > 0.99
    assert abnormal[np.argsort(-score)[: abnormal.sum()]].mean() > 0.85
    assert 0 < score.min() < score.max() < 1


@pytest.mark.parametrize(("abnormal", "kind"), [(0, JUNK), (1, EPITHELIAL)])
def test_a_miss_weighs_more_than_a_false_epithelial(abnormal, kind):
    """A third of the ragged objects are nuclei, and nothing tells which."""
    examples = made_up(0)
    ragged = np.flatnonzero(examples.kind == JUNK)
    examples.kind[ragged[::3]], examples.abnormal[ragged[::3]] = EPITHELIAL, abnormal
    examples.features[ragged] = 0
    assert fit_cascade(examples).classify(examples.features[ragged[:1]])[0] == kind


def test_the_28_alone_ignore_the_context():
    examples = made_up(0)
    cascade = fit_cascade(examples, NUCLEAR_FEATURES)
    blanked = examples.features * (np.arange(len(FEATURES)) < 28)
    assert np.array_equal(cascade.classify(blanked), cascade.classify(examples.features))


def test_unlabelled_objects_teach_nothing(cascade):
    unknown = np.full(500, UNKNOWN)
    more = Examples(
        *map(np.concatenate, zip(made_up(0), (made_up(2, 500)[0], unknown, unknown), strict=True))
    )
    assert fit_cascade(more).to_json() == cascade.to_json()


def test_labels_of_one_class_are_refused():
    with pytest.raises(InputError, match="no abnormal nucleus"):
        fit_cascade(made_up(0)._replace(abnormal=np.zeros(2000, int)))


def test_the_explanation_adds_up_to_the_score(cascade):
    row = np.full(len(FEATURES), 0.5)
    row[DENSITY] = 0.95
    steps, drivers = cascade.path(row), cascade.drivers(row)
    assert {(step.feature, step.above) for step in steps} == {
        ("convexity", True),
        ("area_um2", True),
    }
    assert drivers[0].feature == "density_od"
    log_odds = cascade.intercept + sum(driver.log_odds for driver in drivers)
    assert cascade.classify(row[None])[1] == pytest.approx(1 / (1 + np.exp(-log_odds)), rel=0.01)


def test_its_file_gives_the_same_answers(cascade):
    rows = made_up(1).features
    again = Cascade.from_json(cascade.to_json(), FEATURES)
    assert np.allclose(again.classify(rows), cascade.classify(rows))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data["tree"][0].update(above=0),
        lambda data: data["tree"][0].update(feature="girth"),
        lambda data: data["tree"].pop(),
        lambda data: data["curves"].update(girth=data["curves"]["mean"]),
        lambda data: data.update(intercept=float("nan")),
    ],
    ids=["loop", "unknown test", "cut short", "unknown curve", "nan"],
)
def test_a_damaged_file_is_refused(cascade, damage):
    damage(data := json.loads(cascade.to_json()))
    with pytest.raises((ValueError, LookupError)):
        Cascade.from_json(json.dumps(data).encode(), FEATURES)
