"""A classroom's server: it tells visitors apart by a cookie, and limits what they upload."""

import asyncio
import os
import secrets
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import quote

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from entrain_core.bundle import bundled
from entrain_core.errors import InputError
from entrain_core.limits import MIB
from entrain_core.study.folder import Study
from pages.access.server import matches, refusal, sign_in
from pages.classroom import cleanup, limits, visitors
from pages.classroom.uploads import UPLOADS

_COOKIE = "entrain_visitor"
_CODE_COOKIE, _CODE_VARIABLE = "entrain_class", "ENTRAIN_CLASS_CODE"
_NO_CODE = "To enter this classroom, open the whole address that your teacher gave, with ?join=…"
_SWEEP_SECONDS = 60


def own_folder(room: Path) -> Path:
    """The folder of the visitor whose page is being drawn, identified only by the cookie."""
    if not (secret := st.context.cookies.get(_COOKIE)):
        raise InputError(
            "A classroom needs a cookie to keep your studies apart from the others'",
            "Allow cookies for this address, and reload the page.",
        )
    return visitors.folder_of(room, secret)


def upload_refusal() -> str:
    """Why files of the visitor whose page is being drawn were not taken; else empty."""
    return UPLOADS.refusal(st.context.cookies.get(_COOKIE, ""))


class JoinCodeMiddleware:
    """Admits only browsers that have opened an address with ``?join=CODE``."""

    def __init__(self, app: ASGIApp, code: str) -> None:
        self.app, self.code = app, code

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self.app
        if scope["type"] != "lifespan":
            request = HTTPConnection(scope)
            if scope["type"] == "http" and matches(request.query_params.get("join"), self.code):
                handler = sign_in(request, "join", _CODE_COOKIE)
            elif not matches(request.cookies.get(_CODE_COOKIE), self.code):
                handler = refusal(request, _NO_CODE)
        await handler(scope, receive, send)


class SessionMiddleware:
    """Sets the session cookie with the first page, and counts uploads before they are read."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        secret = request.cookies.get(_COOKIE, "")
        if scope["type"] == "websocket":
            UPLOADS.open_page(id(request), secret)
            try:
                await self.app(scope, receive, send)
            finally:
                UPLOADS.close_page(id(request))
            return
        method, size = scope["method"], request.headers.get("content-length", "")
        if method == "PUT" and not (secret and size.isdecimal()):
            await PlainTextResponse("An upload needs a cookie and a length.", 400)(
                scope, receive, send
            )
            return
        if method == "PUT" and not UPLOADS.admit(scope["path"], secret, int(size)):
            # For an error, the browser would show only its number. So the file is dropped, and the
            # page says why when it reruns.
            async for _ in Request(scope, receive).stream():
                pass
            await Response(status_code=204)(scope, receive, send)
            return

        async def answer(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if method == ("PUT" if message["status"] >= 400 else "DELETE"):
                    UPLOADS.release(scope["path"], secret)
                elif not secret and "text/html" in request.headers.get("accept", ""):
                    cookie = f"{_COOKIE}={secrets.token_urlsafe(32)}"
                    headers.append("set-cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax")
                    headers["cache-control"] = "no-store"
            await send(message)

        await self.app(scope, receive, answer)


def serve(study: Path | None, address: str, port: int | None) -> None:
    """Run a classroom until the process is told to stop. Only this listens beyond loopback."""
    from app import main
    from pages.widgets.scripts import routes

    options = {
        "server.address": address,
        "server.port": port or 8501,
        "server.allowedHosts": ["*"],
        "server.headless": True,
        "server.maxUploadSize": limits.VISITOR_FILE_BYTES // MIB,
        "browser.gatherUsageStats": False,
        "client.showErrorDetails": "none",
        # For its greeting, Streamlit would ask a web service for this computer's address.
        "logger.hideWelcomeMessage": True,
    }

    # The demo is public. A user's study is for those who were given the code.
    code = os.environ.get(_CODE_VARIABLE) or (secrets.token_hex(5) if study else "")
    middleware = [Middleware(JoinCodeMiddleware, code=code)] if code else []
    middleware.append(Middleware(SessionMiddleware))

    async def sweep() -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            await asyncio.to_thread(visitors.remove_inactive, room)

    @asynccontextmanager
    async def lifespan(_: st.App) -> AsyncIterator[None]:
        host = socket.gethostname() if address == "0.0.0.0" else address
        join = f"/?join={quote(code)}" if code else ""
        print(
            f"The classroom is open at http://{host}:{options['server.port']}{join}\n"
            "Anyone who has that address can enter, and get a copy of the study.\n"
            "Ctrl+C, or closing this terminal, ends it and deletes what the visitors made.",
            flush=True,
        )
        sweeping = asyncio.create_task(sweep())
        try:
            yield
        finally:
            # The server ends by raising its signal again, so nothing runs after it.
            sweeping.cancel()
            visitors.close(room)

    sys.argv = [str(bundled("app.py"))]  # Streamlit reads .streamlit/config.toml beside this file.
    with visitors.open_room(Study(study) if study else None) as room, cleanup.start(room):
        st.App(main, lifespan=lifespan, routes=routes(), middleware=middleware).run(config=options)
