"""The command line. Each module holds one topic's commands and imports its work only when run."""

import importlib
import sys
from typing import Any

import typer
from typer.core import TyperGroup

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

_SECTIONS = {
    "Try it with no hardware": ("demo",),
    "Set up an instrument": ("profile", "doctor", "setup", "calibrate"),
    "Screen slides": ("import-worklist", "scan", "analyze"),
    "Review": ("serve", "slides", "cells", "dna", "goto", "report", "export"),
    "Keep the store": ("backup", "check", "restore", "delete"),
    "Models": ("train", "evaluate", "reanalyze", "classify", "study"),
    "The simulator": ("truth", "simulate"),
}


class _BySection(TyperGroup):
    """Lists the commands in the order of a user's day. Typer's own panels are slow to load."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in _SECTIONS.items():
            summaries = (self.commands[name].get_short_help_str(limit=200) for name in names)
            with formatter.section(heading):
                formatter.write_dl(
                    [(n.ljust(width), s) for n, s in zip(names, summaries, strict=True)]
                )


app = typer.Typer(
    cls=_BySection,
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
