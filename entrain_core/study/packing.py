"""Packing a study as one zip.

The files that it names outside its folder are brought into the zip. Current results stay current,
and outdated ones outdated.
"""

import shutil
import zipfile
from contextlib import ExitStack, suppress
from itertools import count
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from entrain_core import disk
from entrain_core.corpus.model import recording_files
from entrain_core.digest import model_files
from entrain_core.errors import InputError
from entrain_core.formats.files import PITCH_SUFFIXES
from entrain_core.options import Progress, silent
from entrain_core.review import effects
from entrain_core.review.export import EXPORT_RECORDS
from entrain_core.review.log import log_at
from entrain_core.speech.audio import SUFFIXES as SOUND_SUFFIXES
from entrain_core.speech.word_times import store_of
from entrain_core.study import currency, export_log, library, parquet, removal, trusted_paths
from entrain_core.study.folder import Study
from entrain_core.study.index import INDEX
from entrain_core.study.path_safety import bare_name, is_plain
from entrain_core.study.relinking import relocate
from entrain_core.study.sources import UNPACKED, SourceManifest
from entrain_core.study.store import MODELS, SETTINGS
from entrain_core.study.unpacking import copy_word_times, is_packed_study

_COMMENT = b"A study packed by Entrain"
_RECORDINGS = {*SOUND_SUFFIXES, *PITCH_SUFFIXES}
_OWN_FOLDERS = (MODELS, EXPORT_RECORDS)
_COMPRESSIBLE = (".json", ".toml", ".txt", ".csv", ".textgrid", ".eaf", ".xml", ".sqlite")


def pack(
    study: Study,
    out: str | PathLike[str] | IO[bytes],
    *,
    sound: bool = True,
    progress: Progress = silent,
) -> list[Path]:
    """Write a study as one zip, which :func:`unpack` or the dashboard opens on another computer.

    Args:
        study: The study, which may be read-only.
        out: A new file, an earlier zip from this function, or an open file.
        sound: Whether the recordings go too. Without them the uploaded files stay behind as well,
            since they may hold sound.
        progress: Called with a message and the share that is done.

    Returns:
        The files that the study names but that are not there.

    >>> entrain_core.pack(entrain_core.Study(shutil.copytree(study.path, "copy")), "study.zip")
    []
    """
    if not isinstance(out, str | PathLike):
        missing = _pack(study, out, sound, progress)
        export_log.record(study, "zip", None)
        return missing
    file = Path(out).expanduser()
    if file.is_dir() or (file.exists() and not _was_packed(file)):
        found = "This exists and was not packed by Entrain, so it was left as it is"
        raise InputError(found, "Name a new file.", file)
    with disk.replacing(file) as scratch, scratch.open("wb") as stream:
        missing = _pack(study, stream, sound, progress)
    export_log.record(study, "zip", file)
    return missing


def _was_packed(file: Path) -> bool:
    if not is_packed_study(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return archive.comment == _COMMENT


def _pack(study: Study, stream: IO[bytes], sound: bool, progress: Progress) -> list[Path]:
    recordings, manifest = study.imported.recordings, study.manifest.model_copy(deep=True)
    findings = manifest.report.findings  # Some name this computer's folders.
    findings[:] = [each for each in findings if not each.message.startswith(removal.STILL_HELD)]
    with TemporaryDirectory() as folder:
        copy = _copy_of(study, Path(folder))
        contents = _Contents(study.path, copy.path)
        if not sound:
            contents.withheld.update(map(Path, recordings["path"].dropna()))
        # Relinking goes by name alone, so someone else could pass off a document as a recording.
        named = map(Path, recording_files(study.imported))
        contents.withheld.update(file for file in named if file.suffix.lower() not in _RECORDINGS)
        manifest = contents.bring_sources(manifest) if sound else manifest.without_files()
        relocate(copy, contents.bring, manifest)
        copy_word_times(store_of(study.path), store_of(copy.path))
        # An unpacked zip is taken to be whole if it is there at all.
        for name in (*_OWN_FOLDERS, *[UNPACKED] * bool(manifest.sources)):
            contents.members |= _files_below(study.path / name, study.path)
        members = contents.members | _files_below(copy.path, copy.path)
        _write_zip(stream, library.safe_name(study.path.name), members, progress)
    return list(dict.fromkeys(contents.missing))


def sound_size(study: Study) -> tuple[int, int]:
    """The bytes of a study's recordings, and the number of those that are missing."""
    paths = [Path(path) for path in study.imported.recordings["path"].dropna().unique()]
    sizes = [path.stat().st_size for path in paths if path.is_file()]
    return sum(sizes), len(paths) - len(sizes)


def _copy_of(study: Study, folder: Path) -> Study:
    """A copy of the settings, corpus, results and reviews, as they are at one moment."""
    with ExitStack() as held:
        with suppress(OSError):  # A read-only study can't be locked, and this user can't change it.
            held.enter_context(study.editing())
        index = study.index.model_copy(deep=True)
        # The receiver may not get the file that changed, so the reason is written down.
        for slot, snapshot in ((index.results, study.unreviewed), (index.reviewed, study)):
            reasons = snapshot.outdated
            for part, result in list(slot.items()):
                if not study.folder_at(result).is_dir():
                    del slot[part]
                elif part in reasons and result == currency.fitting(snapshot, part):
                    result.outdated = reasons[part]
        for name in index.folders():
            (folder / name).mkdir(parents=True)
            for file in (study.path / name).iterdir():
                if file.suffix == ".parquet" or file.name == parquet.CHECKSUMS:
                    shutil.copyfile(file, folder / name / file.name)
        disk.write_text(folder / INDEX, index.model_dump_json())
        disk.write_text(folder / SETTINGS, study.state.settings)
        if (log := log_at(study.path / effects.LOG)).read():
            (folder / effects.LOG).write_bytes(log.content())
    return Study(folder)


class _Contents:
    """The files of a study and those that it names, by the names that they get in its zip."""

    def __init__(self, study: Path, copy: Path) -> None:
        self.study, self.copy = study, copy
        self.members: dict[str, Path] = {}
        self.missing: list[Path] = []
        self.withheld: set[Path] = set()
        self._folders: dict[Path, str] = {}
        free = (f"brought/{number}" for number in count(1))
        self._free = (name for name in free if not (study / name).exists())

    def bring(self, named: str) -> str:
        """Take in a file or a model's folder, and return its place in the study."""
        path = Path(named)
        if trusted_paths.is_placeholder(path):
            # No path is trusted for the copy, so resolve it in the study itself.
            path = trusted_paths.resolve(self.study, trusted_paths.original(path))
        elif path.is_relative_to(self.copy):
            path = self.study / path.relative_to(self.copy)
        is_own = path.is_relative_to(self.study) and not trusted_paths.is_placeholder(path)
        if is_own and is_plain(path.relative_to(self.study).as_posix()):
            place = path.relative_to(self.study).as_posix()
        else:
            if path.parent not in self._folders:
                self._folders[path.parent] = next(self._free)
            place = f"{self._folders[path.parent]}/{bare_name(path.name)}"
        if path.is_dir():
            for file in model_files(path):
                self.members[f"{place}/{file.relative_to(path).as_posix()}"] = file
        elif path.is_file() and path not in self.withheld:
            self.members[place] = path
        elif path not in self.withheld:
            self.missing.append(Path(trusted_paths.original(path)))
        return place

    def bring_sources(self, manifest: SourceManifest) -> SourceManifest:
        """Take in the uploads. A folder elsewhere stays there: it may hold anything."""
        if not all(map(is_plain, manifest.sources)) or manifest.missing(self.study):
            return manifest.without_files()
        for place in filter(is_plain, manifest.places):
            self.members |= _files_below(self.study / place, self.study)
        return manifest.with_places(lambda place: place if is_plain(place) else self.bring(place))


def _files_below(top: Path, root: Path) -> dict[str, Path]:
    found = {file.relative_to(root).as_posix(): file for file in [top, *top.rglob("*")]}
    return {
        place: file
        for place, file in found.items()
        if is_plain(place) and file.is_file() and file.resolve().is_relative_to(root)
    }


def _write_zip(target: IO[bytes], root: str, members: dict[str, Path], progress: Progress) -> None:
    with zipfile.ZipFile(target, "w", strict_timestamps=False) as archive:
        archive.comment = _COMMENT
        for done, (place, file) in enumerate(sorted(members.items())):
            progress("Packing", done / len(members))
            shrinks = file.suffix.lower() in _COMPRESSIBLE
            method = zipfile.ZIP_DEFLATED if shrinks else zipfile.ZIP_STORED
            archive.write(file, f"{root}/{place}", method)
