"""Putting right a scan that was filed under the wrong barcode."""

from sqlalchemy import Connection, select, update

from scanner.errors import InputError, NotFoundError
from scanner.store import audit
from scanner.store.barcodes import clean_barcode
from scanner.store.cases import ensure_slide, keep_simulation_apart
from scanner.store.database import Store
from scanner.store.doubts import ConflictError, doubt_report
from scanner.store.scans import Scan, get_scan
from scanner.store.schema.base import now
from scanner.store.schema.glass import scans


class JoinsScanError(ConflictError):
    """The barcode has a scan already, and the person has not said that it is the same glass."""


def reassign_scan(
    store: Store, scan_id: int, barcode: str, person: str, reason: str, *, rescan: bool = False
) -> None:
    """Move a scan, with its verdicts, to another barcode. Cases and reports stay where they are.

    Only as a `rescan` of the same glass may it join a slide that has a scan.
    """
    scan, barcode = get_scan(store, scan_id), clean_barcode(barcode)
    if barcode == scan.barcode:
        raise InputError(f"The scan is filed under '{barcode}' already.", "Check the barcode.")
    with store.write() as db:
        slide_id = ensure_slide(db, barcode)
        keep_simulation_apart(db, slide_id, barcode, scan.simulated)
        live = select(scans.c.id).where(scans.c.slide_id == slide_id, scans.c.voided_at.is_(None))
        if db.scalar(live) and not rescan:
            raise JoinsScanError(
                f"Slide '{barcode}' has a scan already.",
                "If two slides were swapped, move its scan away too. "
                "Confirm to file this one beside it.",
            )
        _change(db, scan, reason, slide_id=slide_id)
        doubt_report(db, scan.slide_id, "A scan was moved from this slide to another.")
        doubt_report(db, slide_id, "A scan was moved to this slide from another.")
        details = {"scan": scan_id, "reason": reason.strip()}
        audit.record(db, person, "reassign scan", scan.barcode, to=barcode, **details)
        audit.record(db, person, "receive scan", barcode, source=scan.barcode, **details)


def void_scan(store: Store, scan_id: int, person: str, reason: str) -> None:
    """Take a scan out of every list and all training. Its tiles and records are kept."""
    scan = get_scan(store, scan_id)
    with store.write() as db:
        _change(db, scan, reason, voided_at=now())
        doubt_report(db, scan.slide_id, "A scan of this slide was voided.")
        audit.record(db, person, "void scan", scan.barcode, scan=scan_id, reason=reason.strip())


def _change(db: Connection, scan: Scan, reason: str, **values: object) -> None:
    if not reason.strip():
        raise InputError("No reason was given.", "Say what went wrong, for the log.")
    as_seen = (scans.c.slide_id == scan.slide_id) & scans.c.voided_at.is_(None)
    if not db.execute(update(scans).where(scans.c.id == scan.id, as_seen).values(values)).rowcount:
        raise NotFoundError("That scan has been voided or moved.", "Open the slide again.")
