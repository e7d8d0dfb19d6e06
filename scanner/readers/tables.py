"""Tables that people keep in a spreadsheet. Values stay text, so leading zeros survive."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from scanner.errors import InputError
from scanner.text import decode_text

MAX_TABLE_BYTES = 50_000_000

Columns = Mapping[str, Sequence[str]]
"""Each wanted column's name, with the other headings that mean it."""

_DELIMITERS = ",;\t|"
_MAX_HEADER_ROW = 30
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_GROUPED_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'([\d=+@-].*)')


@dataclass(frozen=True)
class Row:
    file: str
    number: int
    """As a spreadsheet counts it."""
    values: Mapping[str, str]
    decimal_mark: str

    def __getitem__(self, column: str) -> str:
        """The trimmed text; empty if the cell is, or the table has no such column."""
        return self.values.get(column, "")

    def text(self, column: str) -> str:
        if not self[column]:
            raise self.error(f"{column} is empty.", "Fill it in, or remove the row.")
        return self[column]

    def decimal(self, column: str) -> float:
        """A number, with a decimal point or comma."""
        text = self.text(column).replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(text):
            raise self.error(f"{column} is '{text}', not a plain number.", "Write it like 1234.5.")
        if _GROUPED_OR_DECIMAL.fullmatch(text) and self.decimal_mark not in text:
            raise self.error(
                f"{column} is '{text}', which could be thousands or a fraction.",
                "Write it with no thousands separator, and with fewer or more decimals than three.",
            )
        return float(text.replace(",", "."))

    def error(self, cause: str, remedy: str) -> InputError:
        return InputError(f"{self.file}, row {self.number}: {cause}", remedy)


def read_table(path: Path, columns: Columns, required: Collection[str]) -> list[Row]:
    return parse_table(read_bytes(path), path.name, columns, required)


def read_bytes(path: Path) -> bytes:
    """A table's bytes, or just enough of them to show that it is too large."""
    try:
        with path.open("rb") as stream:
            return stream.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "Check the name.") from error


def parse_table(data: bytes, name: str, columns: Columns, required: Collection[str]) -> list[Row]:
    """The rows under the header, which is the first row that has the `required` columns.

    Headings match whatever their case, spacing and punctuation. Other columns are ignored.
    """
    if len(data) > MAX_TABLE_BYTES:
        raise InputError(f"{name} is over {MAX_TABLE_BYTES // 10**6} MB.", "Split it.")
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise InputError(f"{name} is a workbook, not a CSV file.", "Save it as CSV UTF-8.")
    text = decode_text(data, name)
    meanings = {_key(word): column for column in columns for word in (column, *columns[column])}
    header = _find_header(text, name, meanings, required)
    rows = []
    for number, cells in islice(_records(text, name, header.delimiter), header.number, None):
        if any(cells) and cells != header.cells:
            rows.append(header.row(number, cells))
    return rows


@dataclass(frozen=True)
class _Header:
    file: str
    number: int
    delimiter: str
    cells: list[str]
    places: dict[str, int]

    def row(self, number: int, cells: list[str]) -> Row:
        values = {name: cells[at] for name, at in self.places.items() if at < len(cells)}
        row = Row(self.file, number, values, "," if self.delimiter == ";" else ".")
        if any(cells[len(self.cells) :]):
            raise row.error(
                "it has more values than the header has columns.",
                f"Put quotes around a value that contains {self.delimiter!r}.",
            )
        return row


def _find_header(
    text: str, name: str, meanings: dict[str, str], required: Collection[str]
) -> _Header:
    """Of the ways to split the first rows, the one that shows the most known headings wins."""
    top = "".join(islice(io.StringIO(text, newline=""), _MAX_HEADER_ROW))[: csv.field_size_limit()]
    candidates = [
        (number, delimiter, [_clean(cell) for cell in cells])
        for delimiter in _DELIMITERS
        for number, cells in enumerate(_reader(top, delimiter, strict=False), 1)
    ]

    def known(cells: list[str]) -> set[str]:
        return {meanings[key] for key in map(_key, cells) if key in meanings}

    number, delimiter, cells = max(
        candidates,
        key=lambda found: (len(known(found[2]) & set(required)), len(known(found[2])), -found[0]),
        default=(1, ",", []),
    )
    if missing := [column for column in required if column not in known(cells)]:
        raise InputError(
            f"{name} has no column headed {' or '.join(missing)}.",
            f"Its header row must name: {', '.join(required)}.",
        )
    return _Header(name, number, delimiter, cells, _places(cells, name, meanings))


def _places(headings: list[str], name: str, meanings: dict[str, str]) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, heading in enumerate(headings):
        column = meanings.get(_key(heading))
        if column and places.setdefault(column, place) != place:
            raise InputError(
                f"{name}: the columns '{headings[places[column]]}' and '{heading}' "
                f"could both be {column}.",
                "Rename or remove one.",
            )
    return places


def _records(text: str, name: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        for number, cells in enumerate(_reader(text, delimiter, strict=True), 1):
            yield number, [_clean(cell) for cell in cells]
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a quoted value does not end where it should ({error}).",
            "Correct its quotes, or save the table again from a spreadsheet.",
        ) from error


def _reader(text: str, delimiter: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _clean(cell: str) -> str:
    """Trim it, and undo the ="007" and '007 that keep a value as text in a spreadsheet."""
    cell = cell.strip().strip("\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\x1a\0")
    wrapped = _KEPT_AS_TEXT.fullmatch(cell)
    return (wrapped[1] or wrapped[2] or "") if wrapped else cell


def _key(heading: str) -> str:
    return "".join(filter(str.isalnum, heading)).casefold()
