"""Attaching cases to barcodes from a lab's worklist CSV."""

import re
from dataclasses import asdict

from scanner.errors import InputError
from scanner.readers.dates import parse_date
from scanner.readers.tables import Columns, Row, parse_table
from scanner.store.barcodes import clean_barcode
from scanner.store.cases import Case, get_case, save_cases
from scanner.store.database import Store

COLUMNS: Columns = {
    "barcode": ("slide", "slide id", "slide barcode"),
    "accession": ("accession number", "accession no", "case", "case id", "case number"),
    "patient_id": ("patient number", "MRN", "medical record number", "hospital number"),
    "patient_name": ("name", "patient", "full name"),
    "last_name": ("surname", "family name"),
    "first_name": ("given name", "forename"),
    "birth_date": ("date of birth", "DOB", "born", "birthday"),
    "history": ("clinical history", "clinical details"),
}

_ROUNDED_BY_EXCEL = re.compile(r"\d([.,]\d+)?E\+\d\d")


def import_worklist(
    store: Store,
    data: bytes,
    name: str,
    person: str,
    *,
    day_first: bool | None = None,
    replace: bool = False,
) -> dict[str, Case]:
    """Attach every row's case, scanned yet or not; a fault in any row imports nothing.

    An empty cell leaves what is stored. A different value needs `replace`.
    """
    cases: dict[str, Case] = {}
    row_of: dict[str, int] = {}
    for row in parse_table(data, name, COLUMNS, required=["barcode"]):
        typed = row.text("barcode")
        try:
            barcode = clean_barcode(typed)
            if row_of.setdefault(barcode, row.number) != row.number:
                raise InputError(
                    f"The barcode '{barcode}' is a duplicate of row {row_of[barcode]}.",
                    "Keep one row for each slide.",
                )
            cases[barcode] = _merged(get_case(store, barcode), _case(row, day_first), replace)
        except InputError as error:
            raise row.error(error.cause, f"{error.remedy} Nothing was imported.") from error
    cases = {barcode: case for barcode, case in cases.items() if case != Case()}
    if not cases:
        raise InputError(
            f"{name} holds no cases.", f"Give rows under the headings {', '.join(COLUMNS)}."
        )
    save_cases(store, cases, person)
    return cases


def _case(row: Row, day_first: bool | None) -> Case:
    for column in ("barcode", "accession", "patient_id"):
        if _ROUNDED_BY_EXCEL.fullmatch(row[column]):
            raise InputError(
                f"The {column} '{row[column]}' has been rounded by a spreadsheet.",
                "Format that column as text, and enter it again.",
            )
    return Case(
        accession=row["accession"],
        patient_id=row["patient_id"],
        patient_name=_full_name(row),
        birth_date=parse_date(row["birth_date"], day_first) if row["birth_date"] else None,
        history=row["history"],
    )


def _full_name(row: Row) -> str:
    """Beside a column for just the surname or the given name, "name" is the other one."""
    name, last, first = row["patient_name"], row["last_name"], row["first_name"]
    if name and last in name and first in name:
        return name
    return ", ".join(filter(None, (last or name, first or (name if last else ""))))


def _merged(stored: Case, given: Case, replace: bool) -> Case:
    before = asdict(stored)
    filled = {field: value for field, value in asdict(given).items() if value is not None}
    differing = [field for field, value in filled.items() if before[field] not in (None, value)]
    if differing and not replace:
        raise InputError(
            f"That slide's case has another {' and '.join(differing)} already.",
            "Check the barcode, or correct the stored case with --replace.",
        )
    # Another patient's row must not inherit the fields that it leaves empty.
    another_patient = {"patient_id", "patient_name", "birth_date"} & set(differing)
    return given if another_patient else Case(**before | filled)
