"""Reviewing: looking at items as they stand now, and recording decisions about them.

It rests on the results before review, so it goes on working while its decisions leave the other
results outdated.
"""

import getpass
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from entrain_core import limits
from entrain_core.corpus.model import Corpus
from entrain_core.errors import InputError
from entrain_core.intonation.classes import Classes
from entrain_core.review import effects
from entrain_core.review.anchoring import ActiveDecisions, Utterance
from entrain_core.review.annotation import Annotation, ReviewedUtterance
from entrain_core.review.corrections import correct, median_hertz
from entrain_core.review.decisions import (
    LEVEL_NAMES,
    Decision,
    Inventory,
    Span,
    covering,
    overlap_ratio,
    reviewer_key,
)
from entrain_core.review.edits import Change
from entrain_core.review.inventories import Learner
from entrain_core.review.log import log_at
from entrain_core.review.verdicts import EXCLUDED, NO_CLASS, Item, apply_renames, class_prototype
from entrain_core.wording import some


@dataclass(eq=False)
class Reviewer:
    """One person's view of a corpus and its automatic contours. Everyone's decisions show at once.

    Get one from :func:`entrain_core.open_reviewer`.

    Attributes:
        folder: The study's folder, which holds the log.
        annotation: The corpus before corrections, with its automatic contours if there are any.
        automatic: The folder name of those contours' tables; empty if there are none.
        source: The corpus as imported. ``imported`` also has the utterances that reviewers split.
        version: A fingerprint of the corpus and the contours.
        awaits_analysis: Whether the corpus has contours that aren't computed for its settings.
        seed: Fixes random samples of items.
        removed: Fingerprints of the names of conversations that were erased from the study.
        name: Signs the decisions.
        blind: Whether the machine's classes and others' decisions are hidden.
        log_length: For an earlier state of the study, how many of the log's rows count.
        next_id: The id of the next decision, where one that is sent twice must be saved once.
    """

    folder: Path
    annotation: Annotation
    automatic: str
    source: Corpus
    version: str
    awaits_analysis: bool
    seed: int
    removed: frozenset[str]
    name: str = ""
    blind: bool = False
    log_length: int | None = None
    next_id: str = ""

    def __post_init__(self) -> None:
        self.log = log_at(self.folder / effects.LOG)
        self.anchors = self.annotation.anchors
        self.imported = self.anchors.corpus

    @cached_property
    def recordings(self) -> dict[tuple[str, str], Any]:
        """By conversation and speaker."""
        rows = self.imported.recordings.dropna(subset="path").itertuples()
        return {(row.conversation, row.speaker): row for row in rows}

    @property
    def decided(self) -> ActiveDecisions:
        log = self.log.read()[: self.log_length]
        return effects.active_decisions(self.source, self.imported, log)

    @property
    def corpus(self) -> Corpus:
        """With all reviewers' corrections."""
        return effects.corrected_corpus(self.decided)

    @property
    def classes(self) -> Classes:
        return apply_renames(self.annotation.classes, self.decided.renames)[0]

    def label_name(self, level: str, label: int) -> str:
        classes = self.classes.of(level)
        if classes and label > NO_CLASS:
            return classes.names[label - 1]
        return "excluded" if label == EXCLUDED else "no class"

    def look(self, utterance: int) -> ReviewedUtterance:
        return self.annotation.of(utterance, self.decided.of(utterance))

    def corrected(self, utterance: int) -> Utterance:
        return correct(self.anchors, utterance, self.decided.of(utterance))[0]

    def find(self, utterance: int, level: str, span: Span) -> Item | None:
        """The item of a level that is most like a span, if any overlaps it."""
        items = [item for item in self.look(utterance).items if item.level == level]
        best = max(items, key=lambda item: overlap_ratio(item.span, span), default=None)
        is_found = best and (level == "utterance" or overlap_ratio(best.span, span) > 0)
        return best if is_found else None

    def touched(self) -> list[Item]:
        """The items of every utterance that has a decision."""
        return [item for each in self.annotation.all_of(self.decided) for item in each.items]

    def lapsed(self) -> dict[str, str]:
        """By id, why each decision that no longer applies doesn't."""
        reasons = self.annotation.lapsed(self.decided)
        if self.awaits_analysis:
            waiting = {each.id for each in self.decided.effective if each.is_of_contour}
            return {key: reason for key, reason in reasons.items() if key not in waiting}
        return reasons

    def judge(self, item: Item, label: int, *, settles: bool = False) -> Decision:
        """Give a contour a class or ``EXCLUDED``; accept any item by giving it the machine's."""
        classes, fields = self.classes.of(item.level), dict[str, Any]()
        if item.level in ("word", "utterance") and label != NO_CLASS:
            raise InputError("Only contours have classes or can be excluded")
        if label > NO_CLASS:
            if item.why_missing:
                raise InputError(f"This segment has no contour. {item.why_missing}")
            if classes is None or label > len(classes.names):
                raise InputError(f"There is no class {label}")
            fields["shape"] = class_prototype(classes, label)
        if confirms := label == item.machine:
            fields["basis"] = effects.basis(self.automatic, self.decided.of(item.utterance))
        accepts = confirms and (label == NO_CLASS or not self.blind)
        action = "exclude" if label == EXCLUDED else "accept" if accepts else "classify"
        return self._record(item, action, blind=self.blind, settles=settles, **fields)

    def note(self, item: Item, text: str) -> Decision:
        if not text.strip():
            raise InputError("The note is empty")
        return self._record(item, "note", value=text.strip())

    def correct(self, item: Item, field: str, value: str) -> Decision:
        """Set the ``text``, ``speaker``, ``act`` or ``style`` of the item's utterance."""
        whole = self.look(item.utterance).items[-1]
        return self._record(whole, field, value=" ".join(value.split()))

    def fix_f0(self, item: Item, action: str, stretch: Span) -> Decision:
        """``halve``, ``double`` or ``drop`` a stretch of the F0 in the item's utterance."""
        curves = self.annotation.stylization(self.look(item.utterance))
        hertz = median_hertz(curves.raw, stretch) if curves else None
        if hertz is None:
            raise InputError("This stretch has no F0", "Select some of the dots.")
        return self._record(Item(item.utterance, "local", stretch), action, hertz=hertz)

    def reshape(self, item: Item, change: Change) -> Decision:
        """Record what a function of :mod:`entrain_core.review.edits` returns."""
        old, new = change
        stretch = Item(item.utterance, item.level, covering([*old, *new]))
        return self._record(stretch, "segment", parts=new)

    def rename(self, level: str, names: Iterable[str]) -> list[Decision]:
        """Give a level's classes these names, in the order of their numbers."""
        classes = self.classes.of(level)
        names = [" ".join(name.split()) for name in names]
        assert classes
        if not all(names) or len({*map(str.casefold, names)}) < len(names):
            raise InputError("Each class needs a name of its own")
        return self.log.add(
            self.name,
            [
                _decision(
                    action="rename", level=level, shape=class_prototype(classes, n), value=new
                )
                for n, (old, new) in enumerate(zip(classes.names, names, strict=True), 1)
                if new != old
            ],
        )

    def define(
        self, name: str, level: str, labels: Iterable[str] = (), *, tier: str = ""
    ) -> Inventory:
        """Start an inventory of labels for a level's contours, or give one other labels.

        The marks of a ``tier`` count as labelled contours. With no labels, those of the tier are
        taken, or else the inventory starts from the contour classes and the verdicts on them.
        """
        name, names = " ".join(name.split()), list(filter(None, map(str.strip, labels)))
        marks, classes = self.imported.labels, self.classes.of(level)
        if tier and tier not in marks["tier"].array:
            tiers = some(sorted(marks["tier"].unique()), 20) or "none"
            raise InputError(f"The corpus has no tier {tier!r}", f"Choose among: {tiers}.")
        old = self.decided.inventories.get(name)
        fields: dict[str, Any] = {}
        if old and old.level == level:
            fields["classes"] = {label: c for label, c in old.classes.items() if label in names}
            fields["examples"] = [each for each in old.examples if each.label in names]
        if tier and not names:
            names = tier_labels(self.imported, tier)
        elif classes and not names:
            names = classes.names
            fields["classes"] = {
                each: class_prototype(classes, n) for n, each in enumerate(names, 1)
            }
        try:
            inventory = Inventory(name=name, level=level, labels=names, tier=tier, **fields)  # type: ignore[arg-type]
        except ValidationError as error:
            raise InputError(
                "This is no inventory yet",
                f"Give it a name, the level local or global, and 2 to {limits.INVENTORY_LABELS} "
                "different labels, each of at most 60 characters.",
            ) from error
        return self._define(inventory)

    def load_inventory(self, content: bytes | str) -> Inventory:
        """Import an inventory that was saved from another study, with what it learned there."""
        try:
            inventory = Inventory.model_validate_json(content[: limits.INVENTORY_BYTES])
        except ValidationError as error:
            remedy = "Use a file saved from the Review page's Inventories tab."
            raise InputError("This can't be read as an inventory", remedy) from error
        if inventory.name in self.decided.inventories:
            raise InputError(
                f"This study already has an inventory “{inventory.name}”", "Remove it first."
            )
        return self._define(inventory)

    def remove_inventory(self, name: str) -> None:
        """Its labels stay in the log, and apply again if it is defined again."""
        standing = self.decided.effective
        self.undo(each.id for each in standing if each.definition and each.definition.name == name)

    def learner(self, name: str) -> Learner:
        """An inventory as it stands now: its labels, its accuracy, and what to label next."""
        return _learner(self._inventory(name).name, self.annotation, self.decided, self.seed)

    def label(self, item: Item, inventory: str, label: str) -> Decision:
        """Give a contour one of an inventory's labels."""
        known = self._inventory(inventory)
        if item.level != known.level or item.why_missing:
            raise InputError(
                f"“{inventory}” is for {LEVEL_NAMES[known.level]}s that have a contour"
            )
        if label not in known.labels:
            raise InputError(
                f"There is no label {label!r}", f"Choose among: {some(known.labels, 20)}."
            )
        return self._record(item, "label", inventory=inventory, value=label)

    def _inventory(self, name: str) -> Inventory:
        if name not in (known := self.decided.inventories):
            raise InputError(
                f"There is no inventory {name!r}", f"There are: {some(list(known), 20) or 'none'}."
            )
        return known[name]

    def _define(self, inventory: Inventory) -> Inventory:
        self.log.add(
            self.name, [Decision(action="inventory", level=inventory.level, definition=inventory)]
        )
        return inventory

    def undo(self, ids: Iterable[str] | None = None) -> list[Decision]:
        """Take back these decisions, or else the reviewer's latest. Returns those taken back."""
        standing = self.decided.effective
        if ids is None:
            own = [e for e in standing if reviewer_key(e.reviewer) == reviewer_key(self.name)]
            chosen = own[-1:]
        else:
            wanted = set(ids)
            chosen = [each for each in standing if each.id in wanted]
        own_id = self.next_id if ids is None else ""
        self.log.add(self.name, [Decision(action="undo", id=own_id, value=e.id) for e in chosen])
        return chosen

    def _record(self, item: Item, action: str, **fields: Any) -> Decision:
        """A fix that can't be applied is refused, and not logged."""
        place = self.anchors.about(item.utterance, item.level, item.span)
        decision = _decision(action=action, id=self.next_id or uuid.uuid4().hex, **place, **fields)
        found = self.anchors.find(decision)
        if found != item.utterance:
            reason = found if isinstance(found, str) else "It fits another utterance better."
            raise InputError(f"This can't be told apart from the speech around it. {reason}")
        if decision.refits or action == "segment":
            trial = decision.model_copy(update={"order": float("inf")})
            tried = self.annotation.of(item.utterance, [*self.decided.of(item.utterance), trial])
            if decision.id in tried.lapsed:
                raise InputError(tried.lapsed[decision.id])
        return next(iter(self.log.add(self.name, [decision])), decision)


@lru_cache(4)
def _learner(name: str, annotation: Annotation, decided: ActiveDecisions, seed: int) -> Learner:
    return Learner(decided.inventories[name], annotation, decided, seed)


def tier_labels(corpus: Corpus, tier: str) -> list[str]:
    """A tier's most frequent labels, as many as an inventory can have."""
    labels = corpus.labels.loc[corpus.labels["tier"] == tier, "label"].str.strip()
    return labels[labels != ""].value_counts().index[: limits.INVENTORY_LABELS].tolist()


def login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return ""


def _decision(**fields: Any) -> Decision:
    try:
        return Decision(**fields)
    except ValidationError as error:
        most = f"{limits.UTTERANCE_CHARACTERS:,}"
        raise InputError("This can't be saved", f"Keep texts under {most} characters.") from error
