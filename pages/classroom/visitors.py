"""A classroom's folders: one for each visitor, from their first page until they have left."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from entrain_core import disk, policy
from entrain_core.bundle import bundled
from entrain_core.errors import InputError
from entrain_core.limits import MIB
from entrain_core.study import jobs, library
from entrain_core.study.folder import Study
from pages import classroom
from pages.classroom import limits
from pages.classroom.policy import ClassroomPolicy, folder_size

_PREFIX = "entrain-classroom-"
_IN_USE = "in-use.lock"
_LESSON = "lesson"
_SEEN = ".seen"
_CANCEL_SECONDS = 5
# A job uses one thread, and Hugging Face's client makes no requests.
_JOB_ENVIRONMENT = dict.fromkeys(
    ("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "HF_HUB_OFFLINE"), "1"
)


@contextmanager
def open_room(lesson: Study | None) -> Iterator[Path]:
    """Make this process a classroom's server. Each visitor will start on a copy of ``lesson``."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_IN_USE}"):
        with suppress(OSError, Timeout):  # It is in use, or another user's.
            with FileLock(lock, blocking=False):
                pass
            shutil.rmtree(lock.parent)  # Its server was killed.
    room = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    before = dict(os.environ)
    try:
        with FileLock(room / _IN_USE):
            (room / classroom.VISITORS).mkdir()
            if lesson:
                _copy_lesson(room, lesson)
            os.environ.update(_environment(room))
            yield room
    finally:
        close(room)
        os.environ.clear()
        os.environ.update(before)


def _environment(room: Path) -> dict[str, str]:
    """Jobs inherit these. They import the policy from ``pages``, which a wheel has off the path."""
    paths = filter(None, [str(bundled()), os.environ.get("PYTHONPATH")])
    return {
        classroom.VARIABLE: str(room),
        policy.VARIABLE: f"{ClassroomPolicy.__module__}:{ClassroomPolicy.__name__}",
        "PYTHONPATH": os.pathsep.join(paths),
        **_JOB_ENVIRONMENT,
    }


def _copy_lesson(room: Path, lesson: Study) -> None:
    """Copy the study through a zip, which includes its recordings and has no host paths."""
    from entrain_core.study import packing, unpacking

    size = packing.sound_size(lesson)[0]
    if size <= limits.VISITOR_BYTES // 2:
        with tempfile.TemporaryFile(dir=room) as packed:
            packing.pack(lesson, packed)
            unpacking.unpack(packed, room / _LESSON, f"{lesson.path.name}.zip")
        size = folder_size(room / _LESSON)
    if size > limits.VISITOR_BYTES // 2:
        raise InputError(
            f"This study takes {size // MIB:,} MB, and a classroom's may take "
            f"{limits.VISITOR_BYTES // 2 // MIB:,} MB",
            "Give a smaller one, or its zip from `entrain pack --no-sound`.",
            lesson.path,
        )


def folder_of(room: Path, secret: str) -> Path:
    """The folder of the visitor whose browser holds this secret. Its name is a hash of that."""
    folder = room / classroom.VISITORS / hashlib.sha256(secret.encode()).hexdigest()[:20]
    if not folder.is_dir():
        with FileLock(room / "visitors.lock"):
            if len(list(folder.parent.iterdir())) >= limits.CLASS_VISITORS:
                raise InputError(
                    f"This classroom is full: it takes {limits.CLASS_VISITORS} visitors",
                    "Tell the teacher.",
                )
            ClassroomPolicy().check_space(folder, folder_size(room / _LESSON))
            folder.mkdir(exist_ok=True)
    (folder / _SEEN).touch()
    return folder


def first_study(folder: Path) -> Study:
    """The user's copy of the classroom's lesson, if there is one, or else of the demo."""
    room = classroom.room()
    lessons = library.studies(room / _LESSON) if room else []
    if not lessons:
        return library.sample_study(folder)
    own = folder / lessons[0].name
    with FileLock(folder / ".lesson.lock"):
        if not own.exists():
            with disk.replacing(own) as scratch:
                shutil.copytree(lessons[0], scratch)
    return Study(own)


def remove_inactive(room: Path) -> None:
    for seen in room.glob(f"{classroom.VISITORS}/*/{_SEEN}"):
        if time.time() - seen.stat().st_mtime > limits.VISITOR_ABSENT_SECONDS:
            _remove(seen.parent, "*")


def close(room: Path) -> None:
    _remove(room, f"{classroom.VISITORS}/*/*")


def _remove(folder: Path, studies: str) -> None:
    """Cancel the jobs first, or they would create their folders again."""
    for study, name in jobs.active_in(folder, studies):
        jobs.cancel(study, name)
    deadline = time.monotonic() + _CANCEL_SECONDS
    while jobs.active_in(folder, studies) and time.monotonic() < deadline:
        time.sleep(0.1)
    shutil.rmtree(folder, ignore_errors=True)
