"""Figures of what follows what: a score's decay, cross-recurrence, and pairs of acts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.figures.theme import CHANCE, PALETTE, Trace, band, faded, figure, line, literal

_DASHES = {"baseline": "dot", "surrogate": "dash"}
_GAP = 0.08  # Between panels, as a share of one.


def over_lags(
    means: pd.DataFrame,
    shades: Mapping[str, str],
    levels: Mapping[str, str],
    titles: tuple[str, str],
) -> go.Figure:
    """A line for each ``role`` with its 95% band and its chance levels; a panel per ``condition``.

    Args:
        shades: Each role's colour.
        levels: The legend's name for each column that holds a chance level.
        titles: Of the two axes.
    """
    panels = means.groupby("condition", sort=False)
    traces, in_legend = [], set()
    layout: dict[str, Any] = {"annotations": []}
    for place, (condition, panel) in enumerate(panels):
        number = str(place + 1) if place else ""
        left, right = np.array([place, place + 1 - _GAP]) / (len(panels) - _GAP)
        layout[f"xaxis{number}"] = {
            "title": titles[0],
            "domain": [left, right],
            "anchor": "y",
            "showgrid": False,
            "zeroline": False,
            "rangemode": "tozero",
        }
        if len(panels) > 1:
            above = {"x": (left + right) / 2, "y": 1, "xref": "paper", "yref": "paper"}
            above |= {"xanchor": "center", "yanchor": "bottom", "showarrow": False}
            layout["annotations"].append(above | {"text": literal(condition), "font": {"size": 13}})
        for role, rows in panel.groupby("role"):
            *others, real = _role_traces(rows, shades[str(role)], levels)
            real |= {"name": literal(role), "showlegend": role not in in_legend}
            in_legend.add(role)
            common = {"legendgroup": literal(role), "xaxis": f"x{number}"}
            traces += [trace | common for trace in (*others, real)]
    for level, name in levels.items():
        is_known = means[level].notna().any().item()
        traces.append(
            line([None], [None], CHANCE, 2, _DASHES[level], name=name, showlegend=is_known)
        )
    if len(panels) > 1:
        layout |= {"margin_t": 70, "legend_y": 1.1}
    return figure(
        traces, height=440, yaxis={"title": literal(titles[1]), "zeroline": False}, **layout
    )


def _role_traces(rows: pd.DataFrame, colour: str, levels: Mapping[str, str]) -> list[Trace]:
    lag, value, low, high = (
        rows[name].to_numpy() for name in ("lag", "value", "ci_low", "ci_high")
    )
    traces = [band(lag, low, high, faded(colour, 0.15))]
    traces += [line(lag, rows[level].to_numpy(), colour, 1.5, _DASHES[level]) for level in levels]
    hover = "Lag %{x}: %{y:.3g}, from %{text} pairs<extra></extra>"
    counts = [f"{n:,}" for n in rows["n"]]
    return [
        *traces,
        line(lag, value, colour, 3, mode="lines+markers", text=counts, hovertemplate=hover),
    ]


def recurrence_plot(first: pd.Series, second: pd.Series) -> go.Figure:
    """A point wherever two sequences have the same item; those on diagonal lines stand out.

    Each sequence has its speaker's name, and its items' utterances as its index. A point's custom
    data is the later of its two utterances.
    """
    codes = pd.concat([first, second]).factorize()[0]
    same = np.pad(codes[: len(first), None] == codes[len(first) :], 1)
    on_line = same[:-2, :-2] | same[2:, 2:]
    traces = []
    for name, colour, shown in (("Alone", CHANCE, ~on_line), ("In a line", PALETTE[0], on_line)):
        i, j = np.nonzero(same[1:-1, 1:-1] & shown)
        marker = {"color": colour, "symbol": "square", "size": np.clip(400 / len(codes), 3, 12)}
        traces.append(
            {"x": i + 1, "y": j + 1, "name": name, "mode": "markers", "marker": marker}
            | {"text": first.map(literal).to_numpy()[i], "hovertemplate": "%{text}<extra></extra>"}
            | {"customdata": np.maximum(first.index.to_numpy()[i], second.index.to_numpy()[j])}
        )
    x, y = (
        {"title": f"{literal(each.name)}: item number", "range": [0, len(each) + 1]}
        | {"showgrid": False, "zeroline": False}
        for each in (first, second)
    )
    return figure(traces, height=520, xaxis=x, yaxis=y)


def act_map(pairs: pd.DataFrame, acts: list[str]) -> go.Figure:
    """Each reply act's share after each prompt act, coloured by its distance from chance."""
    share, chance, n = (
        pairs.pivot(index="prompt_act", columns="reply_act", values=name)
        .reindex(index=acts, columns=acts)
        .to_numpy(dtype=float)
        for name in ("share", "chance", "n")
    )
    names = list(map(literal, acts))
    heat = go.Heatmap(
        x=names,
        y=names,
        z=100 * (share - chance),
        zmid=0,
        text=[[f"{100 * each:.0f}" if each >= 0.05 else "" for each in row] for row in share],
        texttemplate="%{text}",
        customdata=np.dstack([share, chance, n]),
        colorscale=[(0, PALETTE[5]), (0.5, faded(CHANCE, 0.15)), (1, PALETTE[4])],
        colorbar={"title": {"text": "Points above chance", "side": "right"}, "thickness": 12},
        xgap=2,
        ygap=2,
        hoverongaps=False,
        hovertemplate="%{y}, then %{x}: %{customdata[0]:.0%}, chance %{customdata[1]:.0%} "
        "(n = %{customdata[2]:,})<extra></extra>",
    )
    axis = {"type": "category", "showgrid": False, "automargin": True, "fixedrange": True}
    return figure(
        [heat],
        height=200 + 26 * len(acts),
        xaxis=axis | {"title": {"text": "Reply", "standoff": 12}, "side": "top"},
        yaxis=axis | {"title": {"text": "Prompt", "standoff": 12}, "autorange": "reversed"},
    )
