"""Checks and notices on what in a corpus would spoil or qualify its results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from entrain_core.corpus.model import Corpus, with_shared_microphone
from entrain_core.wording import counted, some

# Characters per second. Speech runs at about 15.
_MIN_RATE, _MAX_RATE = 0.5, 100
_LONG_UTTERANCE_SECONDS = 300


@dataclass(frozen=True)
class Finding:
    """A message about the corpus. A ``warning`` may spoil results; the others only inform."""

    message: str
    warning: bool = False


def summary(corpus: Corpus) -> str:
    """The size of a corpus, in a sentence."""
    sizes = {
        "conversation": len(corpus.conversations),
        "team": corpus.conversations["team"].nunique(),
        "speaker": corpus.speakers["person"].nunique(),
        "utterance": len(corpus.utterances),
        "timed word": len(corpus.words),
        "recording": corpus.recordings["path"].nunique(),
    }
    *others, last = (counted(size, noun) for noun, size in sizes.items() if size)
    return f"{', '.join(others)} and {last}."


def check_corpus(corpus: Corpus) -> list[Finding]:
    """Findings on automatic text, speakers, encoding, times and microphones."""
    notice = automatic_notice(corpus)
    automatic = [Finding(notice, warning=True)] if notice else []
    return [
        *automatic,
        *_check_speakers(corpus),
        *_check_encoding(corpus.utterances),
        *_check_times(corpus.utterances),
        *_check_microphones(corpus),
    ]


def _report_rows(
    rows: pd.DataFrame, what: str, remedy: str, warning: bool = True
) -> Iterator[Finding]:
    """A finding that counts the utterances and names their conversations, if there are any."""
    if len(rows):
        where = some(rows["conversation"].unique())
        yield Finding(f"{counted(len(rows), 'utterance')} {what}, in {where}. {remedy}", warning)


def _check_speakers(corpus: Corpus) -> Iterator[Finding]:
    utterances, names = corpus.utterances, corpus.conversations["conversation"]
    alone = names[names.map(corpus.speakers["conversation"].value_counts()).fillna(0) < 2]
    if len(alone):
        yield Finding(
            f"Fewer than two speakers are named in {some(alone)}, so entrainment can't be measured "
            "there. Add the partner's transcript, or correct who speaks.",
            warning=True,
        )
    yield from _report_rows(
        utterances[utterances["speaker"].isna()],
        "with no speaker",
        "These are kept, and count as nobody's.",
    )
    yield from _report_rows(
        utterances[(utterances["spoken"] == "") & (utterances["text"] != "")],
        "with transcription marks only",
        "These are kept, and add no words.",
        warning=False,
    )


def _check_encoding(utterances: pd.DataFrame) -> Iterator[Finding]:
    yield from _report_rows(
        utterances[utterances["text"].str.contains("[ÃÂ][\xa0-\xbf]|â€|[À-ÿ]{5}|\ufffd")],
        "with garbled letters",
        "Save the files as UTF-8, or set their text encoding.",
    )


def _check_times(utterances: pd.DataFrame) -> Iterator[Finding]:
    timed = utterances["start"].notna().groupby(utterances["conversation"]).transform("any")
    yield from _report_rows(
        utterances[timed & utterances["start"].isna()],
        "with no time among timed ones",
        "These keep their place in the order, and their sound is not measured.",
    )
    duration = utterances["end"] - utterances["start"]
    yield from _report_rows(
        utterances[duration > _LONG_UTTERANCE_SECONDS], "of over five minutes", "Check the times."
    )
    rate = (utterances["spoken"].str.len() / duration).where(
        (utterances["spoken"] != "") & (duration > 0)
    )
    median_rate = rate.groupby(utterances["conversation"], sort=False).median().dropna()
    outliers = median_rate[~median_rate.between(_MIN_RATE, _MAX_RATE)]
    if len(outliers):
        yield Finding(
            f"Speech is implausibly fast or slow in {some(outliers.index)}. Check the time unit.",
            warning=True,
        )
    earlier_end = (
        utterances["end"].groupby([utterances["conversation"], utterances["speaker"]]).shift()
    )
    overlaps = utterances["start"] + duration / 2 < earlier_end
    often = overlaps.groupby(utterances["conversation"]).transform("mean") > 0.1
    yield from _report_rows(
        utterances[overlaps & often],
        "overlapping the same speaker's last one",
        "Check that two conversations, or two speakers, don't share a name.",
    )


def _check_microphones(corpus: Corpus) -> Iterator[Finding]:
    recorded = corpus.recordings.dropna(subset="path")
    if recorded.empty:
        return
    pairs = corpus.speakers.merge(recorded, "left", ["conversation", "speaker"], suffixes=("_", ""))
    unrecorded = pairs[pairs["path"].isna()]
    if len(unrecorded):
        names = some(unrecorded["speaker"] + " in " + unrecorded["conversation"])
        yield Finding(
            f"No recording was found for {names}. Name each recording like its transcript.",
            warning=True,
        )
    if len(mixed := with_shared_microphone(corpus)):
        yield Finding(
            f"Speakers share a microphone in {some(mixed)}. "
            "Where they overlap, their voices are not measured."
        )


def is_automatic(utterances: pd.DataFrame) -> pd.Series:
    """Each utterance's ``automatic_text``; False if there is no such column."""
    if "automatic_text" not in utterances:
        return pd.Series(False, index=utterances.index)
    return utterances["automatic_text"].isin([True])


@lru_cache(4)
def automatic_notice(corpus: Corpus) -> str:
    """A warning if any text is automatic; else empty."""
    count, total = int(is_automatic(corpus.utterances).sum()), len(corpus.utterances)
    if not count:
        return ""
    share = "All text" if count == total else f"The text of {count:,} of {total:,} utterances"
    return f"{share} is automatic, from speech recognition. Results on words carry its mistakes."


def with_automatic_mark(table: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    """The results with a column ``automatic_text``, if any are based on such text."""
    if "automatic_text" in table or not automatic_notice(corpus):
        return table
    if "conversation" not in table:
        return table.assign(automatic_text=True)
    marked = corpus.utterances["conversation"][is_automatic(corpus.utterances)]
    return table.assign(automatic_text=table["conversation"].isin(marked.unique()))


def synthetic_notice(corpus: Corpus) -> str:
    """A warning if the conversations' column ``synthetic`` marks any; else empty."""
    marks = corpus.conversations.get("synthetic", pd.Series(dtype="str")).astype("str")
    count = marks.str.strip().str.casefold().isin(["yes", "y", "true", "1", "1.0"]).sum()
    if not count:
        return ""
    share = "All" if count == len(marks) else f"{count:,} of the {len(marks):,}"
    return f"{share} conversations are synthetic: their results say nothing about real people."
