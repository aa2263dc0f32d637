"""A real server and a real Chromium, for browser tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from entrain_core.bundle import bundled

_NO_FIGURE_YET = '[data-testid="stBidiComponentRegular"]:not(:has(.figure))'
UNDRAWN = f'[data-testid="stSkeleton"], .figure .plot:empty, {_NO_FIGURE_YET}'
# A list that is opened in a box that is still unfolding closes again.
_SETTLED = f"""() =>
  document.querySelector('[data-test-script-state="notRunning"] [data-testid="stHeading"]')
  && !document.querySelector('{UNDRAWN}')
  && [...document.querySelectorAll("details")].every(box => !box.getAnimations().length)
"""


@dataclass
class Server:
    url: str
    process: subprocess.Popen[bytes]


def chromium_path() -> str | None:
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(), args=["--disable-quic"]
        )
        try:
            yield browser
        finally:
            browser.close()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(command: list[str], port: int) -> Iterator[Server]:
    """Run a command until the block ends, once it listens on the port."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 120
            while process.poll() is None and time.monotonic() < deadline:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.02)
            else:
                raise RuntimeError(f"{command} did not start")
            yield Server(f"http://127.0.0.1:{port}", process)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()


@contextmanager
def dashboard(*arguments: object, port: int | None = None) -> Iterator[Server]:
    """``entrain ARGUMENTS`` on the given port, or else on a free one."""
    port = port or free_port()
    command = [sys.executable, "-m", "entrain_core", *map(str, arguments)]
    with serving([*command, "--no-browser", "--port", str(port)], port) as server:
        yield server


def plain_app(folder: Path, source: str) -> AbstractContextManager[Server]:
    """Another Streamlit script, with Entrain's Streamlit settings, to compare with."""
    (folder / "blank.py").write_text(source, encoding="utf-8")
    shutil.copytree(bundled(".streamlit"), folder / ".streamlit", dirs_exist_ok=True)
    port = free_port()
    command = [sys.executable, "-m", "streamlit", "run", str(folder / "blank.py")]
    return serving([*command, "--server.headless=true", f"--server.port={port}"], port)


def settle(page: Page) -> None:
    """Wait until the script has run and everything in it is drawn.

    After an action, wait for its first effect before this, or the run may not have begun.
    """
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    page.wait_for_function(_SETTLED, polling=50, timeout=120_000)
