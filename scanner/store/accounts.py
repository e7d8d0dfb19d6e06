"""Accounts, and the lab's name. An account is closed, never deleted, since records name it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select

from scanner.store.database import Store
from scanner.store.schema.access import accounts, lab
from scanner.store.terms import Role

_BY_NAME = select(accounts).where(accounts.c.username == bindparam("username"))
"""Built once, since every request runs it."""


@dataclass(frozen=True)
class Account:
    username: str
    full_name: str
    """As it is printed under a signed report."""
    roles: frozenset[Role]
    active: bool = True
    password_hash: str = field(default="", repr=False)
    """Empty until its owner has chosen a password."""


@dataclass(frozen=True)
class Lab:
    name: str = ""
    address: str = ""


def read_accounts(db: Connection) -> list[Account]:
    return [_account(row) for row in db.execute(select(accounts).order_by(accounts.c.username))]


def list_accounts(store: Store) -> list[Account]:
    with store.read() as db:
        return read_accounts(db)


def find_account(store: Store, username: str) -> Account | None:
    with store.read() as db:
        row = db.execute(_BY_NAME, {"username": username}).first()
    return _account(row) if row else None


def put_account(db: Connection, account: Account) -> None:
    values = asdict(account) | {"roles": sorted(account.roles)}
    known = accounts.update().where(accounts.c.username == account.username)
    if not db.execute(known.values(values)).rowcount:
        db.execute(insert(accounts).values(values))


def get_lab(store: Store) -> Lab:
    with store.read() as db:
        return Lab(*db.execute(select(lab.c.name, lab.c.address)).first() or ())


def put_lab(db: Connection, details: Lab) -> None:
    db.execute(insert(lab).prefix_with("OR REPLACE").values(id=1, **asdict(details)))


def _account(row: Row[Any]) -> Account:
    roles = frozenset(map(Role, row.roles))
    return Account(row.username, row.full_name, roles, row.active, row.password_hash)
