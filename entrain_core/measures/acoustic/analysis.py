"""Every acoustic measure of a corpus."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.intonation.settings import IntonationSettings
from entrain_core.intonation.tracking import track_speech, tracking_task
from entrain_core.measures import registry
from entrain_core.measures.acoustic.data import AcousticData, speech_rates
from entrain_core.measures.acoustic.features import (
    PROSODY,
    speech_pieces,
    unit_features,
    unit_table,
)
from entrain_core.measures.arrays import ratio
from entrain_core.measures.convergence.analysis import team_convergence
from entrain_core.measures.exchanges import TurnScore, exchange_tables
from entrain_core.measures.options import AcousticOptions, ConvergenceOptions
from entrain_core.tables import Mapper, Tables, one_by_one, stacked


def acoustic_family(
    corpus: Corpus,
    run: Mapper,
    *,
    seed: int,
    language: str | None,
    conditions: pd.Series | None,
    convergence: ConvergenceOptions,
    acoustic: AcousticOptions,
    stored: Tables | None = None,
) -> Tables:
    """The measures of voice, their curves, and the features of units and utterances.

    ``stored`` is an earlier result, whose units' features are used in place of the recordings.
    """
    pieces = speech_pieces(corpus, acoustic.pause)
    units = stored["units"] if stored else measured_units(corpus, pieces, acoustic, language, run)
    data = AcousticData(corpus, seed, conditions, units=units, options=acoustic)
    features = _by_utterance(units, pieces, data.features)
    tables = stacked([acoustic_tables(data), team_convergence(data, features, convergence)])
    return tables | {"units": units, "utterances": features.reset_index()}


def measured_units(
    corpus: Corpus,
    pieces: pd.DataFrame,
    options: AcousticOptions,
    language: str | None = None,
    run: Mapper = one_by_one,
) -> pd.DataFrame:
    """The units of :func:`speech_pieces`, with their features."""
    units = unit_table(pieces)
    utterances = corpus.utterances
    timed = utterances["end"] > utterances["start"]
    unattributed = utterances[timed & utterances["speaker"].isna()]
    speech = pd.concat([units, unattributed], ignore_index=True)
    rows = speech.groupby("conversation").indices
    recorded = {
        name: part
        for name, part in corpus.by_conversation()
        if name in rows and part.recordings["path"].notna().any()
    }
    tracking = [tracking_task(part, IntonationSettings()) for part in recorded.values()]
    tracked, spans = run("Tracking F0", track_speech, tracking), speech[["speaker", "start", "end"]]
    tasks = [
        (
            spans.take(rows[name]).reset_index(drop=True),
            part.utterances["speaker"],
            part.recordings,
            tables,
            options.voice_quality,
        )
        for (name, part), tables in zip(recorded.items(), tracked, strict=True)
    ]
    parts = run("Measuring voices", unit_features, tasks)
    frames = [
        part["features"].set_axis(rows[name]) for name, part in zip(recorded, parts, strict=True)
    ]
    features = pd.concat(frames) if frames else pd.DataFrame(columns=PROSODY, dtype=float)
    return units.join(features).assign(speech_rate=speech_rates(pieces, units, language))


def acoustic_tables(data: AcousticData) -> Tables:
    """The tables of every measure of numbers in the registry, for each feature."""
    functions = registry.functions("acoustic")
    found = [function(data, feature) for function in functions for feature in data.features]
    tables = [each for each in found if not isinstance(each, TurnScore)]
    scores = [each for each in found if isinstance(each, TurnScore)]
    return stacked([exchange_tables(data, scores, parallel=True), *tables])


def _by_utterance(units: pd.DataFrame, pieces: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The highest of the maxima of an utterance's units, and their duration-weighted means."""
    values = units[list(names)].take(pieces["unit"].to_numpy()).set_axis(pieces["utterance"])
    seconds = values.notna().mul(np.array(pieces["end"] - pieces["start"]), axis=0)
    sums, weights = (table.groupby("utterance").sum() for table in (values * seconds, seconds))
    features = pd.DataFrame(ratio(sums, weights), sums.index, sums.columns)
    maxima = [name for name in names if name.endswith("_max")]
    features[maxima] = values[maxima].groupby("utterance").max()
    return features
