"""Writing a profile for a person to edit: every key, under the sentence that explains it."""

import itertools
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from scanner.errors import ProfileError
from scanner.profile.loading import Profile, find_profile, load_profile
from scanner.text import decode_text

_LEGEND = "A line like `# key = value` shows a default or an example. Remove its # to set it."
_WIDTH = 100


def write_profile(path: Path, start: str | Path, overrides: Iterable[str] = ()) -> None:
    """Write a new file with the settings of the profile `start`. It takes the file's name."""
    profile = load_profile(start, overrides)
    heading = [*opening_comment(find_profile(start)), _LEGEND]
    lines = [f"# {line}".rstrip() for line in heading]
    for name in _tables(profile):
        lines += _table(name, getattr(profile, name))
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write("\n".join(lines) + "\n")
    except OSError as error:
        raise ProfileError(
            f"{path} cannot be written: {error.strerror}.", "Give a new name, in your own folder."
        ) from None


def opening_comment(path: Path) -> list[str]:
    lines = decode_text(path.read_bytes(), str(path)).splitlines()
    comment = itertools.takewhile(lambda line: line.startswith("#"), lines)
    return [text for line in comment if (text := line.lstrip("# ")) != _LEGEND]


def _tables(profile: Profile) -> list[str]:
    """The simulator's many keys would only be in the way of a real instrument's."""
    simulated = "simulated" in (profile.stage.driver, profile.camera.driver)
    unwanted = () if simulated or "simulator" in profile.model_fields_set else ("simulator",)
    return [name for name, part in profile if isinstance(part, BaseModel) and name not in unwanted]


def _table(title: str, settings: BaseModel) -> Iterator[str]:
    yield f"\n[{title}]"
    parts = {name: part for name, part in settings if isinstance(part, BaseModel)}
    for name, field in type(settings).model_fields.items():
        if name in parts:
            continue
        yield ""
        yield from (f"# {line}" for line in textwrap.wrap(field.description or "", _WIDTH - 2))
        value = getattr(settings, name)
        if name in settings.model_fields_set:
            yield f"{name} = {_toml(value)}"
        else:
            shown = field.examples[0] if field.examples else value
            yield f"# {name} =" + ("" if shown is None else f" {_toml(shown)}")
    for name, part in parts.items():
        yield from _table(f"{title}.{name}", part)


def _toml(value: Any) -> str:
    """On one line: inside an array, tomlkit writes tables inline."""
    if isinstance(value, Path):  # in a profile, a relative path would start from its own folder
        value = value.resolve()
    array = tomlkit.array()
    array.append(to_jsonable_python(value, exclude_none=True))
    return array.as_string()[1:-1]
