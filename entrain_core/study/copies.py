"""A study's own copies of users' files: uploads, unpacked zips, recordings and word lists."""

import re
import shutil
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

import pandas as pd

from entrain_core import disk, limits, policy
from entrain_core.corpus.model import Corpus, recording_files, with_paths
from entrain_core.digest import digest
from entrain_core.errors import InputError
from entrain_core.formats.archives import unzip
from entrain_core.formats.import_report import ImportReport
from entrain_core.intonation.classes import Classes
from entrain_core.intonation.lexicon import read_function_words
from entrain_core.measures.lexical.dictionary import read_dictionary, read_word_list
from entrain_core.study.folder import Study
from entrain_core.study.path_safety import bare_name, is_plain
from entrain_core.study.sources import COPIES, UNPACKED, SourceManifest
from entrain_core.wording import some

# For each setting that takes an upload: the study's folder for its files, and their reader.
_SETTING_FILES: dict[str, tuple[str, Callable[[Path], object]]] = {
    "dictionary": ("words", read_dictionary),
    "word_list": ("words", read_word_list),
    "function_words": ("intonation", read_function_words),
    "saved_classes": ("intonation", Classes.read),
}
_OWN_FOLDER = re.compile(rf"{COPIES}/(?:upload|recordings)-[0-9a-f]{{8}}|{UNPACKED}/[0-9a-f]{{12}}")
_BROUGHT = re.compile(r"brought/\d+")  # What came in a study's zip from outside the study.


def new_folder(study: Study, kind: str) -> Path:
    """An empty folder for an "upload" or for "recordings"."""
    folder = study.path / COPIES / f"{kind}-{uuid.uuid4().hex[:8]}"
    folder.mkdir(parents=True)
    return folder


def own_folders(study: Study) -> list[Path]:
    """The folders of copies that Entrain made. Nothing else below ``sources`` is ever deleted."""
    found = [*(study.path / COPIES).glob("*"), *(study.path / UNPACKED).glob("*")]
    return [f for f in found if _OWN_FOLDER.fullmatch(f.relative_to(study.path).as_posix())]


def is_copy(place: str | Path) -> bool:
    """Whether a path, relative to the study, lies in a folder of copies that Entrain made."""
    folders = (each.as_posix() for each in [Path(place), *Path(place).parents])
    return any(_OWN_FOLDER.fullmatch(each) or _BROUGHT.fullmatch(each) for each in folders)


def write_uploads(uploads: list[tuple[str, IO[bytes]]], folder: Path) -> None:
    """Write files by their names. A lone zip is unpacked."""
    size = sum(stream.seek(0, 2) for _, stream in uploads)
    policy.current().check_space(folder, size)
    if size > limits.UPLOAD_BYTES:
        found = f"An upload may hold {limits.UPLOAD_BYTES // limits.GIB} GiB at most"
        raise InputError(found, "Name the folder instead.")
    for name, stream in uploads:
        stream.seek(0)
        if len(uploads) == 1 and name.lower().endswith(".zip"):
            report = ImportReport()
            with report.catch_errors(name, "a zip"):
                unzip(stream, folder)
            report.check()
            continue
        target = folder.joinpath(*_safe_parts(name))
        if target.exists():
            raise InputError("Two files have this name", "Rename one, or upload a zip.", name)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            shutil.copyfileobj(stream, file)


def place_like_earlier(folder: Path, earlier: list[str], placed: set[str]) -> None:
    """Move each uploaded file to the path of the earlier file that it corrects, to replace it.

    That is the one whose path ends in the upload's, or the reverse: a browser sends no folders.
    Names in ``placed`` are in their place already.
    """
    by_name, known = defaultdict(list), {*earlier, *placed}
    for name in filter(is_plain, earlier):
        by_name[PurePosixPath(name).name.casefold()].append(name)
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = file.relative_to(folder).as_posix()
        paths = [(other, f"/{other}".casefold()) for other in by_name[file.name.casefold()]]
        own = f"/{name}".casefold()
        alike = [other for other, path in paths if path.endswith(own) or own.endswith(path)]
        if name in known or not alike:
            continue
        if len(alike) > 1:
            remedy = "Upload a zip that has it in the folder of the one to replace, or rename it."
            raise InputError(f"This could replace {some(alike)}", remedy, name)
        if not (target := folder / alike[0]).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            file.rename(target)


def _safe_parts(name: str) -> list[str]:
    """An uploaded file's path, without whatever would lead out of its folder."""
    parts = PureWindowsPath(name).parts
    return [part for part in parts if part != ".." and not PureWindowsPath(part).anchor]


def with_own_recordings(study: Study, corpus: Corpus, transient: Path) -> Corpus:
    """The corpus with the study's own copy of each recording that lies in a transient folder."""
    paths = {file: file for file in recording_files(corpus)}
    if endangered := [Path(file) for file in paths if Path(file).is_relative_to(transient)]:
        folder = new_folder(study, "recordings")
        for file in filter(Path.is_file, endangered):
            target = folder / file.relative_to(transient)
            target.parent.mkdir(parents=True, exist_ok=True)
            paths[str(file)] = str(shutil.copyfile(file, target))
        disk.flush(folder, up_to=study.path)
    return with_paths(corpus, paths) if endangered else corpus


def with_relinked_recordings(
    study: Study, manifest: SourceManifest, stored: Corpus, corpus: Corpus
) -> Corpus:
    """Keep the recordings that were moved away from their transcripts, for speakers who stay."""
    if not manifest.sources or manifest.sources != study.manifest.sources:
        return corpus
    keys, skipped = ["conversation", "speaker"], manifest.report.files
    rows = stored.recordings.dropna(subset="path").merge(corpus.speakers[keys])
    rows = rows[~rows["conversation"].isin(corpus.recordings["conversation"])]
    roots = [*(study.path / place for place in manifest.sources), study.path / UNPACKED]
    is_elsewhere = [
        not any(map(path.is_relative_to, roots)) and path.name not in skipped
        for path in map(Path, rows["path"])
    ]
    if not any(is_elsewhere):
        return corpus
    joined = pd.concat([corpus.recordings, rows[is_elsewhere]])
    return replace(corpus, recordings=corpus.conversations[["conversation"]].merge(joined))


def is_in_use(study: Study, folder: Path) -> bool:
    """Whether the study reads its files from a folder, or has a recording in it."""
    files = [] if study.is_empty else recording_files(study.imported)
    return any((study.path / p).is_relative_to(folder) for p in [*study.manifest.places, *files])


def remove_unused(study: Study) -> None:
    """Delete the content of earlier zips, and uploads whose place a later file has taken."""
    own = own_folders(study)
    for folder in own:
        # An upload that is not in use may belong to an import that awaits a decision.
        if not folder.name.startswith("upload-") and not is_in_use(study, folder):
            disk.remove(folder)
    manifest = study.manifest
    files = manifest.files(study.path, manifest.report.reading)
    for places in (manifest.sources, manifest.tables):
        later: set[str] = set()
        for place in reversed([place for place in places if place in files]):
            for name in later.intersection(files[place]) if study.path / place in own else ():
                if not name.lower().endswith(".zip"):  # Its content may have other names.
                    disk.remove(files[place][name])
            later |= set(files[place])
    if (now := manifest.present_contents(study.path, manifest.report.reading)) != manifest.contents:
        mine = {place: files for place, files in now.items() if study.path / place in own}
        with study.editing() as index:
            study.commit(index, manifest.model_copy(update={"contents": manifest.contents | mine}))


def store_setting_file(study: Study, setting: str, name: str, content: bytes) -> Path:
    """Keep an uploaded file that a setting will name, if it can be read."""
    folder, read = _SETTING_FILES[setting]
    own_name = bare_name(name)[-100:]
    file = study.path / folder / digest(content) / own_name
    if not file.exists():
        with disk.replacing(file) as scratch:
            scratch.write_bytes(content)
    try:
        read(file)
    except InputError as error:
        if file not in study.settings.files().values():
            disk.remove(file)
        raise InputError(error.found, error.remedy, own_name, error.place) from error
    return file
