"""Saving a figure as SVG or PNG. The browser draws the file, dark on white whatever the theme."""

import html
import json
from functools import cache
from pathlib import Path

import plotly.graph_objects as go

_AXIS = {
    "gridcolor": "#E6E8EB",
    "zerolinecolor": "#C4C8CE",
    "automargin": True,
    "ticks": "",
    "ticklabelstandoff": 3,
}
PRINT_TEMPLATE = {
    "layout": {
        "font": {"family": "Helvetica, Arial, sans-serif", "size": 12, "color": "#1F2328"},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "xaxis": _AXIS | {"showgrid": False},
        "yaxis": _AXIS,
    }
}
STYLE = (
    ".figure-downloads{text-align:right;line-height:1}"
    ".figure-downloads button{font:inherit;font-size:.8rem;color:inherit;opacity:.75;"
    "background:none;border:0;padding:.25rem .5rem;cursor:pointer}"
    ".figure-downloads button:hover{opacity:1;text-decoration:underline}"
)


@cache
def script() -> str:
    """JavaScript that makes :func:`buttons` work. Running it again does nothing."""
    source = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    return f"{source}offerFigures({json.dumps(PRINT_TEMPLATE)});"


def watermarked(figure: go.Figure, text: str) -> go.Figure:
    """A copy with a watermark, which goes into every file that is saved of it."""
    place = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.5}
    font = {"size": 44, "color": "gray"}
    return go.Figure(figure).add_annotation(
        text=text, font=font, opacity=0.3, textangle=-20, showarrow=False, **place
    )


def file_stem(name: str, *, synthetic: bool) -> str:
    return f"synthetic-{name}" if synthetic and "synthetic" not in name.lower() else name


def buttons(name: str, *, synthetic: bool) -> str:
    """HTML to put right after a figure. A file of synthetic data says so, in name and picture."""
    about = f'data-figure="{html.escape(file_stem(name, synthetic=synthetic))}"'
    about += ' data-note="Synthetic data"' * synthetic
    both = "".join(
        f'<button type="button" {about} data-format="{kind.lower()}" '
        f'title="Download the figure as {kind}">↓ {kind}</button>'
        for kind in ("SVG", "PNG")
    )
    return f'<div class="figure-downloads">{both}</div>'
