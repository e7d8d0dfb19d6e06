"""The workstation as an ASGI application."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import NoResultFound
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware
from xstatic.pkg import leaflet

from drivers.errors import DeviceError, LimitError
from scanner.errors import InputError, NotFoundError, PapscanError
from scanner.profile.loading import Profile
from scanner.store.database import Store
from scanner.store.doubts import ConflictError
from scanner.web.address import Address
from scanner.web.api import access, admin, exports, instrument, reports, review, slides, viewer
from scanner.web.context import Workstation
from scanner.web.desk import Desk
from scanner.web.guards import Gate, OnlyThroughProxy, SafeHeaders, refusal
from scanner.web.sessions import Guesses, Links, Sessions
from scanner.web.views import Views

_STATIC = Path(__file__).with_name("static")
_STATUS_OF = {NotFoundError: 404, ConflictError: 409, InputError: 400, LimitError: 400}


def create_app(store: Store, address: Address, profile: Profile | None = None) -> FastAPI:
    """Without a profile there is no instrument, and everything else works."""
    here = Workstation(
        store,
        Sessions(store),
        Links(address.url),
        Guesses(),
        Views(store),
        Desk(profile, store.folder),
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(here.desk.close)

    app = FastAPI(
        title="papscan",
        version=version("papscan"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # those pages load their scripts from the internet
        redoc_url=None,
        lifespan=lifespan,
        middleware=_middleware(here.sessions, address),
        exception_handlers={
            PapscanError: _explain,
            DeviceError: _explain,
            NoResultFound: _explain_absence,
            HTTPException: _explain_refusal,
            RequestValidationError: _explain_bad_request,
        },
    )
    app.state.workstation = here
    for topic in (access, admin, slides, review, viewer, reports, exports, instrument):
        app.include_router(topic.router, prefix="/api")
    app.add_route("/", lambda _: FileResponse(_STATIC / "index.html"))
    app.add_route("/sign-in", lambda _: FileResponse(_STATIC / "sign-in.html"))
    app.mount("/open/fonts", StaticFiles(packages=[("manimgx_fonts", ".")]))
    app.mount("/open", StaticFiles(directory=_STATIC / "open"))
    app.mount("/app", StaticFiles(directory=_STATIC / "app"))
    app.mount("/leaflet", StaticFiles(directory=leaflet.BASE_DIR))
    return app


def _middleware(sessions: Sessions, address: Address) -> list[Middleware]:
    """The outermost first."""
    layers = [Middleware(SafeHeaders, address)]
    if address.proxy:
        layers.append(Middleware(OnlyThroughProxy, address.proxy))
        layers.append(Middleware(ProxyHeadersMiddleware, address.proxy))
    return [
        *layers,
        Middleware(TrustedHostMiddleware, address.host_names, www_redirect=False),
        Middleware(
            SessionMiddleware,
            secrets.token_urlsafe(),
            session_cookie=f"papscan-{address.port}",  # a cookie is shared by all of a host's ports
            max_age=None,
            same_site="strict",
            https_only=address.secure,
        ),
        Middleware(Gate, sessions, address),
    ]


async def _explain(_: Request, error: PapscanError | DeviceError) -> Response:
    status = next((code for kind, code in _STATUS_OF.items() if isinstance(error, kind)), 503)
    return refusal(status, error.cause, error.remedy)


async def _explain_absence(_: Request, error: NoResultFound) -> Response:
    return refusal(404, "That is not in the store.", "Open it again from the list.")


async def _explain_refusal(_: Request, error: HTTPException) -> Response:
    if isinstance(error.detail, dict):
        return refusal(error.status_code, **error.detail)
    return refusal(error.status_code, f"{error.detail}.", "/api/openapi.json lists every call.")


async def _explain_bad_request(_: Request, error: RequestValidationError) -> Response:
    """The input is not echoed: it may be a password."""
    first = error.errors()[0]
    name = [part for part in first["loc"] if isinstance(part, str)][-1]
    field = ascii(name.replace("_", " "))
    return refusal(422, f"The value of {field} cannot be used: {first['msg']}.", "Correct it.")
