"""A worklist reads the same however Excel or Notepad saved it."""

import csv
import io
from datetime import date
from pathlib import Path

import pytest

from scanner.errors import InputError
from scanner.readers.dates import parse_date
from scanner.store.cases import Case, get_case
from scanner.workflows.review import Stage, worklist
from scanner.workflows.worklist import import_worklist

ROWS = [
    ["barcode", "accession", "patient_id", "patient_name", "birth_date"],
    ["007", "C-01", "000123", "Müller, Zoë", "1980-02-01"],
    ["0080", "C-02", "45", "O'Brien; Siân", "1975-12-25"],
]
CASES = {row[0]: Case(*row[1:4], date.fromisoformat(row[4])) for row in ROWS[1:]}


def table(rows=ROWS, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


SAVED = {
    "UTF-8": table(lineterminator="\n").encode(),
    "CSV UTF-8": table().encode("utf-8-sig"),
    "ANSI": table().encode("cp1252"),
    "ANSI of another length": (table() + "\n").encode("cp1252"),
    "Unicode text": table(delimiter="\t").encode("utf-16"),
    "big-endian": ("\ufeff" + table()).encode("utf-16-be"),
    "semicolons": table(delimiter=";").encode("cp1252"),
    "sep line": ("sep=;\r\n" + table(delimiter=";")).encode(),
    "old Mac lines": table(lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
    "title and blanks": table([["Monday"], [], *([*r, ""] for r in ROWS), [""] * 6]).encode(),
    "other headings": table(
        [["DOB", "Name", "MRN", "Accession No.", " Slide ID "], *(row[::-1] for row in ROWS[1:])]
    ).encode(),
    "padded with NUL": table([ROWS[0], *([f"{v}\0" for v in row] for row in ROWS[1:])]).encode(),
    "kept as text": table([ROWS[0], *([f'="{r[0]}"', *r[1:]] for r in ROWS[1:])]).encode(),
}


@pytest.fixture
def load(papscan):
    def run(data, *options):
        Path("list.csv").write_bytes(data if isinstance(data, bytes) else table(data).encode())
        return papscan("import-worklist", "list.csv", *options)

    return run


def stored(store):
    return {item.slide: item.case for item in worklist(store, frozenset(Stage))}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_cases(form, load, store):
    assert load(SAVED[form]).status == 0
    assert stored(store) == CASES


@pytest.mark.parametrize(
    "name",
    ["Šárka Ž", "É", "José", "Øst-Åse", "Françoise Lœuf", "Weiß", "Ñ. Peña-Ibáñez", "D\u2019Arcy"],
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_short_file_keeps_its_accents(name, encoding, store):
    for ending in ("", "\n"):
        data = f"barcode,name\n1,{name}{ending}".encode(encoding)
        assert import_worklist(store, data, "list.csv", "ann")["1"].patient_name == name


@pytest.mark.parametrize(
    ("row", "told"),
    [
        (["9", "", "", "", "01/02/1980"], "row 4: The date '01/02/1980' is ambiguous"),
        (["9", "", "", "", "25/12/80"], "row 4: The date '25/12/80' does not give its century"),
        (["9", "", "", "", "1980-02-30"], "row 4: '1980-02-30' is not a date"),
        ([" 007", "C-03"], "row 4: The barcode '007' is a duplicate of row 2"),
        (["1.23457E+14", "C-03"], "row 4: The barcode '1.23457E+14' has been rounded"),
        (["", "C-03"], "row 4: barcode is empty"),
        (["9", "", "", "Doe", "Jane", "1980-01-01"], "row 4: it has more values"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_imported(row, told, load, store):
    outcome = load([*ROWS, row])
    assert outcome.status == 1
    assert told in outcome.err
    assert stored(store) == {}


def test_the_order_of_a_date_can_be_stated(load, store):
    load([["barcode", "dob"], ["1", "01/02/1980"]], "--month-first")
    assert get_case(store, "1").birth_date == date(1980, 1, 2)


@pytest.mark.parametrize(
    "text",
    [
        *("1980-02-13", "1980/2/13", "19800213", "13.02.1980", "2/13/1980 0:00", "13-Feb-1980"),
        *("Wednesday, February 13th, 1980", "1980-02-13T00:00:00Z", "1980年2月13日"),
    ],
)
def test_a_date_with_one_meaning_is_read(text):
    assert parse_date(text) == date(1980, 2, 13)


def test_a_spreadsheet_serial_number_is_not_guessed_at():
    with pytest.raises(InputError, match="not a date"):
        parse_date("29264")


def test_a_case_joins_its_slide_before_or_after_the_scan(load, add_slide, store):
    add_slide("007", fields=1)
    load(ROWS)
    add_slide("0080", fields=1)
    assert {item.slide: item.case for item in worklist(store) if item.result} == CASES


def test_another_patient_replaces_a_case_only_when_asked_and_inherits_nothing(load, store):
    load(ROWS)
    other = [["barcode", "name"], ["007", "Ada"]]
    assert "another patient_name" in load(other).err
    assert stored(store) == CASES
    load(other, "--replace")
    assert get_case(store, "007") == Case(patient_name="Ada")


@pytest.mark.parametrize(
    ("data", "told"),
    [(b"PK\x03\x04", "workbook"), (b"a,b\n1,2\n", "no column headed barcode"), (b"", "barcode")],
)
def test_what_is_no_worklist_is_explained(data, told, load):
    assert told in load(data).err
