"""Every measure at a glance: forest plots, real against chance, and agreement."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.figures.theme import CHANCE, PALETTE, colours, faded, figure, literal
from entrain_core.measures.registry import MEASURES, title
from entrain_core.wording import shortened

DIVERGING = [[0, PALETTE[5]], [0.5, faded(CHANCE, 0.08)], [1, PALETTE[0]]]
MOST_LEVELS = 6
_PIXELS_PER_LETTER = 5.8
_POINTS_PER_BOX = 500
_LONGEST = 56  # Characters of a label.


def tooltip(*paragraphs: str) -> str:
    return "<br>".join(literal(line) for text in paragraphs for line in textwrap.wrap(text, 64))


def estimates(
    effect: pd.Series, low: pd.Series, high: pd.Series, clear: pd.Series, colour: str, **more: Any
) -> dict[str, Any]:
    """A trace of points with their intervals, filled where the effect is ``clear``."""
    bars = {"array": (high - effect).tolist(), "arrayminus": (effect - low).tolist()}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": effect.tolist(),
        "error_x": bars | {"color": faded(colour, 0.7), "thickness": 1.5, "width": 0},
        "marker": {
            "color": np.where(clear, colour, faded(colour, 0)).tolist(),
            "line": {"color": colour, "width": 1.5},
            "size": 8,
        },
        "hoverinfo": "text",
        "unselected": {"marker": {"opacity": 1}},
        "showlegend": False,
    } | more


def forest(overall: pd.DataFrame, by_level: pd.DataFrame | None = None) -> go.Figure:
    """Tests of one contrast as standardized effects, with a verdict beside each.

    Effects are turned so that right means more entrainment. A point's custom data is its
    "measure:feature". Both tables have a ``verdict`` and a ``description`` for each test, and
    say if it is ``clear``.

    Args:
        overall: A row per measure: all conversations against chance, or one contrast. It stands
            under its ``heading``, unless that is empty.
        by_level: Each level of a condition against chance, to draw in place of the overall effect
            and on its scale.
    """
    labels: list[str] = []
    verdicts: list[str] = []
    lines = {}
    for heading, tests in overall.groupby("heading", sort=False):
        labels += [f"<b>{literal(heading)}</b>"] if heading else []
        verdicts += [""] if heading else []
        for test in tests.itertuples():
            lines[f"{test.measure}:{test.feature}"] = len(labels)
            mark = " (primary)" * bool(heading and test.status == "primary")
            labels.append(literal(shortened(title(test.measure, test.feature), _LONGEST)) + mark)
            verdict = literal(shortened(test.verdict, _LONGEST))
            verdicts.append(f"<b>{verdict}</b>" if test.clear else verdict)

    if by_level is None:
        traces, count = [_effects(overall, lines, 0, PALETTE[0])], 1
    else:
        # On scales of their own, the level that varies less would seem to entrain more.
        keys = ["measure", "feature"]
        by_level = by_level.drop(columns="sd").merge(overall[[*keys, "sd"]], on=keys)
        shades = colours(by_level["level"])
        count = len(shades)
        traces = []
        for place, (level, tests) in enumerate(by_level.groupby("level", sort=False)):
            offset = 0.7 * (place - (count - 1) / 2) / count
            traces.append(_effects(tests, lines, offset, shades[level]))
            key = {"marker": {"color": shades[level], "size": 9}, "name": literal(level)}
            traces.append({"type": "scatter", "mode": "markers", "x": [None], "y": [None]} | key)
    traces.append({"type": "scatter", "x": [0], "y": [None], "yaxis": "y2", "showlegend": False})

    rows = {"tickvals": list(range(len(labels))), "range": [len(labels) - 0.4, -0.6]}
    # Left to itself, Plotly would measure each of the hundreds of labels, and draw them all again.
    rows |= {"showgrid": False, "zeroline": False, "fixedrange": True, "automargin": False}
    rows |= {"ticklabeloverflow": "allow", "tickangle": 0}
    left, right = (15 + _PIXELS_PER_LETTER * max(map(len, each)) for each in (labels, verdicts))
    bands = [
        {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": line - 0.5, "y1": line + 0.5}
        | {"fillcolor": faded(CHANCE, 0.09), "line": {"width": 0}, "layer": "below"}
        for line in lines.values()
        if line % 2
    ]
    first = overall.iloc[0]
    axis = "← less entrainment · effect size d · more →"
    if by_level is None and first.kind in ("difference", "pairwise", "rest"):
        sides = f"← more in “{first.reference}” · d · more in “{first.level}” →"
        axis = literal(f"{first.contrast}: {sides}")
    elif by_level is None and first.kind != "chance":
        axis = literal(f"{first.contrast}, {first.kind}: effect size d")
    above = 60 if by_level is None else 90
    height = len(labels) * (12 + 8 * count)
    return figure(
        traces,
        height=height + above + 10,
        margin={"l": left, "r": right, "t": above, "b": 10, "autoexpand": False},
        xaxis={
            "title": {"text": axis, "standoff": 6},
            "side": "top",
            "zeroline": True,
            "zerolinecolor": CHANCE,
            "zerolinewidth": 1.5,
        },
        yaxis=rows | {"ticktext": labels},
        yaxis2=rows | {"ticktext": verdicts, "overlaying": "y", "side": "right"},
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "yref": "container", "y": 1}
        | {"title": {"text": "" if by_level is None else literal(by_level["condition"].iloc[0])}}
        | {"yanchor": "top", "itemclick": False, "itemdoubleclick": False},
        shapes=bands,
        hovermode="closest",
        dragmode=False,
    )


def beyond_chance(values: pd.DataFrame, tests: pd.DataFrame) -> go.Figure:
    """One measure's value minus chance. A point's custom data is its conversation.

    Args:
        values: ``level``, ``conversation`` and ``excess``. The level is empty for all speakers.
        tests: Against chance, a row for each level.
    """
    shades = colours(filter(None, tests["level"])) | {"": CHANCE if len(tests) > 1 else PALETTE[0]}
    traces = []
    for place, test in enumerate(tests.itertuples()):
        own, colour = values[values["level"] == test.level], shades[test.level]
        own = own.iloc[:: len(own) // _POINTS_PER_BOX + 1]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "x": own["excess"].to_numpy(),
                "y": place + 0.12 + np.arange(len(own)) * 0.618 % 1 * 0.3,
                "marker": {"color": colour, "size": 5, "opacity": 0.45},
                "customdata": own["conversation"].tolist(),
                "text": [literal(each) for each in own["conversation"]],
                "hovertemplate": "%{text}: %{x:.3g}<extra></extra>",
            }
        )
        row = tests.iloc[[place]]
        mean = estimates(
            row["effect"], row["ci_low"], row["ci_high"], row["n"] > 0, colour, y=[place - 0.15]
        )
        mean["marker"] |= {"symbol": "diamond", "size": 10}
        mean["error_x"] |= {"color": colour, "thickness": 2.5}
        traces.append(mean | {"hoverinfo": "x", "customdata": [None]})
    names = [literal(shortened(level, 20)) or "All" for level in tests["level"]]
    name = literal(title(tests["measure"].iloc[0], tests["feature"].iloc[0]))
    zero = {"zeroline": True, "zerolinecolor": CHANCE, "zerolinewidth": 2, "rangemode": "tozero"}
    return figure(
        traces,
        height=75 + 40 * len(tests),
        showlegend=False,
        margin={"l": 20, "r": 20, "t": 10, "b": 50},
        xaxis={"title": {"text": f"{name}, minus chance", "standoff": 6}} | zero,
        yaxis={"tickvals": list(range(len(names))), "ticktext": names, "automargin": True}
        | {"range": [len(names) - 0.4, -0.5], "showgrid": False, "zeroline": False}
        | {"fixedrange": True},
        hovermode="closest",
        dragmode=False,
    )


def real_and_chance(rows: pd.DataFrame, levels: pd.Series | None = None) -> go.Figure:
    """One measure's values beside its chance levels. A point's custom data is its conversation.

    Args:
        rows: Those of the measures table for one measure and feature.
        levels: Each conversation's level of a condition, as a category indexed by conversation.
    """
    name = title(rows["measure"].iloc[0], rows["feature"].iloc[0])
    rows = rows.dropna(subset="value")
    groups = {"Real": rows}
    if levels is not None:
        level = rows["conversation"].map(levels)
        name += f", by {levels.name}"
        groups = {each: rows[level == each] for each in levels.cat.categories}
    shades = colours(groups)
    traces = []
    for group, own in groups.items():
        chance = "Chance" if levels is None else f"{group}, chance"
        for column, label, colour in (
            ("value", group, shades[group]),
            ("baseline", chance, CHANCE),
        ):
            traces.append(
                {
                    "type": "box",
                    "name": literal(label),
                    "x": own[column].to_numpy(),
                    "orientation": "h",
                    "boxpoints": "all" if len(own) <= _POINTS_PER_BOX else "outliers",
                    "pointpos": 0,
                    "jitter": 0.6,
                    "marker": {"color": colour, "size": 6, "opacity": 0.8},
                    "fillcolor": faded(colour, 0.15),
                    "line": {"width": 1.5},
                    "customdata": own["conversation"].tolist(),
                    "text": [literal(each) for each in own["conversation"]],
                    "hoveron": "points",
                    "hovertemplate": "%{text}: %{x:.3g}<extra></extra>",
                }
            )
    return figure(
        traces,
        height=110 + 70 * len(traces),
        showlegend=False,
        xaxis={"title": {"text": f"{literal(name)} (a point per conversation)"}, "zeroline": False},
        yaxis={"autorange": "reversed", "automargin": True, "type": "category"},
    )


def agreement_map(matrix: pd.DataFrame) -> go.Figure:
    """Correlations between measures, whose "measure:feature" keys label the matrix."""
    names = [literal(title(*key.split(":", 1))) for key in matrix.index]
    cells = {
        "type": "heatmap",
        "z": matrix.to_numpy().round(3),
        "x": names,
        "y": names,
        "zmin": -1,
        "zmax": 1,
        "colorscale": DIVERGING,
        "colorbar": {"title": {"text": "r"}, "thickness": 12, "len": 240, "lenmode": "pixels"},
        "hovertemplate": "%{y}<br>%{x}<br>r = %{z:.2f}<extra></extra>",
    }
    return figure(
        [cells],
        height=max(120 + 14 * len(names), 420),
        xaxis={"showticklabels": False, "title": {"text": "The same measures, in the same order"}},
        yaxis={"autorange": "reversed", "automargin": True, "dtick": 1, "showgrid": False}
        | {"tickfont": {"size": 11}},
    )


def _effects(
    tests: pd.DataFrame, lines: Mapping[str, int], offset: float, colour: str
) -> dict[str, Any]:
    keys = tests["measure"] + ":" + tests["feature"]
    turn = np.array([MEASURES[name].direction for name in tests["measure"]]) / tests["sd"]
    ends = tests["ci_low"] * turn, tests["ci_high"] * turn
    return estimates(
        tests["effect"] * turn,
        np.minimum(*ends),
        np.maximum(*ends),
        tests["clear"],
        colour,
        y=[lines[key] + offset for key in keys],
        customdata=keys.tolist(),
        hovertext=[tooltip(title(t.measure, t.feature), t.description) for t in tests.itertuples()],
    )
