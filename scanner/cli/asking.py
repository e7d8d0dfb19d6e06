"""Questions at the terminal. They go to stderr, and none waits on an input that has ended."""

import sys

import typer

from scanner.errors import InputError


def ask(prompt: str) -> str | None:
    """The next line, without the blanks around it. None once the input has ended."""
    typer.echo(f"{prompt}: ", err=True, nl=not sys.stdin.isatty())
    try:
        line = sys.stdin.readline()
    except UnicodeDecodeError:
        raise InputError(
            f"The input is not {sys.stdin.encoding} text.", "Type it, or save its file as such."
        ) from None
    return line.removeprefix("\ufeff").strip() if line else None
