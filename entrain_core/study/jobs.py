"""Long work in a process of its own, with progress and cancel. It outlives a page or a browser.

A job and its watchers share only files in the study's ``jobs/`` folder. The worker holds a lock
while it lives, which the system frees however it ends.
"""

import _thread
import json
import logging
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from entrain_core import disk, policy
from entrain_core.errors import InputError, explained
from entrain_core.study.folder import Study

# Each is called as function(study, progress=..., **arguments). Cancel raises KeyboardInterrupt.
JOBS = {
    "analysis": "entrain_core.study.pipeline:update_for_page",
    "training": "entrain_core.study.training:train_in_study",
    "projection": "entrain_core.study.style_tables:project_sample",
    "alignment": "entrain_core.study.alignment:align_in_study",
}
_START_SECONDS = 60
_POLL_SECONDS = 0.2
_INTERRUPTED = {"state": "failed", "message": "The job was interrupted. Start it again to resume."}

State = Literal["starting", "running", "done", "failed", "cancelled"]


class Status(BaseModel):
    """A job's latest progress, from 0 to 1, or why it failed. ``started`` is a Unix time."""

    state: State
    message: str = ""
    fraction: float = 0
    details: dict[str, Any] = {}
    started: float

    @property
    def active(self) -> bool:
        return self.state in ("starting", "running")


def start(study: Study, name: str, **arguments: Any) -> None:
    """Start a job with JSON arguments, unless it is running already."""
    with FileLock(study.path / ".start.lock"), ExitStack() as allowed:
        if (now := status(study, name)) and now.active:
            return
        try:
            allowed.enter_context(policy.current().starting_job(study.path))
        except InputError as error:
            _publish(study, name, Status(state="failed", message=str(error), started=time.time()))
            return
        disk.remove(_file(study, name, "cancel"))
        starting = Status(state="starting", message="Starting", started=time.time())
        _publish(study, name, starting)
        job = [str(study.path), name, json.dumps(arguments)]
        command = [sys.executable, "-P", "-m", __name__, *job]
        with _file(study, name, "log").open("wb") as log:
            worker = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def attend() -> None:
        worker.wait()
        with suppress(OSError):
            if _published(study, name) == starting:  # It died before it held its lock.
                _publish(study, name, starting.model_copy(update=_INTERRUPTED))

    threading.Thread(target=attend, daemon=True).start()


def start_update(study: Study) -> None:
    """Update the families that the study was analyzed for."""
    start(study, "analysis", new_families=False)


def active_in(folder: Path, studies: str) -> list[tuple[Study, str]]:
    """The jobs that run or wait in the studies that a glob pattern finds in a folder."""
    active = []
    for file in folder.glob(f"{studies}/jobs/*.json"):
        with suppress(InputError, OSError):  # The study is being made or removed.
            study = Study(file.parents[1])
            if (now := status(study, file.stem)) and now.active:
                active.append((study, file.stem))
    return active


def status(study: Study, name: str) -> Status | None:
    """How the latest job of this name stands; None if there was none."""
    now = _published(study, name)
    if now is None or not now.active:
        return now
    if now.state == "starting" and abs(time.time() - now.started) < _START_SECONDS:
        return now
    try:
        with FileLock(_file(study, name, "lock"), blocking=False):
            last = _published(study, name) or now
    except Timeout:
        return now
    return last.model_copy(update=_INTERRUPTED) if last.active else last


def cancel(study: Study, name: str) -> None:
    """Ask a job to stop. What it has finished is kept."""
    disk.write_text(_file(study, name, "cancel"), "", durable=False)


def _file(study: Study, name: str, kind: str) -> Path:
    return study.path / "jobs" / f"{name}.{kind}"


def _published(study: Study, name: str) -> Status | None:
    try:
        return Status.model_validate_json(_file(study, name, "json").read_bytes())
    except (OSError, ValueError):
        return None


def _publish(study: Study, name: str, now: Status) -> None:
    disk.write_text(_file(study, name, "json"), now.model_dump_json(), durable=False)


def _interrupt_on(request: Path) -> None:
    while not request.exists():
        time.sleep(_POLL_SECONDS)
    _thread.interrupt_main()


def _work(study: Study, name: str, arguments: dict[str, Any]) -> None:
    now = Status(state="running", started=time.time())
    published = 0.0

    def progress(message: str, fraction: float, /, **details: Any) -> None:
        nonlocal published
        news = message != now.message
        now.message, now.fraction, now.details = message, fraction, now.details | details
        if news or time.monotonic() - published > _POLL_SECONDS:
            published = time.monotonic()
            _publish(study, name, now)

    with FileLock(_file(study, name, "lock")):
        try:
            # A background process inherits SIG_IGN for SIGINT; restore the default.
            signal.signal(signal.SIGINT, signal.default_int_handler)
            progress("Starting", 0)
            request = _file(study, name, "cancel")
            threading.Thread(target=_interrupt_on, args=[request], daemon=True).start()
            with policy.current().running_job(progress):
                resolve_name(JOBS[name])(study, progress=progress, **arguments)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            now.state = "done"
        except KeyboardInterrupt:
            now.state = "cancelled"
        except (InputError, OSError) as error:
            now.state, now.message = "failed", explained(error)
        except MemoryError:
            now.state, now.message = "failed", "The memory ran out. Start the job again to resume."
        except Exception:
            logging.exception("The job %s failed", name)
            log = _file(study, name, "log")
            now.state, now.message = "failed", f"Entrain hit a fault of its own. Details: {log}"
        _publish(study, name, now)


if __name__ == "__main__":
    _work(Study(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3]))
