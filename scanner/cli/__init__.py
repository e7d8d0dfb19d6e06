"""The command line. Each module holds one topic's commands and imports its work only when run."""

import importlib
import sys

import typer

from drivers.errors import DeviceError
from scanner.errors import PapscanError
from scanner.home import keep_new_files_shared

_TOPICS = (
    "demo",
    "scan",
    "profiles",
    "instrument",
    "setup",
    "analyze",
    "listings",
    "serve",
    "report",
    "exchange",
    "upkeep",
    "reanalyze",
    "truth",
    "dna",
    "models",
    "published",
)

app = typer.Typer(
    help="Scan cervical cytology slides and rank their cells for a pathologist. "
    "For research and teaching; not a certified device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _topic in _TOPICS:
    app.add_typer(importlib.import_module(f"{__name__}.{_topic}").app)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    keep_new_files_shared()
    try:
        app(prog_name="papscan")
    except (PapscanError, DeviceError) as error:
        sys.exit(f"Error: {error}")
