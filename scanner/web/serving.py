"""Running the workstation until it is told to stop."""

import mimetypes
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import uvicorn

from scanner.errors import InputError, NotFoundError
from scanner.profile.loading import Profile
from scanner.store import audit
from scanner.store.accounts import Account, find_account, list_accounts
from scanner.store.barcodes import slide_id_of
from scanner.store.database import Store
from scanner.store.terms import Role
from scanner.web.address import Address
from scanner.web.app import create_app
from scanner.web.context import Workstation
from scanner.web.sessions import FIRST_ACCOUNT
from scanner.workflows.accounts import normal_username, open_account

_GUEST = Account("demo", "Demo guest", frozenset({Role.TECHNICIAN, Role.PATHOLOGIST}))


@dataclass(frozen=True)
class Server:
    """A workstation that has its port. Requests wait there until `run`."""

    url: str
    here: Workstation
    uvicorn: uvicorn.Server
    listener: socket.socket

    def first_link(self) -> str | None:
        """The one-time link that opens the first account, if there is none yet."""
        in_use = any(account.password_hash for account in list_accounts(self.here.store))
        return None if in_use else self.here.links.issue(FIRST_ACCOUNT)

    def guest_link(self, barcode: str) -> str:
        """A one-time link that opens a slide as a guest, whose account has no password."""
        store = self.here.store
        if not find_account(store, _GUEST.username):
            open_account(store, _GUEST, audit.person_at_terminal())
        with store.read() as db:
            return self.here.links.issue(_GUEST.username, f"/#/slides/{slide_id_of(db, barcode)}")

    def password_link(self, typed_name: str) -> str:
        username = normal_username(typed_name)
        if not find_account(self.here.store, username):
            known = ", ".join(account.username for account in list_accounts(self.here.store))
            raise NotFoundError(f"There is no account '{username}'.", f"It has: {known or 'none'}.")
        self.here.log(audit.person_at_terminal(), "issue password link", account=username)
        return self.here.links.issue(username)

    def run(self) -> None:
        with suppress(KeyboardInterrupt):
            self.uvicorn.run([self.listener])

    def stop(self) -> None:
        self.uvicorn.should_exit = True


@contextmanager
def open_server(store: Store, address: Address, profile: Profile | None = None) -> Iterator[Server]:
    """Port 0 takes any free port."""
    # Windows looks types up in its registry, where .js is often wrong.
    mimetypes.add_type("text/javascript", ".js")
    with _listen(address) as listener:
        address = replace(address, port=listener.getsockname()[1])
        app = create_app(store, address, profile)
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_keep_alive=60,
            timeout_graceful_shutdown=5,
            ssl_certfile=address.certificate,
            ssl_keyfile=address.key,
        )
        _load(config, address)
        yield Server(address.url, app.state.workstation, uvicorn.Server(config), listener)


def _listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server((address.host, address.port), family=family)
    except OSError as error:
        raise InputError(
            f"Port {address.port} of {address.host} cannot be used: {error.strerror}.",
            "Stop the program that has it, or choose another with --port.",
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _load(config: uvicorn.Config, address: Address) -> None:
    try:
        config.load()
    except OSError as error:
        raise InputError(
            f"The certificate {address.certificate} or its key cannot be used: {error}.",
            "Give PEM files that belong together.",
        ) from error
