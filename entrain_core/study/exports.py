"""Writing a corpus for other programs: as one table, or as annotations for Praat or ELAN."""

import io
import tempfile
import zipfile
from os import PathLike
from pathlib import Path

import pandas as pd

from entrain_core import disk
from entrain_core.corpus.model import COLUMNS, Corpus, recording_files
from entrain_core.errors import InputError
from entrain_core.formats.annotation_folder import check_folder
from entrain_core.formats.delimited import write_csv
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.reading import CONVERTED
from entrain_core.options import Progress, silent
from entrain_core.review.export import FORMATS, write_annotations
from entrain_core.speech.audio import SUFFIXES as SOUND_SUFFIXES
from entrain_core.study import export_log
from entrain_core.study.alignment import STEPS
from entrain_core.study.corpus_input import Source, corpus_of, study_at
from entrain_core.study.folder import Study
from entrain_core.study.relinking import missing_recordings
from entrain_core.study.reviewing import open_reviewer
from entrain_core.wording import some

_HEADER = ",".join(COLUMNS["utterances"]).encode()


def convert(
    source: Source, out: str | PathLike[str], *, report: ImportReport | None = None
) -> Corpus:
    """Write a corpus's utterances as one CSV file, with the metadata repeated on each row.

    Args:
        source: A corpus, or anything that :func:`read_corpus` takes.
        out: A new file, or an earlier conversion. Any other file is refused.
        report: Holds corrections to the reading, and learns how each file was read.

    Returns:
        The corpus.

    >>> corpus = entrain_core.convert(study.path, "utterances.csv")
    >>> len(pd.read_csv("utterances.csv")) == len(corpus.utterances)
    True
    """
    report, file = report or ImportReport(), Path(out).expanduser()
    corpus = corpus_of(source, report)
    table = corpus.utterances
    for about, keys in ((corpus.conversations, 1), (corpus.speakers, 2)):
        suffixes = ("", " (speaker)" if keys == 2 else " (conversation)")
        table = table.merge(about, "left", list(about)[:keys], suffixes=suffixes)
    if file.exists():
        _check_replaceable(file, source, report, table)
    with disk.replacing(file) as scratch:
        write_csv(table, scratch)
    if study := study_at(source):
        export_log.record(study, "table", file)
    return corpus


def _check_replaceable(file: Path, source: Source, report: ImportReport, new: pd.DataFrame) -> None:
    read = []
    if study := study_at(source):
        places = study.manifest.files(study.path, study.stored_settings.reading)
        read = [each for files in places.values() for each in files.values()]
    elif isinstance(source, str | PathLike):
        top = Path(source).expanduser()
        read = [top, *(top / n for n, entry in report.files.items() if entry.read_as != CONVERTED)]
    if not file.is_file():
        found = "This is a folder"
    elif any(each.exists() and each.samefile(file) for each in read):
        found = "This is one of the files being read"
    elif not file.stat().st_size:
        return
    elif not _starts_with_header(file):
        found = "This exists and was not written by `entrain convert`"
    elif added := some(_added_columns(file, new)):
        found = f"This has columns that the corpus lacks ({added})"
    else:
        return
    raise InputError(f"{found}, so it was left as it is", "Name a new file.", file)


def _starts_with_header(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(_HEADER)) == _HEADER


def _added_columns(file: Path, new: pd.DataFrame) -> list[str]:
    """Columns that someone has added to an earlier conversion of the same corpus."""
    first = pd.read_csv(file, nrows=1, dtype="str", encoding_errors="replace")
    is_same_corpus = first["conversation"].isin(new["conversation"].unique()).any()
    return [name for name in first if is_same_corpus and name.removeprefix("'") not in new]


def export(
    study: Study,
    out: str | PathLike[str],
    *,
    format: str = "textgrid",
    sound: bool = True,
    progress: Progress = silent,
) -> Path:
    """Write a study's annotations with the reviews applied: a file per conversation.

    Args:
        study: The study, which may be read-only.
        out: A new or empty folder, or an earlier export that nobody has edited.
        format: "textgrid" for Praat, or "eaf" for ELAN.
        sound: Whether the recordings are copied too. Your pitch tracks always are.
        progress: Called with a message and the share that is done.

    Returns:
        The folder.

    >>> copy = entrain_core.Study(shutil.copytree(study.path, "copy"))
    >>> len(list(entrain_core.export(copy, "elan", format="eaf", sound=False).glob("*.eaf")))
    24
    """
    folder = Path(out).expanduser().resolve()
    _write(study, folder, format, sound, progress)
    export_log.record(study, "export", folder)
    return folder


def export_zip(study: Study, format: str, *, sound: bool) -> bytes:
    """The same as a zip in memory, for a download."""
    buffer = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(buffer, "w") as archive:
        _write(study, Path(folder).resolve(), format, sound, silent)
        for file in sorted(Path(folder).iterdir()):
            packing = zipfile.ZIP_STORED if file.suffix in SOUND_SUFFIXES else zipfile.ZIP_DEFLATED
            if file.name != ".written.json":
                archive.write(file, file.name, packing)
    export_log.record(study, "export", None)
    return buffer.getvalue()


def _write(study: Study, out: Path, format: str, sound: bool, progress: Progress) -> None:
    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}", f"Choose from {', '.join(FORMATS)}.")
    sources = [(study.path / source).resolve() for source in study.manifest.sources]
    recordings = [Path(file).resolve() for file in recording_files(study.imported)]
    if any(file.is_relative_to(out) for file in [*sources, *recordings]):
        found = "The study reads its files from this folder, so it was left as it is"
        raise InputError(found, "Name a new or empty folder.", out)
    if (out / STEPS).exists():
        raise InputError("This holds the work of `entrain align`", "Name a new folder.", out)
    for source in [None, *sources]:
        check_folder(out, source)
    if sound and (missing := missing_recordings(study)):
        raise InputError(
            "This recording is missing, or you have not chosen it for this study",
            "Name its folder on the Corpus page or with `entrain relink`, or export without sound.",
            missing[0],
        )
    write_annotations(open_reviewer(study), out, format, progress, sound=sound)
