"""Real talk with the entrainment taken out, and the traps put in."""

from itertools import pairwise

import numpy as np
import pandas as pd

from entrain_core.corpus.build import build_corpus
from entrain_core.corpus.model import Corpus
from entrain_core.corpus.words import tokenize
from entrain_core.measures.convergence.curves import relative_time


def repaired(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Speakers who never met. Each keeps their words and timing, in a random conversation."""
    utterances = corpus.utterances.assign(start=relative_time(corpus.utterances), end=1.0)
    utterances["start"] += rng.normal(0, 1e-6, len(utterances))
    speakers = corpus.speakers
    seat = speakers["role"].fillna(speakers.groupby("conversation").cumcount().astype("str"))
    moved = speakers["conversation"].groupby(seat).transform(lambda names: rng.permutation(names))
    utterances = utterances.merge(
        speakers[["conversation", "speaker"]].assign(moved=moved, seat=seat)
    )
    seats = pd.DataFrame({"conversation": moved, "speaker": seat, "role": seat})
    utterances = utterances.assign(conversation=utterances["moved"], speaker=utterances["seat"])
    return build_corpus(
        utterances.drop(columns=["moved", "seat"]),
        speakers=seats.drop_duplicates().assign(person=lambda table: table.index.astype("str")),
    )


def repaired_by_position(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Each opener with the partners from another conversation that has the same order of turns.

    Greetings and farewells keep their places, but nobody has heard the other. Times are dropped.
    """
    utterances = corpus.utterances
    names = utterances["conversation"]
    seat = utterances.groupby("conversation")["speaker"].transform(lambda who: who.factorize()[0])
    order = seat.astype("str").groupby(names).agg(" ".join)
    moved = order.index.to_series().groupby(order).transform(rng.permutation)
    paired = names.where(seat == 0, names.map(moved))
    rows = pd.DataFrame({"conversation": paired, "speaker": paired + "." + seat.astype("str")})
    rows = rows.assign(
        text=utterances["spoken"], position=utterances.groupby("conversation").cumcount()
    )
    return build_corpus(rows.sort_values(["conversation", "position"]).drop(columns="position"))


def reworded(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Real turn-taking, with each utterance's words from another of the same length and act.

    Partners still share their amount of talk, and long turns still draw short replies.
    """
    utterances = corpus.utterances
    kind = [tokenize(utterances["spoken"]).lengths, utterances["dialogue_act"].fillna("")]
    group = utterances.groupby(kind).ngroup().to_numpy()
    source = np.empty(len(utterances), dtype=int)
    source[np.argsort(group, kind="stable")] = np.lexsort((rng.random(len(utterances)), group))
    return _with_words(corpus, utterances["spoken"].to_numpy()[source])


def scrambled(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Real turn-taking and lengths, with the corpus's words dealt out at random."""
    words = _words(corpus)
    return _joined(corpus, pd.Series(rng.permutation(words.to_numpy()), words.index))


def drifting(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Scrambled talk in which everyone slides from "the" and "in" to "not" and "very"."""
    words = _words(scrambled(corpus, rng))
    late = rng.random(len(words)) < relative_time(corpus.utterances)[words.index]
    sliding = np.array(["the", "in", "not", "very"])[2 * late + rng.integers(2, size=len(words))]
    return _joined(corpus, words.mask(rng.random(len(words)) < 0.3, sliding))


def _words(corpus: Corpus) -> pd.Series:
    tokens = tokenize(corpus.utterances["spoken"])
    return pd.Series(np.array(tokens.vocabulary, dtype=object)[tokens.word], tokens.text, object)


def _joined(corpus: Corpus, words: pd.Series) -> Corpus:
    ends = np.bincount(words.index, minlength=len(corpus.utterances)).cumsum()
    listed = words.tolist()
    spoken = [" ".join(listed[start:end]) for start, end in pairwise([0, *ends])]
    return _with_words(corpus, np.array(spoken, dtype=object))


def _with_words(corpus: Corpus, spoken: np.ndarray) -> Corpus:
    utterances = corpus.utterances.assign(spoken=pd.array(spoken, dtype="str"))
    return Corpus(**corpus.tables() | {"utterances": utterances})


def independent_voices(
    corpus: Corpus, rng: np.random.Generator, *, drift: float = 0
) -> pd.DataFrame:
    """The real utterances as units, with a synthetic pitch that ignores the partner.

    Each speaker has a level of their own and wanders slowly round it, and long units are higher.
    Everyone rises by ``drift`` standard deviations of the noise over the conversation.
    """
    utterances = corpus.utterances.assign(utterance=corpus.utterances.index)
    utterances = utterances[utterances["end"] > utterances["start"]].reset_index(drop=True)
    member = utterances.groupby(["conversation", "speaker"]).ngroup().to_numpy()
    noise = pd.Series(rng.normal(size=len(utterances))).groupby(member)
    wander = noise.ewm(alpha=0.2).mean().droplevel(0).sort_index()
    own = 2 * rng.normal(size=member.max() + 1)[member] + wander + rng.normal(size=len(utterances))
    shared = 0.5 * np.log(utterances["end"] - utterances["start"]) + drift * relative_time(
        utterances
    )
    units = utterances[["conversation", "speaker", "start", "end", "utterance"]]
    return units.assign(pitch_mean=150 + 10 * (own + shared))
