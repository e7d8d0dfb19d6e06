"""A slide's name: any short printable text, never used as a path."""

import unicodedata

from sqlalchemy import Connection, select

from scanner.errors import InputError, NotFoundError
from scanner.store.schema.glass import slides

MAX_BARCODE_LENGTH = 128


def clean_barcode(typed: str) -> str:
    """Drop the blanks and line ends that readers and people add, and refuse what is no name."""
    barcode = unicodedata.normalize("NFC", typed.strip())
    if not barcode or len(barcode) > MAX_BARCODE_LENGTH or not barcode.isprintable():
        raise InputError(
            f"{barcode[:MAX_BARCODE_LENGTH]!r} cannot name a slide.",
            f"Use 1 to {MAX_BARCODE_LENGTH} printable characters.",
        )
    return barcode


def find_slide_id(db: Connection, barcode: str) -> int | None:
    return db.scalar(select(slides.c.id).where(slides.c.barcode == clean_barcode(barcode)))


def slide_id_of(db: Connection, barcode: str) -> int:
    slide_id = find_slide_id(db, barcode)
    if slide_id is None:
        raise NotFoundError(
            f"The store has no slide '{barcode}'.", "`papscan slides` lists the ones it has."
        )
    return slide_id
