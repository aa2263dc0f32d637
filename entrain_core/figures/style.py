"""Figures of the stylebook model: embeddings, matching attention and training."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.figures.theme import CHANCE, PALETTE, colours, faded, figure, literal

_SYMBOLS = ("circle", "diamond", "square")
_MOST_GROUPS = len(PALETTE) * len(_SYMBOLS)
_OTHERS = "(others or none)"
_HOVER_CHARACTERS = 240
_MOST_AS_VECTORS = 2000  # A map with more points is drawn with WebGL.


@lru_cache(20_000)  # A map's texts are the same in every colouring.
def _hover(text: str) -> str:
    lines = textwrap.wrap(text[:_HOVER_CHARACTERS], 60) if len(text) > 60 else [text]
    return "<br>".join(map(literal, lines))


def embedding_map(points: pd.DataFrame, by: pd.Series, legend: str = "") -> go.Figure:
    """Utterances as points, in two or three dimensions. Each carries its index as ``customdata``.

    Args:
        points: ``x``, ``y``, perhaps ``z``, and ``text``. Points that stand for several
            utterances have their number as ``n``, and a ``remark`` to show below the text.
        by: Categories, or numbers of words. Beyond the palette, categories differ in shape too,
            and the rarest are grey.
    """
    kind = go.Scatter3d if "z" in points else go.Scatter
    if kind is go.Scatter and len(points) > _MOST_AS_VECTORS:
        kind = go.Scattergl
    smallest = float(np.clip(200 / np.sqrt(len(points)), 3.5, 7)) * (0.6 if "z" in points else 1)
    points = points.assign(size=smallest + 2 * np.log2(points.get("n", 1)))
    if pd.api.types.is_numeric_dtype(by):
        ticks = 2 ** np.arange(8)
        bar = {"title": legend, "tickvals": np.log2(ticks), "ticktext": ticks, "thickness": 12}
        shades = {"color": np.log2(by.clip(lower=1)), "colorscale": "Viridis", "colorbar": bar}
        traces = [_scatter(kind, points, "", shades)]
    else:
        counts = by.value_counts()
        shown = sorted(counts.index[counts > 0][:_MOST_GROUPS], key=str)
        palette = colours(counts.index if len(counts) <= _MOST_GROUPS else shown)
        traces, uses = [], dict.fromkeys(PALETTE, 0)
        for name in shown:
            colour = palette[name]
            marker = {"color": colour, "symbol": _SYMBOLS[uses[colour] % len(_SYMBOLS)]}
            traces.append(_scatter(kind, points[by == name], name, marker))
            uses[colour] += 1
        if not by.isin(shown).all():
            traces.insert(0, _scatter(kind, points[~by.isin(shown)], _OTHERS, {"color": CHANCE}))
    bare = {"showticklabels": False, "zeroline": False, "showspikes": False, "title": ""}
    flat = bare | {"showgrid": False}
    return figure(
        traces,
        height=520,
        xaxis=flat | {"title": "Nearer points are more alike in style; the axes have no units"},
        yaxis=flat,
        scene={
            **dict.fromkeys(
                ["xaxis", "yaxis", "zaxis"], bare | {"showgrid": True, "gridcolor": CHANCE}
            ),
            "aspectmode": "cube",
            "camera": {"eye": {"x": 1.3, "y": 1.3, "z": 0.7}},
        },
        dragmode="turntable" if "z" in points else "lasso",
        hovermode="closest",
        legend={"title": {"text": literal(legend)}, "itemsizing": "constant"},
        margin={"l": 10, "r": 10, "t": 30, "b": 40},
    )


def _scatter(kind: Any, points: pd.DataFrame, name: str, marker: dict[str, Any]) -> Any:
    texts = list(map(_hover, points["text"].tolist()))
    if "remark" in points:
        remarks = zip(texts, points["remark"], strict=True)
        texts = [f"{text}<br><i>{literal(more)}</i>" if more else text for text, more in remarks]
    return kind(
        **{axis: points[axis].to_numpy(np.float32) for axis in "xyz" if axis in points},
        mode="markers",
        name=literal(name),
        showlegend=bool(name),
        marker=marker
        | {"size": points["size"].to_numpy(np.float32), "opacity": 0.8, "line": {"width": 0}},
        text=np.array(texts, object),
        customdata=points.index.tolist(),
        hovertemplate="%{text}",
    )


def profile_map(profile: pd.DataFrame, names: Mapping[int, str]) -> go.Figure:
    """Each ``speaker``'s use of each ``entry``, as a ``ratio`` to the corpus's."""
    ratios = profile.pivot(index="entry", columns="speaker", values="ratio").reindex(list(names))
    cells = go.Heatmap(
        z=np.log2(ratios.clip(0.25, 4).to_numpy(float)),
        text=ratios.to_numpy(float).round(1),
        texttemplate="%{text:.1f}×",
        zmin=-2,
        zmax=2,
        xgap=2,
        ygap=2,
        # Opaque and pale, so that black figures can be read on a light and on a dark page.
        colorscale=[(0, PALETTE[1]), (0.5, "#EEEEEE"), (1, PALETTE[4])],
        textfont={"color": "black"},
        showscale=False,
        hoverinfo="skip",
    )

    def axis(labels: Iterable[object]) -> dict[str, Any]:
        shown = [literal(label) for label in labels]
        ticks = {"tickvals": list(range(len(shown))), "ticktext": shown, "automargin": True}
        return ticks | {"showgrid": False, "zeroline": False, "fixedrange": True}

    return figure(
        [cells],
        height=100 + 28 * len(ratios),
        xaxis=axis(ratios.columns) | {"side": "top"},
        yaxis=axis(names.values()) | {"autorange": "reversed"},
        margin={"l": 10, "r": 10, "t": 30, "b": 10},
    )


def profile_curves(use: pd.DataFrame, speakers: pd.Series) -> go.Figure:
    """Each ``speaker``'s ``ratio`` for one entry, by ``interval``. Silence leaves a gap."""
    x, shades = np.arange(1, use["interval"].max() + 1), colours(speakers.dropna())
    traces = []
    for speaker, rows in use.groupby("speaker"):
        own = rows.set_index("interval").reindex(x)
        traces.append(
            go.Scatter(
                x=x,
                y=own["ratio"].to_numpy(float),
                text=own["n"].fillna(0).to_numpy(int),
                name=literal(speaker),
                mode="lines+markers",
                line_color=shades[speaker],
                hovertemplate="%{y:.2f}× from %{text} utterances<extra></extra>",
            )
        )
    shown = figure(
        traces,
        height=300,
        showlegend=True,
        xaxis={"title": "Interval", "dtick": -(-len(x) // 20)},
        yaxis={"title": "Use (1 is the corpus's mean)", "rangemode": "tozero"},
    )
    return shown.add_hline(1, line={"color": CHANCE, "dash": "dot", "width": 1})


def attention_map(case: pd.DataFrame) -> go.Figure:
    """Where each word of a response looks in its context, from a case study's table."""
    weights = case.pivot(index="row", columns="column", values="attention")

    def axis(position: str, token: str, title: str) -> dict[str, Any]:
        tokens = case.drop_duplicates(position)
        labels = [literal(text[:24]) for text in tokens[token]]
        ticks = {"tickvals": tokens[position].tolist(), "ticktext": labels}
        return ticks | {"title": title, "automargin": True, "showgrid": False, "zeroline": False}

    cells = go.Heatmap(
        z=weights.to_numpy(),
        zmin=0,
        xgap=1,
        ygap=1,
        colorscale=[[0, faded(PALETTE[0], 0.05)], [0.4, faded(PALETTE[0], 0.6)], [1, PALETTE[0]]],
        colorbar={"title": "Share of<br>attention", "tickformat": ".0%", "thickness": 12},
        hovertemplate="%{y} → %{x}: %{z:.0%}<extra></extra>",
    )
    return figure(
        [cells],
        height=max(260, 160 + 22 * len(weights)),
        xaxis=axis("column", "context_token", "Context") | {"tickangle": -45},
        yaxis=axis("row", "response_token", "Response") | {"autorange": "reversed"},
    )


def loss_curve(history: Sequence[Mapping[str, Any]]) -> go.Figure:
    steps, losses = ([result[name] for result in history] for name in ("step", "loss"))
    return figure(
        [go.Scatter(x=steps, y=losses, mode="lines+markers", line_color=PALETTE[0])],
        height=260,
        xaxis_title="Step",
        yaxis_title="Training loss (nats)",
    )


def recall_curves(history: Sequence[Mapping[str, Any]]) -> go.Figure:
    """Validation recall at 1, 2 and 5 of 10, each above a dotted line for chance."""
    checked = [result for result in history if result["recall"]]
    steps = [result["step"] for result in checked]
    traces = []
    for place, (rank, colour) in enumerate(zip((1, 2, 5), PALETTE, strict=False)):
        recall = [result["recall"][place] for result in checked]
        chance = {"line": {"color": colour, "dash": "dot", "width": 1}, "showlegend": False}
        traces += [
            go.Scatter(
                x=steps, y=recall, name=f"R@{rank}", mode="lines+markers", line_color=colour
            ),
            go.Scatter(x=steps, y=[10 * rank] * len(steps), name="chance", mode="lines", **chance),
        ]
    return figure(
        traces, height=260, xaxis_title="Step", yaxis={"title": "Recall (%)", "range": [0, 100]}
    )
