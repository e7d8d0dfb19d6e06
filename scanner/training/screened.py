"""Labelled fields put through the product's own path, by the members that never saw them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

from scanner.classifiers.members import members_of, seen_by, with_only
from scanner.errors import ImageError
from scanner.jobs import Progress, usable_cores
from scanner.screening.recipe import Recipe
from scanner.screening.result import Screening
from scanner.screening.tile import screen_tile
from scanner.training.datasets import Field
from scanner.training.scoring import Scored
from scanner.vocabulary import KINDS, Kind

Outcome = TypeVar("Outcome")
Change = Callable[[bytes, float], tuple[bytes, float]]
"""Alters an image file or its stated pixel size."""


@dataclass(frozen=True, eq=False)
class Screened(Scored):
    found: Screening


def for_each_field(
    job: Callable[[Field], Outcome], fields: Sequence[Field], activity: str, progress: Progress
) -> Iterator[Outcome]:
    def naming_faults(field: Field) -> Outcome:
        try:
            return job(field)
        except ImageError as error:
            raise ImageError(f"{field.path}: {error.cause}", error.remedy) from error

    with ThreadPoolExecutor(usable_cores()) as pool:
        for done, outcome in enumerate(pool.map(naming_faults, fields), 1):
            progress(activity, done, len(fields))
            yield outcome


def screen_fields(
    recipes: dict[Field, Recipe],
    activity: str,
    progress: Progress,
    change: Change = lambda data, um_per_px: (data, um_per_px),
) -> list[Screened]:
    def screen(field: Field) -> Screened:
        found = screen_tile(*change(field.read(), field.um_per_px), recipes[field])
        epithelial = found.kind == KINDS.index(Kind.EPITHELIAL)
        return Screened(field, found.xy_px, found.score, epithelial, found)

    return list(for_each_field(screen, list(recipes), activity, progress))


def strangers_to(fields: Sequence[Field], recipe: Recipe) -> dict[Field, tuple[int, ...]]:
    """For each field, the members that learned from neither it nor any other of its group."""
    seen = {member: seen_by(recipe.model, member) for member in members_of(recipe.model)}
    familiar = {
        (field.group, member)
        for field in fields
        for member in seen
        if field.fingerprints & seen[member]
    }
    return {
        field: tuple(member for member in seen if (field.group, member) not in familiar)
        for field in fields
    }


def recipes_of(members: Mapping[Field, tuple[int, ...]], recipe: Recipe) -> dict[Field, Recipe]:
    recipes = {
        some: replace(recipe, model=with_only(recipe.model, some)) for some in set(members.values())
    }
    return {field: recipes[some] for field, some in members.items()}
