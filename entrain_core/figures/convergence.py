"""Figures of team difference over time, and of who follows whom."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.figures.theme import CHANCE, PALETTE, band, colours, faded, figure, literal
from entrain_core.measures.convergence.curves import changes
from entrain_core.measures.registry import feature_title
from entrain_core.stats.inference import critical_t

MOST_LINES = 150

# For each feature: the axis of its scores, and the unit of its team difference.
_PERCENT = "Listed words (% of all)"
_AXES = {
    "function_words_weighted": (_PERCENT, "summed shares"),
    "function_words_unweighted": (_PERCENT, "percentage points"),
    "style": ("Score (0 to 1)", "score"),
    "style_masked": ("Score (0 to 1)", "score"),
    "style_no_stylebook": ("Score (0 to 1)", "score"),
}
_UNITS = {
    "pitch_mean": "Hz",
    "pitch_max": "Hz",
    "intensity_mean": "dB",
    "intensity_max": "dB",
    "hnr": "dB",
    "speech_rate": "syllables/s",
    "jitter": "share",
    "shimmer": "share",
    "word_count": "words",
    "latency": "s",
    "overlap": "s",
    "turn_duration": "s",
}
_DOTTED = {"color": CHANCE, "dash": "dot", "width": 2}


def score_title(feature: str) -> str:
    """What a score of the feature is, with its unit."""
    if feature in _AXES:
        return _AXES[feature][0]
    name = feature_title(feature)
    return name[:1].upper() + name[1:] + (f" ({_UNITS[feature]})" if feature in _UNITS else "")


def all_teams(curves: pd.DataFrame, teams: pd.Series, levels: pd.Series | None) -> go.Figure:
    """One feature's curves: each conversation thinly, and by condition the mean over the teams.

    The band is the mean's 95% interval, and the dotted line the mean chance level. ``teams`` and
    ``levels`` are indexed by conversation. A thin line's custom data is its conversation.
    """
    table = curves.assign(team=curves["conversation"].map(teams), level="All teams")
    if levels is not None:
        table["level"] = curves["conversation"].map(levels.astype("str")).fillna("No condition")
    named = [] if levels is None else levels.dropna().astype("str")
    shades = colours(named) if len(named) else {"All teams": PALETTE[0]}
    with_curve = table.dropna(subset="team_difference")["conversation"].unique()
    drawn = with_curve[:: max(-(-len(with_curve) // MOST_LINES), 1)]

    thin, thick = [], []
    for level, rows in table.groupby("level"):
        colour, group = shades.get(level, CHANCE), {"legendgroup": literal(level)}
        thin.append(_thin_lines(rows[rows["conversation"].isin(drawn)], colour, len(drawn)) | group)
        if level in shades:
            thick += [trace | group for trace in _mean_lines(rows, literal(level), colour)]
    key = {"x": [None], "y": [None], "mode": "lines", "line": _DOTTED, "name": "Chance"}
    shown = _over_intervals([*thin, *thick, key], curves, _difference_title(curves), height=440)
    # A few conversations with hardly a word in an interval would flatten all the others.
    values = table["team_difference"].dropna()
    if len(values) > 100 and values.max() > 1.5 * values.quantile(0.98) > 0:
        shown.layout.yaxis.range = 0, 1.1 * values.quantile(0.98)
    elif (top := table[["team_difference", "chance"]].max(axis=None)) > 0:
        # So would the interval of a mean over two teams.
        shown.layout.yaxis.autorangeoptions.clipmax = 1.5 * top
    return shown


def team_difference(curve: pd.DataFrame, chosen: int | None = None) -> go.Figure:
    """One conversation's curve, over the band that holds 95% of the shuffled ones."""
    x = curve["interval"].to_numpy()
    low, high = curve[["chance_low", "chance_high"]].to_numpy().T
    usual = band(x, low, high, faded(CHANCE, 0.2), name="95% of shuffles", showlegend=True)
    chance = _mean_line(curve.set_index("interval")["chance"], _DOTTED)
    real = _points(x, curve["team_difference"], "Team difference", PALETTE[6]) | {
        "text": curve["speakers"].astype("str"),
        "hovertemplate": "%{y:.3g} among %{text} speakers<extra></extra>",
    }
    traces = [usual, chance | {"name": "Chance"}, real]
    return _over_intervals(traces, curve, _difference_title(curve), chosen, hovermode="x")


def speaker_scores(
    scores: pd.DataFrame, curve: pd.DataFrame, speakers: pd.Series, chosen: int | None = None
) -> go.Figure:
    """Each speaker's score in each interval of a conversation. Silence leaves a gap."""
    x, shades = curve["interval"].to_numpy(), colours(speakers)
    traces = []
    for speaker, rows in scores.groupby("speaker"):
        own = rows.set_index("interval").reindex(x)
        hover = "%{y:.3g} from %{text} utterances<extra></extra>"
        counts = {"text": own["n"].fillna(0).astype(int).astype("str"), "hovertemplate": hover}
        traces.append(_points(x, own["score"], literal(speaker), shades[speaker]) | counts)
    title = literal(score_title(curve["feature"].iloc[0]))
    shown = _over_intervals(traces, curve, title, chosen, hovermode="x")
    return shown.update_yaxes(rangemode="normal")


def change_map(curve: pd.DataFrame) -> go.Figure:
    """C(q, p) for every earlier interval q and later interval p. Blue means convergence."""
    count = len(curve)
    grid = np.full((count, count), np.nan)
    grid[np.triu_indices(count, 1)] = changes(curve["team_difference"].to_numpy())
    heat = go.Heatmap(
        x=np.arange(2, count + 1),
        y=np.arange(1, count),
        z=grid[:-1, 1:],
        zmid=0,
        colorscale=[(0, PALETTE[5]), (0.5, faded(CHANCE, 0.15)), (1, PALETTE[0])],
        colorbar={"title": {"text": "Fall in team difference", "side": "right"}, "thickness": 12},
        xgap=2,
        ygap=2,
        hoverongaps=False,
        hovertemplate="From interval %{y} to %{x}: falls by %{z:.3g}<extra></extra>",
    )
    axis = {"dtick": -(-count // 20), "showgrid": False, "zeroline": False, "fixedrange": True}
    return figure(
        [heat],
        height=360,
        xaxis=axis | {"title": "Later interval p"},
        yaxis=axis | {"title": "Earlier interval q", "autorange": "reversed"},
    )


def who_follows_whom(pairs: pd.DataFrame, title: str) -> go.Figure:
    """Each direction's value beside its chance level, from rows of the table ``followers``.

    A point's custom data is the speaker who follows.
    """
    named = zip(pairs["speaker"], pairs["follows"], strict=True)
    rows = np.array([f"{literal(a)} follows {literal(b)}" for a, b in named], dtype=object)
    gaps = np.full(len(pairs), None)
    link = {
        "x": np.column_stack([pairs["baseline"], pairs["value"], gaps]).ravel(),
        "y": np.repeat(rows, 3),
        "mode": "lines",
        "line": {"color": CHANCE, "width": 1},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    dots = {"y": rows, "mode": "markers", "hovertemplate": "%{x:.3g}"}
    dots["customdata"] = pairs["speaker"].tolist()
    ring = {"color": CHANCE, "symbol": "circle-open", "size": 11, "line": {"width": 2}}
    return figure(
        [
            link,
            dots | {"x": pairs["baseline"], "name": "Chance", "marker": ring},
            dots
            | {"x": pairs["value"], "name": "Real", "marker": {"color": PALETTE[0], "size": 11}},
        ],
        height=140 + 28 * len(pairs),
        xaxis={"title": literal(title), "zeroline": False},
        yaxis={"autorange": "reversed", "automargin": True, "type": "category"},
    )


def _difference_title(curves: pd.DataFrame) -> str:
    feature = curves["feature"].iloc[0]
    unit = _AXES[feature][1] if feature in _AXES else _UNITS.get(feature)
    return f"Team difference ({unit})" if unit else "Team difference"


def _over_intervals(
    traces: list[dict[str, Any]],
    curves: pd.DataFrame,
    title: str,
    chosen: int | None = None,
    **layout: Any,
) -> go.Figure:
    count = curves["interval"].max()
    x = {"title": "Interval", "dtick": -(-count // 20), "range": [0.5, count + 0.5]}
    shapes = [
        {"x0": at - 0.5, "x1": at + 0.5, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
        | {"fillcolor": faded(PALETTE[1], 0.15), "line": {"width": 0}}
        for at in ([chosen] if chosen else [])
    ]
    return figure(
        traces,
        xaxis=x | {"showgrid": False, "zeroline": False},
        yaxis={"title": title, "rangemode": "tozero", "zeroline": False},
        shapes=shapes,
        showlegend=True,
        **{"height": 340} | layout,
    )


def _points(x: np.ndarray, y: pd.Series, name: str, colour: str) -> dict[str, Any]:
    return {
        "x": x,
        "y": y.to_numpy(),
        "name": name,
        "mode": "lines+markers",
        "line": {"color": colour, "width": 2.5},
        "marker": {"size": 8},
        "unselected": {"marker": {"opacity": 1}},
    }


def _thin_lines(rows: pd.DataFrame, colour: str, count: int) -> dict[str, Any]:
    """All in one trace, with a gap after each conversation."""
    ends = np.flatnonzero(rows["interval"] == rows["interval"].max()) + 1
    names = np.insert(rows["conversation"].to_numpy(dtype=object), ends, "")
    shade = faded(colour, 0.35 if count < 50 else 0.18)
    return {
        "x": np.insert(rows["interval"].to_numpy(dtype=float), ends, np.nan),
        "y": np.insert(rows["team_difference"].to_numpy(), ends, np.nan),
        "customdata": names,
        "text": list(map(literal, names)),
        "mode": "lines+markers",
        "line": {"color": shade, "width": 1},
        "marker": {"color": shade, "size": 4},
        "hovertemplate": "%{text}: %{y:.3g}<extra></extra>",
        "showlegend": False,
    }


def _mean_lines(rows: pd.DataFrame, name: str, colour: str) -> list[dict[str, Any]]:
    by_team = rows.groupby(["interval", "team"])[["team_difference", "chance"]].mean()
    real = by_team["team_difference"].groupby("interval")
    mean, teams = real.mean(), real.count()
    ci_half_width = real.sem() * critical_t(np.maximum(teams - 1, 1))
    x, chance = mean.index.to_numpy(), by_team["chance"].groupby("interval").mean()
    return [
        band(
            x,
            (mean - ci_half_width).clip(lower=0).to_numpy(),
            (mean + ci_half_width).to_numpy(),
            faded(colour, 0.2),
        ),
        _mean_line(chance, _DOTTED | {"color": colour}) | {"showlegend": False},
        _mean_line(mean, {"color": colour, "width": 4}) | {"name": name},
    ]


def _mean_line(values: pd.Series, line: dict[str, Any]) -> dict[str, Any]:
    """By interval. A value with no neighbour gets a mark, since a line would not show it."""
    trace = {"x": values.index.to_numpy(), "y": values.to_numpy(), "line": line}
    alone = values.notna() & values.shift().isna() & values.shift(-1).isna()
    if not alone.any():
        return trace | {"mode": "lines", "hoverinfo": "skip"}
    symbol = "circle-open" if "dash" in line else "circle"
    marker = {"size": 8 * alone.to_numpy(int), "symbol": symbol, "opacity": 1}
    marker["line"] = {"color": line["color"], "width": 1.5}
    return trace | {"mode": "lines+markers", "marker": marker, "hoverinfo": "skip"}
