"""The profile that a command at the instrument works with."""

from collections.abc import Iterable
from typing import Any

from scanner.errors import ProfileError
from scanner.home import remembered
from scanner.profile.loading import Profile, load_profile, recorded_profile


def chosen_profile(
    name_or_file: str | None,
    overrides: Iterable[str] | None = None,
    recorded: dict[str, Any] | None = None,
) -> Profile:
    """The one named, else the user's default, else the one `recorded` by the scan in hand.

    A simulator never stands in unasked.
    """
    if chosen := name_or_file or remembered("profile"):
        return load_profile(chosen, overrides or ())
    if recorded:
        return recorded_profile(recorded, overrides or ())
    raise ProfileError(
        "No profile was named, and none has been made the default.",
        "Name one, as in `--profile simulated`, or see `papscan profile --help`.",
    )
