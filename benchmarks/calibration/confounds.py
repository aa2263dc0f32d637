"""Outcomes that owe nothing to entrainment: ``python -m benchmarks.calibration.confounds``.

Each persuadee gets the persuader of another chat that has the same order of turns and ended the
same way. Donors' chats keep their own words in their places, but nobody has heard the other. Word
alignment then has to predict the real donations, and outcomes made of one confound and noise.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from benchmarks import CORPORA
from entrain_core import read_corpus
from entrain_core.corpus.build import build_corpus
from entrain_core.corpus.model import Corpus
from entrain_core.corpus.turns import find_turns
from entrain_core.measures.lexical.data import LexicalData
from entrain_core.measures.lexical.turn_level import word_alignment
from entrain_core.stats.design import DesignData
from entrain_core.stats.options import ALPHA, Design, StatisticsOptions
from entrain_core.stats.outcomes import regression_table
from entrain_core.stats.predictors import outcome_data
from entrain_core.stats.variables import Results, pivot_scores

# The correlation of a made outcome with its confound.
CORRELATION = 0.5


def re_paired(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Each chat is a team of its own."""
    utterances = corpus.utterances
    turns = utterances.groupby(find_turns(utterances).of_row).agg(
        conversation=("conversation", "first"),
        speaker=("speaker", "first"),
        text=("spoken", " ".join),
    )
    chats = corpus.speakers.query("role == 'persuadee'").set_index("conversation")[["donated"]]
    order = turns.groupby("conversation")["speaker"].agg(" ".join)
    shuffled = chats.index.to_series().sample(frac=1, random_state=rng)
    moved = shuffled.groupby([order, chats["donated"]]).transform(np.roll, 1)
    names = turns["conversation"]
    turns = turns.assign(
        conversation=names.where(turns["speaker"] == "persuadee", names.map(moved)),
        position=turns.groupby("conversation").cumcount(),
    )
    # A chat with no other like it would keep its own persuader.
    turns = turns[names.map(moved) != names].sort_values(["conversation", "position"])
    return build_corpus(turns.drop(columns="position"), conversations=chats.reset_index())


def mean_cosines(data: LexicalData) -> np.ndarray:
    """Each chat's mean cosine over all turns of the one and all of the other: its chance level."""
    vectors = normalize(data.turn_tokens.matrix())
    turns = np.arange(len(data.turn_member))
    shares = 1 / np.bincount(data.turn_member)[data.turn_member]
    means = csr_array((shares, (data.turn_member, turns))) @ vectors
    return (means[::2] * means[1::2]).sum(axis=1)


def regressions(corpus: Corpus, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    data = LexicalData(corpus)
    measures = word_alignment(data)["measures"].assign(family="lexical")
    words = np.bincount(data.turn_conversation, data.turn_words)
    confounds = pd.DataFrame(
        {
            "words": words,
            "words per turn": words / np.bincount(data.turn_conversation),
            "chance level as measured": measures["baseline"],
            "mean cosine of all turns": mean_cosines(data),
        }
    )
    noise = np.sqrt(CORRELATION**-2 - 1) * rng.normal(size=confounds.shape)
    made = (confounds - confounds.mean()) / confounds.std() + noise
    design = DesignData(replace(corpus, conversations=corpus.conversations.join(made)), Design())
    results = Results(pivot_scores(measures, corpus.conversations["conversation"]))
    for name in ("donated", *made):
        rows = outcome_data(results, design, name)
        yield regression_table(rows, design.design, StatisticsOptions(), validate=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    corpus, rng = read_corpus(CORPORA / "persuasion"), np.random.default_rng(0)
    runs = range(parser.parse_args().runs)
    found = pd.concat(table for _ in runs for table in regressions(re_paired(corpus, rng), rng))
    rejected = found[["raw_p", "p", "p_adjusted"]] < ALPHA
    print("% below .05. With one measure, p_adjusted is the larger of p and p_beyond_chance.")
    print((100 * rejected.groupby(found["outcome"], sort=False).mean()).round(1).to_string())


if __name__ == "__main__":
    main()
