"""`papscan profile`: listing profiles, writing one to edit, and choosing the default."""

from pathlib import Path
from typing import Annotated

import typer

from scanner.cli.common import SetOption, say
from scanner.cli.output import Format, FormatOption, print_listing

profiles = typer.Typer(help="List, write and choose instrument profiles.", no_args_is_help=True)
app = typer.Typer()
app.add_typer(profiles, name="profile")


@profiles.command("list")
def list_profiles(form: FormatOption = Format.TABLE) -> None:
    """List the shipped profiles and the default one."""
    from scanner.home import remembered
    from scanner.profile.loading import shipped_profiles
    from scanner.profile.writing import opening_comment

    default = remembered("profile")
    about = {name: opening_comment(path)[0] for name, path in shipped_profiles().items()}
    if default:
        about.setdefault(default, "Your own.")
    rows = [(name, name == default, text) for name, text in about.items()]
    print_listing(("profile", "default", "about"), rows, form)


@profiles.command()
def new(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Such as bench-1.toml.")],
    start: Annotated[
        str, typer.Option("--from", metavar="NAME|FILE", help="The profile to start from.")
    ] = "bx43",
    overrides: SetOption = None,
) -> None:
    """Write a profile to edit, with every key explained."""
    from scanner.profile.writing import write_profile

    write_profile(file, start, overrides or ())
    say(f"Wrote {file}. Edit it, then make it the default with `papscan profile use`.")


@profiles.command()
def use(
    profile: Annotated[
        str, typer.Argument(metavar="NAME|FILE", help="A shipped profile, or a TOML file.")
    ],
) -> None:
    """Make a profile the one that commands use when none is named."""
    from scanner.home import remember
    from scanner.profile.loading import load_profile, shipped_profiles

    name = load_profile(profile).name
    remember("profile", profile if profile in shipped_profiles() else str(Path(profile).resolve()))
    say(f"'{name}' is now the default. Next, run `papscan doctor`.")
