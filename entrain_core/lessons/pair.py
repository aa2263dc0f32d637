"""What entrainment is: proximity, convergence and synchrony in the pitch of simulated pairs."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.corpus.build import build_corpus
from entrain_core.corpus.model import Corpus
from entrain_core.errors import InputError
from entrain_core.figures.theme import colours, figure
from entrain_core.measures.acoustic.data import AcousticData
from entrain_core.measures.acoustic.proximity import (
    session_proximity,
    turn_convergence,
    turn_synchrony,
)
from entrain_core.measures.exchanges import exchange_tables
from entrain_core.tables import Tables
from entrain_core.views.base import View

TURNS = 40
SWING = 11.0
_TURN_SECONDS = 3.0
_FEATURE = "pitch_mean"
# Each pair's middle, in Hz. Proximity is compared with surrogates from the other pairs.
_PITCHES = np.array([170, 120, 135, 150, 165, 190, 210, 230])
_WIDEST_GAP, _DRIFT = 60.0, 0.95
_SHOWN_HERTZ = [70, 270]


@lru_cache(4)
def _corpus(pairs: int) -> Corpus:
    turn = np.tile(np.arange(2 * TURNS), pairs)
    columns = {
        "conversation": np.repeat([f"pair {n + 1:02}" for n in range(pairs)], 2 * TURNS),
        "speaker": np.array(["A", "B"])[turn % 2],
        "start": turn * _TURN_SECONDS,
        "end": (turn + 0.9) * _TURN_SECONDS,
    }
    return build_corpus(pd.DataFrame(columns))


def turns_of(hertz: np.ndarray) -> pd.DataFrame:
    """A table of turns from their pitch, with a row per pair. A and B take turns."""
    utterances = _corpus(len(hertz)).utterances
    return utterances[["conversation", "speaker", "start", "end"]].assign(
        utterance=utterances.index, **{_FEATURE: hertz.ravel()}
    )


def linked_swings(rng: np.random.Generator, pairs: int, synchrony: float) -> np.ndarray:
    """By pair and turn: standard normal values, each correlated so with the one before."""
    swings = rng.normal(size=(pairs, 2 * TURNS))
    for turn in range(1, 2 * TURNS):
        swings[:, turn] *= np.sqrt(1 - synchrony**2)
        swings[:, turn] += synchrony * swings[:, turn - 1]
    return swings


def simulated_turns(proximity: float, convergence: float, synchrony: float) -> pd.DataFrame:
    """Each turn's mean pitch in Hz. The noise is the same for all settings.

    Args:
        proximity: From 0, a mean gap of 60 Hz, to 1, one of 12 Hz.
        convergence: From -1, the gap opens from next to nothing, to 1, it closes to that.
        synchrony: The correlation of a turn's swing with that of the turn before it.
    """
    swings = linked_swings(np.random.default_rng(3), len(_PITCHES), synchrony)
    time = np.linspace(-1, 1, 2 * TURNS)
    gap = _WIDEST_GAP * (1 - 0.8 * proximity) * (1 - _DRIFT * convergence * time)
    side = np.resize([-0.5, 0.5], 2 * TURNS)
    return turns_of(_PITCHES[:, None] + side * gap + SWING * swings)


def _acoustic_data(turns: pd.DataFrame) -> AcousticData:
    return AcousticData(_corpus(turns["conversation"].nunique()), units=turns)


def synchrony_tables(turns: pd.DataFrame, *, lags: bool = False) -> Tables:
    data = _acoustic_data(turns)
    return exchange_tables(data, [replace(turn_synchrony(data, _FEATURE), lags=lags)])


def measured(turns: pd.DataFrame) -> pd.DataFrame:
    """By measure: the pairs' mean ``value`` and ``baseline``, and their number ``n``."""
    data = _acoustic_data(turns)
    parts = [measure(data, _FEATURE) for measure in (session_proximity, turn_convergence)]
    rows = pd.concat(part["measures"] for part in [*parts, synchrony_tables(turns)])
    return rows.groupby("measure", sort=False).agg(
        value=("value", "mean"), baseline=("baseline", "mean"), n=("value", "count")
    )


def pitch_figure(turns: pd.DataFrame, hertz: list[int]) -> go.Figure:
    """The first pair's pitch. The axis spans ``hertz``, and further if the pitch does."""
    shown, shades = turns[turns["conversation"] == turns["conversation"].iloc[0]], colours("AB")
    traces = [
        {
            "x": own["start"].to_numpy(),
            "y": own[_FEATURE].to_numpy(),
            "name": f"Speaker {speaker}",
            "mode": "lines+markers",
            "line": {"color": shades[speaker]},
            "hovertemplate": "%{y:.0f} Hz",
        }
        for speaker, own in shown.groupby("speaker")
    ]
    span = [min(hertz[0], shown[_FEATURE].min() - 5), max(hertz[1], shown[_FEATURE].max() + 5)]
    return figure(
        traces,
        height=280,
        xaxis={"title": "Time (s)", "zeroline": False},
        yaxis={"title": "Mean pitch of a turn (Hz)", "range": span},
    )


def simulated_pair(*, proximity: float = 0.5, convergence: float = 0, synchrony: float = 0) -> View:
    """A simulated pair's pitch, and three measures of it. See :func:`simulated_turns`.

    >>> simulated_pair(synchrony=0.9).tables["measures"].index.tolist()
    ['session_proximity', 'turn_convergence', 'turn_synchrony']
    """
    if not (0 <= proximity <= 1 and abs(convergence) <= 1 and abs(synchrony) <= 1):
        raise InputError("Proximity runs from 0 to 1, and convergence and synchrony from -1 to 1")
    turns = simulated_turns(proximity, convergence, synchrony)
    drawn = pitch_figure(turns, _SHOWN_HERTZ)
    return View([], {"simulated_pair": drawn}, {"measures": measured(turns)})
