"""What every request passes before it reaches a route, so that no route can forget it."""

from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scanner.hosts import is_loopback
from scanner.web.address import Address
from scanner.web.sessions import Sessions

CSRF_HEADER = "X-Papscan"
"""Another site's page cannot add a header to a request, as this server allows no CORS."""

UNATTENDED_HEADER = "X-Unattended"
"""A page that nobody is touching sends it, so that its polling keeps no session alive."""

MAX_BODY_BYTES = 20_000_000
MAX_STRANGER_BODY_BYTES = 20_000

OPEN_PATHS = frozenset({"/sign-in", "/api/sign-in", "/api/link", "/api/password", "/api/set-up"})
OPEN_FOLDER = "/open/"

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob: data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "font-src 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def refusal(status: int, cause: str, remedy: str) -> Response:
    return JSONResponse({"cause": cause, "remedy": remedy}, status)


class SafeHeaders:
    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app = app
        strict_transport = {"Strict-Transport-Security": "max-age=31536000"}
        self._headers = _HEADERS | (strict_transport if address.public_url else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                is_data = scope["path"].startswith("/api/")
                caching = {"Cache-Control": "no-store" if is_data else "no-cache"}
                MutableHeaders(scope=message).update(self._headers | caching)
            await send(message)

        await self._app(scope, receive, send_with_headers)


class OnlyThroughProxy:
    """Anything else from the network would have come without TLS."""

    def __init__(self, app: ASGIApp, proxy: str) -> None:
        self._app, self._proxy = app, proxy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        peer = scope["client"][0] if scope.get("client") else ""
        if scope["type"] != "http" or peer == self._proxy or is_loopback(peer):
            return await self._app(scope, receive, send)
        answer = refusal(403, "This port is for the proxy alone.", "Use the https address.")
        return await answer(scope, receive, send)


class Gate:
    """Turns away strangers, forged requests and oversized ones, and says who is asking."""

    def __init__(self, app: ASGIApp, sessions: Sessions, address: Address) -> None:
        self._app, self._sessions = app, sessions
        self._public_name = urlsplit(address.url).netloc.lower().removesuffix(":443")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = await self._check(Request(scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    async def _check(self, request: Request) -> Response | None:
        path = request.scope["path"]
        is_open = path in OPEN_PATHS or path.startswith(OPEN_FOLDER)
        if not is_open:
            request.state.account = await run_in_threadpool(
                self._sessions.account_of,
                request.session.get("token", ""),
                renew=UNATTENDED_HEADER not in request.headers,
            )
            if request.state.account is None:
                if path == "/":
                    return RedirectResponse("/sign-in", 303)
                return refusal(401, "You are not signed in.", "Sign in.")
        if request.method in ("GET", "HEAD"):
            return _check_length(request, 0)
        if not self._is_from_our_page(request):
            return refusal(
                403,
                "The request may have been forged by another site.",
                f"Use the workstation's own pages. A script must send the header {CSRF_HEADER}.",
            )
        return _check_length(request, MAX_STRANGER_BODY_BYTES if is_open else MAX_BODY_BYTES)

    def _is_from_our_page(self, request: Request) -> bool:
        host = request.headers["host"]
        origin = request.headers.get("origin", host).rpartition("://")[2]
        return CSRF_HEADER in request.headers and origin in (host, self._public_name)


def _check_length(request: Request, limit_bytes: int) -> Response | None:
    if "transfer-encoding" in request.headers:
        return refusal(411, "The request does not say how long it is.", "Send Content-Length.")
    if int(request.headers.get("content-length", 0)) > limit_bytes:
        return refusal(413, f"The request is over {limit_bytes:,} bytes.", "Send less.")
    return None
