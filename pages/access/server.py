"""The dashboard's server admits the account that started it, or a browser with its secret link."""

import asyncio
import re
import secrets
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from pages.access import connections

SECRET = secrets.token_urlsafe(32)

# Streamlit's own scripts and styles hold no data, and are most of the requests.
_PUBLIC = re.compile(r"/static/(js|css)/[\w.-]+")
_PROXY_HEADERS = ("x-forwarded-", "forwarded", "x-real-ip")
_OTHER_ORIGIN = "This dashboard answers only its own pages, and this request came from another."
_OTHER_ACCOUNT = """\
This dashboard reads the files of the account that started it, so only that account may use it.
This connection comes from another account, or the system can't tell whose it is.

If you started it, open the private link that Entrain gave in its terminal. You need that link in
WSL, in a container and behind a proxy.

If someone else started it, run `entrain` to start your own.
"""


class OwnerMiddleware:
    """Checks every HTTP request and websocket before Streamlit sees it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self.app
        if scope["type"] != "lifespan" and not _PUBLIC.fullmatch(scope["path"]):
            handler = await self._handler(HTTPConnection(scope))
        await handler(scope, receive, send)

    async def _handler(self, request: HTTPConnection) -> ASGIApp:
        # A browser shares cookies between a host's ports, so each server has its own name.
        cookie = f"entrain_owner_{request.scope['server'][1]}"
        if _is_cross_origin(request):
            return refusal(request, _OTHER_ORIGIN)
        if request.scope["type"] == "http" and matches(request.query_params.get("secret"), SECRET):
            # Other ports of the host would get the cookie too, so it is set only where needed.
            is_own = await asyncio.to_thread(_is_own, request)
            return sign_in(request, "secret", None if is_own else cookie)
        if matches(request.cookies.get(cookie), SECRET) or await asyncio.to_thread(
            _is_own, request
        ):
            return self.app
        return refusal(request, _OTHER_ACCOUNT)


def _is_cross_origin(request: HTTPConnection) -> bool:
    """Streamlit trusts pages from any port of localhost, where another account can serve one."""
    origin = request.headers.get("origin")
    hosts = request.headers.get("host"), request.headers.get("x-forwarded-host")
    return origin is not None and origin.partition("://")[2] not in hosts


def matches(given: str | None, secret: str) -> bool:
    return given is not None and secrets.compare_digest(given.encode(), secret.encode())


def _is_own(request: HTTPConnection) -> bool:
    """A forwarded request is never the owner's own.

    Uvicorn has replaced its client address with the one in X-Forwarded-For, which any client can
    set. And a proxy that runs under the owner's account may serve other people.
    """
    if request.client is None or any(name.startswith(_PROXY_HEADERS) for name in request.headers):
        return False
    ends = request.client, request.scope["server"]
    return connections.is_own(*(connections.endpoint(*end) for end in ends))


def sign_in(request: HTTPConnection, parameter: str, cookie: str | None) -> Response:
    """Move a secret from the address to a cookie. A relative redirect keeps a proxy's prefix."""
    response = RedirectResponse(f"?{request.url.remove_query_params(parameter).query}", 303)
    if cookie:
        response.set_cookie(cookie, request.query_params[parameter], httponly=True, samesite="lax")
    return response


def refusal(request: HTTPConnection, reason: str) -> ASGIApp:
    if request.scope["type"] == "websocket":
        return WebSocketClose()
    return PlainTextResponse(reason, 403, {"cache-control": "no-store"})


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """Give the owner the private link, and open the browser, which ``st.App`` leaves undone."""
    link = f"{_url()}?secret={SECRET}"
    with ExitStack() as cleanup:
        if not sys.stdout.isatty():  # Other accounts may be able to read a log.
            file = Path(cleanup.enter_context(TemporaryDirectory(prefix="entrain-")), "link.txt")
            file.write_text(f"{link}\n", encoding="utf-8")
            link = f"in the file {file}"
        print(f"  If that address refuses you, use your private link: {link}\n", flush=True)
        if not st.get_option("server.headless"):
            # Without the secret, since every account can read the browser's arguments.
            threading.Thread(target=webbrowser.open, args=[_url()], daemon=True).start()
        yield


def _url() -> str:
    address = st.get_option("server.address")
    host = "127.0.0.1" if address in (None, "", "0.0.0.0", "::") else address
    host = f"[{host}]" if ":" in host else host
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{host}:{st.get_option('server.port')}/{path}"
