"""Finding the files of a source, and opening them within the size limits."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from entrain_core import limits
from entrain_core.corpus.marks import TERMINAL_CODE
from entrain_core.errors import InputError
from entrain_core.formats.archives import (
    check_archive,
    check_bytes,
    check_file_count,
    decode,
    is_hidden,
    unpack_cached,
)
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.options import ReadOptions
from entrain_core.speech.audio import SUFFIXES as SOUND_SUFFIXES

LEFT_OUT = "left out by choice"

PITCH_SUFFIXES = (".f0", ".pitch", ".pitchtier")
MEDIA_SUFFIXES = frozenset({*SOUND_SUFFIXES, *PITCH_SUFFIXES})
DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls")
SPSS_SUFFIXES = (".sav", ".zsav")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
USABLE_SUFFIXES = MEDIA_SUFFIXES.union(
    DELIMITED_SUFFIXES,
    EXCEL_SUFFIXES,
    SPSS_SUFFIXES,
    JSON_SUFFIXES,
    (".textgrid", ".eaf", ".cha", ".vtt", ".srt", ".stm", ".ctm", ".rttm"),
    (".exb", ".trn", ".text", ".utt", ".words", ".html"),
    (".txt", ".docx", ".xml", ".zip"),
)


@dataclass(frozen=True)
class File:
    """``name`` is the path within the source, as messages and settings give it."""

    name: str
    path: Path
    encoding: str | None = None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def check_size(self) -> None:
        """Refuse a file that is empty, or too large for a transcript."""
        if not (size := self.path.stat().st_size):
            raise InputError("This file is empty", "Export it again.")
        check_bytes(size, limits.TRANSCRIPT_BYTES, "This file holds")

    def text(self, *, drop_nul: bool = False) -> str:
        """The text, with "\\n" for line ends and no terminal codes. NUL is refused or dropped."""
        self.check_size()
        text = decode(self.path.read_bytes(), self.encoding or "windows-1252")
        text = TERMINAL_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
        if drop_nul:
            return text.replace("\0", "")
        if "\0" in text:
            raise InputError(
                "Found a NUL character, which text doesn't have",
                "Save the file as UTF-8 text.",
                place=f"line {text.count(chr(10), 0, text.index(chr(0))) + 1}",
            )
        return text

    def open_zip(self) -> zipfile.ZipFile:
        """Open a Word or Excel file as the zip that it is, within the limits."""
        archive = zipfile.ZipFile(self.path)
        check_archive(archive, limits.TRANSCRIPT_BYTES)
        return archive


def find_files(sources: Sequence[Path], unpack_to: Path, report: ImportReport) -> list[File]:
    """All files of the sources, sorted by name, with zips unpacked below ``unpack_to``.

    A later source's file replaces one of the same name.
    """
    found: dict[str, Path] = {}
    for source in sources:
        if not source.exists():
            raise InputError("There is no such file or folder", "Check the path.", source)
        for name, path in _walk(source, sources, report):
            if path.suffix.lower() != ".zip":
                found[name] = path
            else:
                with report.catch_errors(name, "a zip"):
                    prefix = f"{name}/" if source.is_dir() else ""
                    found |= _walk(unpack_cached(path, unpack_to), (), report, prefix)
            check_file_count(len(found), source)
    return [File(name, path, report.reading.encoding) for name, path in sorted(found.items())]


def list_files(source: Path, skip: Sequence[str], others: Sequence[Path] = ()) -> dict[str, Path]:
    """The files of a file or folder that an import could use, by name. None is opened.

    ``skip`` has names or patterns to leave out, and ``others`` has folders to leave out. A source
    that doesn't exist has no files.
    """
    report = ImportReport(ReadOptions(skip=tuple(skip)))
    found = {}
    for count, (name, path) in enumerate(_walk(source, others, report), 1):
        check_file_count(count, source)
        if path.suffix.lower() in USABLE_SUFFIXES:
            found[name] = path
    return dict(sorted(found.items()))


def _walk(
    source: Path, others: Sequence[Path], report: ImportReport, prefix: str = ""
) -> Iterator[tuple[str, Path]]:
    """The name and path of each file, except hidden and skipped ones and those of a study."""
    root = source.resolve()
    if root.is_file() and not _is_skipped(source.name, report):
        yield source.name, root
    for folder, folders, names in os.walk(root):
        here = Path(folder)
        folders[:] = [
            name
            for name in folders
            if not (
                is_hidden(name) or here / name in others or (here / name / "study.json").exists()
            )
        ]
        for path in (here / name for name in [*names, *folders] if not is_hidden(name)):
            name = prefix + path.relative_to(root).as_posix().encode(errors="replace").decode()
            escapes = path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(root)
            if not (escapes or path.is_file()) or _is_skipped(name, report):
                continue
            if escapes:
                report.refuse(name, "This link leads out of the folder", "Put a copy there.")
            else:
                yield name, path


def _is_skipped(name: str, report: ImportReport) -> bool:
    for pattern in filter(None, report.reading.skip):
        if name == pattern or ("*" in pattern and fnmatchcase(name, pattern)):
            report.record(name, LEFT_OUT)
            return True
    return False


def word_list_lines(path: Path) -> list[tuple[int, str]]:
    """Each line that isn't blank, stripped, with its number from 1."""
    if not path.is_file():
        raise InputError("There is no such file", "Put it back, or clear the setting.", path)
    if path.stat().st_size > limits.DICTIONARY_BYTES:
        found = f"This file is over {limits.DICTIONARY_BYTES // limits.MIB} MB"
        raise InputError(found, "Choose a word list.", path)
    try:
        lines = File(path.name, path).text().splitlines()
    except InputError as error:
        raise InputError(error.found, error.remedy, path, error.place) from error
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
