"""The public sets as the shipped model uses them: which are learned from, and in which folds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from scanner.classifiers.cascade import cascade_file
from scanner.classifiers.members import FOLDS, with_only
from scanner.classifiers.model import Model
from scanner.errors import ModelError
from scanner.features.names import FEATURES
from scanner.jobs import Progress, no_progress
from scanner.screening.recipe import Recipe
from scanner.training import public_sets
from scanner.training.cascade import fit_cascade
from scanner.training.datasets import Field, assign_members
from scanner.training.examples import Examples, field_examples, join, simulated_examples
from scanner.training.screened import for_each_field, strangers_to
from scanner.vocabulary import Stain

FALSE_FIELD_SHARE = 0.02
"""The flag threshold lets at most this share of held-out normal thin-prep fields have a flag."""


def is_public(folder: Path) -> bool:
    return (folder / "cric").is_dir() and (folder / "lbc").is_dir()


class Corpus:
    def __init__(self, data: Path, progress: Progress = no_progress) -> None:
        self.data, self._progress = data, progress
        self.cric = public_sets.cric(data)
        self.normal = public_sets.lbc(data, abnormal=False)
        self.abnormal = public_sets.lbc(data, abnormal=True)
        self.cervix93 = public_sets.cervix93(data, "test")
        self.learned = self.cric + self.normal
        # No member learns from the abnormal LBC slides. They too are scored by one member each,
        # or the comparison with the normal ones would be unfair.
        self.member_of = (
            assign_members(self.cric) | assign_members(self.normal) | assign_members(self.abnormal)
        )
        self._cascades: dict[tuple[int | None, Sequence[str]], bytes] = {}

    def cascade(self, without: int | None = None, features: Sequence[str] = FEATURES) -> bytes:
        """The Pap cascade, fitted on everything or without one member's fold."""
        if (without, features) not in self._cascades:
            real, simulated = self._examples
            used = [part for field, part in real.items() if self.member_of[field.group] != without]
            fitted = fit_cascade(join([*used, simulated]), features)
            self._cascades[without, features] = fitted.to_json()
        return self._cascades[without, features]

    def out_of_fold(
        self, fields: Sequence[Field], recipe: Recipe, features: Sequence[str] = FEATURES
    ) -> dict[Field, Recipe]:
        """For each field, the networks and a cascade that were fitted without its group."""
        strangers = strangers_to(fields, recipe)
        if any(self.member_of[field.group] not in strangers[field] for field in fields):
            raise ModelError(
                f"The model {recipe.model.card.name!r} learned from these sets in other folds.",
                "Evaluate it on images that are new to it.",
            )

        def without(member: int) -> Recipe:
            cascade = {cascade_file(Stain.PAP): self.cascade(member, features)}
            return replace(
                recipe, model=Model({**with_only(recipe.model, [member]).files, **cascade})
            )

        recipes = {member: without(member) for member in FOLDS}
        return {field: recipes[self.member_of[field.group]] for field in fields}

    @cached_property
    def _examples(self) -> tuple[dict[Field, Examples], Examples]:
        real = for_each_field(field_examples, self.learned, "Measuring objects", self._progress)
        return dict(zip(self.learned, real, strict=True)), simulated_examples(Stain.PAP)
