"""How a model does on a lab's labelled images."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from scanner.classifiers.card import Figure
from scanner.classifiers.members import members_of
from scanner.errors import InputError
from scanner.jobs import Progress, no_progress
from scanner.screening.recipe import Recipe
from scanner.training import pictures, scoring
from scanner.training.datasets import Field
from scanner.training.figures import Evaluation, over_groups
from scanner.training.scoring import Scored
from scanner.training.screened import recipes_of, screen_fields, strangers_to

RANKING = {
    "AP": scoring.average_precision,
    "Recall at 80% precision": scoring.recall_at_precision,
    "Within-field AUC": scoring.within_field_auc,
}


def evaluate_fields(
    fields: Sequence[Field], recipe: Recipe, progress: Progress = no_progress
) -> Evaluation:
    strangers = strangers_to(fields, recipe)
    if known := sorted({field.group for field in fields if not strangers[field]}):
        raise InputError(
            f"The whole model learned from {', '.join(known[:5])}, which cannot test it.",
            "Evaluate it on other slides.",
        )
    results = screen_fields(recipes_of(strangers, recipe), "Screening", progress)
    evaluation = evaluate_results(results, recipe.flag_threshold)
    if learned := sum(len(each) < len(members_of(recipe.model)) for each in strangers.values()):
        evaluation.notes.append(
            f"The model learned from {learned} of the images, so each of those was scored by "
            "the network that never saw its slide. The cascade and the threshold did see them."
        )
    if any(field.simulated for field in fields):
        evaluation.notes.append("Simulated images say nothing of accuracy on real ones.")
    return evaluation


def evaluate_results(results: Sequence[Scored], threshold: float) -> Evaluation:
    fields = [each.field for each in results]
    abnormal = sum(int(field.abnormal.sum()) for field in fields)
    counts = [
        Figure("Slides or patients", len({field.group for field in fields})),
        Figure("Images", len(fields)),
        Figure("Abnormal nuclei", abnormal),
    ]
    at_threshold = {
        "Abnormal nuclei flagged": partial(scoring.recall_at_threshold, threshold=threshold),
        "Flags that are right": partial(scoring.precision_at_threshold, threshold=threshold),
        "False flags an image": partial(scoring.false_flags_a_field, threshold=threshold),
    }
    curves = {
        "Abnormal nuclei": pictures.recall_curve(results),
        "Abnormal against normal nuclei": pictures.nucleus_roc(results),
    }
    return Evaluation(
        counts + over_groups(results, (RANKING if abnormal else {}) | at_threshold),
        {
            "curves.png": pictures.plot(curves),
            "false-flags.png": pictures.false_flags_sheet(results, threshold),
            "misses.png": pictures.misses_sheet(results, threshold),
        },
    )


def choose_threshold(results: Sequence[Scored], false_share: float) -> float:
    """The lowest threshold, from 0.5 up, that flags at most that share of the known negatives."""
    negatives = np.concatenate([[0], *(each.negative_scores for each in results)])
    highest_passed = np.sort(negatives)[::-1][int(false_share * (len(negatives) - 1))]
    return float(np.clip(np.floor(highest_passed * 1000 + 1) / 1000, 0.5, 0.999))
