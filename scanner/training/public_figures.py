"""Every accuracy figure that is claimed for the shipped model, from the public sets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from scanner.classifiers.card import Figure
from scanner.classifiers.members import FOLDS
from scanner.features.names import FEATURES, NUCLEAR_FEATURES
from scanner.imaging.codec import decode, encode
from scanner.jobs import Progress, no_progress
from scanner.screening.familiarity import why_unfamiliar
from scanner.screening.recipe import Recipe
from scanner.summary.triage import priority
from scanner.training import pictures, scoring
from scanner.training.corpus import FALSE_FIELD_SHARE, Corpus
from scanner.training.evaluation import RANKING, choose_threshold
from scanner.training.figures import (
    Evaluation,
    by_group,
    figure,
    over_groups,
    proportion,
    resampled,
)
from scanner.training.screened import Change, Screened, screen_fields
from scanner.training.virtual_slides import virtual_slide_figures
from scanner.vocabulary import SUSPICIOUS_PRIORITY

_AUTHORS_REACH_PX = 10


def evaluate_public(corpus: Corpus, recipe: Recipe, progress: Progress = no_progress) -> Evaluation:
    recipes = corpus.out_of_fold(corpus.cric, recipe)
    cric = screen_fields(recipes, "CRIC", progress)
    normal, abnormal = (
        screen_fields(corpus.out_of_fold(fields, recipe), activity, progress)
        for activity, fields in (("Normal LBC", corpus.normal), ("Abnormal LBC", corpus.abnormal))
    )
    grey = screen_fields(dict.fromkeys(corpus.cervix93, recipe), "Cervix93", progress)
    threshold, ap = recipe.flag_threshold, scoring.average_precision(cric)

    on_cric = over_groups(cric, RANKING | _finding(threshold))
    for member in FOLDS:
        fold = [each for each in cric if corpus.member_of[each.field.group] == member]
        on_cric += (
            over_groups(fold, {f"AP in fold {member}": scoring.average_precision}) if fold else []
        )
    for name, change in _CHANGES.items():
        changed = screen_fields(recipes, f"CRIC, {name}", progress, change)
        on_cric.append(figure(f"AP lost to {name}", ap - scoring.average_precision(changed)))
    figures = {
        "CRIC": on_cric,
        "CRIC, cascade alone": _cascade_figures(corpus, recipe, progress),
        "LBC": _thin_prep_figures(corpus, normal, abnormal, threshold),
        "Cervix93": over_groups(grey, {"Detection F by its authors' rule": _authors_f}),
        "Virtual slides": virtual_slide_figures(cric, threshold),
        "New slides": _familiarity_figures(abnormal + grey, recipe, progress),
    }
    top_scores = ([each.top_score for each in some] for some in (abnormal, normal))
    curves = {
        "CRIC: abnormal nuclei": pictures.recall_curve(cric),
        "LBC: fields": pictures.roc(*top_scores),
    }
    return Evaluation(
        [
            each._replace(figure=f"{source}: {each.figure}")
            for source, some in figures.items()
            for each in some
        ],
        {
            "curves.png": pictures.plot(curves),
            "false-flags.png": pictures.false_flags_sheet(cric, threshold),
            "false-flags-lbc.png": pictures.false_flags_sheet(normal, threshold),
            "misses.png": pictures.misses_sheet(cric, threshold),
        },
    )


def _finding(threshold: float) -> dict[str, Callable[[list[Screened]], float]]:
    return {
        "Abnormal nuclei flagged": partial(scoring.recall_at_threshold, threshold=threshold),
        "Flags that are right": partial(scoring.precision_at_threshold, threshold=threshold),
        "Detection F": scoring.detection_f,
        "Abnormal nuclei lost at the gate": _lost_at_gate,
    }


def _lost_at_gate(results: Sequence[Screened]) -> float:
    """Those that have an object, but none that the second look saw."""
    lost = []
    for each in results:
        near = each.distances_um[:, each.field.abnormal] <= scoring.REACH_UM
        lost += list(near.any(axis=0) & ~near[np.isfinite(each.found.second_score)].any(axis=0))
    return float(np.mean(lost)) if lost else np.nan


def _cascade_figures(corpus: Corpus, recipe: Recipe, progress: Progress) -> list[Figure]:
    alone = replace(recipe, settings=recipe.settings.model_copy(update={"second_look": False}))
    every, nuclear = (
        screen_fields(corpus.out_of_fold(corpus.cric, alone, names), activity, progress)
        for activity, names in (("Cascade", FEATURES), ("The 28 features", NUCLEAR_FEATURES))
    )
    measures = {
        "Nuclei with an object of their own": scoring.share_found,
        "Objects a labelled nucleus": scoring.objects_per_nucleus,
        "AP": scoring.average_precision,
    }
    only_28 = {"AP with the 28 nuclear features only": scoring.average_precision}
    return over_groups(every, measures) + over_groups(nuclear, only_28)


def _thin_prep_figures(
    corpus: Corpus, normal: list[Screened], abnormal: list[Screened], threshold: float
) -> list[Figure]:
    """The flag threshold came from these normal slides, so each fold gets one from the others."""
    member_of = corpus.member_of
    thresholds = {
        member: choose_threshold(
            [each for each in normal if member_of[each.field.group] != member], FALSE_FIELD_SHARE
        )
        for member in set(member_of.values())
    }

    def flagged(results: list[Screened]) -> float:
        return np.mean(
            [each.top_score >= thresholds[member_of[each.field.group]] for each in results]
        ).item()

    def slide_priorities(results: list[Screened]) -> list[float]:
        scores = (np.concatenate([each.score for each in slide]) for slide in by_group(results))
        return [priority(each, threshold) for each in scores]

    def slide_auc(slides: list[tuple[float, bool]]) -> float:
        return scoring.auc(
            *([value for value, kind in slides if kind is side] for side in (True, False))
        )

    sick, well = slide_priorities(abnormal), slide_priorities(normal)
    slides = [[(value, True)] for value in sick] + [[(value, False)] for value in well]
    suspicious = [sum(value >= SUSPICIOUS_PRIORITY for value in some) for some in (sick, well)]
    return [
        *over_groups(normal + abnormal, {"Field AUC": scoring.field_auc}),
        *resampled(slides, {"Slide AUC": slide_auc}),
        *over_groups(normal, {"Fields of normal slides with a flag": flagged}),
        *over_groups(abnormal, {"Fields of abnormal slides with a flag": flagged}),
        *proportion("Normal slides called suspicious", suspicious[1], len(well)),
        *proportion("Abnormal slides called suspicious", suspicious[0], len(sick)),
    ]


def _authors_f(results: Sequence[Screened]) -> float:
    """A point matches a detection that is within 10 pixels of it, or whose outline holds it."""
    matched = called = points = 0
    for each in results:
        rows = np.flatnonzero(each.epithelial)
        distances_um = each.distances_um[rows]
        allowed = distances_um <= _AUTHORS_REACH_PX * each.field.um_per_px
        for row, point in np.argwhere(~allowed & (distances_um < 2 * scoring.REACH_UM)):
            outline, xy_px = each.found.outlines[rows[row]], each.field.points_px[point].tolist()
            allowed[row, point] = cv2.pointPolygonTest(outline, xy_px, False) >= 0
        matched += scoring.count_matches(allowed)
        called, points = called + len(rows), points + len(each.field.labels)
    return 2 * matched / (called + points)


def _familiarity_figures(new: list[Screened], recipe: Recipe, progress: Progress) -> list[Figure]:
    def unfamiliar(results: list[Screened]) -> bool:
        return bool(why_unfamiliar([each.found.evidence for each in results]))

    def fields_unfamiliar(results: list[Screened]) -> float:
        return np.mean([unfamiliar([each]) for each in results]).item()

    recipes = dict.fromkeys([each.field for each in new], recipe)
    wrong = {
        name: screen_fields(recipes, f"Pixel size {name}", progress, _misstated(factor))
        for name, factor in (("doubled", 2), ("halved", 0.5))
    }
    figures = []
    for name, stated in {"right": new, **wrong}.items():
        slides = by_group([each for each in stated if each.field.abnormal_slide])
        said = f"called unfamiliar, pixel size {name}"
        figures += over_groups(stated, {f"Single fields {said}": fields_unfamiliar})
        figures += proportion(f"LBC slides {said}", sum(map(unfamiliar, slides)), len(slides))
    return figures


def _lit(gains: tuple[float, float, float]) -> Change:
    def change(data: bytes, um_per_px: float) -> tuple[bytes, float]:
        pixels: NDArray = cv2.multiply(decode(data), gains)
        return encode(pixels)[0], um_per_px

    return change


def _compressed(data: bytes, um_per_px: float) -> tuple[bytes, float]:
    pixels = cv2.cvtColor(decode(data), cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", pixels, (cv2.IMWRITE_JPEG_QUALITY, 75))[1].tobytes(), um_per_px


def _greyed(data: bytes, um_per_px: float) -> tuple[bytes, float]:
    pixels: NDArray = cv2.cvtColor(decode(data), cv2.COLOR_RGB2GRAY)
    return encode(pixels)[0], um_per_px


def _misstated(factor: float) -> Change:
    return lambda data, um_per_px: (data, um_per_px * factor)


_CHANGES = {
    "a warm white balance": _lit((1, 0.9, 0.75)),
    "20% less light": _lit((0.8, 0.8, 0.8)),
    "JPEG quality 75": _compressed,
    "a pixel size 10% too large": _misstated(1.1),
    "a pixel size 10% too small": _misstated(0.9),
    "a grey camera": _greyed,
}
