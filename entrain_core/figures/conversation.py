"""One conversation: who speaks when, a score over time, who follows whom, and shared words."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.figures.theme import CHANCE, colours, figure, line, literal

NOBODY = "(nobody)"
LEAST_EXCHANGES = 5  # For a direction to be named or drawn in a group.
MOST_EXPRESSIONS = 15
_MOST_SPEAKERS = 24
_MOST_LINES = 8
_LEAST_WINDOW = 5
_MANY_DOTS = 300
_SECONDS_SHOWN = 300


def timeline(utterances: pd.DataFrame) -> go.Figure:
    """A lane for each speaker. With no times, utterances stand in their order.

    A point's ``customdata`` is its utterance's number.
    """
    is_timed = bool(utterances["start"].notna().any())
    order = pd.Series(np.arange(len(utterances), dtype=float) + 0.55, utterances.index)
    start = utterances["start"] if is_timed else order
    end = utterances["end"] if is_timed else order + 0.9
    # An utterance with no end, or a very short one, still gets a visible mark.
    end = np.fmax(end, start + (start.max() - start.min() + 1) / 600)
    speakers = utterances["speaker"].fillna(NOBODY)
    names = sorted(speakers.value_counts().index[:_MOST_SPEAKERS])
    colour = colours(utterances["speaker"].dropna())
    traces = []
    for lane, name in enumerate(names):
        own = utterances.index[(speakers == name) & start.notna()]
        spans = np.column_stack([start[own], end[own], np.full(len(own), np.nan)]).ravel()
        bar = {"color": colour.get(name, CHANCE), "width": 18, "simplify": False}
        traces += [
            go.Scatter(
                x=spans, y=np.full(len(spans), lane), mode="lines", line=bar, hoverinfo="skip"
            ),
            go.Scatter(
                x=((start[own] + end[own]) / 2).to_numpy(),
                y=np.full(len(own), lane),
                mode="markers",
                marker={"opacity": 0, "size": 16, "color": bar["color"]},
                unselected={"marker": {"opacity": 0}},
                customdata=own.tolist(),
                hovertext=[literal(text[:90]) for text in utterances.loc[own, "text"].tolist()],
                hoverinfo="text",
            ),
        ]
    return figure(
        traces,
        height=90 + 34 * len(names),
        showlegend=False,
        hovermode="closest",
        margin={"l": 20, "r": 20, "t": 10, "b": 50},
        xaxis={"title": "Time (s)" if is_timed else "Utterance", "zeroline": False},
        yaxis={
            "tickvals": list(range(len(names))),
            "ticktext": [literal(name[:30]) for name in names],
            "range": [len(names) - 0.5, -0.5],
            "automargin": True,
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
    )


def over_time(exchanges: pd.DataFrame, speakers: pd.Series, *, by_partner: bool) -> go.Figure:
    """Each exchange's score beyond chance, and a running mean for each direction or speaker.

    A point's ``customdata`` is its reply's utterance.
    """
    rows = exchanges.assign(excess=exchanges["value"] - exchanges["chance"]).dropna(subset="excess")
    is_timed = bool(rows["start"].notna().all())
    is_dense = len(rows) > _MANY_DOTS
    is_long = is_timed and rows["start"].max() > _SECONDS_SHOWN
    rows["x"] = rows["start"] / (60 if is_long else 1) if is_timed else rows["turn"]
    rows["partner"] = rows["partner"] if by_partner else ""
    # Where all lines are one speaker's, they take the partners' colours.
    coloured = "partner" if by_partner and rows["speaker"].nunique() == 1 else "speaker"
    groups = sorted(rows.groupby(["speaker", "partner"]), key=lambda group: -len(group[1]))
    colour, traces, means = colours(speakers), [], []
    for (speaker, partner), own in sorted(groups[:_MOST_LINES], key=lambda group: group[0]):
        shade = colour[own[coloured].iloc[0]]
        name = literal(speaker[:20] + f" after {partner[:20]}" * by_partner)
        window = max(_LEAST_WINDOW, len(own) // 8) | 1
        means.append(own["excess"].rolling(window, center=True, min_periods=1).mean())
        dots = {
            "x": own["x"].round(3).tolist(),
            "y": own["excess"].to_numpy(np.float32),
            "mode": "markers",
            "marker": {"color": shade, "size": 3 if is_dense else 7, "opacity": 0.4},
            "customdata": own["utterance"].tolist(),
            "hovertext": [literal(f"{speaker}: {text}"[:70]) for text in own["reply"]],
            "hoverinfo": "y+text",
            "showlegend": False,
            "legendgroup": name,
        }
        named = {"name": name, "legendgroup": name, "showlegend": True}
        traces += [dots, line(dots["x"], means[-1].to_numpy(np.float32), shade, 2.5, **named)]
    y = {"title": "Beyond chance", "zerolinecolor": CHANCE, "fixedrange": True}
    if is_dense:  # A few extreme dots would flatten the lines.
        low, high = rows["excess"].quantile([0.1, 0.9])
        low, high = min(low, *map(min, means)), max(high, *map(max, means))
        y["range"] = [low - (high - low) / 20, high + (high - low) / 20]
    unit = "Time (min)" if is_long else "Time (s)" if is_timed else "Turn"
    margin = {"l": 55, "r": 10, "t": 28, "b": 40}
    return figure(
        traces, height=190, margin=margin, xaxis={"title": unit, "zeroline": False}, yaxis=y
    )


def follower_diagram(directions: pd.DataFrame, speakers: pd.Series) -> go.Figure:
    """Speakers on a circle, with an arrow for each direction that is above chance.

    A point's ``customdata`` is its speaker.
    """
    names, colour = sorted(speakers.value_counts().index[:_MOST_LINES]), colours(speakers)
    points = 1j * np.exp(-2j * np.pi * (np.arange(len(names)) + 0.5) / len(names))
    place = dict(zip(names, points, strict=True))
    rows = directions.assign(excess=directions["value"] - directions["baseline"])
    rows = rows[rows["speaker"].isin(names) & rows["follows"].isin(names)]
    rows = rows[(rows["excess"] > 0) & (rows["n"] >= LEAST_EXCHANGES)]
    traces = []
    for row in rows.itertuples():
        start, end = place[row.speaker], place[row.follows]
        step = (end - start) / abs(end - start)
        # Each arrow keeps to its right, so that a pair's two lie side by side.
        ends = np.array([start + 0.2 * step, end - 0.2 * step]) - 0.07j * step
        path = np.linspace(ends[0], ends[1], 5)
        width = 1 + 5 * row.excess / rows["excess"].max()
        head = {"symbol": "arrow", "angleref": "previous", "size": [0, 0, 0, 0, 8 + 1.5 * width]}
        text = f"{row.speaker} after {row.follows}: {row.value:.3g}, chance {row.baseline:.3g}"
        text += f", n = {row.n:.0f}"
        more = {
            "mode": "lines+markers",
            "marker": head | {"opacity": 1, "line": {"width": 0}},
            "hovertext": literal(text),
            "hoverinfo": "text",
            "customdata": [row.speaker] * 5,
        }
        traces.append(line(path.real, path.imag, colour[row.speaker], width, **more))
    traces.append(
        {
            "x": points.real,
            "y": points.imag,
            "mode": "markers+text",
            "text": [literal(name[:14]) for name in names],
            "textposition": np.where(points.imag > 0, "top center", "bottom center"),
            "marker": {"size": 16, "color": [colour[name] for name in names]},
            "customdata": names,
            "hoverinfo": "text",
            "cliponaxis": False,
        }
    )
    axis = {"visible": False, "range": [-1.15, 1.15], "fixedrange": True}
    margin = dict.fromkeys("lrtb", 12)
    return figure(
        traces,
        height=190,
        showlegend=False,
        margin=margin,
        xaxis=axis,
        yaxis=axis | {"scaleanchor": "x"},
    )


def vocabulary_uses(uses: pd.DataFrame, speakers: pd.Series) -> go.Figure:
    """A row for each expression, with a dot at each use. ``customdata`` is the utterance."""
    colour = colours(speakers)
    row, expressions = uses["expression"].factorize()
    uses = uses.assign(row=row, is_first=~uses["expression"].duplicated())
    traces = [
        {
            "x": own["turn"].tolist(),
            "y": own["row"].tolist(),
            "mode": "markers",
            "name": literal(speaker[:20]),
            "marker": {
                "color": colour[speaker],
                "symbol": np.where(own["is_first"], "star", "circle"),
                "size": np.where(own["is_first"], 14, 8),
                "line": {"width": 0},
            },
            "customdata": own["utterance"].tolist(),
            "hovertemplate": "Turn %{x}",
        }
        for speaker, own in uses.groupby("speaker")
    ]
    y = {
        "tickvals": list(range(len(expressions))),
        "ticktext": [literal(each[:30]) for each in expressions],
        "range": [len(expressions) - 0.5, -0.5],
        "automargin": True,
        "zeroline": False,
    }
    return figure(
        traces,
        height=110 + 20 * len(expressions),
        xaxis={"title": "Turn", "zeroline": False},
        yaxis=y,
    )
