"""Making a whole model: the shipped one from the public sets, or a lab's own from that."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from scanner.classifiers.card import Card
from scanner.classifiers.cascade import cascade_file
from scanner.classifiers.members import FOLDS, MEMBERS, SEEN, member_file, seen_by, seen_file
from scanner.classifiers.model import CARD_FILE, Model
from scanner.classifiers.second_look import FAMILIARITY_FILES
from scanner.errors import InputError
from scanner.jobs import Progress, no_progress
from scanner.profile.analysis import AnalysisSettings
from scanner.screening.recipe import Recipe
from scanner.training import public_sets
from scanner.training.cascade import fit_cascade
from scanner.training.corpus import FALSE_FIELD_SHARE, Corpus
from scanner.training.crops import Material, field_material, merge, simulated_material
from scanner.training.datasets import Coverage, Field, assign_members
from scanner.training.evaluation import RANKING, choose_threshold, evaluate_results
from scanner.training.examples import UM_PER_PX, simulated_examples
from scanner.training.familiarity import fit_familiarity
from scanner.training.figures import Evaluation, over_groups
from scanner.training.pasting import herlev_material
from scanner.training.public_figures import evaluate_public
from scanner.training.screened import for_each_field, recipes_of, screen_fields, strangers_to
from scanner.training.second_look import fit_second_look
from scanner.training.side_by_side import Fit, fit_side_by_side
from scanner.vocabulary import Stain

PUBLIC_STEPS, TUNING_STEPS = 10_000, 200

_FAMILIARITY_STEP_SHARE = 0.6
_SIMULATED_TILES = 4
_FEWEST_OF_A_SIDE = 20
_FEWEST_GROUPS_OF_A_SIDE = 2
_LAB_FALSE_SHARE = 0.02

_LIMITS = (
    "For research and teaching; not a certified device. It ranks cells and never diagnoses.",
    "No real whole slide has been tested, only single fields.",
    "Leukocyte and junk examples are simulated or model-labelled, so those kinds, and the "
    "estimate of inflammation, are untested on real slides.",
    "Parabasal cells, as on atrophic slides, draw false flags.",
    "The Feulgen cascade learned from simulated cells alone.",
)


def train_public(
    corpus: Corpus, steps: int | None = None, progress: Progress = no_progress
) -> tuple[Model, Evaluation]:
    extras = [
        simulated_material(_SIMULATED_TILES),
        herlev_material(public_sets.herlev(corpus.data)),
    ]
    networks = _fit_networks(
        corpus.learned, corpus.member_of, extras, None, steps or PUBLIC_STEPS, progress
    )
    return complete_public(networks, corpus, progress)


def complete_public(
    networks: Mapping[str, bytes], corpus: Corpus, progress: Progress
) -> tuple[Model, Evaluation]:
    """Add the cascades, the thresholds and the card to the shipped model's networks."""
    cascades = {
        cascade_file(Stain.PAP): corpus.cascade(),
        cascade_file(Stain.FEULGEN): fit_cascade(simulated_examples(Stain.FEULGEN)).to_json(),
    }
    card = Card(name="papscan", um_per_px=UM_PER_PX, stain=Stain.PAP, flag_threshold=0.5)
    model = Model({**networks, **cascades, CARD_FILE: card.to_json()})

    def threshold(second_look: bool) -> float:
        recipe = Recipe(AnalysisSettings(second_look=second_look), model)
        recipes = corpus.out_of_fold(corpus.normal, recipe)
        return choose_threshold(screen_fields(recipes, "Thresholds", progress), FALSE_FIELD_SHARE)

    model = _with_card(
        model, flag_threshold=threshold(True), cascade_flag_threshold=threshold(False)
    )
    evaluation = evaluate_public(corpus, Recipe(AnalysisSettings(), model), progress)
    notes = (
        "Three members were each fitted without a third of the CRIC groups and of the normal LBC "
        "slides, and a fourth on them all. CRIC and LBC figures come from the one member that "
        "never saw the group; Cervix93 figures come from members 2 to 4, which screening uses.",
        f"The flag threshold gives a flag in at most {FALSE_FIELD_SHARE:.0%} of the held-out "
        "normal LBC fields, of 0.046 mm2 each. So a whole normal slide will have false flags.",
        "It never learned from the abnormal LBC slides or from Cervix93. Its design was chosen on "
        "fold 2 and on Cervix93's training split, and kept over a rival after both were scored on "
        "every fold. So the CRIC and LBC figures are a little kind.",
    )
    data = tuple(f"{name}: {credit}" for name, credit in public_sets.CREDITS.items())
    return _with_card(
        model, data=data, figures=evaluation.figures, notes=notes + _LIMITS
    ), evaluation


def train_lab(
    fields: Sequence[Field],
    name: str,
    start: Recipe,
    steps: int | None = None,
    progress: Progress = no_progress,
) -> tuple[Model, Evaluation]:
    """Tune a model's networks to a lab's images. Its cascades stay as they are."""
    _check_labels(fields)
    member_of = assign_members(fields)
    networks = _fit_networks(fields, member_of, [], start.model, steps or TUNING_STEPS, progress)
    tuned = replace(start, model=Model({**start.model.files, **networks}))
    held_out = {field: (member_of[field.group],) for field in fields}
    before = screen_fields(recipes_of(held_out, start), "Measuring the start", progress)
    after = screen_fields(recipes_of(held_out, tuned), "Measuring", progress)

    threshold = choose_threshold(after, _LAB_FALSE_SHARE)
    evaluation = evaluate_results(after, threshold)
    evaluation.figures += [
        each._replace(figure=f"{each.figure} before tuning")
        for each in over_groups(before, RANKING)
    ]
    evaluation.notes += [
        "Each image was scored by the member that was tuned without its slide.",
        f"The flag threshold, {threshold}, flags at most {_LAB_FALSE_SHARE:.0%} of the labelled "
        "negatives. It was chosen on these same scores, so validate it on new slides.",
    ]
    strangers = strangers_to(fields, start)
    if known := sum(held_out[field][0] not in strangers[field] for field in fields):
        evaluation.notes.append(
            f"The figures flatter it: its starting point had learned from {known} of the images."
        )
    points = sum(len(field.labels) for field in fields)
    own = f"The lab's own: {points:,} points in {len(fields):,} images of {len(member_of)} groups."
    model = _with_card(
        tuned.model,
        name=name,
        flag_threshold=threshold,
        data=(own, *start.model.card.data),
        figures=evaluation.figures,
        notes=(*evaluation.notes, *_LIMITS),
    )
    return model, evaluation


def _check_labels(fields: Sequence[Field]) -> None:
    if simulated := next((field for field in fields if field.simulated), None):
        raise InputError(f"{simulated.path} is simulated.", "Train on real images only.")
    groups = len({field.group for field in fields})
    if groups < len(FOLDS):
        raise InputError(
            f"The labels come from {groups} slide{'s' * (groups > 1)}, and a model must be tested "
            "on slides that it did not learn from.",
            f"Label at least {len(FOLDS)} slides of different patients. A table names each "
            "image's slide in the column slide.",
        )
    sides = {
        "abnormal": [int(field.abnormal.sum()) for field in fields],
        "normal": [_negatives(field) for field in fields],
    }
    for side, counts in sides.items():
        groups = len({field.group for field, some in zip(fields, counts, strict=True) if some})
        if sum(counts) < _FEWEST_OF_A_SIDE or groups < _FEWEST_GROUPS_OF_A_SIDE:
            raise InputError(
                f"Too few labels are {side}: {sum(counts)}, on {groups} of the slides.",
                f"Label at least {_FEWEST_OF_A_SIDE} abnormal and {_FEWEST_OF_A_SIDE} normal "
                f"nuclei, each sort on at least {_FEWEST_GROUPS_OF_A_SIDE} slides.",
            )


def _negatives(field: Field) -> int:
    wholly_normal = field.coverage is not Coverage.SOME and not len(field.labels)
    return int((~field.abnormal).sum()) + wholly_normal


def _fit_networks(
    fields: Sequence[Field],
    member_of: Mapping[str, int],
    extras: Sequence[Material],
    start: Model | None,
    steps: int,
    progress: Progress,
) -> dict[str, bytes]:
    cut = for_each_field(field_material, fields, "Cutting crops", progress)
    parts = dict(zip(fields, cut, strict=True))
    files: dict[str, bytes] = {}
    scenes = [part.scenes for part in (merge(parts.values()), *extras)]
    fewer_steps = max(1, round(steps * _FAMILIARITY_STEP_SHARE))
    fits = []
    for member in MEMBERS:
        own = [field for field in fields if member_of[field.group] != member]
        material = merge([*(parts[field] for field in own), *extras])
        fit = partial(fit_second_look, material, member, start)
        fits.append(Fit(f"Fitting member {member} of {len(MEMBERS)}", fit, steps))
        seen = seen_by(start, member) if start else frozenset[str]()
        files[member_file(SEEN, member)] = seen_file(
            seen.union(*(each.fingerprints for each in own))
        )
    for reduction, file in FAMILIARITY_FILES.items():
        fit = partial(fit_familiarity, scenes, reduction, start)
        fits.append(Fit(f"Fitting {file}", fit, fewer_steps))
    return files | fit_side_by_side(fits, progress)


def _with_card(model: Model, **changes: object) -> Model:
    card = Card.model_validate(dict(model.card) | changes)
    return Model({**model.files, CARD_FILE: card.to_json()})
