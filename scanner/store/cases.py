"""A slide's case: whose it is, and which other slides are that patient's."""

import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from datetime import date

from sqlalchemy import Connection, delete, insert, or_, select

from scanner.errors import InputError
from scanner.store import audit
from scanner.store.barcodes import clean_barcode, find_slide_id
from scanner.store.database import Store
from scanner.store.doubts import ConflictError, doubt_report
from scanner.store.schema.glass import scans, slides
from scanner.store.schema.people import cases

MAX_FIELD_LENGTH = 200
MAX_HISTORY_LENGTH = 4000
EARLIEST_BIRTH = date(1900, 1, 1)

_IDENTIFIERS = ("patient_id", "patient_name", "birth_date")


@dataclass(frozen=True)
class Case:
    """Blank text becomes None, and what cannot be right is refused."""

    accession: str | None = None
    patient_id: str | None = None
    patient_name: str | None = None
    birth_date: date | None = None
    history: str | None = None

    def __post_init__(self) -> None:
        for name in ("accession", "patient_id", "patient_name", "history"):
            object.__setattr__(self, name, _clean(name, getattr(self, name)))
        if self.birth_date and not EARLIEST_BIRTH <= self.birth_date <= date.today():
            raise InputError(
                f"The birth date {self.birth_date} is not between {EARLIEST_BIRTH.year} and today.",
                "Check its year.",
            )

    @property
    def identifiers(self) -> int:
        """How many fields name the patient. An accession number names only the specimen."""
        return sum(getattr(self, name) is not None for name in _IDENTIFIERS)

    @property
    def name_and_birth(self) -> tuple[str, date] | None:
        """A key that ignores letter case, commas and the order of the names."""
        if not (self.patient_name and self.birth_date):
            return None
        words = unicodedata.normalize("NFKC", self.patient_name).casefold().replace(",", " ")
        return " ".join(sorted(words.split())), self.birth_date

    def is_same_patient(self, other: "Case") -> bool:
        if self.patient_id and other.patient_id:
            return self.patient_id == other.patient_id
        return self.name_and_birth is not None and self.name_and_birth == other.name_and_birth


CASE_COLUMNS = tuple(cases.c[field.name] for field in fields(Case))


def get_case(store: Store, barcode: str) -> Case:
    """A barcode's case, which is empty if none was entered."""
    with store.read() as db:
        return read_case(db, find_slide_id(db, barcode))


def read_case(db: Connection, slide_id: int | None) -> Case:
    return Case(
        *db.execute(select(*CASE_COLUMNS).where(cases.c.slide_id == slide_id)).first() or ()
    )


def save_case(
    store: Store, barcode: str, case: Case, person: str, *, replacing: Case | None = None
) -> None:
    """Attach a case to a barcode, scanned or not. Given `replacing`, the case that the person
    saw, it refuses to overwrite what someone else has entered since."""
    with store.write() as db:
        if replacing is not None and read_case(db, find_slide_id(db, barcode)) != replacing:
            raise ConflictError(
                f"Someone has changed the case of slide '{barcode}' since you opened it.",
                "Open it again, and repeat your change.",
            )
        _save(db, barcode, case, person)


def save_cases(store: Store, by_barcode: Mapping[str, Case], person: str) -> None:
    """Attach every case, replacing any that was there, or on an error none."""
    with store.write() as db:
        for barcode, case in by_barcode.items():
            _save(db, barcode, case, person)


def other_slides_of_patient(store: Store, barcode: str) -> list[str]:
    case = get_case(store, barcode)
    keys = [name for name in ("patient_id", "birth_date") if getattr(case, name)]
    if not keys:
        return []
    candidates = (
        select(slides.c.barcode, *CASE_COLUMNS)
        .join(cases)
        .where(or_(*(cases.c[name] == getattr(case, name) for name in keys)))
        .where(slides.c.barcode != clean_barcode(barcode))
        .order_by(slides.c.id.desc())
    )
    with store.read() as db:
        rows = db.execute(candidates).all()
    return [other for other, *values in rows if case.is_same_patient(Case(*values))]


def keep_simulation_apart(db: Connection, slide_id: int, barcode: str, simulated: bool) -> None:
    """Refuse a scan that would put simulated and real things under one barcode."""
    if simulated and read_case(db, slide_id) != Case():
        raise InputError(
            f"Slide '{barcode}' belongs to a patient, so it cannot take a simulated scan.",
            "Use another barcode, or a real instrument.",
        )
    if _has_scan(db, slide_id, simulated=not simulated):
        raise InputError(
            f"Slide '{barcode}' would hold both a real and a simulated scan.",
            "Use another barcode, or void the scan that it has.",
        )


def ensure_slide(db: Connection, barcode: str) -> int:
    """The slide's id, after adding it if the barcode is new."""
    new = insert(slides).values(barcode=clean_barcode(barcode)).returning(slides.c.id)
    return find_slide_id(db, barcode) or db.execute(new).scalar_one()


def barcode_of(store: Store, slide_id: int) -> str:
    with store.read() as db:
        return db.execute(select(slides.c.barcode).where(slides.c.id == slide_id)).scalar_one()


def slide_ids(store: Store) -> dict[str, int]:
    """By barcode."""
    with store.read() as db:
        return {row.barcode: row.id for row in db.execute(select(slides.c.barcode, slides.c.id))}


def _save(db: Connection, barcode: str, case: Case, person: str) -> None:
    barcode = clean_barcode(barcode)
    before = asdict(read_case(db, find_slide_id(db, barcode)))
    changed = [name for name, value in asdict(case).items() if value != before[name]]
    if not changed:
        return
    slide_id = ensure_slide(db, barcode)
    if _has_scan(db, slide_id, simulated=True):
        raise InputError(
            f"Slide '{barcode}' holds a simulated scan, so it cannot join a patient's case.",
            "Use another barcode, or void that scan first.",
        )
    db.execute(delete(cases).where(cases.c.slide_id == slide_id))
    if case != Case():
        db.execute(insert(cases).values(slide_id=slide_id, **asdict(case)))
    if changed != ["history"]:
        doubt_report(db, slide_id, "The case's identifiers were changed after it was signed.")
    audit.record(db, person, "edit case", barcode, fields=changed)


def _has_scan(db: Connection, slide_id: int, *, simulated: bool) -> bool:
    live = (scans.c.slide_id == slide_id) & scans.c.voided_at.is_(None)
    return db.scalar(select(scans.c.id).where(live, scans.c.simulated == simulated)) is not None


def _clean(name: str, typed: str | None) -> str | None:
    text = unicodedata.normalize("NFC", typed or "")
    if name == "history":
        text, limit = "\n".join(text.strip().splitlines()), MAX_HISTORY_LENGTH
    else:
        text, limit = " ".join(text.split()), MAX_FIELD_LENGTH
    if len(text) > limit:
        raise InputError(
            f"The {name.replace('_', ' ')} has {len(text):,} characters.",
            f"Shorten it to {limit:,}.",
        )
    return text or None
