"""What transcribing and aligning a corpus will take, and how it turned out."""

import os
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from entrain_core.corpus.checks import automatic_notice, is_automatic
from entrain_core.corpus.model import Corpus
from entrain_core.speech import pretrained, word_times
from entrain_core.speech.alignment import LOW_CONFIDENCE
from entrain_core.speech.transcription import whisper_name
from entrain_core.wording import counted

# Seconds of one core in float32: per second of speech to align, and per utterance to transcribe.
# Whisper's other sizes are scaled from tiny by their encoders' size.
_ALIGNING_COST = 0.2
_TRANSCRIBING_COST = {"tiny": 0.5, "base": 1.0, "small": 3.5, "medium": 11.0}
_LARGE_COST = 22.0
_START_SECONDS = 10
_USEFUL_CORES = 4


@dataclass(frozen=True)
class Work:
    """Utterances that wait for a step, and their seconds of speech."""

    utterances: int
    seconds: float


@dataclass(frozen=True)
class State:
    """How far a corpus is: what is still to do, and how what was done turned out."""

    to_align: Work
    to_transcribe: Work
    notes: pd.Series
    words: int
    doubtful: int
    unrecognized: int


@lru_cache(4)
def state_of(corpus: Corpus) -> State:
    utterances = corpus.utterances
    notes = utterances.reindex(columns=["alignment_note"])["alignment_note"].dropna()
    confidence = corpus.words.reindex(columns=["confidence"])["confidence"].dropna()
    return State(
        to_align=_work(word_times.unaligned(corpus).drop(notes.index, errors="ignore")),
        to_transcribe=_work(word_times.untranscribed(corpus)),
        notes=notes,
        words=len(confidence),
        doubtful=int((confidence < LOW_CONFIDENCE).sum()),
        unrecognized=int((is_automatic(utterances) & (utterances["text"] == "")).sum()),
    )


def downloads(state: State, model: str, whisper: str | None) -> list[str]:
    """The models that the step needs and that are not on this computer."""
    names = [model] if state.to_align.utterances else []
    if whisper and state.to_transcribe.utterances:
        names = [whisper_name(whisper), model]
    return [name for name in names if pretrained.needs_download(name)]


def forecast(state: State, model: str, whisper: str | None) -> str:
    """The downloads and the time that the step needs, in two sentences."""
    seconds = state.to_align.seconds * _ALIGNING_COST
    if whisper and state.to_transcribe.utterances:
        seconds += state.to_transcribe.seconds * _ALIGNING_COST
        seconds += state.to_transcribe.utterances * _TRANSCRIBING_COST.get(whisper, _LARGE_COST)
    sized = [f"{name} ({_size(name)})" for name in downloads(state, model, whisper)]
    first = f"This downloads {' and '.join(sized)}, once." if sized else "No download is needed."
    cores = min(os.cpu_count() or 1, _USEFUL_CORES)
    return (
        f"{first} It takes roughly {_duration(_START_SECONDS + seconds / cores)} on this computer."
    )


def announcement(corpus: Corpus, model: str, whisper: str | None) -> str:
    """What ``entrain align`` says before it starts."""
    state = state_of(corpus)
    if state.to_align.utterances or (whisper and state.to_transcribe.utterances):
        return forecast(state, model, whisper)
    if state.to_transcribe.utterances:
        return "There is no text, so only the times of speech are written. --transcribe adds text."
    return "There is nothing new to align. --redo replaces the word times that there are."


def report(corpus: Corpus) -> list[str]:
    """What ``entrain align`` says at the end: the outcome, and a line for each kind of failure."""
    state = state_of(corpus)
    lines = [f"  {count:,}: {note}" for note, count in state.notes.value_counts().items()]
    return list(filter(None, [outcome(state), *lines, automatic_notice(corpus)]))


def outcome(state: State) -> str:
    """What was aligned and what was not, in a sentence or two; empty if nothing was tried."""
    if not (state.words or len(state.notes) or state.unrecognized):
        return ""
    sentence = f"Timed {counted(state.words, 'word')} automatically, {state.doubtful:,} with doubt."
    if len(state.notes):
        sentence += f" {counted(len(state.notes), 'utterance')} could not be aligned."
    if state.unrecognized:
        sentence += f" Whisper recognized no words in {counted(state.unrecognized, 'utterance')}."
    return sentence


def failures(corpus: Corpus) -> pd.DataFrame:
    """The utterances that could not be aligned, each with the reason."""
    shown = ["conversation", "speaker", "start", "end", "text"]
    notes = state_of(corpus).notes
    return corpus.utterances.loc[notes.index, shown].assign(reason=notes).rename(columns=str.title)


def _work(rows: pd.DataFrame) -> Work:
    return Work(len(rows), float((rows["end"] - rows["start"]).clip(lower=0).sum()))


def _size(name: str) -> str:
    megabytes = pretrained.megabytes(name)
    return f"{megabytes:,} MB" if megabytes else "see its page on Hugging Face for the size"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"
