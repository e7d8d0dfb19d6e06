"""What one slide's image files hold, going by their headers."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from scanner.errors import ImageError, InputError
from scanner.geometry import Transform
from scanner.readers.finding import Found, printable_name
from scanner.readers.headers import Headers
from scanner.readers.sources import UM_PER_PX_RANGE, Source

_NAMES_TOLD = 3
_SIZE_REMEDY = "Give --um-per-px: the camera's pixel pitch over the magnification, such as 0.55."


@dataclass(frozen=True)
class Survey:
    """What the headers say, by each picture's name in the plan's order."""

    names: list[str]
    sources: dict[str, Source]
    um_per_px: dict[str, float]
    refused: dict[str, ImageError]
    notes: list[str]
    staged: list[str] = field(default_factory=list)
    """The pictures that go where the stage says."""

    @property
    def problem(self) -> str | None:
        planned = max((self.sources[name].positions_planned for name in self.staged), default=0)
        if len(self.names) >= planned:
            return None
        return (
            f"Micro-Manager planned {planned} positions, and only {len(self.names)} are here. "
            "Give the whole acquisition's folder."
        )


def survey_images(
    found: Found, um_per_px: float | None, check_scale: Callable[[float], None]
) -> Survey:
    """Read every header. Raise if the arguments are at fault, or no picture can be used."""
    if um_per_px is not None:
        if not UM_PER_PX_RANGE[0] <= um_per_px <= UM_PER_PX_RANGE[1]:
            raise InputError(f"No microscope has a pixel size of {um_per_px:g} um.", _SIZE_REMEDY)
        check_scale(um_per_px)
    result = Survey([], {}, {}, {}, _passed_over_notes(found.passed_over))
    for name, outcome in _read_headers(found.images):
        result.names.append(name)
        try:
            if isinstance(outcome, ImageError):
                raise outcome
            if not (scale := um_per_px or outcome.um_per_px):
                raise InputError(f"{name} does not record its pixel size.", _SIZE_REMEDY)
            check_scale(scale)
            result.sources[name], result.um_per_px[name] = outcome, scale
        except ImageError as error:
            result.refused[name] = error
    if not result.sources:
        name, refusal = next(iter(result.refused.items()))
        others = f" (nor can {len(result.refused) - 1} more)" if len(result.refused) > 1 else ""
        raise ImageError(f"{name} cannot be screened{others}. {refusal.cause}", refusal.remedy)
    result.notes.extend(_overruled_notes(result))
    return _on_the_stage(result)


def _on_the_stage(survey: Survey) -> Survey:
    located = {name: source for name, source in survey.sources.items() if source.stage_um}
    if len(located) < 2:
        return survey

    from scanner.readers.staging import at_own_places, camera_orientation

    um_per_px = survey.um_per_px[next(iter(located))]
    staged = at_own_places(located, um_per_px)
    turn = camera_orientation([located[name] for name in staged], um_per_px)
    if turn != Transform():
        survey.notes.append("The overlaps show a mirrored or turned camera; that was allowed for.")
    turned = {name: replace(located[name], axes=turn.then(located[name].axes)) for name in staged}
    return replace(survey, sources=survey.sources | turned, staged=staged)


def _read_headers(files: Mapping[str, Path]) -> Iterator[tuple[str, Source | ImageError]]:
    headers = Headers()
    for name, path in files.items():
        try:
            sources = headers.sources_in(path)
        except ImageError as error:
            yield name, error
            continue
        for number, source in enumerate(sources, 1):
            yield name if len(sources) == 1 else f"{name} [{number}]", source


def _passed_over_notes(files: Sequence[Path]) -> list[str]:
    if not files:
        return []
    names = [printable_name(file.name) for file in files[:_NAMES_TOLD]]
    listed = ", ".join(names + ["..."] * (len(files) > _NAMES_TOLD))
    count = (
        "1 file that is no image" if len(files) == 1 else f"{len(files)} files that are no images"
    )
    return [f"Passed over {count}: {listed}"]


def _overruled_notes(survey: Survey) -> list[str]:
    for name, source in survey.sources.items():
        if source.um_per_px and not math.isclose(
            source.um_per_px, survey.um_per_px[name], rel_tol=0.02
        ):
            return [
                f"{name} records {source.um_per_px:.3g} um a pixel; --um-per-px was used instead."
            ]
    return []
