"""Questions at the terminal. They go to stderr, and none waits on an input that has ended."""

import sys

import typer


def ask(prompt: str) -> str | None:
    """The next line, without the blanks around it. None once the input has ended."""
    typer.echo(f"{prompt}: ", err=True, nl=not sys.stdin.isatty())
    line = sys.stdin.readline()
    return line.removeprefix("\ufeff").strip() if line else None
