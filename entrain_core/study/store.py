"""A study's folder: its corpus, settings and review log, and how they are changed safely.

    study.json      the format version, the stored corpus, and what each result was computed from
    settings.toml   the user's choices
    reading.json    the files that the corpus was read from
    corpus/         the imported tables
    reviews.sqlite  the log of reviewers' decisions
    results/        CSV files for the user; below them, tables/ holds what the pages draw

Tables lie in folders named for their content and never change. A write makes a new such folder
and then replaces ``study.json``, so a reader or a crash sees the old state or the new.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic import ValidationError

from entrain_core import disk, policy
from entrain_core.corpus.model import COLUMNS, Corpus, SharedCorpus, recording_files, with_paths
from entrain_core.digest import digest, load_file_digests
from entrain_core.errors import InputError
from entrain_core.review import effects
from entrain_core.review.anchoring import ActiveDecisions
from entrain_core.review.decisions import Decision
from entrain_core.review.log import log_at
from entrain_core.review.resegmentation import resegmented
from entrain_core.study import parquet, trusted_paths
from entrain_core.study.index import FORMAT, INDEX, Index, Result, State, is_study
from entrain_core.study.migration import IndexFormat1, migrate
from entrain_core.study.path_safety import check_confined
from entrain_core.study.settings import Settings
from entrain_core.study.sources import SourceManifest, read_manifest, write_manifest
from entrain_core.style.record import BUNDLED

SETTINGS, MODELS, CACHE = "settings.toml", "models", "cache"
FILE_DIGESTS = f"{CACHE}/contents.json"


class StudyStore:
    """The base of :class:`entrain_core.Study`. It reads the folder anew at each use."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        if not is_study(self.path):
            remedy = "Name a folder made by `entrain analyze` or on the Corpus page."
            raise InputError("This is not a study", remedy, path)
        check_confined(self.path)
        self._snapshot: tuple[Index, State] | None = None
        _read_index(self.path)

    @classmethod
    def create(cls, path: str | PathLike[str]) -> Self:
        """Open the study at ``path``, making an empty one if there is nothing there yet.

        A new folder is closed to other accounts. An existing one keeps its permissions.
        """
        folder = Path(path).expanduser()
        # List the folder before looking for an index, which another process may be writing.
        if not folder.is_file() and all(map(disk.is_litter, folder.glob("*"))):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(folder / ".edit.lock"):
                if not is_study(folder):
                    disk.write_text(folder / INDEX, Index().model_dump_json())
                    trusted_paths.trust(folder, [folder.resolve()])
        elif not is_study(folder):
            found = "This exists and is not a study, so it was left as it is"
            raise InputError(found, "Name a new or empty folder.", path)
        return cls(folder)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    @property
    def index(self) -> Index:
        if self._snapshot:
            return self._snapshot[0]
        stored = _read_index(self.path)
        if isinstance(stored, Index):
            return stored
        if stored.corpus is None:
            return Index()
        study = self.at(self.state, Index(corpus=stored.corpus))
        return migrate(stored, study.stored_settings, study.state, study.decided)

    @property
    def state(self) -> State:
        if self._snapshot:
            return self._snapshot[1]
        if (corpus := _read_index(self.path).corpus) is None:
            raise InputError("This study has no corpus yet", "Add files to it.", self.path)
        log, settings = self._log, _read_settings(self.path)[1]
        return State(
            corpus=corpus,
            settings=settings,
            decisions=len(log),
            last_decision=log[-1].id if log else "",
            resegmentations=log_at(self.path / effects.LOG).resegmentations(log),
        )

    def at(self, state: State, index: Index | None = None) -> Self:
        """A snapshot: this study in a given state, which later changes don't affect."""
        snapshot = copy(self)
        snapshot._snapshot = index or self.index, state
        return snapshot

    @property
    def live(self) -> Self:
        """The study as it is now, even if this is a snapshot."""
        return type(self)(self.path) if self._snapshot else self

    @property
    def is_snapshot(self) -> bool:
        return self._snapshot is not None

    @property
    def unreviewed(self) -> Self:
        """A snapshot of this study as it would be if nobody had reviewed it."""
        state = self.state.model_copy(update={"decisions": 0, "last_decision": ""})
        return self.at(state, self.index.model_copy(update={"reviewed": {}}))

    @property
    def is_empty(self) -> bool:
        return _read_index(self.path).corpus is None

    @property
    def settings(self) -> Settings:
        """The settings, with files named in full."""
        return self.stored_settings.with_files(self._located)

    def _located(self, file: Path) -> Path:
        policy.current().check_path(self.path, _expanded(file))
        return trusted_paths.resolve(self.path, file)

    @property
    def stored_settings(self) -> Settings:
        """The settings as in ``settings.toml``, where files inside the study are relative."""
        if self._snapshot:
            return _parse_settings(self._snapshot[1].settings.encode(), self.path / INDEX)[0]
        return _read_settings(self.path)[0]

    @property
    def model_folder(self) -> Path:
        """The named stylebook model, or else the one trained here, or else the bundled one."""
        style = self.settings.style
        return style.model or (self.path / MODELS / style.trained if style.trained else BUNDLED)

    @property
    def imported(self) -> Corpus:
        """The corpus as it was read, without reviewers' corrections."""
        return _read_corpus(self.path, self.state.corpus, trusted_paths.signatures(self.path))

    @property
    def resegmented(self) -> Corpus:
        """The same, with the utterances that reviewers split, merged, added or removed."""
        log = log_at(self.path / effects.LOG)
        decisions = tuple(filter(None, map(log.get, self.state.resegmentations)))
        return resegmented(self.imported, decisions).corpus

    @property
    def corpus(self) -> Corpus:
        """The corpus with reviewers' corrections."""
        decided = self.decided
        return effects.corrected_corpus(decided) if decided else self.resegmented

    @property
    def manifest(self) -> SourceManifest:
        manifest = read_manifest(self.path)
        if manifest.version or not manifest.places:
            return manifest
        # Format 1 left the manifest of an earlier corpus in place, and knew it by these names.
        names = None if self.is_empty else digest(self.imported.conversations["conversation"])
        return manifest if manifest.corpus == names else SourceManifest()

    @property
    def source_changes(self) -> str:
        """Why reading the study's files again could give another corpus; empty if it can't."""
        load_file_digests(self.path / FILE_DIGESTS)
        return self.manifest.changes(self.path, self.stored_settings.reading, self.index.corpus)

    @property
    def decided(self) -> ActiveDecisions | None:
        """The reviewers' decisions; None if there are none."""
        log = () if self.is_empty else self._log
        return effects.active_decisions(self.imported, self.resegmented, log) if log else None

    @property
    def _log(self) -> tuple[Decision, ...]:
        log = log_at(self.path / effects.LOG).read()
        return log[: self._snapshot[1].decisions] if self._snapshot else log

    def folder_at(self, result: Result) -> Path:
        return self.path / "results" / "tables" / result.folder

    def change_settings(self, **changes: Any) -> None:
        """Save settings. Results that read a changed one become outdated.

        Args:
            changes: Fields of :class:`entrain_core.Settings`. For a section, give a dict of the
                fields to change.

        >>> copy = entrain_core.Study(shutil.copytree(study.path, "copy"))
        >>> copy.change_settings(lexical={"top_words": 10})
        >>> list(copy.outdated)
        ['lexical', 'statistics']
        """
        live = self.live
        with live.editing():
            before = live.settings
            after = before.changed(**changes)
            stored = self.as_stored(after)
            if after.download and after.download != before.download:
                trusted_paths.trust(self.path, [after.download])
            if stored != live.stored_settings or not (self.path / SETTINGS).exists():
                self.write_settings(stored)

    def write_settings(self, stored: Settings) -> None:
        """Replace ``settings.toml``, keeping the user's comments. Hold the edit lock for this."""
        file = self.path / SETTINGS
        old = file.read_text(encoding="utf-8-sig") if file.exists() else ""
        disk.write_text(file, stored.to_toml_over(old) if "#" in old else stored.to_toml())

    def as_stored(self, settings: Settings) -> Settings:
        """Settings as ``settings.toml`` would hold them. Their files become trusted."""
        full = {file: _expanded(file).absolute() for file in settings.files().values()}
        for file in full.values():
            policy.current().check_path(self.path, file)
        places = trusted_paths.as_stored(self.path, map(str, full.values()))
        return settings.with_files(lambda file: places[str(full[file])])

    def save_corpus(self, corpus: Corpus, manifest: SourceManifest | None = None) -> None:
        """Replace the corpus. Users' data comes here through :mod:`entrain_core.study.ingest`."""
        with self.editing() as index:
            name = self.write_corpus(corpus)
            self.commit(index.model_copy(update={"corpus": name}), manifest or SourceManifest())

    def write_corpus(self, corpus: Corpus) -> str:
        """Write a corpus beside the present one, and return its folder's name."""
        places = trusted_paths.as_stored(self.path, recording_files(corpus))
        tables = with_paths(corpus, places).tables()
        tables["recordings"] = tables["recordings"].astype(COLUMNS["recordings"])
        name = digest({title: dict(table.items()) for title, table in tables.items()})
        parquet.write_tables(self.path / "corpus" / name, tables)
        return name

    def commit(self, index: Index, manifest: SourceManifest | None = None) -> None:
        """Make an index the valid one, and delete the tables that it doesn't name."""
        if manifest:  # It goes first: if the index doesn't follow, the files are read again.
            changes = {"corpus": index.corpus, "version": manifest.version or "unknown"}
            write_manifest(self.path, manifest.model_copy(update=changes))
        if index != _read_index(self.path):
            disk.write_text(self.path / INDEX, index.model_dump_json(indent=2) + "\n")
        in_use = {self.path / folder for folder in index.folders()}
        for parent in ("corpus", "results/tables"):
            parquet.remove_tables(self.path / parent, but=in_use)

    @contextmanager
    def editing(self) -> Iterator[Index]:
        """Hold the study for one change, and yield its index. The lock is not re-entrant."""
        with FileLock(self.path / ".edit.lock"):
            live = self.live
            if not isinstance(_read_index(self.path), Index):
                self.commit(live.index, live.manifest)
            yield live.index

    @contextmanager
    def analyzing(self) -> Iterator[None]:
        """Hold the study for one analysis. Others can still read it and change settings.

        The thread that holds the lock may take it again.
        """
        lock = FileLock(self.path / ".analysis.lock", is_singleton=True)
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            found = "Another analysis of this study is running"
            raise InputError(found, "Wait for it to end, or cancel it.", self.path) from error
        try:
            yield
        finally:
            lock.release()


def _expanded(path: Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - the method raises for an unknown user.


# Files are parsed once for each content that they have. Stored tables never change.


def _read_index(study: Path) -> Index | IndexFormat1:
    return _parse_index((study / INDEX).read_bytes(), study / INDEX)


@lru_cache(32)
def _parse_index(content: bytes, file: Path) -> Index | IndexFormat1:
    try:
        version = json.loads(content)["format"]
        if version <= FORMAT:
            return (Index if version == FORMAT else IndexFormat1).model_validate_json(content)
    except (ValidationError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError("This file is damaged", "Restore it from a backup.", file) from error
    found = f"This study has format {version}, and this Entrain reads formats up to {FORMAT}"
    raise InputError(found, "Upgrade Entrain to open it.", file)


def _read_settings(study: Path) -> tuple[Settings, str]:
    file = study / SETTINGS
    return _parse_settings(file.read_bytes() if file.exists() else b"", file)


@lru_cache(32)
def _parse_settings(content: bytes, file: Path) -> tuple[Settings, str]:
    settings = Settings.parse(content, file)
    return settings, settings.to_toml()


@lru_cache(4)
def _read_corpus(study: Path, name: str, trusted: frozenset[str]) -> Corpus:
    """With full paths, which depend on the signatures of the ``trusted`` ones."""
    tables = parquet.read_tables(study / "corpus" / name)
    if not all(set(tables.get(title, ())) >= set(columns) for title, columns in COLUMNS.items()):
        raise InputError("The corpus's tables are missing", "Import the files again.", study)
    corpus = SharedCorpus(**{title: tables[title] for title in COLUMNS})
    full = {place: str(trusted_paths.resolve(study, place)) for place in recording_files(corpus)}
    return with_paths(corpus, full)
