"""The log of who did what. Entries are only ever added."""

import getpass
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, or_, select

from scanner.store.database import Store
from scanner.store.schema.people import audit_log


@dataclass(frozen=True)
class Entry:
    id: int
    at: datetime
    person: str
    action: str
    barcode: str | None
    details: dict[str, Any]


def record(
    db: Connection, person: str, action: str, barcode: str | None = None, **details: Any
) -> None:
    """Log an action in the transaction that performs it. Administrators read the log, so
    details must not identify a patient."""
    entry = {"person": person, "action": action, "barcode": barcode, "details": details}
    db.execute(insert(audit_log), entry)


def person_at_terminal() -> str:
    """Who to log for a command, which has no sign-in but the computer's own."""
    return f"{getpass.getuser()} (command line)"


def read_log(
    store: Store, *, search: str = "", before: int | None = None, limit: int | None = None
) -> list[Entry]:
    """Entries, newest first, whose person, action or barcode holds `search`."""
    query = select(audit_log).order_by(audit_log.c.id.desc()).limit(limit)
    if search:
        columns = (audit_log.c.person, audit_log.c.action, audit_log.c.barcode)
        query = query.where(or_(*(column.icontains(search, autoescape=True) for column in columns)))
    if before is not None:
        query = query.where(audit_log.c.id < before)
    with store.read() as db:
        return [Entry(*row) for row in db.execute(query)]
