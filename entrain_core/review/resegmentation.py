"""Utterances that reviewers split, merged, added or removed.

These decisions renumber the utterances. So they apply to the imported corpus first, and the machine
and all other decisions work on the result.
"""

from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.corpus.turns import THREAD_COLUMNS
from entrain_core.corpus.words import words_of
from entrain_core.review.corrections import Lapsed, retime_words, spoken_text
from entrain_core.review.decisions import Decision, Span, overlap

Row = dict[str, Any]
# The user's columns that have an entry for each word, in any letter case.
PER_WORD_COLUMNS = ("pos", "lemmas", "lemma")


class Resegmented(NamedTuple):
    """``lapsed`` says by id why any of the decisions doesn't apply."""

    corpus: Corpus
    lapsed: dict[str, str]


@lru_cache(6)
def resegmented(imported: Corpus, decisions: tuple[Decision, ...]) -> Resegmented:
    """The corpus after these decisions of the action "resegment", in the given order."""
    utterances, words, lapsed = imported.utterances, imported.words, dict[str, str]()
    if not decisions:
        return Resegmented(imported, lapsed)
    is_touched = utterances["conversation"].isin({each.conversation for each in decisions})
    has_words = words["utterance"].isin(utterances.index[is_touched])
    timed: dict[int, list[Row]] = {}
    for word in words[has_words].to_dict("records"):
        timed.setdefault(word["utterance"], []).append(word)
    conversations: dict[str, list[Row]] = {}
    for number, row in utterances[is_touched].to_dict("index").items():
        conversations.setdefault(row["conversation"], []).append(
            row | {"_words": timed.get(number, [])}
        )
    for decision in decisions:
        try:
            rows = conversations.get(decision.conversation, [])
            conversations[decision.conversation] = _applied(rows, decision)
        except Lapsed as reason:
            lapsed[decision.id] = str(reason)

    rows = [row for own in conversations.values() for row in own]
    numbered = dict(zip(count(len(utterances)), rows, strict=False))
    new = pd.DataFrame(rows, list(numbered), utterances.columns)
    merged = pd.concat([utterances[~is_touched], _typed(new, utterances)])
    rank = pd.Index(imported.conversations["conversation"]).get_indexer(merged["conversation"])
    merged = merged.take(np.argsort(rank, kind="stable"))
    rows = [word | {"utterance": n} for n, row in numbered.items() for word in row["_words"]]
    words = pd.concat([words[~has_words], _typed(pd.DataFrame(rows, columns=words.columns), words)])
    words["utterance"] = merged.index.get_indexer(words["utterance"])
    corpus = replace(
        imported,
        speakers=imported.speakers.merge(merged[["conversation", "speaker"]].drop_duplicates()),
        utterances=merged.reset_index(drop=True),
        words=words.sort_values("utterance", kind="stable", ignore_index=True),
    )
    return Resegmented(corpus, lapsed)


def _typed(new: pd.DataFrame, like: pd.DataFrame) -> pd.DataFrame:
    """With the types of ``like``. A missing flag is False, and missing integers become floats."""
    flags = like.select_dtypes(bool).columns
    new = new.fillna(dict.fromkeys(flags, False))
    gaps = [name for name in like.select_dtypes("integer") if new[name].hasnans]
    return new.astype(like.dtypes.to_dict() | dict.fromkeys(gaps, "float64"))


def _applied(rows: list[Row], decision: Decision) -> list[Row]:
    """One conversation's utterances, with a speaker's in a stretch replaced by the parts."""
    speakers = [row["speaker"] if pd.notna(row["speaker"]) else "" for row in rows]
    if decision.value not in speakers:
        raise Lapsed("The corpus no longer has this conversation or this speaker.")
    is_old = [
        speaker == decision.speaker and _holds(decision.span, Span(row["start"], row["end"]))
        for speaker, row in zip(speakers, rows, strict=True)
    ]
    old = [row for row, chosen in zip(rows, is_old, strict=True) if chosen]
    if (str(len(old)), " ".join(row["text"] for row in old)) != (decision.among, decision.was):
        raise Lapsed("The speaker now has other utterances in this stretch.")
    kept = [row for row, chosen in zip(rows, is_old, strict=True) if not chosen]
    new = [_utterance(part, old, decision) for part in decision.parts]
    for part in new:
        later = (n for n, row in enumerate(kept) if row["start"] > part["start"])
        kept.insert(next(later, len(kept)), part)
    if not kept:
        raise Lapsed("It would leave the conversation empty. Remove that on the Corpus page.")
    if old and new:
        _relink_replies(kept, old, new)
    return kept


def _relink_replies(rows: list[Row], old: list[Row], new: list[Row]) -> None:
    """Keep a conversation's threads whole, now that ``new`` stand among its rows for ``old``.

    A merged utterance replies to the first earlier message that any of its parts replied to, and
    gets the replies to all of them.
    """
    names = {str(name).casefold(): name for name in old[0]}
    columns = [name for name in THREAD_COLUMNS if name in names]
    id_column = next((names[name] for name in columns if not name.startswith("reply")), None)
    target_column = next((names[name] for name in columns if name.startswith("reply")), None)
    if not (id_column and target_column):
        return

    def key(row: Row, column: str) -> str:
        """As in ``find_turns``: a column of whole numbers with gaps is read as floats."""
        return str(row[column]).strip().removesuffix(".0") if pd.notna(row.get(column)) else ""

    for part in new:
        merged = [row for row in old if max(new, key=lambda each: _shared(each, row)) is part]
        if len(merged) > 1:
            earlier = {key(row, id_column) for row in rows if row["start"] < part["start"]} - {""}
            first = next((row for row in merged if key(row, target_column) in earlier), merged[0])
            part[target_column] = first[target_column]
        for row in merged:
            if not key(part, id_column):
                part[id_column] = row.get(id_column)
            gone = key(row, id_column)
            if gone and all(key(each, id_column) != gone for each in rows):
                for reply in (each for each in rows if key(each, target_column) == gone):
                    reply[target_column] = part[id_column]


def _shared(one: Row, other: Row) -> float:
    return overlap(Span(one["start"], one["end"]), Span(other["start"], other["end"]))


def _holds(stretch: Span, span: Span) -> bool:
    return stretch.start <= (span.start + span.end) / 2 <= stretch.end


def _utterance(part: Span, old: list[Row], decision: Decision) -> Row:
    """A part takes the nearest words, and the further columns of the utterances it replaces."""
    who = {"conversation": decision.conversation, "speaker": decision.value or None}
    parent = max(old, key=lambda row: overlap(part, Span(row["start"], row["end"])), default={})
    spoken = spoken_text(part.text, parent.get("text", ""), parent.get("spoken", ""))
    own = {
        span: word
        for row in old
        for word in row["_words"]
        for span in [Span(word["start"], word["end"], None, word["word"])]
        if span.start <= span.end and max(decision.parts, key=lambda p: overlap(p, span)) == part
    }
    words = [
        own.get(span, {}) | who | {"start": span.start, "end": span.end, "word": span.text}
        for span in retime_words(list(own), words_of(spoken))
    ]
    fields = {"start": part.start, "end": part.end, "text": part.text, "spoken": spoken}
    further = parent.keys() - {*who, *fields, "_words"}
    inherited = {name: _inherited(name, part, parent, old, decision) for name in further}
    return inherited | who | fields | {"_words": words}


def _inherited(name: str, part: Span, parent: Row, old: list[Row], decision: Decision) -> Any:
    """A part's value in a column. The ``parent`` is the old utterance that it overlaps most.

    Labels, whole numbers and ids are the parent's. Measurements are averaged, weighted by overlap.
    Tags and lemmas are dealt out in proportion to the parts' words.
    """
    column, known = str(name).casefold(), [row for row in old if pd.notna(row[name])]
    if column in PER_WORD_COLUMNS and known and isinstance(known[0][name], str):
        tags = " ".join(row[name] for row in known).split()
        texts = (spoken_text(p.text, parent["text"], parent["spoken"]) for p in decision.parts)
        ends = np.cumsum([0, *(len(words_of(text)) for text in texts)])
        at = decision.parts.index(part)
        low, high = (round(len(tags) * end / max(ends[-1], 1)) for end in ends[at : at + 2])
        return " ".join(tags[low:high])
    seconds = [max(overlap(part, Span(row["start"], row["end"])), 0) for row in known]
    values = [row[name] for row in known]
    is_measured = isinstance(parent[name], float) and column not in THREAD_COLUMNS
    if is_measured and any(seconds) and all(isinstance(each, float) for each in values):
        return float(np.average(values, weights=np.divide(seconds, sum(seconds))))
    return parent[name]
