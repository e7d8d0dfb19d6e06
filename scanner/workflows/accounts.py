"""Opening and changing accounts, and checking passwords."""

import secrets
import threading
import unicodedata
from dataclasses import replace
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection

from scanner.errors import InputError, NotFoundError
from scanner.store import audit
from scanner.store.accounts import Account, Lab, find_account, put_account, put_lab, read_accounts
from scanner.store.database import Store
from scanner.store.doubts import ConflictError
from scanner.store.terms import Role

PASSWORD_LENGTHS = range(12, 257)
MAX_USERNAME_LENGTH = 64

_hasher = PasswordHasher()
# A hash takes 64 MB and every core, so a flood of sign-ins must not run side by side.
_one_hash_at_a_time = threading.Lock()


def normal_username(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).strip().casefold()


def open_first_account(store: Store, account: Account, password: str, lab: Lab) -> Account:
    """The first account is an administrator, whatever else it is."""
    account = _checked(replace(account, roles=account.roles | {Role.ADMIN}))
    account = replace(account, password_hash=_hash(password, account.username))
    lab = _checked_lab(lab)
    with store.write() as db:
        if any(other.password_hash for other in read_accounts(db)):
            raise ConflictError("The first account exists already.", "Sign in instead.")
        put_account(db, account)
        put_lab(db, lab)
        _log_account(db, account.username, "open account", account)
    return account


def open_account(store: Store, account: Account, person: str) -> Account:
    """It has no password until its owner chooses one, so nobody else ever knows it."""
    account = _checked(replace(account, password_hash=""))
    with store.write() as db:
        if any(other.username == account.username for other in read_accounts(db)):
            raise ConflictError(f"The user name '{account.username}' is taken.", "Choose another.")
        put_account(db, account)
        _log_account(db, person, "open account", account)
    return account


def change_account(store: Store, changed: Account, person: str) -> None:
    """Set an account's full name and roles, and whether it is active."""
    changed = _checked(changed)
    with store.write() as db:
        password_hash = _existing(db, changed.username).password_hash
        put_account(db, replace(changed, password_hash=password_hash))
        if not any(
            a.active and a.password_hash and Role.ADMIN in a.roles for a in read_accounts(db)
        ):
            raise InputError("That would leave no administrator.", "Appoint another one first.")
        _log_account(db, person, "change account", changed)


def set_password(store: Store, username: str, password: str) -> Account:
    password_hash = _hash(password, username)
    with store.write() as db:
        account = replace(_existing(db, username), password_hash=password_hash)
        put_account(db, account)
        audit.record(db, username, "set password")
    return account


def check_password(store: Store, username: str, password: str) -> Account | None:
    """The account, if it may sign in. An unknown name takes as long as a wrong password."""
    account = find_account(store, normal_username(username))
    usable = account if account and account.active and account.password_hash else None
    try:
        with _one_hash_at_a_time:
            _hasher.verify(usable.password_hash if usable else _decoy_hash(), _normal(password))
    except VerificationError:
        return None
    return usable


def name_lab(store: Store, lab: Lab, person: str) -> None:
    with store.write() as db:
        put_lab(db, _checked_lab(lab))
        audit.record(db, person, "edit lab")


def _existing(db: Connection, username: str) -> Account:
    for account in read_accounts(db):
        if account.username == username:
            return account
    raise NotFoundError(f"There is no account '{username}'.", "Check the user name.")


def _log_account(db: Connection, person: str, action: str, account: Account) -> None:
    details = {"account": account.username, "roles": sorted(account.roles)}
    audit.record(db, person, action, None, **details, active=account.active)


def _checked(account: Account) -> Account:
    username, full_name = normal_username(account.username), " ".join(account.full_name.split())
    if (
        not 0 < len(username) <= MAX_USERNAME_LENGTH
        or " " in username
        or not username.isprintable()
    ):
        raise InputError(
            "That cannot be a user name.", f"Use 1 to {MAX_USERNAME_LENGTH} characters, no spaces."
        )
    if not full_name:
        raise InputError("The full name is empty.", "Reports are signed with it, so enter it.")
    if not account.roles:
        raise InputError("The account has no role.", "Choose at least one.")
    return replace(account, username=username, full_name=full_name)


def _checked_lab(lab: Lab) -> Lab:
    if not lab.name.strip():
        raise InputError("The lab has no name.", "Reports carry it, so enter it.")
    return Lab(lab.name.strip(), lab.address.strip())


def _hash(password: str, username: str) -> str:
    password = _normal(password)
    if len(password) not in PASSWORD_LENGTHS:
        raise InputError(
            f"A password needs {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.",
            "A few unrelated words make a good one.",
        )
    if len(set(password.casefold().replace(username, ""))) < 5:
        raise InputError(
            "That password is easy to guess.", "A few unrelated words make a good one."
        )
    with _one_hash_at_a_time:
        return _hasher.hash(password)


def _normal(password: str) -> str:
    """Keyboards differ in how they encode an accented letter."""
    return unicodedata.normalize("NFKC", password)


@cache
def _decoy_hash() -> str:
    return _hasher.hash(secrets.token_hex())
