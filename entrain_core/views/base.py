"""What all views share: their result, their decorator, a cache, and checks of their choices."""

import warnings
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

import pandas as pd
import plotly.graph_objects as go

from entrain_core.errors import InputError, OutdatedWarning
from entrain_core.figures.downloads import watermarked
from entrain_core.measures.families import STATISTICS
from entrain_core.study.folder import HOW_IN_PYTHON, Study
from entrain_core.wording import counted, some

T = TypeVar("T")
ViewFunction = TypeVar("ViewFunction", bound=Callable[..., "View"])
NO_MEASURES = (
    "No measure could be computed. Entrain needs conversations in which at least two speakers have "
    "text, labels or audio."
)


@dataclass(frozen=True, repr=False, eq=False)
class View:
    """What one tab of a page shows. All text is plain.

    Attributes:
        sentences: The result in words.
        figures: Plotly figures by name.
        tables: Unrounded tables by name.
        printed: Some of those tables as a paper prints them, with text in every cell.
        captions: How to read a figure or table, by its name.
        notes: Caveats, such as what was left out and why.
        lacks: Why there is nothing to show, and what to add. Empty if there is something.
        outdated: Which of the results shown are outdated, and why. Figures, tables and captions
            are then marked too.
    """

    sentences: list[str] = field(default_factory=list)
    figures: dict[str, go.Figure] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    printed: dict[str, pd.DataFrame] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    lacks: str = ""
    outdated: str = ""

    @classmethod
    def of_table(
        cls, name: str, table: pd.DataFrame, printed: pd.DataFrame, caption: str, *sentences: str
    ) -> "View":
        """A view of one table that is printed as in a paper."""
        return cls([*sentences], {}, {name: table}, {name: printed}, {name: caption})

    def __repr__(self) -> str:
        if self.lacks:
            return f"View(lacks={self.lacks!r})"
        return f"View(figures={list(self.figures)}, tables={list(self.tables)})"

    def show(self) -> None:
        """Print the text and the tables, and open the figures."""
        for text in filter(None, [self.outdated, self.lacks, *self.sentences, *self.notes]):
            print(text)
        for name, table in (self.tables | self.printed).items():
            print(f"\n{name}. {self.captions.get(name, '')}")
            print(table)
        for name, figure in self.figures.items():
            print(f"\n{name}. {self.captions.get(name, '')}")
            figure.show()


def view(*families: str, results: bool = True) -> Callable[[ViewFunction], ViewFunction]:
    """Mark a public view. Every call of one passes through here.

    Args:
        families: Those whose results it draws, of which one is enough. With none: the statistics.
        results: False if it draws only the corpus or its reviews.
    """
    parts = (families or (STATISTICS,)) if results else ()

    def decorate(function: ViewFunction) -> ViewFunction:
        @wraps(function)
        def call(study: Study, **choices: Any) -> View:
            if parts and not any(map(study.has_results, parts)):
                found = f"There are no results yet for: {' or '.join(parts)}"
                raise InputError(found, study.how_to_update, study.path)
            drawn = study.as_analyzed(*parts)
            if STATISTICS in parts and drawn.tests.empty:
                return View(lacks=NO_MEASURES)
            made = function(drawn, **choices)
            # A caller's changes to a table must not reach the caches that it came from.
            made = replace(made, tables={k: v.copy(deep=False) for k, v in made.tables.items()})
            if parts and not made.outdated and (notice := drawn.outdated_notice(*parts)):
                made = _marked(made, notice)
                if study.marks_outdated:
                    warnings.warn(f"{notice} {HOW_IN_PYTHON}", OutdatedWarning, stacklevel=2)
                    tables = {k: v.assign(outdated=True) for k, v in made.tables.items()}
                    made = replace(made, tables=tables)
            return made

        return cast(ViewFunction, call)

    return decorate


def _marked(made: View, notice: str) -> View:
    mark = notice.partition(" ")[0]  # Outdated, or Preliminary.
    figures = {name: watermarked(figure, mark) for name, figure in made.figures.items()}
    printed = {name: f"{mark}. {made.captions[name]}" for name in made.printed}
    return replace(made, figures=figures, captions=made.captions | printed, outdated=notice)


def choose(what: str, value: T | None, options: Iterable[T]) -> T:
    """``value`` if it is among the options, and the first option if it is None."""
    options = list(options)
    if not options:
        raise InputError(f"This study has no {what} for this view")
    if value is not None and value not in options:
        raise InputError(f"There is no {what} {value!r}", f"Choose among: {some(options, 20)}.")
    return options[0] if value is None else value


def choose_conversation(study: Study, name: str | None) -> str:
    return choose("conversation", name, study.corpus.conversations["conversation"].tolist())


def teams_of(study: Study) -> pd.Series:
    """Each conversation's team, indexed by conversation."""
    return study.corpus.conversations.set_index("conversation")["team"]


def rows_of(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows with the given value in each named column. An empty table may lack the columns."""
    for column, value in values.items():
        table = table[table[column] == value] if len(table) else table
    return table


def commonest_notes(notes: pd.Series, noun: str, prefix: str = "") -> list[str]:
    """The four most frequent notes, such as "3 conversations: Too few turns."."""
    counts = notes[notes != ""].value_counts().head(4)
    return [f"{prefix}{counted(count, noun)}: {note}" for note, count in counts.items()]


def cached(function: Callable[..., T], study: Study, *arguments: Hashable) -> T:
    """``function(study, *arguments)``, computed once per state of the study. Don't modify it."""
    try:
        return _compute(function, _StudyKey(_state(study), study), arguments)
    except _StudyChanged:
        return function(study, *arguments)


@dataclass(frozen=True)
class _StudyKey:
    state: Hashable
    study: Study = field(compare=False)


class _StudyChanged(Exception):
    """Keeps a result out of the cache if the study changed while it was computed."""


@lru_cache(128)
def _compute(function: Callable[..., Any], key: _StudyKey, arguments: tuple[Any, ...]) -> Any:
    result = function(key.study, *arguments)
    if _state(key.study) != key.state:
        raise _StudyChanged
    return result


def _state(study: Study) -> Hashable:
    """The corpus, results, settings and reviews."""
    return study.path, study.index.model_dump_json(), study.state
