"""The profile that a command at the instrument works with."""

from collections.abc import Iterable

from scanner.errors import ProfileError
from scanner.home import remembered
from scanner.profile.loading import Profile, load_profile


def chosen_profile(name_or_file: str | None, overrides: Iterable[str] | None = None) -> Profile:
    """The one named, else the user's default. A simulator never stands in unasked."""
    if not (chosen := name_or_file or remembered("profile")):
        raise ProfileError(
            "No profile was named, and none has been made the default.",
            "Name one, as in `--profile simulated`, or see `papscan profile --help`.",
        )
    return load_profile(chosen, overrides or ())
