"""Signing in and out, and the one-time links."""

from dataclasses import dataclass

from fastapi import APIRouter, Request

from scanner.store.accounts import Account, Lab, find_account, get_lab
from scanner.store.terms import WORDING, Adequacy, Category, Examined, Grade, Role
from scanner.web.context import Form, Here, Line, Person, Workstation, refuse
from scanner.web.sessions import FIRST_ACCOUNT, Link
from scanner.workflows import accounts
from scanner.workflows.gallery import PICTURE_UM

router = APIRouter(tags=["access"])


class Credentials(Form):
    username: Line
    password: Line


class Token(Form):
    token: Line


class NewPassword(Token):
    password: Line


class FirstAccount(NewPassword):
    username: Line
    full_name: Line
    roles: frozenset[Role]
    lab_name: Line
    lab_address: Line = ""


class PasswordChange(Form):
    current: Line
    password: Line


@dataclass(frozen=True)
class Me:
    username: str
    full_name: str
    roles: list[Role]
    lab: str
    has_instrument: bool
    picture_um: int
    """How wide a cell's picture is."""
    terms: dict[str, dict[str, str]]
    """The choices that forms offer, each with its wording."""


@router.post("/sign-in", status_code=204)
def sign_in(form: Credentials, request: Request, here: Here) -> None:
    """Set the session cookie."""
    _start_session(request, here, _prove(request, here, form.username, form.password))


@router.post("/link")
def follow_link(form: Token, request: Request, here: Here) -> dict[str, str | None]:
    """Whose a one-time link is; no name means the first account. The demo's link signs in."""
    link = _link(here, form.token)
    if link.landing and (account := find_account(here.store, link.username)):
        here.links.spend(link.username)
        _start_session(request, here, account)
    return {"username": link.username, "landing": link.landing}


@router.post("/set-up", status_code=204)
def set_up(form: FirstAccount, request: Request, here: Here) -> None:
    """Open the first account, with the link that the first start printed."""
    if _link(here, form.token).username != FIRST_ACCOUNT:
        raise refuse(403, "That link is for a password.", "Open it in a browser.")
    first = Account(form.username, form.full_name, form.roles)
    lab = Lab(form.lab_name, form.lab_address)
    account = accounts.open_first_account(here.store, first, form.password, lab)
    here.links.spend(FIRST_ACCOUNT)
    _start_session(request, here, account)


@router.post("/password", status_code=204)
def choose_password(form: NewPassword, request: Request, here: Here) -> None:
    """Set a password with a one-time link."""
    username = _link(here, form.token).username
    account = accounts.set_password(here.store, username, form.password)
    here.links.spend(username)
    _start_session(request, here, account)


@router.get("/me")
def me(person: Person, here: Here) -> Me:
    """Who is signed in."""
    kinds = {"adequacy": Adequacy, "category": Category, "examined": Examined}
    terms = {name: {t.value: WORDING[t] for t in kind} for name, kind in kinds.items()}
    terms["grade"] = {grade.value: grade.value for grade in Grade}
    roles = [role for role in Role if role in person.roles]
    lab = get_lab(here.store).name
    has_instrument = here.desk.profile_or_none is not None
    return Me(person.username, person.full_name, roles, lab, has_instrument, PICTURE_UM, terms)


@router.put("/me/password", status_code=204)
def change_password(form: PasswordChange, person: Person, request: Request, here: Here) -> None:
    """Change one's own password, which ends one's other sessions."""
    _prove(request, here, person.username, form.current)
    _start_session(request, here, accounts.set_password(here.store, person.username, form.password))


@router.post("/sign-off", status_code=204)
def sign_off(person: Person, request: Request, here: Here) -> None:
    """End the session."""
    here.sessions.end(request.session.pop("token"))
    here.log(person.username, "sign off")


def _prove(request: Request, here: Workstation, typed_name: str, password: str) -> Account:
    username, client = accounts.normal_username(typed_name), _client(request)
    if not here.guesses.allow(username, client):
        raise refuse(429, "There have been too many attempts.", "Wait some minutes, and try again.")
    account = accounts.check_password(here.store, username, password)
    if account is None:
        # An unknown name is not logged: it may be a password, typed into the wrong box.
        known = find_account(here.store, username)
        here.log(username if known else "(unknown)", "wrong password", client=client)
        raise refuse(403, "The user name or the password is wrong.", "Try again.")
    here.guesses.forgive(username, client)
    return account


def _start_session(request: Request, here: Workstation, account: Account) -> None:
    here.sessions.end(request.session.get("token", ""))
    request.session["token"] = here.sessions.start(account)
    here.log(account.username, "sign in", client=_client(request))


def _link(here: Workstation, token: str) -> Link:
    link = here.links.find(token)
    if link is None:
        raise refuse(403, "That link has been used or has expired.", "Ask for a new one.")
    return link


def _client(request: Request) -> str:
    return request.client.host if request.client else ""
