"""An item under review, and the classes to choose from.

They are drawn as plain SVG: Plotly needs several times a blank page's rerun to redraw, and a
reviewer goes through hundreds. Text and rules take the page's colour.
"""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.figures.theme import (
    CHANCE,
    PALETTE,
    band,
    class_colour,
    faded,
    figure,
    line,
    literal,
)
from entrain_core.intonation.stylization import Stylization
from entrain_core.review.decisions import Span, overlap
from entrain_core.review.verdicts import Item

WIDTH, HEIGHT, LEFT, RIGHT = 760, 330, 44, 752
_SOUND, _F0, _WORDS = (4, 48), (54, 276), (282, 308)
_TICK_HERTZ = (50, 60, 80, 100, 125, 150, 200, 250, 300, 400, 500, 600, 800, 1000)
_LEAST_OCTAVES = 1.0


def item_picture(
    item: Item,
    items: Sequence[Item],
    curves: Stylization | None,
    samples: np.ndarray | None,
    window: Span,
    *,
    blind: bool,
) -> str:
    """Sound, F0, fits and words around an item. ``items`` are all those of its utterance.

    The item's edges and accent have a ``data-handle``; other fits and words a ``data-segment``.
    """

    def x(time: np.ndarray | float) -> np.ndarray:
        return LEFT + (np.asarray(time) - window.start) / (window.end - window.start) * (
            RIGHT - LEFT
        )

    left, right = x(item.span.start), x(item.span.end)
    marks = [_box(left, right, (_SOUND[0], _WORDS[1]), f'fill="{faded(PALETTE[4], 0.16)}"')]
    if samples is not None and len(samples) > 1:
        marks.append(_waveform(samples))
    axis = ""
    if curves and np.isfinite(curves.raw.hertz).any():
        axis, drawn = _f0(item, items, curves, x(curves.raw.times), blind)
        marks += drawn
    for number, each in enumerate(items):
        if each.level == "word" and overlap(word := each.span, window) > 0:
            low, high = x(np.array(word[:2])).clip(LEFT, RIGHT)
            size = np.clip(1.9 * (high - low) / max(len(word.text), 1), 8, 15)
            style = f'fill="transparent" stroke="{CHANCE}"'
            style += f' data-segment="{number}"' * (each != item)
            marks.append(_text((low + high) / 2, _WORDS[1] - 8, word.text, size=size))
            marks.append(_box(x(word.start), x(word.end), _WORDS, style))
    if item.level != "utterance":
        marks += [_handle("start", left), _handle("end", right)]
    if item.span.centre is not None:
        marks.append(_handle("centre", x(item.span.centre), dashes="3 4"))
    step = next(s for s in (0.2, 0.5, 1, 2, 5, 10, np.inf) if window.end - window.start <= 9 * s)
    ticks = np.arange(np.ceil(window.start / step) * step, window.end - step / 5, step)
    axis += "".join(_text(x(time), HEIGHT - 6, f"{time + 0:.1f} s") for time in ticks)
    width = RIGHT - LEFT
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="F0, fits and words">{axis}'
        f'<svg x="{LEFT}" width="{width}" viewBox="{LEFT} 0 {width} {HEIGHT}">{"".join(marks)}'
        f'<rect class="selection" height="{_WORDS[1]}"/></svg></svg>'
    )


def prototype_picture(
    prototype: np.ndarray, own: np.ndarray | None, colour: str, limits: Span
) -> str:
    """A class's curve, and the item's beside it, between two limits in semitones."""
    across = np.linspace(4, 96, len(prototype))

    def line(curve: np.ndarray, style: str) -> str:
        return _line(across, 45 - 42 * (curve - limits.start) / (limits.end - limits.start), style)

    mine = "" if own is None else line(own, 'stroke="currentColor" stroke-dasharray="3 2"')
    theirs = line(prototype, f'stroke="{colour}" stroke-width="3"')
    return f'<svg viewBox="0 0 100 48" aria-hidden="true">{theirs}{mine}</svg>'


def _f0(
    item: Item, items: Sequence[Item], curves: Stylization, x: np.ndarray, blind: bool
) -> tuple[str, list[str]]:
    """The axis, which is logarithmic so that an octave is always one height, and the marks."""
    f0, shown = curves.clean, (x > LEFT - 10) & (x < RIGHT + 10)
    raw = np.log2(curves.raw.hertz)
    fitted = np.log2(f0.in_hertz(curves.superposition()))
    heights = np.concatenate([raw[shown], fitted[shown]])
    heights = heights if np.isfinite(heights).any() else raw
    low, high = np.nanmin(heights), np.nanmax(heights)
    margin = max(_LEAST_OCTAVES - (high - low), 0.2) / 2

    def y(octaves: np.ndarray) -> np.ndarray:
        return _F0[1] - (octaves - low + margin) / (high - low + 2 * margin) * (_F0[1] - _F0[0])

    axis = _text(LEFT - 6, _F0[0] - 8, "Hz", anchor="end")
    for hertz in _TICK_HERTZ:
        if _F0[0] + 4 < (height := y(np.log2(hertz))) < _F0[1]:
            axis += f'<path d="M{LEFT} {height:.1f}H{RIGHT}" stroke="{faded(CHANCE, 0.25)}"/>'
            axis += _text(LEFT - 6, height + 4, str(hertz), anchor="end")
    marks = []
    for number, (contour, other) in enumerate(zip(curves.contours, items, strict=False)):
        if contour.curve is not None and shown[contour.frames].any():
            colour = class_colour(other.level, None if blind or other.label < 1 else other.label)
            width, opacity = (5, 0.9) if other == item else (3, 0.4)
            style = f'stroke="{colour}" stroke-width="{width}" opacity="{opacity}"'
            style += ' stroke-dasharray="9 6"' * (other.level == "global")
            style += f' data-segment="{number}"' * (other != item)
            marks.append(_line(x[contour.frames], y(np.log2(f0.in_hertz(contour.curve))), style))
    voiced = shown & np.isfinite(raw)
    for frames, shape, style in (
        (voiced & f0.measured, "h0", 'stroke="currentColor" stroke-width="3.2" opacity="0.8"'),
        (voiced & ~f0.measured, "m-2-2l4 4m0-4l-4 4", f'stroke="{PALETTE[5]}"'),
    ):
        points = zip(x[frames].tolist(), y(raw[frames]).tolist(), strict=True)
        path = "".join(f"M{across:.1f} {up:.1f}{shape}" for across, up in points)
        marks.append(f'<path d="{path}" {style} stroke-linecap="round" pointer-events="none"/>')
    return axis, marks


def _waveform(samples: np.ndarray) -> str:
    edges = np.unique(np.linspace(0, len(samples) - 1, (RIGHT - LEFT) // 2, dtype=int))
    peaks = np.maximum.reduceat(np.abs(samples), edges)
    half = (0.3 + peaks / max(peaks.max(), 0.01) * (_SOUND[1] - _SOUND[0]) / 2).tolist()
    across = (LEFT + edges / len(samples) * (RIGHT - LEFT)).tolist()
    middle = sum(_SOUND) / 2
    bars = (f"M{at:.0f} {middle - h:.1f}v{2 * h:.1f}" for at, h in zip(across, half, strict=True))
    return f'<path d="{"".join(bars)}" stroke="{CHANCE}" stroke-width="2"/>'


def _handle(name: str, x: np.ndarray, dashes: str = "none") -> str:
    rule = f'd="M{x:.1f} {_SOUND[0]}V{_WORDS[1]}"'
    return (
        f'<path {rule} stroke="{PALETTE[4]}" stroke-width="2" stroke-dasharray="{dashes}"/>'
        f'<path {rule} stroke="transparent" stroke-width="10" data-handle="{name}"/>'
    )


def _line(x: np.ndarray, y: np.ndarray, style: str) -> str:
    points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x.tolist(), y.tolist(), strict=True))
    return f'<polyline points="{points}" fill="none" {style}/>'


def _box(left: np.ndarray, right: np.ndarray, rows: tuple[int, int], style: str) -> str:
    size = f'width="{right - left:.1f}" height="{rows[1] - rows[0]}"'
    return f'<rect x="{left:.1f}" y="{rows[0]}" {size} {style}/>'


def _text(
    x: np.ndarray | float,
    y: np.ndarray | float,
    text: str,
    size: float = 12,
    anchor: str = "middle",
) -> str:
    style = f'font-size="{size:.0f}" text-anchor="{anchor}" fill="currentColor"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def confusion_figure(
    counts: pd.DataFrame, names: Sequence[str], first: str, second: str
) -> go.Figure:
    """``counts`` has the first rater's classes as rows. ``names`` go with rows and columns."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [literal(name) for name in names]}
    axis = ticks | {"automargin": True, "showgrid": False, "zeroline": False}
    cells = {
        "type": "heatmap",
        "z": counts.to_numpy(),
        "zmin": 0,
        "colorscale": [[0, faded(CHANCE, 0.08)], [1, faded(PALETTE[0], 0.6)]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hovertemplate": "%{y} / %{x}: %{z} contours<extra></extra>",
    }
    down, across = np.indices(counts.shape).reshape(2, -1)
    numbers = line(across, down, CHANCE, 0, mode="text", text=counts.to_numpy().ravel().astype(str))
    return figure(
        [cells, numbers],
        height=140 + 40 * len(names),
        xaxis=axis | {"title": literal(second)},
        yaxis=axis | {"title": literal(first), "autorange": "reversed"},
    )


def learning_figure(curve: pd.DataFrame) -> go.Figure:
    """Accuracy with its interval, against the number of ``labels`` learned from."""
    labels = curve["labels"].to_numpy()
    accuracy, low, high = 100 * curve[["accuracy", "ci_low", "ci_high"]].to_numpy().T
    hover = {"hovertemplate": "%{y:.0f}% after %{x} labels<extra></extra>"}
    points = line(labels, accuracy, PALETTE[0], 2, mode="lines+markers", **hover)
    return figure(
        [band(labels, low, high, faded(PALETTE[0], 0.15)), points],
        height=300,
        xaxis={"title": "Labels from people"},
        yaxis={"title": "Accuracy on other speakers (%)", "range": [0, 102]},
    )
