"""The measures of pitch on numbers that need no audio: turn taking, and the user's own columns."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from entrain_core.corpus import needs
from entrain_core.corpus.model import Corpus
from entrain_core.corpus.turns import THREAD_COLUMNS, spoken_turns
from entrain_core.corpus.words import tokenize
from entrain_core.errors import InputError
from entrain_core.measures import registry
from entrain_core.measures.acoustic.analysis import acoustic_tables
from entrain_core.measures.acoustic.data import FEATURES, AcousticData
from entrain_core.measures.acoustic.proximity import MOSTLY_ZERO
from entrain_core.measures.arrays import group_sums
from entrain_core.measures.convergence.analysis import team_convergence
from entrain_core.measures.options import AcousticOptions, ConvergenceOptions
from entrain_core.tables import Mapper, Tables, stacked

TIMING = ("latency", "overlap", "turn_duration", "turn_length", "turn_speech_rate")
_UNIT = ["conversation", "speaker", "start", "end"]
# Seconds. In a shorter turn, an overlap at its start leaves little room for one at its end, which
# reads as less synchrony than chance. The measures of overlap leave such turns out.
_SHORT_TURN = 1.0
# From this rank correlation on, a column is a length. Holding length constant would remove it.
LENGTH_CORRELATION = 0.9
_DECIMALS = 6  # Of a second. Beyond that, a difference of times is rounding error.


def timing_family(
    corpus: Corpus,
    run: Mapper,
    *,
    seed: int,
    conditions: pd.Series | None,
    convergence: ConvergenceOptions,
    acoustic: AcousticOptions,
) -> Tables:
    """The measures of turn taking, and each turn's features at its first utterance."""
    turns = turn_taking(corpus.utterances)
    features = turns.filter(TIMING)
    compared = features.assign(overlap=turns["overlap"].where(turns["turn_duration"] > _SHORT_TURN))
    lengths = {"turn_duration", "turn_length"}
    given = corpus, seed, conditions, acoustic
    data = AcousticData(*given, units=turns[_UNIT].reset_index(), columns=compared, lengths=lengths)
    return _tables(data, features, convergence) | {"utterances": features.reset_index()}


def turn_taking(utterances: pd.DataFrame) -> pd.DataFrame:
    """Each turn's speaker, times and ``TIMING`` features, by the number of its first utterance.

    A turn takes the floor with its first utterance that outlasts all talk before the turn. Its
    latency is the time from the end of that talk to that utterance, if the talk was another
    speaker's; a negative one is an overlap. Utterances inside the other's talk are backchannels.
    They overlap for their whole duration, and the waits between them are no part of the turn's.
    """
    words = tokenize(utterances["spoken"]).lengths
    turns = spoken_turns(utterances, words)
    rows, turn = utterances[turns.of_row >= 0], turns.of_row[turns.of_row >= 0]
    starts, ends = rows["start"], rows["end"].where(rows["end"] > rows["start"])
    table = utterances[_UNIT].take(turns.first).reset_index(drop=True)
    table["end"] = end = ends.groupby(turn).max(skipna=False)
    speaker, conversation = table["speaker"], table["conversation"]

    latest = end.groupby(conversation).cummax()
    holder = (
        speaker.where(end >= latest).groupby(conversation).ffill().groupby(conversation).shift()
    )
    floor_end = latest.groupby(conversation).shift().where(holder != speaker)
    limit = floor_end.to_numpy()[turn]
    onset = starts.mask(ends <= limit).groupby(turn).min()
    backchannels = (ends - starts).where(ends <= limit).groupby(turn).sum()
    duration = ((end - onset).fillna(0) + backchannels).where(end.notna())
    overlaps = (np.minimum(ends, limit) - starts).clip(lower=0)
    length = pd.Series(group_sums(turns.of_row, words, len(turns))).replace(0, np.nan)
    features = {
        "latency": (onset - floor_end).where(end.notna()),
        "overlap": overlaps.groupby(turn).sum(skipna=False),
        "turn_duration": duration,
        "turn_length": length,
        "turn_speech_rate": length / duration,
    }
    table = table.join(pd.DataFrame(features).round(_DECIMALS))
    return table.set_axis(utterances.index[turns.first]).rename_axis("utterance")


def features_family(
    corpus: Corpus,
    run: Mapper,
    *,
    seed: int,
    conditions: pd.Series | None,
    convergence: ConvergenceOptions,
    acoustic: AcousticOptions,
    features: Mapping[str, str],
) -> Tables:
    """The measures of the user's columns. ``features`` gives the column of each feature's name."""
    rows = _with_constants(corpus, features.values())
    rows = rows[rows["speaker"].notna()].rename_axis("utterance")
    columns = pd.DataFrame({name: rows[column] for name, column in features.items()}, dtype=float)
    columns = columns.where(np.isfinite(columns))
    units = rows[_UNIT].reset_index()
    given, lengths = (corpus, seed, conditions, acoustic), _lengths_among(columns, rows)
    data = AcousticData(*given, units=units, columns=columns, lengths=lengths)
    return _tables(data, columns, convergence)


def _lengths_among(columns: pd.DataFrame, utterances: pd.DataFrame) -> list[str]:
    """The columns that rank the utterances almost as their words or their seconds do."""
    words = pd.Series(tokenize(utterances["spoken"]).lengths, utterances.index)
    ranks = columns.rank()
    with np.errstate(invalid="ignore", divide="ignore"):
        r = [
            ranks.corrwith(each.rank()) for each in (words, utterances["end"] - utterances["start"])
        ]
    return list(columns.columns[np.fmax(*r) >= LENGTH_CORRELATION])


def _with_constants(corpus: Corpus, names: Iterable[str]) -> pd.DataFrame:
    """The utterances with those named columns that reading moved to the metadata, as constant."""
    utterances, wanted = corpus.utterances, {name.strip().casefold() for name in names}
    for table, keys in ((corpus.speakers, _UNIT[:2]), (corpus.conversations, _UNIT[:1])):
        moved = [name for name in table if name.casefold() in wanted and name not in utterances]
        utterances = utterances.join(table.set_index(keys)[moved], on=keys) if moved else utterances
    return utterances


def _tables(data: AcousticData, features: pd.DataFrame, options: ConvergenceOptions) -> Tables:
    varying = {name: data.values(name) for name in data.features if name not in MOSTLY_ZERO}
    curves = team_convergence(data, pd.DataFrame(varying, features.index), options)
    return stacked([acoustic_tables(data), curves])


def numeric_columns(utterances: pd.DataFrame) -> list[str]:
    """The columns that the setting ``features`` may name. One that is empty counts as numeric."""
    own = utterances.drop(columns=["start", "end", "dialogue_act", "speaker"])
    is_numeric = own.columns.isin(own.select_dtypes(["number", "bool"]).columns) | own.isna().all()
    return [name for name in own.columns[is_numeric] if name.casefold() not in THREAD_COLUMNS]


def checked_features(corpus: Corpus, names: Sequence[str]) -> list[str]:
    """The columns, each once and spelled as the corpus spells them."""
    if not names:
        return []
    utterances = _with_constants(corpus, names)
    choices, found = numeric_columns(utterances), []
    remedy = "Add a column of numbers to the utterances."
    for name in names:
        alike = [each for each in utterances if each.casefold() == name.strip().casefold()]
        column = name if name in alike or not alike else alike[0]
        if column in choices:
            found.append(column)
            continue
        problem = f"The utterances have no column of numbers named {name!r}"
        values = utterances[column].dropna() if alike else pd.Series()
        if len(text := values[pd.to_numeric(values, errors="coerce").isna()]):
            where = utterances["conversation"][text.index[0]]
            problem += f": it has {text.iloc[0]!r:.40} in the conversation {where}"
        raise InputError(problem, f"Choose from {', '.join(choices)}." if choices else remedy)
    return list(dict.fromkeys(found))


def feature_names(corpus: Corpus, columns: Iterable[str]) -> dict[str, str]:
    """Each feature's column. Its name gets "(given)" if Entrain computes one of that name too."""
    free = [
        *(() if needs.AUDIO.met(corpus) else FEATURES),
        *(() if needs.DURATIONS.met(corpus) else TIMING),
    ]
    return {
        f"{name} (given)" if registry.is_feature(name) and name not in free else name: name
        for name in columns
    }
