"""Aligned sequences, score matrices and box plots (Reichel & Cole's Figures 3 to 6)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.figures.theme import CHANCE, PALETTE, Trace, colours, faded, figure, line, literal
from entrain_core.measures.registry import MEASURES, feature_title
from entrain_core.measures.sequences.similarity import SIMILARITIES, Alignment
from entrain_core.wording import counted, shortened

_HALF_WIDTH, _HALF_HEIGHT = 0.44, 0.5
_ROW = 1.35  # The two rows' distance from the middle.
_NUMBERED_CELLS = 600

_MOST_POINTS = 300


@dataclass(frozen=True)
class Tile:
    """An item of a sequence: its label, the words under it, and its shape if it is a contour."""

    label: str
    colour: str
    text: str = ""
    curve: np.ndarray | None = None


def bands_figure(
    top: Sequence[Tile],
    bottom: Sequence[Tile],
    runs: Sequence[Sequence[tuple[int, int]]],
    names: tuple[str, str],
) -> go.Figure:
    """Two rows of small shapes, with a band for each run of matching (top, bottom) positions."""
    traces = [trace for number, run in enumerate(runs) for trace in _bands(run, number)]
    curves = [tile.curve for tile in (*top, *bottom) if tile.curve is not None]
    scale = 1.6 * _HALF_HEIGHT / max(6.0, *map(np.ptp, curves)) if curves else 0
    width = max(len(top), len(bottom), 6)
    for tiles, row in ((top, _ROW), (bottom, -_ROW)):
        traces += _tiles(tiles, row, scale, width)
    return figure(
        traces,
        height=330,
        showlegend=False,
        margin={"l": 20, "r": 10, "t": 5, "b": 5},
        xaxis={"visible": False, "range": [-0.55, width - 0.45]},
        yaxis={
            "range": [-2.5, 2.5],
            "tickvals": [_ROW, -_ROW],
            "ticktext": [literal(name) for name in names],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
            "automargin": True,
        },
    )


def matrix_figure(
    alignment: Alignment, x: Sequence[str], y: Sequence[str], names: tuple[str, str]
) -> go.Figure:
    """The scores, with a row per label of x, and each traceback in the colour of its band."""
    scores = alignment.scores
    cells = {
        "type": "heatmap",
        "z": scores,
        "zmin": 0,
        "zmax": max(scores.max(), 1),
        "colorscale": [[0, faded(CHANCE, 0.08)], [1, faded(CHANCE, 0.55)]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hovertemplate": "score %{z:g}<extra></extra>",
    }
    traces = [cells]
    for number, run in enumerate(alignment.runs):
        rows, columns = zip(*run.path, strict=True)
        colour = faded(PALETTE[number % len(PALETTE)], 0.4)
        marker = {"size": min(26, 260 // max(scores.shape) + 3), "color": colour}
        traces.append(line(columns, rows, colour, 4, mode="lines+markers", marker=marker))
    if scores.size <= _NUMBERED_CELLS:
        down, across = np.nonzero(scores)
        numbers = [f"{score:g}" for score in scores[down, across]]
        traces.append(line(across, down, CHANCE, 0, mode="text", text=numbers))

    def axis(labels: Sequence[str], name: str) -> dict[str, object]:
        ticks = {"tickvals": list(range(len(labels))), "ticktext": list(map(literal, labels))}
        bare = {"showgrid": False, "zeroline": False, "automargin": True, "constrain": "domain"}
        return {"title": literal(name), **ticks, **bare}

    return figure(
        traces,
        height=min(130 + 38 * len(x), 560),
        showlegend=False,
        margin={"l": 60, "r": 10, "t": 60, "b": 10},
        xaxis=axis(y, names[1]) | {"side": "top", "range": [-0.5, max(len(y), 6) - 0.5]},
        yaxis=axis(x, names[0]) | {"range": [len(x) - 0.5, -0.5]},
    )


def _tiles(tiles: Sequence[Tile], row: float, scale: float, width: int) -> list[Trace]:
    traces = []
    box_x = _HALF_WIDTH * np.array([-1, 1, 1, -1, -1])
    box_y = row + _HALF_HEIGHT * np.array([-1, -1, 1, 1, -1])
    for place, tile in enumerate(tiles):
        about = f"{literal(tile.label)}<br>{literal(tile.text)}"
        filled = {"fill": "toself", "fillcolor": faded(tile.colour, 0.15)}
        traces.append(
            line(place + box_x, box_y, tile.colour, 1, hoverinfo="text", text=about, **filled)
        )
        if tile.curve is not None:
            x = place + np.linspace(-0.8, 0.8, len(tile.curve)) * _HALF_WIDTH
            middle = (tile.curve.max() + tile.curve.min()) / 2
            traces.append(line(x, row + scale * (tile.curve - middle), tile.colour, 3))
    crowded = width > 12
    longest = min(max((160 if crowded else 135) // width, 4), 20)  # Characters that fit a tile.
    inside = [_short(tile.label, longest) if tile.curve is None else "" for tile in tiles]
    outside = [
        f"<b>{_short(tile.label, longest)}</b><br>{_short(tile.text, longest)}"
        if tile.curve is not None
        else _short(tile.text, longest)
        for tile in tiles
    ]
    for texts, height in ((inside, row), (outside, row * 1.6)):
        font = {"size": 10 if crowded else 12}
        at = list(range(len(tiles))), [height] * len(tiles)
        traces.append(line(*at, CHANCE, 0, mode="text", text=texts, textfont=font))
    return traces


def _bands(run: Sequence[tuple[int, int]], number: int) -> list[Trace]:
    """A ribbon for each unbroken part of a run, with a line for each match."""
    cells = np.array(run)
    parts = np.split(cells, np.flatnonzero((np.diff(cells, axis=0) != 1).any(axis=1)) + 1)
    step = np.linspace(0, 1, 15)
    ease = step**2 * (3 - 2 * step)
    y = (_ROW - _HALF_HEIGHT - 0.04) * (1 - 2 * step)
    colour = PALETTE[number % len(PALETTE)]
    filled = {"fill": "toself", "fillcolor": faded(colour, 0.25)}
    traces = []
    for part in parts:
        (top, bottom), length = part[0], len(part)
        left = top + (bottom - top) * ease - _HALF_WIDTH
        right = left + length - 1 + 2 * _HALF_WIDTH
        outline = np.concatenate([left, right[::-1]]), np.concatenate([y, y[::-1]])
        traces.append(line(*outline, colour, 0, **filled))
        links = np.append(left, np.nan) + _HALF_WIDTH + np.arange(length)[:, np.newaxis]
        traces.append(line(links.ravel(), np.tile(np.append(y, 0), length), colour, 1.5))
    return traces


def _short(text: str, longest: int) -> str:
    return literal(shortened(text, longest))


def similarity_boxes(values: pd.DataFrame, levels: pd.Series, teams: pd.Series | None) -> go.Figure:
    """A box per measure and condition, each with its mean and its chance level.

    Args:
        values: ``conversation``, ``measure``, ``value`` and ``baseline``, for conversations or for
            pairs of chunks.
        levels: Each conversation's level, as a category indexed by conversation.
        teams: Each conversation's team, to count each team once in the means, as the tests do.
            None for pairs, which are pooled as in the paper.
    """
    names, unit = list(levels.cat.categories), "pair" if teams is None else "conversation"
    values = values.dropna(subset="value")
    codes = levels.cat.codes.reindex(values["conversation"]).to_numpy()
    width, palette = 0.8 / len(names), colours(names)
    traces: list[dict[str, Any]] = []
    means = []
    for code, name in enumerate(names):
        own = values[codes == code]
        if own.empty:
            continue
        places = {measure: n + (code + 0.5) * width - 0.4 for n, measure in enumerate(SIMILARITIES)}
        grouped = own.groupby("measure")["value"]
        spread = grouped.quantile(np.array([0, 0.25, 0.5, 0.75, 1])).unstack()
        keys = ("lowerfence", "q1", "median", "q3", "upperfence")
        traces.append(
            {
                "type": "box",
                "name": f"{literal(name)} ({counted(grouped.size().max(), unit)})",
                "x": spread.index.map(places).to_numpy(),
                **dict(zip(keys, spread.to_numpy().T, strict=True)),
                "width": 0.8 * width,
                "line": {"color": palette[name], "width": 1.5},
                "fillcolor": faded(palette[name], 0.2),
                "hoverinfo": "skip",
            }
        )
        if unit == "conversation" and grouped.size().max() <= _MOST_POINTS:
            traces.append(_jittered_points(own, own["measure"].map(places), width, palette[name]))
        matched, both = own.dropna(subset="baseline"), ["value", "baseline"]
        if teams is not None:
            matched = matched.groupby(["measure", matched["conversation"].map(teams)])[both].mean()
        matched = matched.groupby("measure")[both].mean()
        means.append(matched.assign(x=matched.index.map(places)))
    if means:
        traces += _mean_and_chance(pd.concat(means), width, "pairs" if teams is None else "teams")
    return figure(
        traces,
        height=380,
        xaxis={
            "tickvals": list(range(len(SIMILARITIES))),
            "ticktext": [MEASURES[name].title for name in SIMILARITIES],
            "range": [-0.5, len(SIMILARITIES) - 0.5],
            "zeroline": False,
        },
        yaxis={"title": "Similarity (0 = none, 1 = same)", "zeroline": False},
    )


def radius_boxes(radius: pd.DataFrame) -> go.Figure:
    """Within against across dialogue acts. Whiskers reach the 5th and the 95th percentile."""
    traces = [
        {
            "type": "box",
            "name": f"Chunks of {title}",
            "x": [f"{feature_title(r.feature).capitalize()}, {r.gram}s" for r in rows.itertuples()],
            "lowerfence": rows["q05"],
            "q1": rows["q25"],
            "median": rows["q50"],
            "q3": rows["q75"],
            "upperfence": rows["q95"],
            "mean": rows["mean"],
            "line": {"color": colour, "width": 1.5},
            "fillcolor": faded(colour, 0.2),
        }
        for acts, title, colour in (
            ("within", "the same act", PALETTE[0]),
            ("across", "different acts", CHANCE),
        )
        for rows in [radius[radius["acts"] == acts]]
    ]
    yaxis = {"title": "Information radius (bits; 0 = same)", "range": [-0.03, 1.03]}
    return figure(traces, boxmode="group", yaxis=yaxis)


def _jittered_points(rows: pd.DataFrame, x: pd.Series, width: float, colour: str) -> dict[str, Any]:
    jitter = (rows["conversation"].factorize()[0] * 0.618 % 1 - 0.5) * 0.5 * width
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x.to_numpy(dtype=float) + jitter,
        "y": rows["value"].to_numpy(),
        "customdata": rows["conversation"].tolist(),
        "text": [
            f"{literal(row.conversation)}<br>{row.value:.2f}, chance {row.baseline:.2f}, "
            f"{row.n} pairs".replace("chance nan", "no chance level")
            for row in rows.itertuples()
        ],
        "hoverinfo": "text",
        "marker": {"color": faded(colour, 0.7), "size": 6},
        "showlegend": False,
    }


def _mean_and_chance(means: pd.DataFrame, width: float, over: str) -> list[dict[str, Any]]:
    ends = means["x"].to_numpy(dtype=float)[:, np.newaxis] + width * np.array([-0.5, 0.5, np.nan])
    chance = {
        "name": "Mean by chance",
        "mode": "lines",
        "x": ends.ravel(),
        "y": np.repeat(means["baseline"].to_numpy(), 3),
        "line": {"color": CHANCE, "width": 3, "dash": "dot"},
    }
    observed = {
        "name": f"Mean over {over}",
        "mode": "markers",
        "x": means["x"].to_numpy(dtype=float),
        "y": means["value"].to_numpy(),
        "marker": {"symbol": "diamond", "size": 11, "color": CHANCE, "line": {"width": 1}},
    }
    return [{"type": "scatter", "hovertemplate": "%{y:.2f}", **each} for each in (observed, chance)]
