"""One palette and one layout for every figure, readable on a light and on a dark page."""

import html
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe set, with a violet and a brown where black and yellow would
# vanish against a page.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8F7BD8", "#A6761D")
CHANCE = "#8A8F98"


Trace = dict[str, Any]


def colours(names: Iterable[object]) -> dict[Any, str]:
    """A colour per name. Pass all the names of a kind, so that each keeps its colour everywhere."""
    return dict(zip(sorted(set(names), key=str), cycle(PALETTE)))


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


def literal(text: object) -> str:
    """Users' text for a label or tooltip, where Plotly would otherwise read tags and templates."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def figure(traces: Iterable[Any] = (), *, height: int = 380, **layout: Any) -> go.Figure:
    """A figure in the common layout. The page or the report adds fonts and backgrounds."""
    common = {
        "height": height,
        "template": "none",
        "colorway": PALETTE,
        "margin": {"l": 60, "r": 20, "t": 40, "b": 50},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    }
    return go.Figure(list(traces), common | layout)


def class_colour(level: str, number: Any) -> str:
    """Accent classes take the palette from its start, and phrase classes from its end."""
    if pd.isna(number):
        return CHANCE
    return PALETTE[(int(number) - 1 if level == "local" else -int(number)) % len(PALETTE)]


def line(x: Any, y: Any, colour: str, width: float, dash: str = "", /, **more: Any) -> Trace:
    line = {"color": colour, "width": width} | ({"dash": dash} if dash else {})
    quiet = {"showlegend": False} | ({} if "hovertemplate" in more else {"hoverinfo": "skip"})
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line} | quiet | more


def band(x: np.ndarray, low: np.ndarray, high: np.ndarray, colour: str, **more: Any) -> Trace:
    """The area between two lines, with a gap wherever one of them is unknown."""
    known = np.flatnonzero(np.isfinite(low + high))
    stretches = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)

    def outlines(there: np.ndarray, back: np.ndarray) -> np.ndarray:
        return np.concatenate([np.r_[there[at], back[at][::-1], np.nan] for at in stretches])

    return (
        line(outlines(x, x), outlines(low, high), colour, 0, fill="toself", fillcolor=colour) | more
    )
