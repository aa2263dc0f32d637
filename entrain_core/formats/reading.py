"""From files, folders, zips and DataFrames to a corpus, with a report of how each was read."""

import atexit
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from entrain_core.corpus.build import build_corpus, distinct
from entrain_core.corpus.model import COLUMNS, Corpus
from entrain_core.errors import InputError
from entrain_core.formats import chat_exports
from entrain_core.formats.column_names import columns_named
from entrain_core.formats.column_tiers import restore_columns
from entrain_core.formats.conversations import assign_names, unify_acts
from entrain_core.formats.files import JSON_SUFFIXES, LEFT_OUT, MEDIA_SUFFIXES, File, find_files
from entrain_core.formats.frames import frame_sheet
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.metadata import Metadata, extract_metadata, join_metadata
from entrain_core.formats.opening import MESSAGE_LOG, READERS, SAVE_AS, UNKNOWN, open_files
from entrain_core.formats.options import ReadOptions
from entrain_core.formats.recordings import match_recordings
from entrain_core.formats.sense import (
    apply_team_answer,
    check_notices,
    check_utterances,
    settle_teams,
)
from entrain_core.formats.sheets import Sheet
from entrain_core.formats.table_rows import METADATA, add_preview, table_rows
from entrain_core.formats.transcriber_apps import without_other_versions
from entrain_core.formats.untranscribed import read_untranscribed
from entrain_core.formats.utterances import assemble, concat_rows
from entrain_core.speech.audio import SUFFIXES as SOUND_SUFFIXES
from entrain_core.wording import some

CONVERTED = "not used: made by entrain convert"
_CONVERTED_COLUMNS = list(COLUMNS["utterances"])

_TYPED = (MESSAGE_LOG, *chat_exports.APPS)
# These have notices that only their wording tells from messages.
_WORDED = (MESSAGE_LOG, chat_exports.MESSENGER)


def read_sources(
    sources: Sequence[Path | pd.DataFrame],
    report: ImportReport,
    *,
    tables: Sequence[Path | pd.DataFrame] = (),
    unpack_to: Path | None = None,
    base: Corpus | None = None,
) -> Corpus | None:
    """The corpus of everything that can be read, or None if nothing can.

    Args:
        sources: Files, folders, zips and DataFrames. The report names the frames "DataFrame",
            "DataFrame 2" and so on.
        report: Has the options, and receives guesses, findings and problems. Its ``check`` raises
            the first problem.
        tables: Files and DataFrames of metadata. The frames are named "metadata DataFrame".
        unpack_to: Where zips are unpacked. By default, a folder that is removed when Python exits.
        base: A corpus to add the metadata to, in place of transcripts.
    """
    unpack_to = unpack_to or temporary_folder()
    paths, frames = _split_frames(sources, "DataFrame")
    metadata_paths, metadata_frames = _split_frames(tables, "metadata DataFrame")
    try:
        metadata_files = find_files(metadata_paths, unpack_to, report)
        files = find_files(paths, unpack_to, report)
        files, metadata_files = _without_replaced(files, metadata_files, report)
        given = _open_metadata(metadata_files, report) + _frame_sheets(metadata_frames, report)
        return _read(files, frames, given, base, report, some([*paths, *frames]))
    except InputError as error:
        report.problems[""] = str(error)
        return None


def check_columns_exist(names: Sequence[str], sources: Sequence[Path]) -> None:
    """Refuse a name that no table of the sources has, since its role would go unused."""
    report = ImportReport()
    columns: dict[str, None] = {}
    files = find_files(sources, temporary_folder(), report)
    for sheet in open_files([file for file in files if file.suffix not in READERS], report)[1]:
        columns |= dict.fromkeys(sheet.cells)
        columns |= dict.fromkeys(f"{sheet.name}: {name}" for name in sheet.cells)
    for name in () if report.problems else names:
        if not ReadOptions(columns={name: "other"}).roles_of(list(columns)):
            plain = [column for column in columns if ": " not in column]
            remedy = f"The columns are {some(plain, 30)}." if plain else "Leave it out."
            raise InputError(f"No table has a column {name!r}", remedy)


def _without_replaced(
    files: list[File], tables: list[File], report: ImportReport
) -> tuple[list[File], list[File]]:
    """A named table replaces one of its name among the files, but stands beside a transcript."""
    paths, names = {table.path for table in tables}, {table.name for table in tables}
    transcripts = set()
    for file in (file for file in files if file.name in names and file.path not in paths):
        scratch = ImportReport(report.reading)
        rows, sheets = open_files([file], scratch)
        if rows or table_rows(sheets, scratch, beside_transcripts=False)[0]:
            transcripts.add(file.name)
    return (
        [f for f in files if f.name in transcripts or not (f.name in names or f.path in paths)],
        [replace(t, name=f"metadata/{t.name}") if t.name in transcripts else t for t in tables],
    )


def _split_frames(
    sources: Sequence[Path | pd.DataFrame], title: str
) -> tuple[list[Path], dict[str, pd.DataFrame]]:
    """The paths, and the DataFrames by a numbered name."""
    frames = [source for source in sources if isinstance(source, pd.DataFrame)]
    paths = [source for source in sources if not isinstance(source, pd.DataFrame)]
    return paths, {f"{title} {n}" if n > 1 else title: each for n, each in enumerate(frames, 1)}


def _frame_sheets(frames: dict[str, pd.DataFrame], report: ImportReport) -> list[Sheet]:
    sheets = []
    for name, frame in frames.items():
        with report.catch_errors(name, "a table"):
            sheets.append(frame_sheet(name, frame))
            report.record(name, "table")
    return sheets


def _read(
    files: list[File],
    frames: dict[str, pd.DataFrame],
    given: list[Sheet],
    base: Corpus | None,
    report: ImportReport,
    where: str,
) -> Corpus | None:
    """``given`` are the tables that the user named as metadata."""
    files = without_other_versions(files, report)
    rows, sheets = open_files(files, report)
    media = [f for f in files if f.suffix in MEDIA_SUFFIXES and f.name not in report.files]
    sounds = [file for file in media if file.suffix in SOUND_SUFFIXES]
    sheets += _frame_sheets(frames, report)
    tables, metadata_sheets = table_rows(sheets, report, beside_transcripts=bool(rows))
    metadata_sheets += given

    if base is not None:
        utterances, words, labels = base.utterances, base.words, base.labels
        recordings = base.recordings
        metadata = Metadata(base.conversations.copy(), base.speakers.copy())
    elif sounds and not (rows or tables or report.problems or _has_timed_table(metadata_sheets)):
        utterances, recordings = read_untranscribed(sounds, report)
        if utterances.empty:
            return None
        words = labels = None
        utterances, metadata = extract_metadata(utterances, report)
    else:
        transcribed = _assemble_transcripts([pd.DataFrame(rows), *tables], sheets, report)
        if transcribed is None:
            for sheet in given:
                roles = dict.fromkeys(sheet.cells, "other") | report.reading.roles_of(
                    list(sheet.cells), [sheet.name]
                )
                add_preview([sheet], METADATA, roles, sheet.cells, report)
            if report.problems:
                return None
            raise _nothing_to_read(files, media, metadata_sheets, report, where)
        utterances, words, labels = transcribed
        check_utterances(utterances, report)
        check_notices(utterances["spoken"][_is_read_as(_WORDED, utterances, report)], report)
        recordings = None
        if media:  # The sound files of a typed chat are voice notes.
            spoken = utterances[~_is_read_as(_TYPED, utterances, report)]
            recordings = match_recordings(spoken, media, report)
        utterances, metadata = extract_metadata(utterances, report)

    apply_team_answer(metadata, report)
    join_metadata(metadata, metadata_sheets, {sheet.file for sheet in given}, report)
    settle_teams(metadata, report)
    _note_unused(report)
    # A blank column gives way to metadata of its name.
    described = {*metadata.conversations, *metadata.speakers} - {*COLUMNS["utterances"]}
    unused = [
        name
        for name in utterances
        if name.startswith("_") or (name in described and not utterances[name].count())
    ]
    corpus = build_corpus(
        utterances.drop(columns=unused),
        words=words,
        labels=labels,
        recordings=recordings,
        conversations=metadata.conversations,
        speakers=metadata.speakers,
    )
    return restore_columns(corpus)


def _open_metadata(files: list[File], report: ImportReport) -> list[Sheet]:
    _, sheets = open_files(files, report, as_tables=True)
    for file in files:
        if not any(sheet.file == file.name for sheet in sheets):
            report.refuse(file.name, "This holds no table", "Bring a CSV, Excel or SPSS file.")
    return sheets


def _assemble_transcripts(
    parts: list[pd.DataFrame], sheets: list[Sheet], report: ImportReport
) -> tuple[pd.DataFrame, ...] | None:
    """Utterances, words and labels from the readers' rows; None if there is no utterance."""
    rows = _without_conversions(concat_rows(parts, report), sheets, report)
    if rows.empty:
        return None
    utterances, words, labels = assemble(assign_names(rows, report), report)
    if "reply_to" in utterances and not utterances["reply_to"].count():
        utterances = utterances.drop(columns=["reply_to", "id"], errors="ignore")
    for name in {"id", "reply_to"} & set(utterances) if "reply_to" in utterances else ():
        # A column of numbers with blanks is often saved with decimals.
        utterances[name] = utterances[name].astype("str").str.strip().str.removesuffix(".0")
    utterances["dialogue_act"] = unify_acts(utterances["dialogue_act"], report)
    codes, firsts = distinct(utterances, ["_file"])
    for name, count in zip(utterances["_file"].iloc[firsts], np.bincount(codes), strict=True):
        report.files[name].utterances = int(count)
    return None if utterances.empty else (utterances, words, labels)


def _is_read_as(kinds: Sequence[str], utterances: pd.DataFrame, report: ImportReport) -> pd.Series:
    files = [name for name, entry in report.files.items() if entry.read_as in kinds]
    return utterances["_file"].isin(files)


def _has_timed_table(tables: list[Sheet]) -> bool:
    """Whether a table has starts and ends, and so was meant as a transcript."""
    return any(all(columns_named(role, list(t.cells)) for role in ("start", "end")) for t in tables)


def _without_conversions(
    rows: pd.DataFrame, tables: list[Sheet], report: ImportReport
) -> pd.DataFrame:
    """Drop the output of ``entrain convert`` if it lies beside the files that it repeats."""
    for file in (each.file for each in tables if list(each.cells)[:7] == _CONVERTED_COLUMNS):
        own = rows["_file"] == file
        if not own.all() and rows["text"][own].isin(rows["text"][~own].unique()).mean() > 0.5:
            report.record(file, CONVERTED)
            report.note(f"{file} was made by entrain convert from the other files, and not used.")
            rows = rows[~own]
    return rows


def _note_unused(report: ImportReport) -> None:
    for reason in (UNKNOWN, LEFT_OUT):
        if names := [name for name, entry in report.files.items() if entry.read_as == reason]:
            report.note(f"{reason.capitalize()} ({some(names)}).")
    tiers = [guess for guess in report.guesses.values() if guess.topic == "tiers"]
    if ignored := [guess.subject for guess in tiers if guess.value == "ignored"]:
        report.note(f"Tiers that were not used: {some(ignored, 12)}.")
    words_only = {"CTM", "timed words", "Switchboard"}
    transcripts = {kind.removeprefix("a ") for kind, _ in READERS.values()} - words_only
    unused = [
        name
        for name, entry in report.files.items()
        if entry.read_as in transcripts and not entry.utterances
    ]
    if unused:
        report.note(f"No utterances came from {some(unused)}. Check the tiers.", warning=True)


def _nothing_to_read(
    files: list[File], media: list[File], tables: list[Sheet], report: ImportReport, where: str
) -> InputError:
    """The error for a source with no utterances, with the likeliest remedy."""
    if tables:
        return InputError(
            f"No column holds what was said; the columns are {some(tables[0].cells, 12)}",
            "Give that column the role text (--column text=NAME), or add the transcripts that "
            "this table describes.",
            tables[0].name,
        )
    if media:
        return InputError(
            f"There are recordings ({some((file.name for file in media), 3)}) but no transcript",
            "Add a transcript named like each recording.",
            where,
        )
    if len(files) == 1 and files[0].suffix in SAVE_AS:
        remedy = f"Save it as {SAVE_AS[files[0].suffix]}."
        return InputError("This format can't be read", remedy, files[0].name)
    if any(file.suffix == ".html" for file in files):
        remedy = "Export the chat again, with JSON as its format."
        return InputError("Of web pages, only noScribe's transcripts can be read", remedy, where)
    if files and all(file.suffix in JSON_SUFFIXES for file in files):
        return InputError(
            "This JSON has no list of utterances in a known place",
            'Write a list of objects with "speaker" and "text", or one for each conversation.',
            files[0].name,
        )
    return InputError(
        "No utterances were found" + (f" in {some(report.files)}" if report.files else ""),
        "Bring tables (CSV, Excel, JSON), TextGrid, ELAN, CHAT, captions, Word or text files.",
        where,
    )


@cache
def temporary_folder() -> Path:
    """Where zips are unpacked outside a study. It is removed when Python exits."""
    folder = Path(tempfile.mkdtemp(prefix="entrain-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
