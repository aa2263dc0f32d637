"""Is value minus baseline 0 on average where nobody entrains?    python -m benchmarks.chance_levels

Prints its mean in standard deviations between conversations, for real talk with the entrainment
taken out in several ways. A star marks a mean that is more than three standard errors from 0.
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks import CORPORA, null_talk
from entrain_core import read_corpus
from entrain_core.corpus.model import Corpus
from entrain_core.measures.acoustic.analysis import acoustic_tables
from entrain_core.measures.acoustic.data import AcousticData
from entrain_core.measures.convergence.analysis import team_convergence
from entrain_core.measures.lexical.analysis import function_word_curves, lexical_tables
from entrain_core.measures.lexical.data import LexicalData
from entrain_core.measures.options import ConvergenceOptions, LexicalOptions
from entrain_core.tables import stacked

REPEATS = 3
SHORT_SEEDS = range(10, 14)
CURVES = ConvergenceOptions(shuffles=20)


def in_words(name: str, corpus: Corpus, seed: int) -> pd.DataFrame:
    talk = getattr(null_talk, name)(corpus, np.random.default_rng(seed))
    slow = name == "scrambled" and seed == 0 and len(corpus.utterances) < 50_000
    options = LexicalOptions(shared_expressions="small_corpora" if slow else "never")
    return lexical_tables(LexicalData(talk, seed, options=options), CURVES)["measures"]


def in_voices(drift: float, corpus: Corpus, seed: int) -> pd.DataFrame:
    units = null_talk.independent_voices(corpus, np.random.default_rng(seed), drift=drift)
    data = AcousticData(corpus, seed, units=units)
    curves = team_convergence(data, units.set_index("utterance")[["pitch_mean"]], CURVES)
    found = acoustic_tables(data)
    return pd.concat([found["measures"], curves["measures"]])


def mean_excess(measures: pd.DataFrame) -> pd.Series:
    excess = (measures["value"] - measures["baseline"]).dropna()
    groups = excess.groupby([measures["measure"], measures["feature"]], sort=False)
    star = (groups.mean().abs() > 3 * groups.sem()).map({True: "*", False: " "})
    return (groups.mean() / groups.std()).map("{:.2f}".format) + star


def short_talks(corpus: Corpus) -> pd.DataFrame:
    """The function-word slopes by number of intervals: real, and re-paired by turn position."""
    nulls = (null_talk.repaired_by_position(corpus, np.random.default_rng(s)) for s in SHORT_SEEDS)
    talks = {
        "real": [LexicalData(corpus, 0)],
        "re-paired": list(map(LexicalData, nulls, SHORT_SEEDS)),
    }
    table = {}
    for intervals in (10, 5, 4, 3):
        options = ConvergenceOptions(intervals=intervals, shuffles=50)
        for name, each in talks.items():
            found = stacked(function_word_curves(talk, options) for talk in each)
            rows = found["measures"]
            slopes = rows[rows["measure"] == "convergence_slope"].reset_index(drop=True)
            table[intervals, name] = mean_excess(slopes)
            if intervals == 5:
                curves = found["curves"].query("feature == 'function_words_unweighted'")
                means = curves.groupby("interval")["team_difference"].mean()
                print(f"Unweighted team difference, {name}:", *means.round(1))
    return pd.concat(table, axis=1)


def main() -> None:
    corpora = {name: read_corpus(CORPORA / name) for name in ("maptask", "ami", "casino")}
    print(short_talks(corpora["casino"]).to_string(), end="\n\n", flush=True)
    words = {name: partial(in_words, name) for name in ("repaired", "scrambled", "drifting")}
    data = {"steady": partial(in_voices, 0), "drifting": partial(in_voices, 4)}
    for names, nulls in ((list(corpora), words), (["maptask", "ami"], data)):
        table = {
            (name, null): mean_excess(
                pd.concat([run(corpora[name], seed) for seed in range(REPEATS)], ignore_index=True)
            )
            for name in names
            for null, run in nulls.items()
        }
        print(pd.concat(table, axis=1).fillna("").to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
