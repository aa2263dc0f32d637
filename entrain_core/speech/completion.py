"""Giving a corpus the text and word times that it lacks."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from entrain_core.corpus import needs
from entrain_core.corpus.function_words import english_groups
from entrain_core.corpus.model import Corpus
from entrain_core.corpus.words import tokenize
from entrain_core.digest import digest
from entrain_core.errors import InputError
from entrain_core.options import Progress, silent
from entrain_core.speech import pretrained, word_times
from entrain_core.speech.alignment import (
    ENGLISH_MODEL,
    AlignedWords,
    SpokenUtterance,
    align,
)
from entrain_core.speech.audio import Recording
from entrain_core.speech.ctc import CtcModel
from entrain_core.speech.transcription import Whisper, stretches, whisper_name
from entrain_core.speech.word_times import WordTimeStore, keys_of

NOT_ENGLISH = "The text doesn't read as English. Choose an alignment model for its language."
_WORDS_TO_TELL_LANGUAGE = 30
_SECONDS_PER_STEP = 120


@dataclass(frozen=True)
class Request:
    """What the user asked for.

    Attributes:
        model: The CTC model: a Hugging Face name or a folder.
        whisper: A size of Whisper, or a name or a folder. None transcribes nothing.
        language: A code such as "de". None has it recognized.
        download: Whether models that are not on this computer may be fetched.
    """

    model: str = ENGLISH_MODEL
    whisper: str | None = None
    language: str | None = None
    download: bool = False


def prepared(corpus: Corpus, source: Path | None, *, redo: bool = False) -> Corpus:
    """Check that a corpus can be aligned. ``redo`` drops its word times where they can be made."""
    if corpus.speakers.empty or not needs.TIMES.met(corpus):
        raise InputError(
            "The transcript doesn't say who speaks from when to when",
            "Add a speaker, a start and an end to each utterance. Or bring the recordings with an "
            "RTTM, or with WhisperX's JSON with speakers.",
            source,
        )
    if lacks := needs.lacking(corpus, [needs.AUDIO]):
        raise InputError("The words can't be timed", lacks, source)
    if not redo:
        return corpus
    wordless = replace(corpus, words=corpus.words[:0])
    kept = ~corpus.words["utterance"].isin(word_times.unaligned(wordless).index)
    utterances = corpus.utterances.drop(columns="alignment_note", errors="ignore")
    return replace(corpus, utterances=utterances, words=corpus.words[kept].reset_index(drop=True))


def complete(
    corpus: Corpus, store: WordTimeStore, request: Request, progress: Progress = silent
) -> Corpus:
    """Transcribe if asked, then align. What the store holds from the same models is reused."""
    if request.whisper and not word_times.untranscribed(corpus).empty:
        # A fault in either model should show now, and not after an hour of transcription.
        for name in (request.model, whisper_name(request.whisper)):
            pretrained.locate(name, download=request.download, progress=progress)
        _transcribe(corpus, store, request, _part(progress, 0, 0.8))
        corpus, progress = word_times.with_texts(corpus, store), _part(progress, 0.8, 1)
    _align(corpus, store, request, progress)
    return word_times.with_words(corpus, store)


def _transcribe(corpus: Corpus, store: WordTimeStore, request: Request, progress: Progress) -> None:
    folder = pretrained.locate(whisper_name(request.whisper or ""))
    model_key = _model_key(folder, request)
    stored = store.get("text", model_key)
    whisper = cache(lambda: Whisper(folder))
    units = word_times.untranscribed(corpus)
    done = 0
    for _, rows in units.assign(key=keys_of(units)).groupby("conversation", sort=False):
        groups = [group for _, group in rows.groupby(stretches(rows))]
        waiting = [group for group in groups if not all(key in stored for key in group["key"])]
        done += len(rows) - sum(map(len, waiting))
        if not waiting:
            continue
        progress("Transcribing", done / len(units))
        with _opened(rows) as recordings:
            speech = {
                first.key: (recordings[first.speaker], first.start, group["end"].iloc[-1])
                for group in groups
                for first in group[:1].itertuples()
            }
            language = whisper().language(request.language, list(speech.values()))
            for group in waiting:
                head, *joined = group["key"]
                entry = [whisper().transcribe(speech[head], language), speech[head][2]]
                store.put("text", model_key, {head: entry} | {key: [None, None] for key in joined})
                done += len(group)
                progress("Transcribing", done / len(units))


def _align(corpus: Corpus, store: WordTimeStore, request: Request, progress: Progress) -> None:
    waiting = word_times.unaligned(corpus)
    if waiting.empty:
        return
    waiting = waiting.assign(key=keys_of(waiting), english=_english(corpus, request)[waiting.index])
    suited = waiting["english"] | (request.model != ENGLISH_MODEL)
    if not suited.any() and not request.whisper:
        raise InputError(
            "The text doesn't read as English, which is all that the default alignment model knows",
            "Name a wav2vec2 CTC model for its language. If it is English, set the language to en.",
        )
    folder = pretrained.locate(request.model, download=request.download, progress=progress)
    model_key = _model_key(folder, request)
    refusal = asdict(AlignedWords(note=NOT_ENGLISH))
    store.put("words", model_key, dict.fromkeys(waiting["key"][~suited], refusal))
    stored = store.get("words", model_key)
    model = cache(lambda: CtcModel(folder))
    done = int((~suited).sum())
    for rows in _steps(waiting[suited]):
        progress("Aligning words", done / len(waiting))
        done += len(rows)
        missing = rows[[key not in stored for key in rows["key"]]]
        if missing.empty:
            continue
        with _opened(missing) as recordings:
            transcripts = [
                SpokenUtterance(
                    recordings[row.speaker], row.start, row.end, row.spoken, row.english
                )
                for row in missing.itertuples()
            ]
            results = map(asdict, align(model(), transcripts))
        store.put("words", model_key, dict(zip(missing["key"], results, strict=True)))


def _english(corpus: Corpus, request: Request) -> np.ndarray:
    """For each utterance, whether its conversation is in English."""
    tokens = tokenize(corpus.utterances["spoken"])
    conversation = corpus.utterances["conversation"].factorize()[0]
    if not request.language and tokens.lengths.sum() < _WORDS_TO_TELL_LANGUAGE:
        return np.full(len(conversation), request.model == ENGLISH_MODEL)
    return english_groups(tokens, conversation, request.language)[conversation]


def _steps(utterances: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A conversation at a time, by length: utterances of one length can share a batch."""
    for _, rows in utterances.groupby("conversation", sort=False):
        seconds = (rows["end"] - rows["start"]).clip(lower=0).sort_values(kind="stable")
        for _, step in seconds.groupby(seconds.cumsum() // _SECONDS_PER_STEP):
            yield rows.loc[step.index.sort_values()]


@contextmanager
def _opened(rows: pd.DataFrame) -> Iterator[dict[str, Recording]]:
    """Each speaker's recording in one conversation."""
    with ExitStack() as stack:
        speakers = rows.drop_duplicates("speaker").itertuples()
        yield {row.speaker: stack.enter_context(Recording.of(row)) for row in speakers}


def _model_key(folder: Path, request: Request) -> str:
    return digest(folder, request.language)


def _part(progress: Progress, low: float, high: float) -> Progress:
    return lambda message, fraction, /, **details: progress(message, low + fraction * (high - low))
