"""Screening one tile: a pure function, safe on any thread."""

import numpy as np

from scanner.classifiers.second_look import Picture
from scanner.features.regions import Points
from scanner.imaging.codec import decode
from scanner.imaging.prepared import prepare
from scanner.screening.familiarity import tile_evidence
from scanner.screening.measuring import find_and_measure
from scanner.screening.recipe import Recipe
from scanner.screening.result import Screening
from scanner.screening.second_look import Opinion


def screen_tile(data: bytes, um_per_px: float, recipe: Recipe) -> Screening:
    """Find, measure and score every object in an encoded image, those cut by its edge included."""
    recipe.check_scale(um_per_px)
    image = prepare(decode(data), um_per_px, recipe.model.card.um_per_px)
    found = find_and_measure(image, recipe.settings.segmenter)
    opinion = first = Opinion.of_cascade(found.centres_px, *recipe.cascade.classify(found.features))
    evidence = {"white_level": float(image.white.max())}
    if recipe.second_look:
        picture = Picture.of(image)
        half = picture.halved()
        opinion = recipe.second_look.revise(first, found.clump, picture, half)
        evidence |= tile_evidence(recipe.familiarity, half)
    x_px, y_px = image.to_source(opinion.centres_px).T
    corners_px = image.to_source(found.outlines_px.xy).round().astype(np.int32)
    return Screening(
        x_px=x_px,
        y_px=y_px,
        outlines=Points(corners_px, found.outlines_px.starts).split(),
        features=found.features,
        clump=found.clump,
        kind=opinion.kind,
        cascade_score=first.score,
        second_score=opinion.second_score,
        score=opinion.score,
        evidence=evidence,
    )
