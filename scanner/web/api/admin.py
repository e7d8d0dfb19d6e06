"""Accounts, the lab's name and the audit log. An administrator sees no case and no result."""

from dataclasses import dataclass

from fastapi import APIRouter

from scanner.errors import NotFoundError
from scanner.store import audit
from scanner.store.accounts import Account, Lab, find_account, get_lab, list_accounts
from scanner.store.terms import Role
from scanner.web.context import ADMINS, Form, Here, Id, Line, Person
from scanner.workflows import accounts

router = APIRouter(tags=["administration"], dependencies=[ADMINS])

LOG_PAGE = 200


class Named(Form):
    username: Line


class AccountForm(Named):
    full_name: Line
    roles: frozenset[Role]
    active: bool = True


class LabForm(Form):
    name: Line
    address: Line


class LogQuery(Form):
    search: Line = ""
    before: Id | None = None


@dataclass(frozen=True)
class Listed:
    username: str
    full_name: str
    roles: list[Role]
    active: bool
    has_password: bool


@router.get("/accounts")
def accounts_list(here: Here) -> list[Listed]:
    """Every account, closed ones too."""
    return [
        Listed(one.username, one.full_name, sorted(one.roles), one.active, bool(one.password_hash))
        for one in list_accounts(here.store)
    ]


@router.post("/accounts")
def open_account(form: AccountForm, person: Person, here: Here) -> dict[str, str]:
    """Open an account, and return the one-time link with which its owner chooses a password."""
    account = accounts.open_account(here.store, Account(**dict(form)), person.username)
    return {"link": here.links.issue(account.username)}


@router.put("/accounts", status_code=204)
def change_account(form: AccountForm, person: Person, here: Here) -> None:
    """Rename an account, change its roles, or close it."""
    accounts.change_account(here.store, Account(**dict(form)), person.username)


@router.post("/accounts/link")
def new_link(form: Named, person: Person, here: Here) -> dict[str, str]:
    """A one-time link for someone who has lost their password."""
    if not find_account(here.store, form.username):
        raise NotFoundError(f"There is no account '{form.username}'.", "Check the user name.")
    here.log(person.username, "issue password link", account=form.username)
    return {"link": here.links.issue(form.username)}


@router.get("/lab")
def lab(here: Here) -> Lab:
    """The name and address that new reports carry."""
    return get_lab(here.store)


@router.put("/lab", status_code=204)
def name_lab(form: LabForm, person: Person, here: Here) -> None:
    """Set the name and address that new reports carry."""
    accounts.name_lab(here.store, Lab(form.name, form.address), person.username)


@router.post("/audit-log")
def audit_log(query: LogQuery, here: Here) -> list[audit.Entry]:
    """A page of the log, newest first. For the next, pass its last id as `before`."""
    return audit.read_log(here.store, search=query.search, before=query.before, limit=LOG_PAGE)
