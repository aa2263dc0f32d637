"""Finding a study's recordings again after their folder has moved."""

import os
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import takewhile
from operator import eq
from os import PathLike
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from entrain_core import limits
from entrain_core.corpus.model import recording_files, with_paths
from entrain_core.errors import InputError
from entrain_core.study import trusted_paths
from entrain_core.study.folder import Study
from entrain_core.study.index import State
from entrain_core.study.sources import SourceManifest


def missing_recordings(study: Study) -> list[str]:
    """Those that are not there, or lie where this user never chose them, by their own names."""
    paths = recording_files(study.imported)
    return [trusted_paths.original(path) for path in paths if not Path(path).is_file()]


def relink(study: Study, folder: str | PathLike[str]) -> str:
    """Point a study at its recordings after they have moved.

    Each is found by its name and, among several of that name, by the folders that it lay in.
    Results stay current, unless a file's content differs.

    Args:
        study: The study.
        folder: Where the recordings are now, directly or further down.

    Returns:
        How many were found, in a sentence.

    >>> copy = entrain_core.Study(shutil.copytree(study.path, "copy"))
    >>> entrain_core.relink(copy, shutil.move(copy.path / "sources", "moved"))
    'Found 48 of 48 recordings in ...moved.'
    """
    folder = Path(folder).expanduser().resolve()
    if not folder.is_dir():
        raise InputError("There is no such folder", "Name the one that holds the sound.", folder)
    named = [trusted_paths.original(path) for path in recording_files(study.imported)]
    if not named:
        raise InputError("This study names no recordings", "Add them to its corpus.", study.path)
    candidates = _files_by_name(folder)
    moved = {old: new for old in named if (new := _match(old, candidates))}
    moved = _one_each(moved)
    if not moved:
        raise InputError(
            "None of the study's recordings is in this folder, so nothing was changed",
            f"Name the folder that holds {PureWindowsPath(named[0]).name}.",
            folder,
        )
    manifest = study.manifest.with_places(lambda place: _follow(study, place, moved, folder))
    relocate(study, lambda path: str(moved.get(trusted_paths.original(path), path)), manifest)

    found = f"Found {len(moved):,} of {len(named):,} recordings in {folder}."
    missing = missing_recordings(study)
    return f"{found} Still missing: {len(missing):,}, such as {missing[0]}" if missing else found


def _folded(path: str | Path) -> list[str]:
    """A path's parts from its name upwards, spelled alike whichever system wrote them."""
    return [normalize("NFC", part).casefold() for part in reversed(PureWindowsPath(path).parts)]


def _files_by_name(folder: Path) -> dict[str, list[Path]]:
    found = defaultdict(list)
    listed = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    for count, file in enumerate(listed):
        if count == limits.FILE_COUNT:
            found_here = f"This folder holds over {limits.FILE_COUNT:,} files"
            raise InputError(found_here, "Name one further down.", folder)
        found[_folded(file.name)[0]].append(file)
    return found


def _shared(old: str, new: Path) -> int:
    """In how many parts, from the name upwards, two paths agree."""
    return len(list(takewhile(bool, map(eq, _folded(old), _folded(new)))))


def _match(old: str, candidates: dict[str, list[Path]]) -> Path | None:
    shared = {new: _shared(old, new) for new in candidates.get(_folded(old)[0], [])}
    best = [new for new in shared if shared[new] == max(shared.values())]
    if len(best) > 1:
        raise InputError(
            f"Both {best[0]} and {best[1]} could be this recording, so nothing was changed",
            "Name a folder that holds only one of them.",
            old,
        )
    return best[0] if best else None


def _one_each(moved: dict[str, Path]) -> dict[str, Path]:
    """Where recordings share a name, a file goes to the one that it clearly matches best."""
    claims = defaultdict(list)
    for old, new in moved.items():
        claims[new].append(_shared(old, new))
    return {
        old: new
        for old, new in moved.items()
        if sum(claim >= _shared(old, new) for claim in claims[new]) == 1
    }


def _follow(study: Study, place: str, moved: dict[str, Path], folder: Path) -> str:
    """Where a lost source of transcripts is now, if it moved together with the recordings.

    One that this user never chose is taken only from the ``folder`` that they chose just now.
    """
    if (study.path / place).exists():
        return place
    lost = study.path / trusted_paths.original(place)
    was_chosen = trusted_paths.is_trusted(study.path, lost)
    old, new = next(iter(moved.items()))
    for before, now in zip(Path(old).parents, new.parents, strict=False):
        if lost.is_relative_to(before):
            found = (now / lost.relative_to(before)).resolve()
            if found.exists() and (found.is_relative_to(folder) or was_chosen):
                return str(found)
        if before.name != now.name:
            break
    return place


def relocate(study: Study, move: Callable[[str], str], manifest: SourceManifest) -> None:
    """Change each path that the corpus and the settings name, also in the states behind results.

    ``move`` is given a full path, and returns a full one or one within the study. No fingerprint
    depends on a path, so current results stay current.
    """

    @cache
    def moved(state: State) -> State:
        snapshot = study.at(state)
        paths = {old: str(study.path / move(old)) for old in recording_files(snapshot.imported)}
        corpus = study.write_corpus(with_paths(snapshot.imported, paths))
        settings = snapshot.settings.with_files(lambda file: study.path / move(str(file)))
        changes = {"corpus": corpus, "settings": study.as_stored(settings).to_toml()}
        return state.model_copy(update=changes)

    with study.editing() as index:
        index, now = index.model_copy(deep=True), moved(study.state)
        for result in index.all_results():
            result.state = moved(result.state)
        index.corpus = now.corpus
        if now.settings != study.state.settings:
            study.write_settings(study.at(now).stored_settings)
        study.commit(index, manifest)
