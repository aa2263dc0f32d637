"""Transcripts in tables, with a row for each utterance or for each word."""

import re
from collections import Counter, defaultdict
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from entrain_core.formats.column_names import (
    COUNTERS,
    GROUPS,
    NAMES,
    SAMPLE_ROWS,
    TIME_ROLES,
    is_known,
    layout_roles,
    names_an_id,
    plain_name,
)
from entrain_core.formats.column_roles import ColumnRoles
from entrain_core.formats.conversations import JOINED, JOINS
from entrain_core.formats.delimited import unguard
from entrain_core.formats.files import LEFT_OUT
from entrain_core.formats.import_report import PREVIEW_ROWS, ImportReport, TablePreview
from entrain_core.formats.names import split_field
from entrain_core.formats.sheets import Sheet
from entrain_core.formats.times import add_times, conversation_numbers, split_ranges, with_dates
from entrain_core.formats.values import plain_numbers
from entrain_core.wording import counted, some

_METADATA_FILE = re.compile(r"(?i)(?:^|/)(?:conversations|speakers|meta-?data)\.\w+$")
_LABELLED = r"(?s)^\s*([^\s:][^:]{0,39}?) ?: (.*)"
_TRANSCRIPT, METADATA = "transcript", "metadata"
KINDS = _TRANSCRIPT, METADATA, "ignored"
_RESERVED = {*NAMES, "spoken"} - {"id"}
_TOTALS = r"(?i)(?:grand )?(?:totals?|sum|mean|average):?"


def table_rows(
    sheets: list[Sheet], report: ImportReport, *, beside_transcripts: bool
) -> tuple[list[pd.DataFrame], list[Sheet]]:
    """The rows of the sheets that are transcripts, and the sheets that are metadata.

    Sheets with the same header are read as one, so that they share every guess.
    """
    metadata = [sheet for sheet in sheets if sheet.is_metadata]
    layouts = defaultdict(list)
    for sheet in sheets:
        if not sheet.is_metadata:
            layouts[tuple(sheet.cells), sheet.in_seconds].append(sheet)
    tables = []
    for group in layouts.values():
        with report.catch_errors(group[0].file, "a table"):
            cells = split_ranges(pd.concat([sheet.cells for sheet in group], ignore_index=True))
            given = report.reading.roles_of(list(cells), [sheet.name for sheet in group])
            tables.append((group, cells, ColumnRoles(cells, given, pd.Series(_origin(group)))))
    beside_transcripts |= any(c.text_is_named and c.speakers_recur() for *_, c in tables)

    transcripts = []
    for group, cells, columns in tables:
        kind = _table_kind(group, columns, beside_transcripts, report)
        add_preview(group, kind, columns.roles, cells, report)
        if kind == _TRANSCRIPT:
            transcripts.append((group, cells, columns))
        elif kind == METADATA:
            for sheet in group:
                sheet.series = group[0].name
            metadata += group
        else:
            for sheet in (sheet for sheet in group if not sheet.tab):
                report.record(sheet.file, LEFT_OUT)
    tabs = Counter(sheet.file for group, *_ in transcripts for sheet in group)
    found = []
    for group, cells, columns in transcripts:
        with report.catch_errors(group[0].file, "a table"):
            files = list(dict.fromkeys(sheet.file for sheet in group))
            columns.record(files, report)
            rows = _locations(group, tabs)
            found.append(_transcript_rows(cells, rows, columns, group[0].in_seconds, files, report))
    return found, metadata


def add_preview(
    group: list[Sheet], kind: str, roles: dict[str, str], cells: pd.DataFrame, report: ImportReport
) -> None:
    """Keep a table's first rows and its columns' roles for the import screen."""
    name, files = group[0].name, list(dict.fromkeys(sheet.file for sheet in group))
    rows = cells.head(PREVIEW_ROWS).fillna("").to_numpy().tolist()
    used = {column for column, role in roles.items() if role not in ("other", "ignored")}
    sure = {*report.reading.roles_of(list(roles), [name]), *layout_roles(list(roles))}
    is_plain = bool(used) and all(is_known(n) or names_an_id(n) for n in used - sure)
    report.tables[name] = TablePreview(name, kind, files, dict(roles), rows, is_plain)


def _table_kind(
    group: list[Sheet], columns: ColumnRoles, beside_transcripts: bool, report: ImportReport
) -> str:
    """Which of the ``KINDS`` the sheets are."""
    is_transcript, question = columns.is_transcript(), ""
    if _METADATA_FILE.search(group[0].file):
        is_transcript = columns.text_is_named and columns.speakers_recur()
    elif is_transcript and beside_transcripts and len(group) == 1:
        # A table of outcomes with a column of remarks looks like a transcript.
        is_plain = columns.text_is_named or columns["start"] or "column 1" in columns.roles
        question = "" if is_plain else "This table could be a transcript, or describe the others"
    files = [sheet.file for sheet in group]
    guess = _TRANSCRIPT if is_transcript else METADATA
    return report.choose("tables", group[0].name, guess, KINDS, files, question=question)


def _origin(group: list[Sheet]) -> np.ndarray:
    """The number of each row's sheet."""
    return np.repeat(np.arange(len(group)), [len(sheet.cells) for sheet in group])


def _locations(group: list[Sheet], tabs: Counter[str]) -> pd.DataFrame:
    """Each row's file, line and tab. The tab counts only in a file with several transcripts."""
    origin = _origin(group)
    names = {"_file": [sheet.file for sheet in group]}
    if any(tabs[sheet.file] > 1 for sheet in group):
        names["_tab"] = [sheet.tab if tabs[sheet.file] > 1 else "" for sheet in group]
    places = pd.DataFrame(
        {key: pd.array(each, dtype="str").take(origin) for key, each in names.items()}
    )
    return places.assign(_line=np.concatenate([sheet.cells.index for sheet in group], dtype=float))


def _transcript_rows(
    cells: pd.DataFrame,
    rows: pd.DataFrame,
    columns: ColumnRoles,
    in_seconds: tuple[str, ...],
    files: list[str],
    report: ImportReport,
) -> pd.DataFrame:
    """Add the content of ``cells`` to ``rows``, which have each row's file and line."""
    if len(extra := _non_utterances(cells, columns)):
        report.note(
            f"{some(rows['_file'][extra], 3)}: left out {counted(len(extra), 'row')} of totals, "
            f"headers or no speaker, text or time, such as line {rows['_line'][extra[0]]:.0f}."
        )
        cells, rows = cells.drop(extra), rows.drop(extra)
    _copy_columns(rows, cells, columns)
    _add_conversations(rows, cells, columns)
    if plain_name(columns["speaker"] or "") in NAMES["role"] and "role" not in rows:
        rows["role"] = rows["speaker"]
    for role in ("speaker", "conversation"):
        if column := columns[role]:
            split_field(rows, role, column, files, report)
    if "speaker" not in rows and "text" in rows and _is_labelled(rows["text"].head(SAMPLE_ROWS)):
        parts = rows["text"].str.extract(_LABELLED)
        rows["speaker"], rows["text"] = parts[0], parts[1].fillna(rows["text"])
    if "word" in rows:
        rows = _as_words(rows)
    if columns["start"]:
        timed = {role: cells[name] for role in TIME_ROLES if (name := columns[role])}
        add_times(rows, with_dates(timed, cells, rows), in_seconds, files, report)
        if len(files) > 1 and {"conversation", "speaker"} <= set(rows):
            _join_running_ids(rows, report)
    else:
        rows = _sort_by_turn_number(rows, cells, report)

    if "text" not in rows and "end" not in rows:
        for file in files:
            found = f"No column holds the text; the columns are {', '.join(cells):.200}"
            report.refuse(file, found, "Give that column the role text: --column text=NAME.")
    elif "_kind" not in rows and _is_words(rows.head(SAMPLE_ROWS)):
        choices = ("utterances", "words")
        rows["_kind"] = report.choose("tables", f"rows of {files[0]}", "words", choices, files)
    return rows


def _copy_columns(rows: pd.DataFrame, cells: pd.DataFrame, columns: ColumnRoles) -> None:
    """Copy each column under its role's name or its own, unless another step reads it."""
    naming = [name for name, role in columns.roles.items() if role in ("conversation", "team")]
    for name, role in columns.roles.items():
        is_taken = name in _RESERVED or name in rows or name.startswith("_")
        is_taken |= name == "id" and columns["id"] not in (None, name)
        # One of several columns that name the conversation, such as its session, is metadata too.
        only_names = role == "conversation" and (len(naming) == 1 or is_taken)
        if only_names and plain_name(name) in GROUPS:  # One to a file, it may be a condition.
            only_names = cells[name].groupby(rows["_file"]).nunique().max() > 1
        if role in ("ignored", "team", *TIME_ROLES) or only_names:
            continue
        if role in ("other", "conversation") or role in rows:
            column = _filled_down(cells[name], rows) if name in naming else unguard(cells[name])
            rows[f"{name.lstrip('_')} (given)" if is_taken else name] = column
        else:
            rows[role] = unguard(cells[name])


def _non_utterances(cells: pd.DataFrame, columns: ColumnRoles) -> pd.Index:
    """The rows to drop: repeated headers, totals, and rows with no speaker, text or time."""
    first = cells.iloc[:, 0]
    repeated = cells.iloc[np.flatnonzero(first == first.name)]
    found = repeated.index[(repeated.to_numpy() == cells.columns.to_numpy()).sum(axis=1) > 1]
    if columns.text_column and cells[columns.text_column].hasnans:
        textless = cells[cells[columns.text_column].isna()]
        empty = textless[[name for name in [columns["speaker"]] if name]].isna().all(axis=1)
        if start := columns["start"]:
            empty &= ~textless[start].str.contains(r"\d")
        is_total = textless.iloc[:, 0].str.strip().str.fullmatch(_TOTALS)
        found = found.union(textless.index[is_total | empty])
    return found


def _filled_down(cells: pd.Series, rows: pd.DataFrame) -> pd.Series:
    """A column of names in which a blank continues the cell above, as merged cells leave them."""
    names = unguard(cells)
    return names.groupby(rows["_file"]).ffill() if names.hasnans else names


def _add_conversations(rows: pd.DataFrame, cells: pd.DataFrame, columns: ColumnRoles) -> None:
    """Name conversations from one column or several."""
    naming = [name for name, role in columns.roles.items() if role == "conversation"]
    parts = [_filled_down(cells[name], rows) for name in naming]
    if team := columns["team"]:
        filled = _filled_down(cells[team], rows)
        # A team that is named once, above conversations with names of their own, may not be theirs.
        is_merged = cells[team].count() == cells[team].nunique()
        is_merged = is_merged and bool(parts) and _is_reused(parts, filled, is_given=True)
        rows["team"] = filled if is_merged or not parts else unguard(cells[team])
        if not parts or _is_reused(parts, rows["team"], is_given=team in columns.given):
            parts.insert(0, filled)
    if parts:
        rows["conversation"] = parts[0].str.cat(parts[1:], " ", "") if parts[1:] else parts[0]


def _is_reused(parts: list[pd.Series], team: pd.Series, *, is_given: bool) -> bool:
    """Whether conversation names repeat across teams because each team numbers its own.

    The other reason is that a conversation has several sides, which take turns.
    """
    pairs = pd.concat([*parts, team], axis="columns", ignore_index=True).dropna()
    runs = pairs[(pairs != pairs.shift()).any(axis=1)]
    distinct = runs.drop_duplicates()
    repeats = distinct.iloc[:, :-1].duplicated()
    if is_given or len(runs) < 2 * len(distinct):
        return bool(repeats.any())
    return bool(repeats.mean() > 0.7)  # Over three sides to a conversation.


def _join_running_ids(rows: pd.DataFrame, report: ImportReport) -> None:
    """Ask about a file whose id changes while its speakers and its clock go on, unlike the rest."""
    several = rows.groupby("_file")["conversation"].nunique() > 1
    if not 0 < several.mean() <= 0.5:
        return
    for file, own in rows[rows["_file"].isin(several.index[several])].groupby("_file"):
        parts = own.groupby("conversation", sort=False)
        gaps = parts["start"].min() - parts["start"].max().shift()
        if not (gaps.dropna().between(0, 60).all() and gaps.count()):
            continue
        if parts["speaker"].nunique().max() < own["speaker"].nunique():
            continue
        question = f"{some(parts.groups)} follow each other on one clock, with the same speakers"
        files, subject = [str(file)], f"ids in {file}"
        if report.choose("joins", subject, JOINED, JOINS, files, question=question) == JOINED:
            rows.loc[own.index, "conversation"] = PurePosixPath(str(file)).stem
            if "team" in rows:
                rows.loc[own.index, "team"] = own["team"].iloc[0]


def _sort_by_turn_number(
    rows: pd.DataFrame, cells: pd.DataFrame, report: ImportReport
) -> pd.DataFrame:
    """Sort an untimed table by its turn numbers, in case it was sorted by something else."""
    for name in (name for name in cells if COUNTERS.fullmatch(plain_name(name))):
        numbers = plain_numbers(cells[name])
        if numbers is None or numbers.hasnans:
            continue
        places = pd.DataFrame({"conversation": conversation_numbers(rows), "number": numbers})
        if places.duplicated().any():
            continue
        if (numbers.groupby(places["conversation"]).diff() < 0).any():
            files = some(rows["_file"].unique())
            report.note(f"{files}: the rows were put in the order of {name!r}.")
            return rows.loc[places.sort_values(["conversation", "number"]).index]
        break
    return rows


def _as_words(rows: pd.DataFrame) -> pd.DataFrame:
    """Mark the rows as words. A text beside each word identifies its utterance."""
    if "text" in rows:
        keys = [name for name in ("_file", "conversation", "speaker") if name in rows]
        by_speaker = rows.groupby(keys, dropna=False, sort=False)
        run = (rows["text"] != by_speaker["text"].shift()).groupby(by_speaker.ngroup()).cumsum()
        rows["_id"] = by_speaker.ngroup() * len(rows) + run
    return rows.assign(_kind="words", text=rows["word"]).drop(columns="word")


def _is_labelled(text: pd.Series) -> bool:
    """Whether the cells begin with their speakers, as in "Ann: go left"."""
    return bool(text.dropna().str.match(_LABELLED).mean() > 0.8)


def _is_words(rows: pd.DataFrame) -> bool:
    """Whether the rows are single short words that often follow each other with no gap."""
    if len(rows) < 8 or not {"text", "start", "end"} <= set(rows):
        return False
    single = (~rows["text"].str.strip().str.contains(" ")).mean() > 0.97
    touching = ((rows["start"] - rows["end"].shift()).abs() < 0.1).mean() > 0.4
    return bool(single and touching and (rows["end"] - rows["start"]).median() < 0.7)
