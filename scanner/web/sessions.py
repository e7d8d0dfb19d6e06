"""Who is signed in, who may choose a password, and who has guessed too often.

All of it lives in memory, so a restart signs everyone out and voids every link.
"""

import secrets
import time
from dataclasses import dataclass, field

from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from scanner.store.accounts import Account, find_account
from scanner.store.database import Store

IDLE_LIMIT_S = 30 * 60
SESSION_LIMIT_S = 12 * 3600
LINK_LIMIT_S = 24 * 3600

FIRST_ACCOUNT = ""
"""The user name on the link that opens the first account."""


@dataclass
class _Session:
    account: Account
    active_at_s: float = field(default_factory=lambda: time.time())
    started_at_s: float = field(default_factory=lambda: time.time())

    @property
    def expired(self) -> bool:
        now_s = time.time()
        return (
            now_s - self.active_at_s > IDLE_LIMIT_S or now_s - self.started_at_s > SESSION_LIMIT_S
        )


class Sessions:
    """The signed cookie holds only a token from here, so that signing out really ends a session."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._live: dict[str, _Session] = {}

    def start(self, account: Account) -> str:
        for token, session in list(self._live.items()):
            if session.expired:
                self.end(token)
        token = secrets.token_urlsafe()
        self._live[token] = _Session(account)
        return token

    def end(self, token: str) -> None:
        self._live.pop(token, None)

    def account_of(self, token: str, *, renew: bool) -> Account | None:
        """The account as it is now: closing it or changing its password ends its sessions."""
        session = self._live.get(token)
        if session is None or session.expired:
            return None
        account = find_account(self._store, session.account.username)
        if (
            not (account and account.active)
            or account.password_hash != session.account.password_hash
        ):
            self.end(token)
            return None
        if renew:
            session.active_at_s = time.time()
        return account


@dataclass(frozen=True)
class Link:
    username: str
    landing: str | None
    """If set, the link signs in and leads to this page. Otherwise it sets a password."""
    token: str = field(default_factory=secrets.token_urlsafe)
    issued_at_s: float = field(default_factory=lambda: time.time())


class Links:
    """One-time links. An account has at most one."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._issued: dict[str, Link] = {}

    def issue(self, username: str, landing: str | None = None) -> str:
        """The token follows a #, which browsers send to no server, proxy or log."""
        link = self._issued[username] = Link(username, landing)
        return f"{self._url}/sign-in#{link.token}"

    def find(self, token: str) -> Link | None:
        for link in list(self._issued.values()):
            fresh = time.time() - link.issued_at_s < LINK_LIMIT_S
            if secrets.compare_digest(link.token.encode(), token.encode()) and fresh:
                return link
        return None

    def spend(self, username: str) -> None:
        self._issued.pop(username, None)


class Guesses:
    """Sign-in attempts. The tight limit is per computer, so one guesser locks nobody else out."""

    _FROM_ONE_COMPUTER = parse("5 per 5 minutes")
    _ON_ONE_ACCOUNT = parse("30 per hour")
    _ON_ALL_ACCOUNTS = parse("60 per 5 minutes")

    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def allow(self, username: str, client: str) -> bool:
        """Count the attempt before it is checked, so that parallel guesses gain nothing."""
        return (
            self._limiter.hit(self._FROM_ONE_COMPUTER, username, client)
            and self._limiter.hit(self._ON_ALL_ACCOUNTS, client)
            and self._limiter.hit(self._ON_ONE_ACCOUNT, username)
        )

    def forgive(self, username: str, client: str) -> None:
        self._limiter.clear(self._FROM_ONE_COMPUTER, username, client)
        self._limiter.clear(self._ON_ONE_ACCOUNT, username)
