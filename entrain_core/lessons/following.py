"""Who follows whom, and for how long: direction and decay in the pitch of simulated pairs."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.errors import InputError
from entrain_core.figures.theme import CHANCE, colours, figure, line
from entrain_core.lessons.pair import SWING, TURNS, pitch_figure, synchrony_tables, turns_of
from entrain_core.views.base import View

PAIRS = 40
_MIDDLES = np.array([145.0, 195.0])


def simulated_following(a_follows: float, b_follows: float, half_life: float) -> pd.DataFrame:
    """Each turn's pitch swings by chance, plus a share of the partner's own earlier swings.

    With e for a turn's own swing and f for how much its speaker follows, turn t swings by
    sqrt(1 - f²) e(t) + f Σ w(k) e(t - k), over the partner's turns k = 1, 3, 5, ... The weights
    halve every ``half_life`` turns, and their squares sum to 1. Nobody follows what the partner
    took from them, so each direction can be set alone.
    """
    own = np.random.default_rng(5).normal(size=(PAIRS, 2 * TURNS))
    lag = np.subtract.outer(*[np.arange(2 * TURNS)] * 2)
    weights = np.where((lag > 0) & (lag % 2 == 1), 0.5 ** (np.abs(lag) / half_life), 0)
    weights /= np.linalg.norm(weights[-1])
    follows = np.resize([a_follows, b_follows], 2 * TURNS)
    swings = np.sqrt(1 - follows**2) * own + follows * (own @ weights.T)
    return turns_of(np.resize(_MIDDLES, 2 * TURNS) + SWING * swings)


def following_pair(*, a_follows: float = 0, b_follows: float = 0.8, half_life: float = 2) -> View:
    """Synchrony in each direction, and against the partner's turn at each lag.

    Args:
        a_follows, b_follows: How much each speaker follows the other, from 0 to 1.
        half_life: After how many turns a partner's turn has half its pull.

    >>> following_pair().tables["directions"]["value"].round(1).tolist()
    [0.0, 0.7]
    """
    if not (0 <= a_follows <= 1 and 0 <= b_follows <= 1 and half_life >= 0.1):
        raise InputError("Following runs from 0 to 1, and a half-life from 0.1 turns")
    turns = simulated_following(a_follows, b_follows, half_life)
    tables, levels = synchrony_tables(turns, lags=True), ["value", "baseline"]
    directions = tables["followers"].groupby(["speaker", "follows"])[levels].mean()
    lags = tables["speaker_lags"].query("source == 'partner' and lag <= 15")
    lags = lags.groupby(["speaker", "lag"], as_index=False)[levels].mean()
    drawn = {"following_pair": pitch_figure(turns, [110, 230]), "decay": _decay_figure(lags)}
    return View([], drawn, {"directions": directions.assign(n=PAIRS), "lags": lags})


def _decay_figure(lags: pd.DataFrame) -> go.Figure:
    shades, shown = colours("AB"), {"showlegend": True, "hovertemplate": "%{y:.2f}"}
    traces = [
        line(own["lag"], own["value"], shades[who], 3, name=f"{who} follows", **shown)
        | {"mode": "lines+markers"}
        for who, own in lags.groupby("speaker")
    ]
    chance = lags.groupby("lag")["baseline"].mean()
    dotted = line(chance.index, chance, CHANCE, 2, "dot", name="Chance", **shown)
    return figure(
        [*traces, dotted],
        height=280,
        xaxis={"title": "Turns since the partner's turn", "tickvals": chance.index},
        yaxis={"title": "Synchrony", "range": [-0.25, 1.05], "zeroline": False},
    )
