"""The tiers in Entrain's own files that hold columns for which the formats have no place.

SPEAKER - confidence    each automatically timed word's confidence, from 0 to 1
SPEAKER - unaligned     why an utterance has no word times
SPEAKER - automatic     marks the utterances whose text comes from speech recognition
SPEAKER - untimed       utterances with no times, as points just after the one before
SPEAKER - start only    utterances with no end time, as points
SPEAKER - column NAME   each utterance's value in the user's own column NAME
whole conversation      keeps a file with one speaker from being joined to its neighbours
"""

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from entrain_core.corpus.checks import is_automatic
from entrain_core.corpus.model import COLUMNS, Corpus
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.rows import Row
from entrain_core.formats.tiers import NO_TEXT, NOBODY, Tier, tier_rows
from entrain_core.formats.utterances import containing_span

WHOLE_CONVERSATION = "whole conversation"
UTTERANCE_COLUMNS = ("alignment_note", "automatic_text")

_COLUMN_OF = {
    "confidence": "confidence",
    "unaligned": "alignment_note",
    "automatic": "automatic_text",
}
_UNTIMED, _START_ONLY = "untimed", "start only"
_OWN_COLUMN = "column "
_AUTOMATIC = "automatic text"
_LABELS = {"confidence": r"0(?:\.\d+)?|1(?:\.0+)?", "automatic": _AUTOMATIC}
# Prefix of the column tiers among the labels until the corpus is built. Other names are stripped.
_COLUMN_PREFIX = " "
_SPAN = ["conversation", "speaker", "start", "end"]


def columns_as_labels(utterances: pd.DataFrame, words: pd.DataFrame) -> pd.DataFrame:
    """One conversation's extra columns as tiers, in the shape of ``corpus.labels``."""
    utterances = utterances.reindex(columns=[*COLUMNS["utterances"], *UTTERANCE_COLUMNS])
    confidence = words.reindex(columns=["confidence"])["confidence"].dropna()
    untimed = utterances["start"].isna()
    points = _as_points(utterances)
    text = utterances["text"].replace("", NO_TEXT)
    tiers = {
        "confidence": words.assign(label=confidence.map("{:.3f}".format)),
        "unaligned": utterances.assign(label=utterances["alignment_note"]),
        "automatic": utterances[is_automatic(utterances)].assign(label=_AUTOMATIC),
        _UNTIMED: points.assign(label=text)[untimed],
        _START_ONLY: points.assign(label=text)[~untimed & utterances["end"].isna()],
    }
    parts = [rows[[*_SPAN, "label"]].dropna().assign(tier=name) for name, rows in tiers.items()]
    return pd.concat(parts, ignore_index=True)


def _as_points(utterances: pd.DataFrame) -> pd.DataFrame:
    """The utterances with no length. An untimed one stands just after the one before."""
    anchor = utterances["start"].ffill().fillna(np.fmin(utterances["start"].min() - 0.001, 0))
    place = anchor + 1e-6 * utterances["start"].isna().groupby(anchor).cumsum()
    return utterances.assign(start=place, end=place)


def own_columns_as_labels(utterances: pd.DataFrame) -> pd.DataFrame:
    """The user's own columns of one conversation as tiers, in the shape of ``corpus.labels``."""
    own = utterances.columns.difference([*COLUMNS["utterances"], *UTTERANCE_COLUMNS], sort=False)
    spans = utterances[_SPAN].copy()
    is_open = spans["start"].isna() | spans["end"].isna()
    spans[is_open] = _as_points(spans)[is_open]
    parts = [
        spans.assign(tier=_OWN_COLUMN + name, label=utterances[name].astype("str")).dropna(
            subset="label"
        )
        for name in own
    ]
    return pd.concat(
        [pd.DataFrame(columns=list(COLUMNS["labels"])).astype(COLUMNS["labels"]), *parts]
    )


def _add_own_columns(rows: list[Row], tiers: list[tuple[str, str, Tier]]) -> None:
    """Give each value to the speaker's utterance that starts with it, or else that it lies in."""
    spoken = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["start"]) if tiers else ():
        if row["_kind"] == "utterances":
            spoken[row["speaker"]].append(row)
    for speaker, name, tier in tiers:
        own = spoken[speaker]
        starts = [row["start"] for row in own]
        for start, end, label in tier.items if own else ():
            first, last = (bisect_left(starts, start + margin) for margin in (-1e-7, 1e-7))
            around = max(bisect_left(starts, (start + end) / 2) - 1, 0)
            free = [row for row in own[first:last] if name not in row] or [own[around]]
            distances = [abs(row["end"] - end) for row in free]
            free[distances.index(min(distances))].setdefault(name, label)


def read_tiers(tiers: list[Tier], file: str, report: ImportReport) -> list[Row]:
    """:func:`tier_rows`, with the tiers of :func:`columns_as_labels` read back."""
    by_name = {tier.name: tier for tier in tiers}
    ordinary: list[Tier] = []
    column_tiers: list[Tier] = []
    own_columns = []
    for tier in tiers:
        owner, mark, column = tier.name.partition(f" - {_OWN_COLUMN}")
        if mark and owner in by_name and not column.startswith("_") and column not in _SPAN:
            own_columns.append((owner, column, tier))
        elif tier.name != WHOLE_CONVERSATION:
            (column_tiers if _is_column_tier(tier, by_name) else ordinary).append(tier)
    rows = tier_rows(ordinary, file, report)
    for tier in column_tiers:
        owner, _, title = tier.name.rpartition(" - ")
        speaker = by_name[owner].speaker or owner
        kind = "other" if title in _COLUMN_OF else "utterances"
        rows += [
            {"_kind": kind, "_tier": _COLUMN_PREFIX + title, "speaker": speaker}
            | {"start": start, "end": end, "text": label}
            for start, end, label in tier.items
        ]
    _add_own_columns(rows, [(by_name[o].speaker or o, name, t) for o, name, t in own_columns])
    if any(tier.name.endswith(_UNTIMED) for tier in column_tiers):
        rows.sort(key=lambda row: row["start"])
    named = {"conversation": PurePosixPath(file).stem} if WHOLE_CONVERSATION in by_name else {}
    return [_replace_placeholders(row | named) for row in rows]


def _is_column_tier(tier: Tier, by_name: dict[str, Tier]) -> bool:
    owner, _, title = tier.name.rpartition(" - ")
    if title not in (*_COLUMN_OF, _UNTIMED, _START_ONLY) or owner not in by_name:
        return False
    return all(re.fullmatch(_LABELS.get(title, "(?s).*"), label) for *_, label in tier.items)


def _replace_placeholders(row: Row) -> Row:
    if row["text"] == NO_TEXT:
        row["text"] = ""
    if row["speaker"] == NOBODY:
        row["speaker"] = None
    if row["_tier"] in (_COLUMN_PREFIX + _UNTIMED, _COLUMN_PREFIX + _START_ONLY):
        row["end"] = np.nan
    if row["_tier"] == _COLUMN_PREFIX + _UNTIMED:
        row["start"] = np.nan
    return row


def restore_columns(corpus: Corpus) -> Corpus:
    """Move the tiers that stand for columns from the labels to the words and utterances."""
    utterances, words, labels = corpus.utterances.copy(deep=False), corpus.words, corpus.labels
    for title, column in _COLUMN_OF.items():
        is_column = labels["tier"] == _COLUMN_PREFIX + title
        if not is_column.any():
            continue
        marks, labels = labels[is_column], labels[~is_column]
        if column == "confidence":
            values = _match_labels(words, marks).astype("float64")
            words = words.assign(confidence=values.fillna(words.get(column, np.nan)))
        else:
            values = _match_labels(utterances, marks).replace(_AUTOMATIC, "true")
            utterances[column] = (
                values.fillna(utterances[column].astype("str")) if column in utterances else values
            )
    if "automatic_text" in utterances:
        marked = utterances["automatic_text"].astype("str").str.lower()
        utterances["automatic_text"] = marked.isin(["true", "1", "1.0", "yes"])
    return replace(corpus, utterances=utterances, words=words, labels=labels.reset_index(drop=True))


def _match_labels(table: pd.DataFrame, marks: pd.DataFrame) -> pd.Series:
    """Each row's label: the one with the same times or, if those were edited, by its midpoint."""
    spans = table[_SPAN].assign(row=table.index).drop_duplicates(_SPAN)
    exact = marks[_SPAN].merge(spans, how="left")["row"].set_axis(marks.index)
    found = exact.fillna(containing_span(marks[exact.isna()], table, _SPAN[:2]))
    found = found.dropna().drop_duplicates()
    return marks["label"][found.index].set_axis(found.astype("int64")).reindex(table.index)
