"""From the readers' rows to validated utterances, words and labels."""

import numpy as np
import pandas as pd
import pyarrow as pa

from entrain_core import limits
from entrain_core.corpus.marks import brackets_hold_speech, strip_marks
from entrain_core.corpus.words import WORD_EDGES
from entrain_core.formats.column_names import NAMES
from entrain_core.formats.import_report import ImportReport
from entrain_core.formats.names import unify_headers
from entrain_core.formats.quotes import without_quotes
from entrain_core.formats.rows import DATED_SECONDS, SILENCES, Row
from entrain_core.wording import counted, some

_TEXTS = ("_file", "_kind", "_tier", "_track", "_media", "conversation", "speaker", "text")
_NUMBERS = ("_id", "_line", "_offset", "start", "end")
_MAX_SECONDS = 1e10

_BRACKETS = _COMMENTS, _SPEECH = "comments and noises", "overlapping speech"


def concat_rows(parts: list[pd.DataFrame], report: ImportReport) -> pd.DataFrame:
    """All readers' rows in one table, without the files that have an invalid row."""
    parts = [part for part in parts if len(part)] or [pd.DataFrame()]
    if len(parts) > 1:
        headings = unify_headers(parts, fixed=NAMES)
        parts = [part.rename(columns=headings) for part in parts]
    rows = pd.concat(parts, ignore_index=True)
    blanks = {
        "str": pd.Series(pa.nulls(len(rows), pa.large_string()), rows.index, dtype="str"),
        "float64": pd.Series(np.nan, rows.index),
    }
    for names, dtype in (((*_TEXTS, "dialogue_act"), "str"), (_NUMBERS, "float64")):
        rows = rows.assign(
            **{n: rows[n].astype(dtype) if n in rows else blanks[dtype] for n in names}
        )
    rows["text"] = rows["text"].fillna("")
    if rows["_kind"].count():
        rows["_kind"] = rows["_kind"].mask(rows["_kind"] == "utterances")
    rows = _without_bad_times(rows, report)
    is_long = rows["text"].str.len() > limits.UTTERANCE_CHARACTERS
    for row in rows[is_long].drop_duplicates("_file").to_dict("records") if is_long.any() else ():
        found = f"This utterance has over {limits.UTTERANCE_CHARACTERS:,} characters, the limit"
        report.refuse(row["_file"], found, "Correct it.", _place(row))
    return rows[~rows["_file"].isin(report.problems)] if report.problems else rows


def _place(row: Row) -> str:
    return f"line {row['_line']:.0f}" if row["_line"] > 0 else f"at {row['text'][:30]!r}"


def _without_bad_times(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """Take impossible times from their rows, with a warning. A file full of them is refused."""
    is_huge = (rows["start"].abs() > _MAX_SECONDS) | (rows["end"].abs() > _MAX_SECONDS)
    is_impossible = is_huge | (rows["end"] < rows["start"])
    is_bad = is_impossible | (rows["_bad_time"].notna() if "_bad_time" in rows else False)
    if not is_bad.any():
        return rows

    def described(row: Row) -> str:
        if isinstance(row.get("_bad_time"), str):
            return f"{row['_bad_time']!r:.40} is no time"
        return f"the time from {row['start']:g} to {row['end']:g} s is impossible"

    by_file = is_bad.groupby(rows["_file"])
    is_spoilt = by_file.mean() > 0.5
    examples = []
    for row in rows[is_bad].drop_duplicates("_file").to_dict("records"):
        if is_spoilt[row["_file"]]:
            found = f"Most times here can't be right: {described(row)}"
            remedy = "Check which columns hold the start, the end and the duration."
            report.refuse(row["_file"], found, remedy, _place(row))
        examples.append(f"{row['_file']}, {_place(row)}: {described(row)}")
    more = " and others" if len(examples) > 3 else ""
    report.note(
        f"Kept as text, without the faulty time: {counted(is_bad.sum(), 'row')} "
        f"({'; '.join(examples[:3])}{more}).",
        warning=True,
    )
    start = rows["start"].mask(rows["start"].abs() > _MAX_SECONDS)
    return rows.assign(start=start, end=rows["end"].mask(is_impossible | start.isna() & is_bad))


def assemble(rows: pd.DataFrame, report: ImportReport) -> tuple[pd.DataFrame, ...]:
    """Utterances, words and labels, as :func:`build_corpus` takes them."""
    if rows["start"].max() > DATED_SECONDS:
        origin = rows["start"].groupby(rows["conversation"]).transform("min")
        origin = origin.where(origin > DATED_SECONDS, 0)
        rows = rows.assign(**{name: (rows[name] - origin).round(6) for name in ("start", "end")})
    rows = _without_silences(without_quotes(rows, report), report)
    is_utterance, is_word = rows["_kind"].isna(), rows["_kind"] == "words"
    utterances = (rows if is_utterance.all() else rows[is_utterance]).reset_index(drop=True)
    words, labels = (
        rows.iloc[np.flatnonzero(kind)] for kind in (is_word, ~is_utterance & ~is_word)
    )
    if len(words):
        utterances, words = _with_words(
            utterances, words[~words["text"].str.strip().isin(SILENCES)], report
        )
    utterances["spoken"] = _spoken(utterances, report)
    if len(labels):
        utterances, labels = _with_labels(utterances, labels)
    timed = words.reindex(columns=["conversation", "speaker", "utterance", "start", "end", "word"])
    if "_confidence" in words and words["_confidence"].notna().any():
        timed["confidence"] = pd.to_numeric(words["_confidence"], errors="coerce")
    return (
        utterances,
        timed,
        labels[["conversation", "speaker", "_tier", "_kind", "start", "end", "text"]].rename(
            columns={"_tier": "tier", "_kind": "kind", "text": "label"}
        ),
    )


def _without_silences(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """The rows without the timed utterances whose label, such as "sil", marks a pause."""
    is_pause = (
        rows["text"].isin(filter(None, SILENCES)) & rows["_kind"].isna() & rows["end"].notna()
    )
    for file, count in rows["_file"][is_pause].value_counts(sort=False).items():
        report.tally(str(file), count, "interval", "left out {} labelled as silence.")
    return rows[~is_pause] if is_pause.any() else rows


def _spoken(utterances: pd.DataFrame, report: ImportReport) -> pd.Series:
    """The texts without transcription marks. A sample decides what square brackets mean."""
    # Runs of 100 utterances from all over the corpus: overlaps show in neighbours.
    runs = np.arange(len(utterances)) // 100
    sample = utterances["text"][runs % (len(utterances) // 5000 + 1) == 0].str.slice(0, 1000)
    overlap = False
    if report.reading.marks or sample.str.contains("[", regex=False).any():
        in_order = utterances.loc[sample.index, ["conversation", "start"]]
        sample = sample[in_order.sort_values(["conversation", "start"], kind="stable").index]
        guess = _SPEECH if brackets_hold_speech(sample) else _COMMENTS
        overlap = report.choose("marks", "square brackets", guess, _BRACKETS) == _SPEECH
    return strip_marks(utterances["text"], overlap_brackets=overlap)


def containing_span(items: pd.DataFrame, spans: pd.DataFrame, by: list[str]) -> pd.Series:
    """For each item, the index of the span that contains its midpoint and matches on ``by``.

    If several do, it is the one that began last; if none does, NaN.
    """
    found = pd.Series(np.nan, items.index)
    middles = (items["start"] + items["end"].fillna(items["start"])) / 2
    left = items[by].assign(time=middles, item=items.index).dropna(subset="time")
    right = spans[[*by, "start", "end"]].assign(span=spans.index).dropna(subset=["start", "end"])
    if left.empty or right.empty:
        return found
    blank = dict.fromkeys(by, "")
    left, right = left.fillna(blank).sort_values("time"), right.fillna(blank)
    right = right.sort_values("start", kind="stable")
    # A short span may lie inside a long one, which also contains the times after it.
    lasting = right[right["end"] >= right.groupby(by)["end"].cummax()]
    for candidates in (lasting, right) if len(lasting) < len(right) else (right,):
        pairs = pd.merge_asof(left, candidates, left_on="time", right_on="start", by=by)
        inside = pairs[pairs["time"] <= pairs["end"]]
        found.loc[inside["item"]] = inside["span"].to_numpy()
    return found


def _utterance_of(items: pd.DataFrame, utterances: pd.DataFrame) -> pd.Series:
    """The utterance of each word or label: by id, or else by time within its speaker or track."""
    owner = pd.Series(np.nan, items.index)
    has_id, named = items["_id"].notna(), items["speaker"].notna() & items["_track"].isna()
    if has_id.any():
        keys = ["_file", "_id"]
        numbered = utterances[keys].dropna().assign(owner=lambda table: table.index)
        owner[has_id] = items.loc[has_id, keys].merge(numbered, how="left")["owner"].to_numpy()
    for chosen, by in ((~has_id & named, "speaker"), (~has_id & ~named, "_track")):
        if chosen.any():
            owner[chosen] = containing_span(items[chosen], utterances, ["conversation", by])
    return owner


def _with_words(
    utterances: pd.DataFrame, words: pd.DataFrame, report: ImportReport
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Assign words to utterances, or form new ones. An utterance with no text takes its words'."""
    words = words.assign(
        utterance=_utterance_of(words, utterances),
        word=strip_marks(words["text"]).str.strip(WORD_EDGES),
    )
    unassigned = words[words["utterance"].isna() & (words["word"] != "")]
    if len(unassigned):
        outside = unassigned[unassigned["conversation"].isin(utterances["conversation"].unique())]
        if len(outside):
            report.note(
                f"{counted(len(outside), 'word')} outside any utterance, in "
                f"{some(outside['conversation'])}, became utterances of their own."
            )
        number = _number_runs(unassigned, report.reading.pause)
        words.loc[number.index, "utterance"] = number + len(utterances)
        made = unassigned.groupby(number).first().drop(columns=["utterance", "word"])
        made = made.assign(text="", start=unassigned["start"].groupby(number).min())
        made["end"] = unassigned["end"].groupby(number).max()
        utterances = pd.concat([utterances, made], ignore_index=True)

    words = words.dropna(subset="utterance").astype({"utterance": "int64"})
    blank = words[(utterances["text"] == "").to_numpy()[words["utterance"]]]
    texts: dict[int, list[str]] = {}
    blank = blank.sort_values("start", kind="stable")
    for utterance, text in zip(blank["utterance"].tolist(), blank["text"].tolist(), strict=True):
        texts.setdefault(utterance, []).append(text.strip())
    if texts:
        utterances.loc[list(texts), "text"] = [" ".join(parts) for parts in texts.values()]
    words["speaker"] = utterances["speaker"].array.take(words["utterance"].to_numpy())
    return utterances, words[(words["word"] != "") & (words["end"] > words["start"])]


def _number_runs(words: pd.DataFrame, pause: float) -> pd.Series:
    """Number the runs of one speaker's words. A run ends at a new id or, with no ids, a pause."""
    speaker_id = words.groupby(
        ["conversation", "speaker", "_track"], dropna=False, sort=False
    ).ngroup()
    block = (speaker_id != speaker_id.shift()).cumsum()
    ordered = words.assign(speaker_id=speaker_id, block=block)
    ordered = ordered.sort_values(["speaker_id", "_id", "start"], kind="stable")
    gap = (ordered["start"] - ordered["end"].shift()).round(6)
    gap = gap.where(
        (ordered["end"] > ordered["start"]).groupby(ordered["speaker_id"]).transform("any")
    )
    by_time = (gap >= pause).where(gap.notna(), ordered["block"].diff() != 0)
    new = by_time.where(ordered["_id"].isna(), ordered["_id"].diff() != 0)
    number = (new | (ordered["speaker_id"].diff() != 0)).cumsum().reindex(words.index)
    return pd.Series(pd.factorize(number)[0], words.index)


def _with_labels(
    utterances: pd.DataFrame, labels: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Assign labels to speakers, and fill ``dialogue_act`` from a tier of acts."""
    owner = _utterance_of(labels, utterances)
    speakers = utterances.groupby("conversation")["speaker"]
    only_speaker = (
        labels["conversation"].map(speakers.first()[speakers.nunique() == 1]).astype("str")
    )
    speaking = owner.map(utterances["speaker"]).astype("str")
    labels = labels.assign(speaker=labels["speaker"].fillna(speaking).fillna(only_speaker))
    acts = labels[labels["_kind"] == "acts"]
    if acts.empty:
        return utterances, labels
    inside = owner[acts.index].dropna().drop_duplicates()
    act = containing_span(utterances, acts, ["conversation", "speaker"])
    act = act.fillna(pd.Series(inside.index, inside.to_numpy(dtype=int), dtype=float))
    utterances["dialogue_act"] = utterances["dialogue_act"].fillna(
        act.map(acts["text"]).astype("str")
    )
    # Keep the tier if it has acts that the column doesn't.
    return utterances, labels.drop(acts.index) if acts.index.isin(act).all() else labels
