"""A default run stays on this computer. What would leave it is noted and refused, never sent."""

import ipaddress
import os
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.dashboard import free_port, serving
from benchmarks.recorded_corpus import write_recorded
from entrain_core.bundle import bundled
from entrain_core.study.folder import Study
from entrain_core.study.library import note_opened
from tests.browser.clicking import go_to, is_on

# Python loads this into every process of the run, workers and jobs too.
WATCH = """
import os, sys

FOLDER = os.path.dirname(__file__)
ADDRESSED = ("bind", "connect", "sendto", "sendmsg")
NAME_LOOKUPS = ("getaddrinfo", "gethostbyname", "gethostbyaddr")

def note(*words):
    with open(os.path.join(FOLDER, "noted"), "a") as file:
        print(*words, file=file)

def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith("study.json"):
        if os.path.exists(os.path.join(FOLDER, "fault")):
            raise ZeroDivisionError("a planted fault")
    module, _, call = event.partition(".")
    if module != "socket":
        return
    if call in NAME_LOOKUPS:
        host = arguments[0]
    elif call in ADDRESSED and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        note("refused", call, repr(host))
        raise PermissionError("beyond loopback")
    note("loopback", call)

note("watching")
sys.addaudithook(watch)
"""


@pytest.fixture
def noted(tmp_path, monkeypatch):
    """The kinds of event that the processes started in a test have had so far."""
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    return lambda: set((tmp_path / "noted").read_text().splitlines())


def refusing_the_outside(page):
    """The addresses beyond loopback that the page asks for."""
    asked = []

    def is_outside(url):
        return urlsplit(url).hostname not in (None, "127.0.0.1")

    def refuse(route):
        asked.append(route.request.url)
        route.abort()

    page.context.route(is_outside, refuse)
    page.context.route_web_socket(is_outside, lambda socket: asked.append(socket.url))
    return asked


def test_an_analysis_opens_no_connection(noted, tmp_path):
    source = write_recorded(tmp_path / "source", conversations=2)
    for words in (["analyze", source, "--out", "study"], ["report", "study", "--out", "a.html"]):
        subprocess.run([sys.executable, "-m", "entrain_core", *words], check=True)
    assert "watching" in noted()
    assert not [event for event in noted() if event.startswith("refused")]


@pytest.mark.parametrize("starter", ["entrain", "streamlit"])
def test_the_dashboard_keeps_to_loopback_and_shows_no_traceback(new_page, noted, tmp_path, starter):
    port, asked = free_port(), refusing_the_outside(page := new_page())
    words = {
        "entrain": ["entrain_core", "--no-browser", f"--port={port}"],
        "streamlit": [
            "streamlit",
            "run",
            str(bundled("app.py")),
            "--server.headless=true",
            f"--server.port={port}",
        ],
    }
    with serving([sys.executable, "-m", *words[starter]], port) as server, page:
        page.goto(f"{server.url}/intonation")
        is_on(page, "Intonation")
        page.get_by_text("Study: Synthetic picture game").wait_for()
        links = page.locator(".st-key-navigation a")
        for link in links.all() if starter == "entrain" else []:
            go_to(page, link.inner_text().split()[-1])
            assert page.get_by_test_id("stException").count() == 0, page.url

        (tmp_path / "fault").touch()
        links.first.click()
        shown = page.get_by_test_id("stException").inner_text()
        assert not any(word in shown for word in ("planted", "Traceback", ".py"))
        sockets = psutil.Process(server.process.pid).net_connections()
    hosts = {end.ip for each in sockets for end in (each.laddr, each.raddr) if end}
    assert hosts and all(ipaddress.ip_address(host).is_loopback for host in hosts)
    assert "loopback bind" in noted()
    assert not [event for event in noted() if event.startswith("refused")]
    assert asked == []


def test_the_private_link_admits_a_browser_behind_a_proxy(server, server_folder, page, tmp_path):
    note_opened(server_folder / "home", Study.create(tmp_path / "Mine").path)
    page.set_extra_http_headers({"X-Forwarded-For": "127.0.0.1"})
    assert page.goto(server.url).status == 403
    expect(page.get_by_text("open the private link")).to_be_visible()
    page.goto(next(server_folder.glob("entrain-*/link.txt")).read_text().strip())
    expect(page.get_by_text("Study: Mine")).to_be_visible()
    assert "secret" not in page.url
    page.goto(f"{server.url}/corpus")
    is_on(page, "Corpus")
