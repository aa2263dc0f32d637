"""Two typed sequences: their local alignment step by step, beside their edit distance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from rapidfuzz.distance import Levenshtein

from entrain_core import limits
from entrain_core.errors import InputError
from entrain_core.figures.sequences import matrix_figure
from entrain_core.figures.theme import CHANCE, line
from entrain_core.measures.options import AlignmentSettings
from entrain_core.measures.sequences.similarity import Alignment, Run, align, sequence_similarity
from entrain_core.views.base import View, choose
from entrain_core.wording import counted

_SHAPES = ("rise", "fall", "level", "peak", "valley")
_NAMES = "The shorter sequence", "The other sequence"


def labels_of(typed: str, other: str = "") -> list[str]:
    """Labels between spaces or commas.

    With neither, each character is a label, unless the text is the name of a shape, such as
    "rise", or the ``other`` sequence has longer labels.
    """
    labels, others = (text.replace(",", " ").split() for text in (typed, other))
    if _is_spelt(typed) and (_is_spelt(other) or all(len(label) == 1 for label in others)):
        labels = list(typed.strip())
    if not 0 < len(labels) <= limits.LESSON_LABELS:
        raise InputError(
            f"A sequence has {counted(len(labels), 'label')}",
            f"Type from 1 to {limits.LESSON_LABELS}.",
        )
    return labels


def _is_spelt(typed: str) -> bool:
    return typed.strip().isalnum() and typed.strip().casefold() not in _SHAPES


@dataclass(frozen=True)
class AlignmentSteps:
    """A step fills one row of both matrices, and after the last row, traces one run back."""

    x: list[str]
    y: list[str]
    settings: AlignmentSettings

    @classmethod
    def typed(cls, first: str, second: str, *, crossing: bool = True) -> Self:
        x, y = sorted((labels_of(first, second), labels_of(second, first)), key=len)
        return cls(x, y, AlignmentSettings(crossing=crossing))

    @cached_property
    def alignment(self) -> Alignment:
        return align(self.x, self.y, self.settings)

    @cached_property
    def distances(self) -> np.ndarray:
        """The edits between each beginning of x and each beginning of y."""
        x, y = ([s[: n + 1] for n in range(len(s))] for s in (self.x, self.y))
        return np.array([[Levenshtein.distance(a, b) for b in y] for a in x], dtype=float)

    @property
    def steps(self) -> int:
        return len(self.x) + max(len(self.alignment.runs), 1)

    def alignment_figure(self, step: int) -> go.Figure:
        runs = self.alignment.runs[: max(step - len(self.x), 0)]
        return self._figure(self.alignment.scores, runs, step)

    def distance_figure(self, step: int) -> go.Figure:
        corner = [(len(self.x) - 1, len(self.y) - 1)]
        drawn = self._figure(self.distances, [Run(corner, corner)] * (step > len(self.x)), step)
        return drawn.update_traces(hovertemplate="%{z:g} edits<extra></extra>", selector=0)

    def explanation(self, step: int) -> str:
        """What happens at a step, from 1, as plain text."""
        if step <= len(self.x):
            return (
                f"Row {step}, “{self.x[step - 1]}”. Left: where two labels are equal, a cell is 1 "
                "more than the one diagonally before it, and else 0. Right: a cell holds the "
                "fewest edits between the two sequences up to there."
            )
        edits = f"Right: the last cell says {counted(self.distances[-1, -1], 'edit')}."
        if not self.alignment.runs:
            return f"Left: no run is {self.settings.shortest_run} labels long. {edits}"
        run = self.alignment.runs[step - len(self.x) - 1]
        shared = " ".join(self.x[i] for i, _ in run.matches)
        return f"Left: tracing back from the best remaining score gives the run “{shared}”. {edits}"

    def _figure(self, scores: np.ndarray, runs: list[Run], step: int) -> go.Figure:
        filled = np.where(np.arange(len(scores))[:, None] < step, scores, 0)
        drawn = matrix_figure(Alignment(filled, runs), self.x, self.y, _NAMES)
        drawn.update_layout(height=min(120 + 28 * len(self.x), 560))
        down, across = np.nonzero(scores[:step] == 0)
        zeros = {"mode": "text", "text": ["0"] * len(down), "textfont": {"color": CHANCE}}
        return drawn.add_trace(line(across, down, CHANCE, 0, **zeros))


def sequence_matrices(
    *, first: str, second: str, crossing: bool = True, step: int | None = None
) -> View:
    """The matrices of local alignment and of edit distance, and the similarities.

    Args:
        first, second: Labels between spaces or commas; in "abc", each letter is one.
        crossing: Whether runs may come in another order.
        step: How far the matrices are filled and traced back, from 1. By default, to the end.

    >>> found = sequence_matrices(first="efgab", second="abcdefg")
    >>> found.tables["similarity"]["local_alignment"].item()
    1.0
    """
    steps = AlignmentSteps.typed(first, second, crossing=crossing)
    step = choose("step", step, range(steps.steps, 0, -1))
    drawn = {
        "local_alignment_matrix": steps.alignment_figure(step),
        "levenshtein_matrix": steps.distance_figure(step),
    }
    found = pd.DataFrame([sequence_similarity(steps.x, steps.y, crossing=crossing)])
    return View([steps.explanation(step)], drawn, {"similarity": found})
