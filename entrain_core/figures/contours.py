"""An utterance's stylization (Reichel & Cole's Figure 1) and the gallery of classes (Figure 2)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from entrain_core.figures.theme import (
    CHANCE,
    Trace,
    band,
    class_colour,
    faded,
    figure,
    line,
    literal,
)
from entrain_core.intonation.chunks import Mark
from entrain_core.intonation.classes import TIME
from entrain_core.intonation.diagnostics import ClassSummary
from entrain_core.intonation.segmentation import AccentGroup
from entrain_core.intonation.stylization import Stylization, phrase_time, polynomial_curve

LEVEL_TITLES = {"global": "Phrase", "local": "Accent"}
_SOUND_COLUMNS = 700
_GALLERY_COLUMNS = 4


def stylization_figure(
    stylization: Stylization,
    segments: pd.DataFrame,
    words: Sequence[Mark],
    sound: Trace | None,
    window: tuple[float, float],
) -> go.Figure:
    """Sound, F0 with its fits, and words, on one time axis.

    Args:
        segments: A row with its class for each of the stylization's contours.
        sound: From :func:`waveform` or :func:`spectrogram`.
    """
    traces = [*_f0_traces(stylization), *_fit_traces(stylization, segments), *_word_traces(words)]
    base = stylization.clean.base_hertz
    is_spectrogram = bool(sound and sound["type"] == "heatmap")
    return figure(
        [*traces, sound] if sound else traces,
        height=500,
        hovermode="closest",
        margin={"l": 60, "r": 20, "t": 50, "b": 45},
        xaxis={"title": "Time (s)", "range": window, "anchor": "y3", "zeroline": False},
        yaxis={
            "title": f"F0 (semitones above {base:.0f} Hz)" if base > 0 else "No F0",
            "domain": [0.11, 0.72 if sound else 1],
            "zeroline": False,
        },
        yaxis2={
            "title": "Hz" if is_spectrogram else "Sound",
            "domain": [0.75, 1],
            "showticklabels": is_spectrogram,
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
        yaxis3={"domain": [0, 0.09], "range": [0, 1], "visible": False, "fixedrange": True},
    )


def waveform(samples: np.ndarray, rate: int, begins: float) -> Trace:
    """The lowest and highest sample in each column of the picture."""
    edges = np.unique(np.linspace(0, len(samples) - 1, 2 * _SOUND_COLUMNS, dtype=int))
    low, high = np.minimum.reduceat(samples, edges), np.maximum.reduceat(samples, edges)
    times = begins + edges / rate
    return band(times, low, high, CHANCE, yaxis="y2", line={"width": 0.5, "color": CHANCE})


def spectrogram(samples: np.ndarray, rate: int, begins: float) -> Trace:
    """Broad-band, up to 5 kHz, pre-emphasized, with 50 dB of range."""
    width = round(0.008 * rate)
    emphasized = np.pad(np.diff(samples, prepend=0), width)
    centres = np.linspace(0, len(samples), _SOUND_COLUMNS)
    windows = emphasized[centres.astype(int)[:, np.newaxis] + np.arange(width) + width // 2]
    hertz = np.fft.rfftfreq(2 * width, 1 / rate)
    power = np.abs(np.fft.rfft(windows * np.hanning(width), 2 * width)[:, hertz <= 5000]) ** 2
    decibels = 10 * np.log10(power.T + 1e-12)
    return {
        "type": "heatmap",
        "x": begins + centres / rate,
        "y": hertz[hertz <= 5000],
        "z": (decibels - max(decibels.max(), -60) + 50).clip(0).astype(np.uint8),
        "zmin": 0,
        "zmax": 50,
        "zsmooth": "fast",
        "colorscale": [[0, "#FFFFFF"], [1, "#000000"]],
        "showscale": False,
        "hoverinfo": "skip",
        "yaxis": "y2",
    }


def gallery_figure(level: str, summaries: Sequence[ClassSummary]) -> go.Figure:
    """Each class's centre, with the middle half and the middle 80% of its members."""
    time, total = TIME[level], max(sum(summary.count for summary in summaries), 1)
    columns = min(len(summaries), _GALLERY_COLUMNS)
    rows = -(-len(summaries) // columns)
    spreads = np.array([summary.spread for summary in summaries])
    ticks = ["start", "stress", "end"] if level == "local" else ["start", "", "end"]
    traces, titles, axes = [], [], {}
    for place, summary in enumerate(summaries):
        row, column = divmod(place, columns)
        suffix, colour = place + 1 if place else "", class_colour(level, summary.number)
        on = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        lowest, low, high, highest = summary.spread
        traces += [
            band(time, lowest, highest, faded(colour, 0.15), **on),
            band(time, low, high, faded(colour, 0.25), **on),
            line(time, summary.curve, colour, 3, hovertemplate="%{y:.1f} st<extra></extra>", **on),
        ]
        left, top = column / columns, 1 - row / rows
        axes[f"xaxis{suffix}"] = {
            "domain": [left + 0.02, left + 1 / columns - 0.02],
            "anchor": on["yaxis"],
            "tickvals": time[[0, len(time) // 2, -1]],
            "ticktext": ticks,
            "zeroline": level == "local",
        }
        axes[f"yaxis{suffix}"] = {
            "domain": [max(top - (1 if rows == 1 else 0.72) / rows, 0), top],
            "anchor": on["xaxis"],
            "range": [spreads.min() - 0.5, spreads.max() + 0.5],
            "title": "Semitones" if column == 0 else None,
            "showticklabels": column == 0,
        }
        name = f"<b>{summary.number} {literal(summary.name)}</b>"
        titles.append(
            {
                "text": f"{name} · {summary.count:,} ({summary.count / total:.0%})",
                "x": left + 0.5 / columns,
                "y": top,
                "xref": "paper",
                "yref": "paper",
                "xanchor": "center",
                "yanchor": "bottom",
                "showarrow": False,
            }
        )
    margin = {"l": 50, "r": 20, "t": 30, "b": 30 if rows == 1 else 0}
    return figure(
        traces, height=225 * rows, showlegend=False, annotations=titles, margin=margin, **axes
    )


def _f0_traces(stylization: Stylization) -> list[Trace]:
    raw, f0 = stylization.raw, stylization.clean
    semitones = 12 * np.log2(raw.hertz / f0.base_hertz)
    traces = []
    for name, shown, marker in (
        ("Raw F0", f0.measured, {"size": 4, "color": faded(CHANCE, 0.8)}),
        ("Left out", ~f0.measured, {"size": 6, "color": CHANCE, "symbol": "x"}),
    ):
        if (shown := shown & np.isfinite(semitones)).any():
            traces.append(
                {
                    "type": "scatter",
                    "mode": "markers",
                    "name": name,
                    "x": raw.times[shown],
                    "y": semitones[shown],
                    "customdata": raw.hertz[shown],
                    "marker": marker,
                    "hovertemplate": "%{customdata:.0f} Hz at %{x:.2f} s",
                }
            )
    traces.append(line(raw.times, f0.semitones, CHANCE, 1, name="Cleaned F0", showlegend=True))
    if raw.overlap.any():
        level = np.where(raw.overlap, -1.0, np.nan)
        colour = faded(CHANCE, 0.5)
        traces.append(line(raw.times, level, colour, 8, name="Overlap", showlegend=True))
    return traces


def _fit_traces(stylization: Stylization, segments: pd.DataFrame) -> list[Trace]:
    traces, listed, centres = [], set(), []
    times = stylization.raw.times
    for contour, row in zip(stylization.contours, segments.itertuples(), strict=True):
        if contour.curve is None:
            continue
        x, colour = times[contour.frames], class_colour(contour.level, row.contour_class)
        name = LEVEL_TITLES[contour.level]
        if known := pd.notna(row.contour_class):
            name += f" {row.contour_class}: {literal(row.class_name)}"
        trace = line(
            x,
            contour.curve,
            colour,
            2 if contour.register else 3.5,
            name=name,
            legendgroup=name,
            legendrank=1001
            + (0 if contour.register else 200)
            + (row.contour_class if known else 0),
            showlegend=name not in listed,
            hoverinfo="text",
            text=f"{name}<br>{literal(row.text)}<br>fit error {row.fit_error:.1f} st",
        )
        traces.append(trace)
        listed.add(name)
        if contour.register:
            trace["line"]["dash"] = "dash"
            for level in polynomial_curve(np.array(contour.register[1:]), phrase_time(len(x))):
                upper = {"name": "Midline, topline", "legendgroup": "upper", "legendrank": 1400}
                upper |= {"visible": "legendonly", "showlegend": "upper" not in listed}
                traces.append(line(x, level, faded(colour, 0.6), 1, **upper))
                listed.add("upper")
        elif isinstance(group := contour.segment, AccentGroup):
            centres.append((group.centre, np.interp(group.centre, x, contour.curve), colour))
    if centres:
        at, height, colours = zip(*centres, strict=True)
        marker = {"size": 10, "symbol": "diamond", "color": colours}
        common = {"mode": "markers", "hoverinfo": "skip", "showlegend": False}
        traces.append({"type": "scatter", "x": at, "y": height, "marker": marker, **common})
    return traces


def _word_traces(words: Sequence[Mark]) -> list[Trace]:
    x = [
        at
        for word in words
        for at in (word.start, word.start, word.end, word.end, word.start, None)
    ]
    boxes = line(x, [0.02, 0.98, 0.98, 0.02, 0.02, None] * len(words), CHANCE, 1, yaxis="y3")
    labels = {
        "type": "scatter",
        "mode": "text",
        "x": [word.middle for word in words],
        "y": [0.5] * len(words),
        "text": [literal(word.label) for word in words],
        "textfont": {"size": 14 if len(words) < 16 else 11},
        "hoverinfo": "text",
        "showlegend": False,
        "yaxis": "y3",
    }
    return [boxes, labels]
