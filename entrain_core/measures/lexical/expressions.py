"""Shared expressions: pydialign's measures for each pair of speakers, averaged over the pairs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations

import numpy as np
import pandas as pd

from entrain_core.measures.arrays import group_means, scattered_order
from entrain_core.measures.baselines.surrogates import NO_SURROGATES, select_surrogates
from entrain_core.measures.lexical.data import LexicalData, missing_reasons
from entrain_core.measures.options import SMALL_CORPUS_WORDS
from entrain_core.tables import Tables, stacked

# An utterance: how far into its conversation it is, its number there, and its words.
Utterance = tuple[float, int, str]

PAIR_MEASURES = ("variety", "repetition", "mean_length", "max_length", "length_entropy")
SPEAKER_MEASURES = ("repetition", "adopted")
_MAX_SPEAKERS = 12
_CANDIDATES, _SLIGHTLY_MORE = 4, 0.05
_ON_REQUEST = (
    "Slow on this much text: to compute it, set Shared expressions to always, under Words in the "
    "Convergence settings."
)
_NONE_SHARED = "No two speakers share an expression."
_TOO_MANY = f"Shared expressions are found for at most {_MAX_SPEAKERS} speakers."


def shared_expressions(data: LexicalData) -> Tables:
    """pydialign's EV, ER, L, LMAX and ENTR, on utterances. ``n`` counts words.

    Who follows whom is each speaker's own ER, and the share of the expressions that the other
    speaker used first. For chance, a surrogate replaces each speaker in turn.
    """
    total = len(data.names)
    active = np.flatnonzero(data.member_words)
    speakers = np.bincount(data.conversation[active], minlength=total)
    total_words = data.member_words @ (speakers[data.conversation] - 1)
    mode = data.options.shared_expressions
    if mode == "never":
        return {}
    if mode != "always" and total_words > SMALL_CORPUS_WORDS:
        missing = np.full(total, np.nan)
        names = "shared_expressions", "expression_repetition"
        return {"measures": data.rows(*names, missing, missing, missing, _ON_REQUEST, "")}
    exclusions = np.where(speakers > _MAX_SPEAKERS, _TOO_MANY, "")
    readable = active[exclusions[data.conversation[active]] == ""]
    utterances = _utterances_by_member(data)
    surrogate = _surrogates(data, readable)

    groups = np.split(active, speakers.cumsum()[:-1])
    included = np.flatnonzero((speakers > 1) & (exclusions == ""))
    tasks = [
        (
            [utterances[member] for member in groups[number]],
            [utterances.get(surrogate[member], []) for member in groups[number]],
        )
        for number in included
    ]
    parts = [part["pairs"] for part in data.run("Shared expressions", measure_pairs, tasks)]
    pairs = [pair for number in included for pair in combinations(groups[number], 2)]
    a, b = np.array(pairs, dtype=int).reshape(-1, 2).T
    columns = len(PAIR_MEASURES) + 2 * len(SPEAKER_MEASURES)
    results = np.vstack([np.empty((0, 2 * columns)), *(part.to_numpy() for part in parts)])
    value, excess = np.hsplit(results, 2)
    return stacked(_tables(data, a, b, value, excess, missing_reasons(exclusions, _NONE_SHARED)))


def _surrogates(data: LexicalData, members: np.ndarray) -> np.ndarray:
    """Each member's nearest in number of words, or -1.

    One who says slightly more is preferred: the real pair then needs no second measuring.
    """
    words = data.member_words
    nearest = select_surrogates(data, members, words, _CANDIDATES)
    spare = np.append(words, -1)[nearest] - words[:, None]
    preferred = (spare >= 0) & (spare <= _SLIGHTLY_MORE * words[:, None])
    return nearest[np.arange(len(words)), preferred.argmax(axis=1)]


@contextmanager
def _collection_paused() -> Iterator[None]:
    """pydialign makes many small objects, and collecting meanwhile takes a quarter of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def measure_pairs(speakers: list[list[Utterance]], surrogates: list[list[Utterance]]) -> Tables:
    """A row for each pair: the values of :func:`measure_pair`, then their excesses over chance."""
    rows = []
    for pair in combinations(range(len(speakers)), 2):
        real = [speakers[member] for member in pair]
        value = measure_pair(*real)
        excesses = []
        for side, member in enumerate(pair):
            # The measures grow with the amount of talk, so both are cut to the same amount.
            size = min(_word_count(real[side]), _word_count(surrogates[member]))
            if size:
                own, other = real.copy(), real.copy()
                own[side] = _thinned(real[side], size)
                other[side] = _thinned(surrogates[member], size)
                excesses.append(
                    (value if own == real else measure_pair(*own)) - measure_pair(*other)
                )
        rows.append(np.append(value, pd.DataFrame(excesses, columns=range(len(value))).mean()))
    return {"pairs": pd.DataFrame(rows, dtype=float).rename(columns=str)}


@_collection_paused()
def measure_pair(a: list[Utterance], b: list[Utterance]) -> np.ndarray:
    """The measures in ``PAIR_MEASURES``, then those in ``SPEAKER_MEASURES`` for a and b in turn."""
    from pydialign import Speaker, build_lexicon
    from pydialign.metrics.offline import DialogueLexiconMeasures

    sides = (Speaker.A, Speaker.B)
    dialogue = sorted((*utterance, side) for side, own in enumerate((a, b)) for utterance in own)
    lexicon = build_lexicon(
        [tuple(text.split()) for _, _, text, _ in dialogue], lambda turn: sides[dialogue[turn][3]]
    )
    metrics = DialogueLexiconMeasures(lexicon)
    lengths = [metrics.average_expression_length, metrics.max_expression_length, metrics.entr + 0.0]
    return np.array(
        [
            metrics.expression_variety,
            metrics.expression_repetition,
            *(lengths if metrics.num_expressions else [np.nan] * 3),
            *(metrics.expression_repetition_by(speaker) for speaker in sides),
            *(metrics.initiated_expressions_by(speaker.other()) for speaker in sides),
        ]
    )


def _utterances_by_member(data: LexicalData) -> dict[int, list[Utterance]]:
    position = data.corpus.utterances.groupby("conversation").cumcount().to_numpy()
    utterances: dict[int, list[Utterance]] = {}
    for row, words in enumerate(data.tokens.by_text()):
        if words and data.member[row] >= 0:
            utterance = float(data.relative_time[row]), int(position[row]), " ".join(words)
            utterances.setdefault(data.member[row], []).append(utterance)
    return utterances


def _word_count(utterances: list[Utterance]) -> int:
    return sum(text.count(" ") + 1 for _, _, text in utterances)


def _thinned(utterances: list[Utterance], size: int) -> list[Utterance]:
    """Utterances from all through the talk until they hold ``size`` words, the last cut to fit."""
    kept = []
    for index in scattered_order(np.arange(len(utterances))):
        time, position, text = utterances[index]
        if words := text.split()[:size]:
            kept.append((time, position, " ".join(words)))
            size -= len(words)
    return sorted(kept)


def _tables(
    data: LexicalData,
    a: np.ndarray,
    b: np.ndarray,
    value: np.ndarray,
    excess: np.ndarray,
    why_missing: np.ndarray,
) -> Iterator[Tables]:
    total, words = len(data.names), data.member_words
    n = np.bincount(data.conversation, words, total)
    for column, name in enumerate(PAIR_MEASURES):
        mean, mean_excess = (
            group_means(data.conversation[a], x[:, column], total) for x in (value, excess)
        )
        names = "shared_expressions", f"expression_{name}"
        yield {"measures": data.rows(*names, mean, mean_excess, n, why_missing, NO_SURROGATES)}
    column = len(PAIR_MEASURES)
    for name in SPEAKER_MEASURES:
        for speaker, other in ((a, b), (b, a)):
            columns = speaker, other, value[:, column], excess[:, column], words[speaker]
            yield {
                "followers": data.followers("shared_expressions", f"expression_{name}", *columns)
            }
            column += 1
