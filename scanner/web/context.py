"""What routes are handed: the server's shared parts, who is asking, and checked parameters."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from pydantic import BaseModel, ConfigDict, Field

from scanner.store import audit
from scanner.store.accounts import Account
from scanner.store.cases import barcode_of
from scanner.store.database import Store
from scanner.store.terms import Role
from scanner.web.desk import Desk
from scanner.web.sessions import Guesses, Links, Sessions
from scanner.web.views import Views


@dataclass(frozen=True)
class Workstation:
    store: Store
    sessions: Sessions
    links: Links
    guesses: Guesses
    views: Views
    desk: Desk

    def log(self, person: str, action: str, barcode: str | None = None, **details: object) -> None:
        """For what changes nothing, such as looking at a case."""
        with self.store.write() as db:
            audit.record(db, person, action, barcode, **details)


class Form(BaseModel):
    """A request's body. A misspelt key is refused, since ignoring it could lose a finding."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_max_length=5000)


def refuse(status: int, cause: str, remedy: str) -> HTTPException:
    return HTTPException(status, {"cause": cause, "remedy": remedy})


async def _workstation(request: Request) -> Workstation:
    return request.app.state.workstation


def _holding(*roles: Role) -> Callable[[Request], Awaitable[Account]]:
    async def check(request: Request) -> Account:
        account: Account = request.state.account
        if account.roles.isdisjoint(roles):
            raise refuse(403, f"This needs the role {' or '.join(roles)}.", "Ask an administrator.")
        return account

    return check


Here = Annotated[Workstation, Depends(_workstation)]

ADMINS = Depends(_holding(Role.ADMIN))
TECHNICIANS = Depends(_holding(Role.TECHNICIAN))
PATHOLOGISTS = Depends(_holding(Role.PATHOLOGIST))
LAB_STAFF = Depends(_holding(Role.TECHNICIAN, Role.PATHOLOGIST))
Person = Annotated[Account, Depends(_holding(*Role))]

MAX_ID = 2**63 - 1
Id = Annotated[int, Field(ge=1, le=MAX_ID)]
PathId = Annotated[int, Path(ge=1, le=MAX_ID)]
Line = Annotated[str, Field(max_length=300)]
Pixels = Annotated[float, Field(ge=-1, le=100_000)]
Micrometres = Annotated[float, Field(ge=-1e9, le=1e9)]


def _barcode(slide_id: PathId, here: Here) -> str:
    """Addresses hold a slide's id, since its barcode may identify the patient."""
    return barcode_of(here.store, slide_id)


Barcode = Annotated[str, Depends(_barcode)]
