"""Metadata of conversations and speakers: extracted from transcripts, and joined from tables."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from entrain_core.corpus.build import distinct
from entrain_core.corpus.missing import is_missing
from entrain_core.corpus.model import COLUMNS
from entrain_core.errors import InputError
from entrain_core.formats.column_names import DESIGN_NAMES, NAME_COLUMNS, columns_named, plain_name
from entrain_core.formats.column_roles import METADATA_ROLES, final_roles
from entrain_core.formats.column_tiers import UTTERANCE_COLUMNS
from entrain_core.formats.delimited import unguard
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.metadata_keys import GROUP, Key, KeyFinder
from entrain_core.formats.names import unify_headers, unify_spelling
from entrain_core.formats.sheets import Sheet
from entrain_core.formats.table_rows import METADATA, add_preview
from entrain_core.formats.values import infer_type, without_missing_codes
from entrain_core.wording import counted, some

SPEAKER_KEY = ["conversation", "speaker"]
# A column with more values than this is not a condition, and keeps each value's spelling.
_MAX_LEVELS = 100
# A column that is constant but for so few blanks still describes the conversation.
_MAX_BLANK_SHARE = 0.25

# People's names that differ from a spelling of "missing" in letter case only.
_GIVEN_NAMES = ("Na", "Nan")
_BLANK_MEANINGS = _MISSING, _KEPT = "missing", "the earlier values"

_BLANK_TEAMS = _ABOVE, _NONE = "the team above", "no team"


@dataclass
class Metadata:
    """One row for each conversation, and one for each speaker of each."""

    conversations: pd.DataFrame
    speakers: pd.DataFrame


@dataclass
class _Level:
    """The conversations or the speakers: their table, and how its rows map to utterances."""

    table: pd.DataFrame
    of_utterance: np.ndarray
    firsts: np.ndarray

    def constants(self, codes: np.ndarray, *, skip_blanks: bool) -> np.ndarray | None:
        """A column's code for each row of the table; None if it varies within one. -1 is blank.

        Blanks never count in a column that is filled on first utterances only.
        """
        first, filled = codes[self.firsts], codes >= 0
        if skip_blanks:
            first[self.of_utterance[filled]] = codes[filled]
        differs = codes != first[self.of_utterance]
        if skip_blanks or filled.sum() == (first >= 0).sum():
            differs &= filled
        return first if not differs.any() and (skip_blanks or len(first) < len(codes)) else None


def extract_metadata(
    utterances: pd.DataFrame, report: ImportReport
) -> tuple[pd.DataFrame, Metadata]:
    """Move the columns that are constant within a conversation or speaker to their tables."""
    fixed = (*COLUMNS["utterances"], *UTTERANCE_COLUMNS)
    if "reply_to" in utterances:
        fixed += ("id", "reply_to")  # These stay text, so that they can be matched.
    own = [name for name in utterances if name not in fixed and not name.startswith("_")]
    pair, pair_firsts = distinct(utterances, SPEAKER_KEY)
    speakers = _Level(utterances[SPEAKER_KEY].iloc[pair_firsts], pair, pair_firsts)
    codes_of_pair, firsts = distinct(speakers.table, ["conversation"])
    conversations = _Level(
        speakers.table[["conversation"]].iloc[firsts], codes_of_pair[pair], pair_firsts[firsts]
    )
    as_written = utterances[own]
    for name in own:
        is_name = name in NAME_COLUMNS
        column = _without_missing(utterances[name].astype("str")) if is_name else utterances[name]
        codes, values = pd.factorize(column)
        if values.empty:  # A feature that is blank throughout is missing, and not unknown.
            is_own = name not in (*NAME_COLUMNS, "id", "reply_to")
            blank = utterances.assign(**{name: np.nan})
            utterances = blank if is_own else utterances.drop(columns=name)
            continue
        if is_name or len(values) < _MAX_LEVELS:
            codes, values = _unify_levels(codes, values, name == "team")
        levels = [speakers] if name in ("role", "person") else [conversations, speakers]
        attempts = [(level, is_name) for level in levels]
        if len(values) > 1 and 0 < (codes < 0).mean() <= _MAX_BLANK_SHARE:
            attempts.append((levels[0], True))
        for level, skip_blanks in attempts:
            if (constant := level.constants(codes, skip_blanks=skip_blanks)) is not None:
                cells = pd.Series(
                    values.take(constant, fill_value=np.nan), level.table.index, name=name
                )
                level.table[name] = cells if is_name else infer_type(cells, as_written, report)
                utterances = utterances.drop(columns=name)
                break
        else:
            utterances[name] = infer_type(utterances[name], as_written, report)
    tables = conversations.table, speakers.table, utterances
    placed = [(table, name) for table in tables for name in own if name in table]
    columns = without_missing_codes([t[name] for t, name in placed], "the transcripts", report)
    for (table, name), column in zip(placed, columns, strict=True):
        table[name] = column
    named = speakers.table.dropna(subset="speaker")
    return utterances, Metadata(
        conversations.table.reset_index(drop=True), named.reset_index(drop=True)
    )


def _without_missing(text: pd.Series) -> pd.Series:
    return text.mask(is_missing(text) & ~text.isin(_GIVEN_NAMES))


def _unify_levels(
    codes: np.ndarray, values: pd.Index, is_team: bool
) -> tuple[np.ndarray, pd.Index]:
    if values.dtype != "str":
        return codes, values
    counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
    merged, values = pd.factorize(unify_spelling(pd.Series(values), counts, unpadded=is_team))
    return np.where(codes < 0, -1, merged[codes]), values


def join_metadata(
    metadata: Metadata, sheets: list[Sheet], named_files: set[str], report: ImportReport
) -> None:
    """Add each sheet's columns. A file in ``named_files``, which the user chose, must match."""
    series = defaultdict(list)
    for sheet in sheets:
        series[sheet.series or sheet.name].append(sheet)

    def priority(title: str) -> tuple[bool, bool]:
        """Tables that may define teams go first, since others may refer to teams."""
        sheet = series[title][0]
        return sheet.file in named_files, not columns_named("conversation", list(sheet.cells))

    matched, unmatched = set(), {}
    _unify_teams(metadata.conversations)
    for title in sorted(series, key=priority):
        files = [sheet.file for sheet in series[title]]
        with report.catch_errors(files[0], "metadata"):
            if _join_table(metadata, series[title], title, report):
                matched.update(files)
            else:
                unmatched[title] = files[0]

    for file in {sheet.file for sheet in sheets} - set(report.problems):
        if not report.files[file].conversations:
            report.record(file, "metadata" if file in matched else "not used: matches nothing")
    for title, file in unmatched.items():
        example = some(metadata.conversations["conversation"].head(3))
        found = f"No column names the conversations (such as {example}) or their speakers"
        remedy = "Give the column that does the role conversation or speaker: --column ROLE=NAME."
        is_required = file in named_files or PurePosixPath(file).stem.lower() in COLUMNS
        if is_required and file not in matched:
            report.refuse(file, found, remedy)
        else:
            report.note(f"{title} was not used. {found}. {remedy}", warning=True)


def _join_table(metadata: Metadata, sheets: list[Sheet], title: str, report: ImportReport) -> bool:
    """Add the columns of one table, which may come in several files. False if nothing matches."""
    files = [sheet.file for sheet in sheets]
    cells = pd.concat([sheet.cells for sheet in sheets]).apply(unguard)
    lines, cells = cells.index, cells.reset_index(drop=True)
    given = report.reading.roles_of(list(cells), [sheet.name for sheet in sheets])
    given = final_roles(given, METADATA_ROLES)
    about = (metadata.conversations, metadata.speakers)
    keys = KeyFinder(cells, given, *about, files[0], report).find()
    roles = _roles(cells, given, keys)
    add_preview(sheets, METADATA, roles, cells, report)
    if not keys:
        return False
    cells = _fill_down_teams(cells, roles, keys, title, files[:1], report)
    table = _matched_rows(cells, roles, keys, files, report)
    _check_unique(table[list(keys)], lines, metadata)
    teams = metadata.conversations.get("team")
    is_key = any(roles[name] == "team" for key in keys.values() for name in key.columns)
    if is_key and teams is not None and not teams.hasnans:  # It names them, and gives no new ones.
        table = table.drop(columns="team", errors="ignore")
    # The parts of a key may be spelled otherwise here, as 01 for 1, and replace nothing.
    known = set(map(plain_name, metadata.conversations))
    parts = {name for key in keys.values() for name in key.columns if plain_name(name) in known}
    table = table.drop(columns=list(parts - {*keys, "team"}), errors="ignore")
    _merge(metadata, table, cells, keys, title, report)
    _unify_teams(metadata.conversations)
    return True


def _roles(cells: pd.DataFrame, given: dict[str, str], keys: dict[str, Key]) -> dict[str, str]:
    """Each column's role: as given, or as a key, or by its name."""
    roles = dict(given)
    for role, key in sorted(keys.items(), reverse=True):  # One field for both is the speaker's.
        for name in key.columns:
            is_team = columns_named("team", [name]) and (role == GROUP or len(key.columns) > 1)
            is_team = is_team and "team" not in roles.values()
            is_team = is_team or (key.groups is not None and key.groups.name == "team")
            roles.setdefault(name, "team" if is_team else role.replace(GROUP, "conversation"))
    for role in set(NAME_COLUMNS) - set(roles.values()):
        for name in columns_named(role, [name for name in cells if name not in roles])[:1]:
            roles[name] = role
    return {name: roles.get(name, "other") for name in cells}


def _matched_rows(
    cells: pd.DataFrame,
    roles: dict[str, str],
    keys: dict[str, Key],
    files: list[str],
    report: ImportReport,
) -> pd.DataFrame:
    """The rows that match the corpus, with its own names in place of their keys."""
    # The parts of a conversation's name, such as its session, are metadata too.
    whole = [k.columns for role, k in keys.items() if role != "conversation" or len(k.columns) == 1]
    unused = [*chain(*whole), *(name for name, role in roles.items() if role == "ignored")]
    members = pd.DataFrame({role: key.members for role, key in keys.items()}).dropna()
    # Unmatched rows, such as a survey's question texts, must not turn numbers into text.
    own = cells.dropna(axis="columns", how="all").drop(columns=unused, errors="ignore")
    table = _parse_values(own.loc[members.index], roles, files, report).assign(**members)
    for name in keys["conversation"].columns if "conversation" in keys else ():
        if "team" not in table and (roles[name] == "team" or columns_named("team", [name])):
            table["team"] = cells[name] if name in own else table["conversation"]
    return table.drop_duplicates()


def _check_unique(names: pd.DataFrame, lines: pd.Index, metadata: Metadata) -> None:
    """Refuse two different rows with the same keys."""
    if not (repeated := names.duplicated()).any():
        return
    first, second, *_ = names.index[(names == names[repeated].iloc[0]).all(axis=1)]
    found = f"{some(names.loc[first])} has more than one row, with different values"
    if "conversation" not in names:
        example = some(metadata.conversations["conversation"].head(3))
        found += f", and no column names the conversations (such as {example})"
    remedy = (
        "Give the role conversation or speaker to each column that tells the rows apart: "
        "--column ROLE=NAME. Or keep one row for each."
    )
    raise InputError(found, remedy, place=f"lines {lines[first]} and {lines[second]}")


def _merge(
    metadata: Metadata,
    table: pd.DataFrame,
    cells: pd.DataFrame,
    keys: dict[str, Key],
    title: str,
    report: ImportReport,
) -> None:
    """Add a keyed table's columns, and report the rows that are unmatched on either side."""
    is_of_speakers = "speaker" in keys or "person" in keys
    target = left = metadata.speakers if is_of_speakers else metadata.conversations
    if GROUP in keys:
        left = target.assign(**{GROUP: target["conversation"].map(keys[GROUP].groups)})
    headings = unify_headers(
        [target, table.drop(columns=list(keys))], fixed=(*SPEAKER_KEY, *NAME_COLUMNS)
    )
    earlier = {new: old for old, new in headings.items() if old in target}
    table = table.rename(columns={old: earlier[new] for old, new in headings.items()})
    joined = left[list(keys)].merge(table.assign(_row=table.index), how="left", on=list(keys))
    names = list(table.columns.drop(list(keys)))
    # A table with new columns is not a new version of another, so it affects only its own rows.
    covered = joined["_row"].notna() | all(name in target for name in names)
    for name in names:
        _set_column(target, name, joined[name], covered, title, report)
    if is_of_speakers:
        _move_to_conversations(metadata, names, title, report)

    def listed(rows: pd.DataFrame) -> str:
        return some(" ".join(row) for row in rows.fillna("(blank)").to_numpy().tolist())

    is_unmatched = pd.concat([key.members for key in keys.values()], axis=1).isna().any(axis=1)
    is_unmatched[table.index.difference(joined["_row"].dropna())] = True
    if is_unmatched.any():
        columns = [name for name in cells if any(name in key.columns for key in keys.values())]
        examples = listed(cells.loc[is_unmatched, columns])
        message = (
            f"{counted(is_unmatched.sum(), 'row')} matching nothing in the transcripts: {examples}"
        )
        report.note(f"{title}: {message}.", warning=True)
    if (unlisted := joined["_row"].isna()).any():
        missing = listed(target.loc[unlisted, [name for name in SPEAKER_KEY if name in target]])
        report.note(f"{title} has no row for {missing}.", warning=True)


def _parse_values(
    cells: pd.DataFrame, roles: dict[str, str], files: list[str], report: ImportReport
) -> pd.DataFrame:
    """The cells with numbers parsed, missing values as NaN, and one spelling for each level."""
    titles = {name: role for name, role in roles.items() if role in NAME_COLUMNS}
    columns = []
    for name in cells:
        column = (
            cells[name] if name in titles else infer_type(cells[name], cells, report, files[:1])
        )
        if column.dtype == "str":
            column = unify_spelling(_without_missing(column), unpadded=titles.get(name) == "team")
        title = titles.get(
            name, f"{name} (given)" if name in (*SPEAKER_KEY, *NAME_COLUMNS) else name
        )
        columns.append(column.rename(title))
    columns = without_missing_codes(columns, files[0], report, files[:1])
    return pd.DataFrame({column.name: column for column in columns}, index=cells.index)


def _set_column(
    target: pd.DataFrame,
    name: str,
    values: pd.Series,
    covered: pd.Series,
    title: str,
    report: ImportReport,
) -> None:
    """Set a column. Earlier values fill its blanks, unless the user says that they are missing."""
    if name in target:
        old = target[name]
        changed = old.notna() & values.notna() & (old.astype(object) != values.astype(object))
        if changed.any():
            report.note(
                f"{title} replaced {counted(changed.sum(), 'earlier value')} of {name!r}.",
                warning=True,
            )
        if not (
            name in NAME_COLUMNS
            or _keeps_earlier_values(old[covered], values[covered], title, report)
        ):
            old = old.mask(covered)
        if old.count():
            if old.dtype == "str" or values.dtype == "str":
                old, values = old.astype("str"), values.astype("str")
            values = values.fillna(old)
    target[name] = values


def _keeps_earlier_values(old: pd.Series, new: pd.Series, title: str, report: ImportReport) -> bool:
    """Whether earlier values stay where a table has none. It may be a correction or an excerpt."""
    lacking = (old.notna() & new.isna()).sum()
    if not (lacking and (old.notna() & new.notna()).any()):
        return True
    question = f"{title} gives {old.name!r} again, without {counted(lacking, 'earlier value')}"
    subject = f"{old.name} that {title} lacks"
    return report.choose("metadata", subject, _MISSING, _BLANK_MEANINGS, question=question) == _KEPT


def _move_to_conversations(
    metadata: Metadata, names: list[str], title: str, report: ImportReport
) -> None:
    """Move the columns on which partners always agree, such as a condition, to conversations."""
    by_conversation = metadata.speakers.groupby("conversation")
    for name in (name for name in names if name not in ("role", "person")):
        is_design = name == "team" or plain_name(name) in DESIGN_NAMES
        agreeing = (by_conversation[name].count() > 1).sum()
        if by_conversation[name].nunique().max() == 1 and (is_design or agreeing > 1):
            values = metadata.conversations["conversation"].map(by_conversation[name].first())
            _set_column(metadata.conversations, name, values, values.notna(), title, report)
            del metadata.speakers[name]


def _fill_down_teams(
    cells: pd.DataFrame,
    roles: dict[str, str],
    keys: dict[str, Key],
    title: str,
    files: list[str],
    report: ImportReport,
) -> pd.DataFrame:
    """Ask whether to fill blanks below each team, as merged cells leave them, and do so.

    Columns that are blank in just the same rows are filled with it.
    """
    if not (names := [name for name, role in roles.items() if role == "team"]) or GROUP in keys:
        return cells
    is_given = cells.apply(lambda column: column.fillna("").str.strip() != "")
    given = teams = cells[names[0]].where(is_given[names[0]])
    if "conversation" in keys:
        given = teams.groupby(keys["conversation"].members).first()
    if not (given.hasnans and teams.count()) or given.dropna().duplicated().any():
        return cells
    question = "Each team is named once, and a blank could continue the team above it"
    subject = f"blank teams in {title}"
    if report.choose("metadata", subject, _ABOVE, _BLANK_TEAMS, files, question=question) == _NONE:
        return cells
    merged = [name for name in cells if is_given[name].equals(is_given[names[0]])]
    return cells.assign(**cells[merged].where(is_given[merged]).ffill())


def _unify_teams(conversations: pd.DataFrame) -> None:
    """Give each team one spelling. One that is split in two makes p-values too small."""
    if "team" in conversations and conversations["team"].count():
        conversations["team"] = unify_spelling(conversations["team"].astype("str"), unpadded=True)
