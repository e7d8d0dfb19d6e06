"""Listings on stdout, as a table, CSV or JSON."""

import json
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from scanner.exports.spreadsheet import write_csv


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the listing.")]

Rows = Iterable[Sequence[Any]]


def print_listing(columns: Sequence[str], rows: Rows, form: Format) -> None:
    if form is Format.CSV:
        write_csv(sys.stdout, columns, rows)
    elif form is Format.JSON:
        _print_json(columns, rows)
    else:
        _print_table(columns, rows)


def _print_json(columns: Sequence[str], rows: Rows) -> None:
    """One object a line, as they come, so a whole slide needs no more memory than its top ten."""
    encode = json.JSONEncoder(ensure_ascii=False, default=lambda time: time.isoformat()).encode
    sys.stdout.write("[")
    for number, row in enumerate(rows):
        sys.stdout.write((",\n" if number else "\n") + encode(dict(zip(columns, row, strict=True))))
    sys.stdout.write("\n]\n")


def _print_table(columns: Sequence[str], rows: Rows) -> None:
    # Padded here because Rich's tables take a minute over a slide's 100,000 cells.
    from rich.cells import cell_len

    rows = list(rows)
    padded = []
    for name, *values in zip(columns, *rows, strict=True):
        if rows and all(value is None for value in values):
            continue
        texts = [name, *(_readable(name, value) for value in values)]
        lengths = [len(text) if text.isascii() else cell_len(text) for text in texts]
        width = max(lengths)
        is_number = any(type(value) in (int, float) for value in values)
        justify = str.rjust if is_number else str.ljust
        padded.append(
            [justify(text, width + len(text) - n) for text, n in zip(texts, lengths, strict=True)]
        )
    sys.stdout.writelines("  ".join(line).rstrip() + "\n" for line in zip(*padded, strict=True))


def _readable(column: str, value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.1f}" if column.endswith(("_px", "_um", "_um2")) else f"{value:.3f}"
        case datetime():
            return f"{value.astimezone():%Y-%m-%d %H:%M}"
    text = str(value)
    return text if text.isprintable() else repr(text)
