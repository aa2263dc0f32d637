"""The log of decisions: one append-only SQLite file, with a row of JSON per decision.

Only :meth:`Log.erase` removes rows. A file with any other table, view or trigger is refused before
a row is read, so a log from someone else can't run SQL.
"""

import sqlite3
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from entrain_core import limits
from entrain_core.errors import InputError
from entrain_core.review.decisions import Decision, effective

FORMAT = 2  # Format 1 has the same table, and fewer actions.
_SCHEMA = (
    "CREATE TABLE decisions (number INTEGER PRIMARY KEY, id TEXT UNIQUE, decision TEXT)",
    *(
        f"CREATE TRIGGER no_{change.lower()} BEFORE {change} ON decisions "
        "BEGIN SELECT RAISE(ABORT, 'Decisions are only added. Undo one instead.'); END"
        for change in ("UPDATE", "DELETE")
    ),
)
# SQLite's file header counts commits, and at these bytes, changes of the schema.
_HEADER_BYTES = 100
_SCHEMA_COOKIE = slice(40, 44)
# Closing any handle on a file drops all of the process's POSIX locks on it, so only one thread at a
# time may have a log open.
_LOCK = threading.RLock()


class Log:
    """A review log with a cache of its rows. :func:`log_at` shares one instance per file."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._version = b"", 0
        self._cached: tuple[Decision, ...] = ()
        self._indexed: tuple[tuple[Decision, ...], dict[str, Decision], tuple[str, ...]]
        self._indexed = (), {}, ()

    def read(self) -> tuple[Decision, ...]:
        """All decisions in the order added. The same tuple is returned until the file changes."""
        with _LOCK:
            try:
                with self.file.open("rb") as stream:
                    version = stream.read(_HEADER_BYTES), self.file.stat().st_mtime_ns
            except FileNotFoundError:
                self._version, self._cached = (b"", 0), ()
                return ()
            if version != self._version:
                was_erased = version[0][_SCHEMA_COOKIE] != self._version[0][_SCHEMA_COOKIE]
                with _connect(self.file, "rw") as database:
                    database.execute("BEGIN")
                    self._cached = _rows(database, self.file, () if was_erased else self._cached)
                self._version = version
            return self._cached

    def get(self, name: str) -> Decision | None:
        """The decision with this id, undone or not."""
        return self._index(self.read())[0].get(name)

    def resegmentations(self, rows: tuple[Decision, ...]) -> tuple[str, ...]:
        """The ids of the standing decisions to "resegment", among rows that were read."""
        return self._index(rows)[1]

    def _index(self, rows: tuple[Decision, ...]) -> tuple[dict[str, Decision], tuple[str, ...]]:
        if (indexed := self._indexed)[0] is not rows:
            standing = effective(each for each in rows if each.action in ("resegment", "undo"))
            by_id = {each.id: each for each in rows}
            indexed = self._indexed = rows, by_id, tuple(each.id for each in standing)
        return indexed[1:]

    def add(self, reviewer: str, decisions: Iterable[Decision]) -> list[Decision]:
        """Sign and save decisions, all or none. One whose ``id`` the log has is not added again."""
        name = " ".join(reviewer.split())
        if not name:
            raise InputError("The reviewer has no name", "Type yours first.")
        now = datetime.now(UTC)
        with _LOCK:
            order = max([now.timestamp(), *(each.order for each in self.read())])
            signature = {"reviewer": name, "made": now.isoformat(timespec="seconds")}
            signed = [
                each.model_copy(
                    update=signature | {"id": each.id or uuid.uuid4().hex, "order": order + n / 1e5}
                )
                for n, each in enumerate(decisions, 1)
            ]
            return self.merge(signed)

    def content(self) -> bytes:
        """A copy of the file, to hand to a colleague."""
        with _connect(self.file, "rw") as database:
            return database.serialize()

    def merge(self, decisions: Sequence[Decision]) -> list[Decision]:
        """Add those decisions that the log lacks, with their own signatures, and return them."""
        if not decisions:
            return []
        with _connect(self.file, "rwc") as database:
            database.execute("BEGIN IMMEDIATE")
            if not _has_table(database, self.file):
                _create_table(database)
            added = _insert(database, decisions)
            database.execute("COMMIT")
        return added

    def erase(self, conversations: Iterable[str]) -> int:
        """Remove the decisions on these conversations, and their undos, leaving no trace.

        The table is rebuilt in one transaction, so other processes wait and none loses a write.
        Returns the number of rows removed.
        """
        names = set(conversations) - {""}  # Undos and class names have no conversation.
        if not any(each.conversation in names for each in self.read()):
            return 0
        with _connect(self.file, "rw") as database:
            database.execute("PRAGMA secure_delete = ON")  # Overwrite freed pages with zeros.
            database.execute("BEGIN IMMEDIATE")
            rows = _rows(database, self.file)
            ids = {each.id for each in rows if each.conversation in names}
            ids |= {each.id for each in rows if each.action == "undo" and each.value in ids}
            database.execute("DROP TABLE decisions")
            _create_table(database)
            _insert(database, [each for each in rows if each.id not in ids])
            database.execute("COMMIT")
            database.execute("VACUUM")
        return len(ids)


@lru_cache(16)
def log_at(file: Path) -> Log:
    return Log(file)


def read_received(file: Path) -> tuple[Decision, ...]:
    """The decisions in someone else's log, which is left as it is."""
    if file.stat().st_size > limits.REVIEW_LOG_BYTES:
        most = limits.REVIEW_LOG_BYTES // limits.MIB
        raise InputError(f"A review log may hold {most} MiB at most", "Check the file.", file)
    with _connect(file, "ro") as database:
        database.execute("BEGIN")
        return _rows(database, file)


@contextmanager
def _connect(file: Path, mode: str) -> Iterator[sqlite3.Connection]:
    """Mode "rw" can roll back a crashed write, and opens a write-protected file read-only."""
    # With an empty authority, a Windows network path is no host name.
    address = "file://" + file.absolute().as_uri().removeprefix("file:").replace("///", "/", 1)
    try:
        with (
            _LOCK,
            closing(
                sqlite3.connect(f"{address}?mode={mode}", 30, isolation_level=None, uri=True)
            ) as database,
        ):
            database.execute("PRAGMA trusted_schema = OFF")
            yield database
    except sqlite3.OperationalError as error:
        found = f"The review log can't be used ({error})"
        raise InputError(found, "Check that its disk has room and may be written.", file) from error
    except sqlite3.Error as error:
        raise _not_a_log(file) from error


def _has_table(database: sqlite3.Connection, file: Path) -> bool:
    """False for the empty file that a crash during the first decision leaves."""
    [version] = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise InputError(
            f"This review log has format {version}, and this Entrain reads formats up to {FORMAT}",
            "Upgrade Entrain to open it.",
            file,
        )
    schema = {sql for [sql] in database.execute("SELECT sql FROM sqlite_master") if sql}
    if schema and schema != set(_SCHEMA):
        raise _not_a_log(file)
    return bool(schema)


def _create_table(database: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        database.execute(statement)


def _insert(database: sqlite3.Connection, decisions: Sequence[Decision]) -> list[Decision]:
    """Insert the decisions whose ids are new, and return them."""
    database.execute(f"PRAGMA user_version = {FORMAT}")
    insert = "INSERT OR IGNORE INTO decisions (id, decision) VALUES (?, ?)"
    return [
        each
        for each in decisions
        if database.execute(insert, (each.id, each.model_dump_json(exclude_defaults=True))).rowcount
    ]


def _rows(
    database: sqlite3.Connection, file: Path, cached: tuple[Decision, ...] = ()
) -> tuple[Decision, ...]:
    """All decisions. ``cached`` rows aren't parsed again if the file still begins with them."""
    if not _has_table(database, file):
        return ()
    last = database.execute("SELECT id FROM decisions WHERE number = ?", [len(cached)]).fetchone()
    if not cached or last != (cached[-1].id,):
        cached = ()
    query = "SELECT number, decision FROM decisions WHERE number > ? ORDER BY number"
    new = []
    for number, text in database.execute(query, [len(cached)]):
        try:
            new.append(Decision.model_validate_json(text))
        except ValidationError as error:
            found, place = "This is no valid decision", f"row {number}"
            raise InputError(found, "Restore the log from a backup.", file, place) from error
    return (*cached, *new)


def _not_a_log(file: Path) -> InputError:
    return InputError(
        "This is no review log of Entrain's, or it is damaged",
        "Use a study's reviews.sqlite, or a log downloaded from the Review page.",
        file,
    )
