"""Who gets in: the rule on its own, and then a real server on loopback."""

import asyncio
import http.client
import os
import signal
import socket
import sys
import threading
import webbrowser
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
import streamlit as st
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse

from benchmarks.dashboard import dashboard, free_port, serving
from entrain_core.bundle import bundled
from pages.access import connections, server
from pages.access.server import SECRET, OwnerMiddleware

OWN_PORT, OTHER_PORT = 40001, 40002
COOKIE = {"cookie": f"entrain_owner_8501={SECRET}"}


@pytest.fixture
def respond(monkeypatch):
    """respond(port, ...) is the first message of the answer. The dashboard's has status 200."""
    monkeypatch.setattr(connections, "is_own", lambda client, _: client[1] == OWN_PORT)

    def first_message(port, headers=(), *, kind="http", path="/", query=""):
        sent = []

        async def send(message):
            sent.append(message)

        async def streamlit(scope, receive, send):
            await PlainTextResponse("data")({"type": "http"}, receive, send)

        scope = {
            "type": kind,
            "path": path,
            "query_string": query.encode(),
            "headers": Headers({"host": "localhost:8501", **dict(headers)}).raw,
            "client": ("127.0.0.1", port),
            "server": ("127.0.0.1", 8501),
        }
        asyncio.run(OwnerMiddleware(streamlit)(scope, None, send))
        return sent[0]

    return first_message


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    "port, headers, admitted",
    [
        (OWN_PORT, {}, True),
        (OWN_PORT, {"origin": "http://localhost:8501"}, True),
        (OWN_PORT, {"cookie": "entrain_owner_8501=of an earlier server"}, True),
        (OWN_PORT, {"origin": "http://localhost:9000"}, False),
        (OWN_PORT, {"origin": "null"}, False),
        (OWN_PORT, {"x-forwarded-for": f"127.0.0.1:{OWN_PORT}"}, False),
        (OWN_PORT, {"forwarded": "for=127.0.0.1"}, False),
        (OTHER_PORT, {}, False),
        (OTHER_PORT, {"cookie": "entrain_owner_8501="}, False),
        (OTHER_PORT, {"cookie": "entrain_owner_8501=é"}, False),
        (OTHER_PORT, COOKIE, True),
        (OTHER_PORT, COOKIE | {"origin": "http://localhost:9000"}, False),
        (OTHER_PORT, COOKIE | {"origin": "https://hub.test", "x-forwarded-host": "hub.test"}, True),
    ],
)
def test_who_is_admitted(respond, kind, port, headers, admitted):
    assert (respond(port, headers, kind=kind).get("status") == 200) == admitted


def test_only_streamlits_scripts_and_styles_are_public(respond):
    assert respond(OTHER_PORT, path="/static/js/index.B-1.js")["status"] == 200
    for path in ("/static/js/../../media/a.wav", "/media/static/js/a.js", "/app/static/js/a"):
        assert respond(OTHER_PORT, path=path)["status"] == 403


def test_the_link_becomes_a_cookie_and_leaves_the_address(respond):
    assert respond(OTHER_PORT, query="secret=wrong")["status"] == 403
    answer = respond(OTHER_PORT, path="/convergence", query=f"secret={SECRET}&interval=4")
    headers = Headers(raw=answer["headers"])
    assert (answer["status"], headers["location"]) == (303, "?interval=4")
    assert headers["set-cookie"].startswith(f"{COOKIE['cookie']}; HttpOnly")


def test_the_owners_own_browser_gets_no_cookie_that_other_ports_could_read(respond):
    answer = respond(OWN_PORT, query=f"secret={SECRET}")
    assert answer["status"] == 303 and "set-cookie" not in Headers(raw=answer["headers"])


@pytest.mark.parametrize("terminal", [True, False])
def test_the_secret_reaches_a_terminal_but_no_log_or_argument(monkeypatch, capsys, terminal):
    options = {"server.address": "127.0.0.1", "server.port": 8600, "server.baseUrlPath": ""}
    opened, called = [], threading.Event()
    monkeypatch.setattr(st, "get_option", options.get)
    monkeypatch.setattr(webbrowser, "open", lambda url: (opened.append(url), called.set()))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)

    async def start():
        async with server.lifespan(None):
            return capsys.readouterr().out

    assert (f"http://127.0.0.1:8600/?secret={SECRET}" in asyncio.run(start())) == terminal
    assert called.wait(60) and opened == ["http://127.0.0.1:8600/"]


WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}
# Each with the status that Streamlit gives: there is no such medium, and no session to upload to.
ROUTES = [
    ("GET", "/", {}, 200),
    ("GET", "/intonation", {}, 200),
    ("GET", "/_stcore/stream", WEBSOCKET, 101),
    ("GET", "/media/absent.wav", {}, 404),
    ("OPTIONS", "/_stcore/upload_file/session/file", {}, 204),
    ("GET", "/_stcore/metrics", {}, 200),
]
ADMITTED, REFUSED = [route[-1] for route in ROUTES], [403] * len(ROUTES)


def statuses(port, headers=(), link=None):
    """What a client gets on each route, after it has opened the link if it has one."""

    def request(method, path, more):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        connection.request(method, path, headers=dict(headers) | more)
        with connection.getresponse() as response:
            connection.close()
            return response

    if link:
        headers = {"Cookie": request("GET", link, {}).headers["set-cookie"].partition(";")[0]}
    return [request(*route[:3]).status for route in ROUTES]


@pytest.fixture(scope="module", params=["entrain", "streamlit"])
def running(request, tmp_path_factory):
    """The port of a server that has admitted its owner, and the file with its private link."""
    port, temporary = free_port(), tmp_path_factory.mktemp("temporary")
    script = str(bundled("app.py"))
    words = {
        "entrain": ["entrain_core", "--no-browser", f"--port={port}"],
        "streamlit": ["streamlit", "run", script, "--server.headless=1", f"--server.port={port}"],
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(temporary))
        with serving([sys.executable, "-m", *words[request.param]], port):
            assert statuses(port) == ADMITTED
            yield port, next(temporary.glob("entrain-*/link.txt"))


def path_in(file):
    return "/" + file.read_text().strip().rpartition("/")[2]


def test_a_forwarded_request_needs_the_link(running):
    port, file = running
    with socket.create_connection(("127.0.0.1", port)) as own:
        forwarded = {"X-Forwarded-For": f"127.0.0.1:{own.getsockname()[1]}"}
        assert statuses(port, forwarded) == REFUSED
    cookie = {"Cookie": f"entrain_owner_{port}={path_in(file).partition('=')[2]}"}
    assert statuses(port, forwarded | cookie) == ADMITTED


@pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="needs root, to run as another account"
)
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_another_account_is_refused_beside_the_owner(running):
    port, file = running
    # Forked, because the other account may not be allowed to read this Python or this checkout.
    with ProcessPoolExecutor(1, get_context("fork"), os.setuid, (54321,)) as other:
        assert other.submit(statuses, port).result() == REFUSED
        assert statuses(port) == ADMITTED
        assert file.parent.stat().st_mode & 0o077 == 0
        assert other.submit(statuses, port, link=path_in(file)).result() == ADMITTED


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_is_no_failure_and_removes_the_link(tmp_path, monkeypatch, number):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with dashboard() as started:
        assert statuses(int(started.url.rpartition(":")[2])) == ADMITTED
        assert list(tmp_path.glob("*/link.txt"))
        started.process.send_signal(number)
        assert started.process.wait(120) == 0
    assert not list(tmp_path.glob("*/link.txt"))
