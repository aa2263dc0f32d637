"""A decision: one reviewer's action on a stretch of one speaker's speech."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, NamedTuple, Protocol, Self

import pandas as pd
from pydantic import Field, model_validator

from entrain_core import limits
from entrain_core.intonation.classifier import FEATURE_COUNT, MAX_EXAMPLES
from entrain_core.options import FrozenModel
from entrain_core.wording import counted

Action = Literal[
    "accept",
    "classify",
    "exclude",
    "note",
    "halve",
    "double",
    "drop",
    "segment",
    "text",
    "speaker",
    "act",
    "style",
    "rename",
    "undo",
    "resegment",
    "inventory",
    "label",
]
Level = Literal["global", "local", "word", "utterance"]
Text = Annotated[str, Field(max_length=limits.UTTERANCE_CHARACTERS)]
Name = Annotated[str, Field(min_length=1, max_length=60)]
Seconds = Annotated[float, Field(gt=-1e11, lt=1e11)]

VERDICTS = ("accept", "classify", "exclude")
F0_FACTORS = {"halve": 0.5, "double": 2.0, "drop": float("nan")}
CONTOUR_LEVELS = ("global", "local")
LEVEL_NAMES = {"global": "phrase", "local": "accent", "word": "word", "utterance": "utterance"}
_FIELDS = {"text": "text", "speaker": "speaker", "act": "dialogue act", "style": "style category"}


class Interval(Protocol):
    """Anything with a start and an end in seconds."""

    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...


class Span(NamedTuple):
    """A phrase, an accent group with its time 0 if that is known, or a word with its text."""

    start: Seconds
    end: Seconds
    centre: Seconds | None = None
    text: Text = ""


class Prototype(FrozenModel):
    """A class, identified by its centre, since its number can change when classes are found anew.

    ``reach`` is the distance in semitones to the nearest other class at the time of the decision.
    """

    name: Text
    centre: tuple[float, ...]
    reach: float


class Example(NamedTuple):
    """A labelled contour of another corpus, as the classifier's features."""

    label: Name
    weight: Annotated[float, Field(gt=0, le=1)]
    features: Annotated[
        tuple[Annotated[float, Field(ge=-100, le=100)], ...],
        Field(min_length=FEATURE_COUNT, max_length=FEATURE_COUNT),
    ]


class Inventory(FrozenModel):
    """A set of labels for one level's contours, which a classifier learns. It is saved as JSON.

    Attributes:
        tier: A tier of the corpus whose marks are labels too.
        classes: By label, the contour class that it starts from.
    """

    format: Literal["entrain inventory 1"] = "entrain inventory 1"
    name: Name
    level: Literal["global", "local"]
    labels: Annotated[tuple[Name, ...], Field(min_length=2, max_length=limits.INVENTORY_LABELS)]
    tier: Text = ""
    classes: dict[Name, Prototype] = Field(default={})
    examples: Annotated[tuple[Example, ...], Field(max_length=2 * MAX_EXAMPLES)] = ()

    @model_validator(mode="after")
    def _labels_are_known(self) -> Self:
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("a label is listed twice")
        if {*self.classes, *(each.label for each in self.examples)} - set(self.labels):
            raise ValueError("an example's label is not listed")
        return self


class Decision(FrozenModel):
    """One row of the log. Conversation, speaker and words are as imported, before correction.

    Attributes:
        made: The time by the reviewer's clock, in ISO 8601.
        order: That time in seconds, raised if need be above every earlier order in the log.
        was: The utterance's text, or the words between ``start`` and ``end``.
        among: A hash that distinguishes an untimed utterance from others with the same text.
            For "resegment", how many utterances are replaced.
        value: The note, the new text, speaker, act, category, name or label, or the id that is
            undone. For "resegment", who speaks the parts.
        parts: For "segment", what takes the place of all of ``level`` from ``start`` to ``end``.
            For "resegment", the utterances that take the place of the speaker's there.
        hertz: The median F0 of the stretch that is halved, doubled or dropped.
        settles: Whether this verdict ends a disagreement.
        basis: If a verdict only confirms the machine, the fingerprint of what it confirms.
        inventory: For "label", the name of the inventory that the label is of.
        definition: For "inventory", what that name means from now on.
    """

    action: Action
    id: Annotated[str, Field(max_length=64)] = ""
    reviewer: Text = ""
    made: Annotated[str, Field(max_length=40)] = ""
    order: Seconds = 0
    conversation: Text = ""
    speaker: Text = ""
    level: Level = "utterance"
    start: Seconds | None = None
    end: Seconds | None = None
    was: Text = ""
    among: Text = ""
    value: Text = ""
    shape: Prototype | None = None
    parts: Annotated[tuple[Span, ...], Field(max_length=limits.UTTERANCE_CHARACTERS)] = ()
    hertz: Annotated[float, Field(gt=0)] | None = None
    blind: bool = False
    settles: bool = False
    basis: Text = ""
    inventory: Text = ""
    definition: Inventory | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        timed = self.start is not None and self.end is not None and self.start <= self.end
        is_placed = self.level != "utterance" or self.action == "resegment"
        if is_placed and self.action not in ("rename", "inventory") and not timed:
            raise ValueError("it has no start and end")
        if (self.action == "inventory") != (self.definition is not None):
            raise ValueError("it defines no inventory")
        if self.action in ("classify", "rename") and not (self.shape and self.is_of_contour):
            raise ValueError("it names no class")
        if self.action in F0_FACTORS and not (self.hertz and self.is_of_contour):
            raise ValueError("it names no F0")
        if self.action == "segment" and self.level == "utterance" and len(self.parts) != 1:
            raise ValueError("an utterance stays one")
        if self.action == "resegment" and not re.fullmatch("[0-9]{1,9}", self.among):
            raise ValueError("it doesn't say how many utterances it replaces")
        if any(part.start > part.end for part in self.parts):
            raise ValueError("a segment ends before it starts")
        return self

    @property
    def span(self) -> Span:
        return Span(self.start or 0, self.end or 0)

    @property
    def is_of_contour(self) -> bool:
        return self.level in CONTOUR_LEVELS

    @property
    def is_correction(self) -> bool:
        """Whether it changes an utterance or its words, as opposed to its contours."""
        is_retimed = self.action == "segment" and not self.is_of_contour
        return is_retimed or self.action in ("text", "speaker", "act", "style")

    @property
    def changes_corpus(self) -> bool:
        """Style categories are kept apart from the corpus, since no measure reads them."""
        return self.is_correction and self.action != "style"

    @property
    def refits(self) -> bool:
        """Whether it changes the F0, the words or the segments that contours are fitted to."""
        is_reshaped = self.action == "segment" and self.level != "utterance"
        return is_reshaped or self.action in (*F0_FACTORS, "text", "speaker")

    def describe(self) -> str:
        """What was decided, in a few words."""
        if self.action in _FIELDS:
            return f"Set the {_FIELDS[self.action]} to “{self.value}”"
        if self.action in F0_FACTORS:
            return f"{self.action.title()} the F0 of about {self.hertz:.0f} Hz"
        parts = ", ".join(map(_describe_span, self.parts))
        if self.action == "segment":
            return f"Set the {LEVEL_NAMES[self.level]} to {parts}"
        if self.action == "resegment":
            replaced = counted(int(self.among), "utterance")
            verb = "Add" if self.among == "0" else f"Replace {replaced} by"
            return f"{verb} {parts or 'nothing'}"
        if self.definition:
            return f"Define “{self.definition.name}” as {', '.join(self.definition.labels)}"
        name = f"“{self.shape.name}”" if self.shape else "it"
        descriptions = {
            "accept": f"Accept {name}",
            "classify": f"Class {name}",
            "exclude": "Exclude",
            "note": f"Note: {self.value}",
            "rename": f"Rename {name} to “{self.value}”",
            "undo": "Undo",
            "label": f"Label “{self.value}” in {self.inventory}",
        }
        return descriptions[self.action] + " (settles a disagreement)" * self.settles


def effective(log: Iterable[Decision]) -> list[Decision]:
    """The decisions that nobody undid, in an order that doesn't depend on how logs were merged."""
    log = list(log)
    undone = {each.value for each in log if each.action == "undo"}
    kept = (each for each in log if each.action != "undo" and each.id not in undone)
    return sorted(kept, key=lambda each: (each.order, each.id))


def reviewer_key(reviewer: str) -> str:
    """A reviewer's name without differences of case and spacing."""
    return " ".join(reviewer.split()).casefold()


def overlap(one: Interval, other: Interval) -> float:
    """In seconds; negative if there is a gap."""
    return min(one.end, other.end) - max(one.start, other.start)


def overlap_ratio(one: Interval, other: Interval) -> float:
    """Intersection over union of two spans; negative if there is a gap."""
    covered = max(one.end, other.end) - min(one.start, other.start)
    return overlap(one, other) / covered if covered else 1


def covering(intervals: Sequence[Interval]) -> Span:
    """From the first start to the last end."""
    return Span(min(each.start for each in intervals), max(each.end for each in intervals))


def as_table(log: Iterable[Decision]) -> pd.DataFrame:
    """A row for each decision, with its description."""
    shown = ["made", "reviewer", "conversation", "speaker", "level", "start", "end", "was"]
    rows = [
        (*(getattr(each, name) for name in shown), each.action, each.describe(), each.id)
        for each in log
    ]
    table = pd.DataFrame(rows, columns=[*shown, "action", "decision", "id"])
    return table.astype({"start": float, "end": float}).rename(columns={"was": "words"})


def _describe_span(part: Span) -> str:
    accent = "" if part.centre is None else f" with the accent at {part.centre:.2f}"
    return f"{part.text} {part.start:.2f}–{part.end:.2f} s{accent}".strip()
