"""Every lexical measure of a corpus, and convergence curves from its text and columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.errors import InputError
from entrain_core.measures import registry
from entrain_core.measures.convergence.analysis import convergence_of, team_convergence
from entrain_core.measures.convergence.curves import (
    RATES_AS_RATIOS,
    RATES_IN_POINTS,
    UtteranceScores,
)
from entrain_core.measures.exchanges import combined
from entrain_core.measures.lexical.data import LexicalData
from entrain_core.measures.lexical.turn_level import coordination, word_alignment
from entrain_core.measures.options import ConvergenceOptions, LexicalOptions
from entrain_core.measures.sequences.recurrence import recurrence_tables
from entrain_core.tables import Mapper, Tables

WORD_COUNT = "word_count"
_MAX_LENGTH_CLASSES = 64


def lexical_family(
    corpus: Corpus,
    run: Mapper,
    *,
    seed: int,
    language: str | None,
    conditions: pd.Series | None,
    convergence: ConvergenceOptions,
    lexical: LexicalOptions,
) -> Tables:
    """The measures of words, their curves, and each utterance's word count."""
    data = LexicalData(corpus, seed, conditions, lexical, language, run)
    counts = {"utterance": corpus.utterances.index, WORD_COUNT: data.tokens.lengths}
    more = {"utterances": pd.DataFrame(counts), "taggers": pd.DataFrame([data.tagged.sources])}
    return lexical_tables(data, convergence) | more


def first_measures(
    corpus: Corpus, run: Mapper, *, convergence: ConvergenceOptions, **arguments: Any
) -> Tables:
    """The family's rows for its quick primary measures: word alignment and coordination."""
    data = LexicalData(corpus, options=arguments.pop("lexical"), **arguments)
    tables = combined([word_alignment(data), coordination(data)])
    return {name: tables[name] for name in ("measures", "followers")}


def lexical_tables(data: LexicalData, convergence: ConvergenceOptions) -> Tables:
    """The tables of every lexical measure in the registry, and of the curves."""
    curves = [function_word_curves(data, convergence), column_curves(data, convergence)]
    measures = [function(data) for function in registry.functions("lexical")]
    words = data.member[data.tokens.text], data.tokens.word
    return combined([*measures, recurrence_tables(data, "unigrams", *words), *curves])


def function_word_curves(data: LexicalData, options: ConvergenceOptions) -> Tables:
    """Team difference in the percentage of each speaker's words that is in each category.

    This is the bag-of-words baseline of Yu et al. Unweighted, the distance is Σ |a - b| over the
    categories; weighted, Σ |a - b| / (a + b). Percentages from fewer words differ more, so shuffles
    are stratified by length. Utterances of under four words are also stratified by dialogue act:
    "mm-hmm" and "and" differ by 100 points.
    """
    exclusions, lengths = data.category_exclusions, data.tokens.lengths
    length_class = np.log2(np.maximum(lengths, 1)).astype(int)  # 1 word, 2 to 3, 4 to 7, ...
    act = data.corpus.utterances["dialogue_act"].factorize()[0] + 1
    scores = UtteranceScores(
        values=data.category_counts,
        weights=np.where((exclusions == "")[data.utterance_conversation], lengths, 0).astype(float),
        strata=length_class + _MAX_LENGTH_CLASSES * np.where(lengths < 4, act, 0),
        displayed=100 * data.category_counts.sum(axis=1),
    )
    comparisons = {
        "function_words_weighted": RATES_AS_RATIOS,
        "function_words_unweighted": RATES_IN_POINTS,
    }
    return convergence_of(data, scores, comparisons, options, exclusions)


def column_curves(data: LexicalData, options: ConvergenceOptions) -> Tables:
    """Curves for the columns of the utterances that the user chose."""
    utterances = data.corpus.utterances
    features = pd.DataFrame(index=utterances.index)
    check_curve_columns(utterances, data.options.curve_columns)
    for name in data.options.curve_columns:
        if name not in utterances:
            features[name] = np.where(data.tokens.lengths > 0, data.tokens.lengths, np.nan)
        else:
            features[f"{name} (given)" if registry.is_feature(name) else name] = utterances[name]
    return team_convergence(data, features, options)


def curve_columns(utterances: pd.DataFrame) -> list[str]:
    """The names that the setting ``curve_columns`` may hold."""
    numeric = utterances.drop(columns=["start", "end"]).select_dtypes(["number", "bool"])
    return list(dict.fromkeys([WORD_COUNT, *numeric]))


def check_curve_columns(utterances: pd.DataFrame, names: Iterable[str]) -> None:
    for name in names:
        if name not in (columns := curve_columns(utterances)):
            raise InputError(
                f"The utterances have no column of numbers named {name!r} to draw curves for",
                f"Choose from {', '.join(columns)}.",
            )
