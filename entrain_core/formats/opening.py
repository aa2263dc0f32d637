"""Opening each file with the reader of its format, which gives rows or tables."""

import re
from collections.abc import Callable

from entrain_core.errors import InputError
from entrain_core.formats import chat_exports
from entrain_core.formats.captions import caption_rows, has_cues, read_captions
from entrain_core.formats.chat import read_chat
from entrain_core.formats.corpus_lines import (
    is_switchboard,
    read_games_words,
    read_santa_barbara,
    read_switchboard,
    read_switchboard_acts,
)
from entrain_core.formats.delimited import detect_separator, text_sheets
from entrain_core.formats.elan import read_elan
from entrain_core.formats.exmaralda import read_exmaralda
from entrain_core.formats.files import (
    DELIMITED_SUFFIXES,
    EXCEL_SUFFIXES,
    JSON_SUFFIXES,
    MEDIA_SUFFIXES,
    SPSS_SUFFIXES,
    File,
)
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.json_files import read_json
from entrain_core.formats.markup import parse_json
from entrain_core.formats.message_logs import log_layout, log_rows, refuse_unknown_log
from entrain_core.formats.nist import read_nist
from entrain_core.formats.nxt import read_nxt
from entrain_core.formats.published_tables import read_published
from entrain_core.formats.rows import Row
from entrain_core.formats.scripts import script_rows, word_text
from entrain_core.formats.sheets import Sheet
from entrain_core.formats.textgrid import read_textgrid
from entrain_core.formats.transcriber_apps import is_noscribe, read_noscribe
from entrain_core.formats.workbooks import read_spss, read_workbook
from entrain_core.wording import some

READERS: dict[str, tuple[str, Callable[[File, ImportReport], list[Row]]]] = {
    ".textgrid": ("a TextGrid", read_textgrid),
    ".eaf": ("ELAN", read_elan),
    ".cha": ("CHAT", read_chat),
    ".vtt": ("WebVTT", read_captions),
    ".srt": ("SRT", read_captions),
    ".stm": ("STM", read_nist),
    ".ctm": ("CTM", read_nist),
    ".rttm": ("RTTM", read_nist),
    ".exb": ("EXMARaLDA", read_exmaralda),
    ".trn": ("Santa Barbara", read_santa_barbara),
    ".utt": ("Switchboard", read_switchboard_acts),
    ".words": ("timed words", read_games_words),
}
SAVE_AS = {".doc": ".docx", ".rtf": ".docx", ".odt": ".docx", ".pdf": ".txt", ".ods": ".xlsx"}
_DOCUMENTATION = re.compile(
    r"(?i)(?:a*read[ _-]?me|sw-ms98-dict|licen[cs]e|changelog)\b.*|copying|citation|manifest"
)
UNKNOWN = "not used: no transcript, recording or metadata"
MESSAGE_LOG = "message log"
_PROSE = "text with no speakers"


def open_files(
    files: list[File], report: ImportReport, *, as_tables: bool = False
) -> tuple[list[Row], list[Sheet]]:
    """The files' rows and their tables. With ``as_tables``, every text file is a table."""
    tables: list[Sheet] = []
    by_file, done = chat_exports.read_exports(files, report)
    for file in (file for file in files if file.suffix not in MEDIA_SUFFIXES and file not in done):
        report.record(file.name, UNKNOWN)
        if (
            len(files) > 1
            and file.suffix not in READERS
            and _DOCUMENTATION.fullmatch(file.path.stem)
        ):
            report.record(file.name, "not used: describes the corpus")
            continue
        if file.suffix == ".xml":
            continue
        with report.catch_errors(file.name, READERS.get(file.suffix, [f"a {file.suffix} file"])[0]):
            kind, rows, found = _open(file, report, as_tables)
            if kind and not (rows or found):
                raise InputError(
                    "There is nothing in this to read", "Check that it is the right file."
                )
            report.record(file.name, kind.removeprefix("a ") or UNKNOWN)
            by_file[file.name] = rows
            tables += found
    for file, rows in read_nxt([file for file in files if file.suffix == ".xml"], report):
        by_file[file.name] = rows

    # Beside transcripts, a text with no speakers is taken for notes.
    prose = [name for name in by_file if report.files[name].read_as == _PROSE]
    if tables or sum(map(bool, by_file.values())) > len(prose):
        for name in prose:
            report.record(name, "not used: names no speakers")
            del by_file[name]
        if prose:
            message = f"Not used, since no line begins with a speaker's name: {some(prose)}."
            report.note(message, warning=True)
    return [row | {"_file": name} for name, rows in by_file.items() for row in rows], tables


def _open(file: File, report: ImportReport, as_table: bool) -> tuple[str, list[Row], list[Sheet]]:
    """A file's format, with its rows or its tables."""
    if file.suffix in READERS:
        kind, read = READERS[file.suffix]
        return kind, read(file, report), []
    if file.suffix in JSON_SUFFIXES:
        return read_json(parse_json(file.text()), file, report)
    if file.suffix in EXCEL_SUFFIXES:
        return "Excel", [], read_workbook(file, report)
    if file.suffix in SPSS_SUFFIXES:
        return "SPSS", [], read_spss(file)
    if file.suffix in SAVE_AS:
        message = f"{{}} not used. To use such a file, save it as {SAVE_AS[file.suffix]}."
        report.tally(file.name, 1, "file", message)
    if file.suffix in DELIMITED_SUFFIXES or (as_table and file.suffix == ".txt"):
        sheets = read_published(file)
        return ("", [], []) if sheets is None else ("a table", [], sheets)
    if file.suffix == ".text" and is_switchboard(file):
        return "Switchboard", read_switchboard(file, report), []
    if file.suffix == ".html" and is_noscribe(file):
        return "noScribe", read_noscribe(file, report), []
    if file.suffix not in (".txt", ".text", ".docx"):
        return "", [], []
    return _open_text(word_text(file) if file.suffix == ".docx" else file.text(), file, report)


def _open_text(text: str, file: File, report: ImportReport) -> tuple[str, list[Row], list[Sheet]]:
    """Read text as captions, a message log, a table, a script or prose, by its content."""
    if has_cues(text):
        return "captions", caption_rows(text), []
    if layout := log_layout(text):
        return MESSAGE_LOG, log_rows(text, layout, file.name, report), []
    separator, is_table = detect_separator(text)
    if is_table:
        return "a table", [], text_sheets(file.name, text, separator)
    refuse_unknown_log(text)
    rows = script_rows(text, file.name, report)
    return "a script" if any("speaker" in row for row in rows) else _PROSE, rows, []
