"""Time a script, with entrainment planted in intonation, pitch, level and pace."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random

import numpy as np

from entrain_core.intonation.lexicon import is_content_word
from scripts.demo.game import Line
from scripts.demo.melody import Tune, choose_tune
from scripts.demo.voices import Phrase, phrases, speak

PAIRING_WINDOW = 60.0
# For how many chunks a tune lasts at most, and for how many turns a manner. The second is odd, so
# that the speakers take turns to start anew.
TUNE_CHAIN, MANNER_CHAIN = 3, 5
# Standard deviations from turn to turn: semitones, decibels, and the log of the duration.
PITCH_SPREAD, LEVEL_SPREAD, PACE_SPREAD = 1.3, 2.5, 0.1


@dataclass(frozen=True)
class Person:
    """A synthetic speaker: a Piper voice with its own formant ratio, pitch (Hz) and duration."""

    code: str
    voice: str
    formant_ratio: float
    pitch: float
    duration_ratio: float


@dataclass(frozen=True)
class Chunk:
    """A line as performed. ``onsets`` are where each phrase's sound begins, in seconds."""

    line: Line
    phrases: list[Phrase]
    content: list[list[bool]]
    onsets: list[float]
    stretch: float
    semitones: float
    decibels: float
    tune: Tune

    @property
    def word_times(self) -> np.ndarray:
        """Start and end of every word, on the conversation's clock."""
        placed = zip(self.onsets, self.phrases, strict=True)
        return np.vstack([at + phrase.times[:, [0, 2]] * self.stretch for at, phrase in placed])

    @property
    def start(self) -> float:
        """When the first word starts."""
        return float(self.word_times[0, 0])

    @property
    def end(self) -> float:
        """When the last word ends."""
        return float(self.word_times[-1, 1])


def perform(
    script: list[Line], people: dict[str, Person], strength: float, rng: Random, cache: Path
) -> list[Chunk]:
    """Time and voice a script.

    ``strength`` is the probability that a chunk copies the tune of the chunk it is paired with,
    and the correlation of a turn's pitch, level and pace with those of the partner's turn before.
    Both start anew after a few steps. Otherwise one tune or manner would fill the game, and
    distant turns would match as well as adjacent ones.
    """
    chunks: list[Chunk] = []
    manner, turns = np.zeros(3), count()
    for line in script:
        person = people[line.speaker]
        if not chunks or chunks[-1].line.speaker != line.speaker:
            fresh = np.array([rng.gauss(0, 1) for _ in manner])
            correlation = strength if next(turns) % MANNER_CHAIN else 0.0
            manner = correlation * manner + np.sqrt(1 - correlation**2) * fresh
        stretch = person.duration_ratio * float(np.exp(PACE_SPREAD * manner[2]))
        spoken = [speak(text, person.voice, cache) for text in phrases(line.text)]
        content = [[is_content_word(word) for word in phrase.words] for phrase in spoken]

        start = _start(line, chunks, rng)
        partner = _paired_chunk(line, start, chunks)
        lasts = partner is not None and partner.tune.generation + 1 < TUNE_CHAIN
        model = partner.tune if partner and lasts and rng.random() < strength else None
        chunks.append(
            Chunk(
                line=line,
                phrases=spoken,
                content=content,
                onsets=_onsets(spoken, start, stretch, rng),
                stretch=stretch,
                semitones=PITCH_SPREAD * manner[0],
                decibels=LEVEL_SPREAD * manner[1],
                tune=choose_tune(line.act, [sum(words) for words in content], model, rng),
            )
        )
    return chunks


def _start(line: Line, earlier: list[Chunk], rng: Random) -> float:
    """Short gaps between turns, longer ones within a turn. An acknowledgement may overlap."""
    if not earlier:
        return 0.5
    if line.act == "acknowledge":
        gap = rng.uniform(-0.12, 0.25)
    elif line.speaker == earlier[-1].line.speaker:
        gap = rng.uniform(0.4, 0.9)
    else:
        gap = rng.lognormvariate(-1.4, 0.55)
    return earlier[-1].end + gap


def _onsets(spoken: list[Phrase], start: float, stretch: float, rng: Random) -> list[float]:
    onsets = []
    for phrase in spoken:
        onsets.append(start - phrase.times[0, 0] * stretch)
        start = onsets[-1] + phrase.times[-1, 2] * stretch + rng.uniform(0.06, 0.16)
    return onsets


def _paired_chunk(line: Line, start: float, earlier: list[Chunk]) -> Chunk | None:
    """The partner's nearest earlier chunk with the same dialogue act (Reichel & Cole's pairing)."""
    for chunk in reversed(earlier):
        if chunk.line.speaker != line.speaker and chunk.line.act == line.act:
            return chunk if start - chunk.end <= PAIRING_WINDOW else None
    return None
