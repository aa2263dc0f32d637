"""One pass through a queue: the reviewer's place in it, and what each key does.

The browser holds the next few cards, so it moves on without waiting. Every event therefore names
the item that was on screen, and is refused if that item has been refitted since.
"""

import uuid
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import compress, islice
from typing import Any, NamedTuple

import pandas as pd

from entrain_core.digest import digest
from entrain_core.errors import InputError
from entrain_core.review import edits, effects, queue
from entrain_core.review.decisions import F0_FACTORS, VERDICTS, Decision, Span, overlap
from entrain_core.review.queue import Filters, error_rate, queued
from entrain_core.review.reviewer import Reviewer
from entrain_core.review.verdicts import EXCLUDED, Item
from entrain_core.views.review_card import card, label_choices
from entrain_core.wording import counted

AHEAD = 3
_PORTION = 200
_GROWTH = 1.02  # An inventory's accuracy is measured again when its labels have grown so much.
_NAVIGATION = ("next", "back", "show", "visit")
_STEPS = {"judge": 1, "label": 1, "exclude": 1, "next": 1, "back": -1}


class Entry(NamedTuple):
    """A place in the queue. Its item is looked up when it is shown, as it stands then."""

    utterance: int
    level: str
    span: Span
    doubts: str = ""


class _Queue:
    """The entries so far, and the source of those that follow."""

    def __init__(self, rest: Iterator[Entry], length: int) -> None:
        self.name = uuid.uuid4().hex
        self.entries: list[Entry] = []
        self.length, self._rest = length, rest

    def load(self, count: int) -> bool:
        self.entries += islice(self._rest, max(count - len(self.entries), 0))
        return len(self.entries) >= count


class ReviewSession:
    """The queue is drawn up once, so that a verdict doesn't reorder what follows.

    An inventory's queue grows by a few items at a time, each few chosen with all labels so far.
    """

    def __init__(self, reviewer: Reviewer, filters: Filters) -> None:
        self.reviewer, self.filters = reviewer, filters
        self.position, self.message, self.failed = 0, "", False
        self._turn, self._learning = "", ""
        self._cards: dict[str, dict[str, Any]] = {}
        self._acts = sorted(reviewer.imported.utterances["dialogue_act"].dropna().unique())

    @cached_property
    def _queue(self) -> _Queue:
        if name := self.filters.inventory:
            return _Queue(self._teaching(name), len(self.reviewer.learner(name).contours))
        rows = queued(self.reviewer, self.filters)
        return _Queue(_entries_of(rows), len(rows))

    @property
    def name(self) -> str:
        return self._queue.name

    @property
    def length(self) -> int:
        return self._queue.length

    @property
    def utterance(self) -> int | None:
        """The number of the utterance at hand; None at the end of the queue."""
        return next((item.utterance for _, item in self._upcoming()), None)

    def state(self, held: list[str]) -> dict[str, Any]:
        """The card at hand and the next few, by key, with the content of those not ``held``."""
        given = [each for each in self.reviewer.decided.effective if each.action == "style"]
        styles = list(dict.fromkeys(each.value for each in given if each.value))
        cards: dict[str, dict[str, Any]] = {}
        keys = []
        for entry, item in islice(self._upcoming(), AHEAD + 1):
            decided = self.reviewer.decided
            ids = [each.id for each in (*decided.of(item.utterance), *decided.renames)]
            key = digest(self.name, repr((entry, item.span, ids, styles)))
            keys.append(key)
            cards[key] = self._cards.get(key) or self._card(entry, item, styles)
        self._cards = cards
        ending = "Nothing is left in this queue. Change the filters for more."
        if not keys and self.filters.sample and not self.reviewer.blind:
            ending = error_rate(self.reviewer, self.filters).sentence
        return {
            "session": self.name,
            "turn": self._turn,
            "position": self.position,
            "length": self.length,
            "keys": keys,
            "cards": {key: shown for key, shown in cards.items() if key not in held},
            "options": {"act": self._acts, "style": styles},
            "message": self.message,
            "failed": self.failed,
            "ending": ending,
            "learning": self._learning,
        }

    def handle(self, events: list[dict[str, Any]]) -> None:
        """Do what keys asked. If any fails, go back to its item and say why.

        Events may come from another queue, as after a restart. Each names its reviewer, and has an
        ``id``, by which it is saved only once. This queue is then drawn up anew.
        """
        failures, is_outdated = [], False
        for event in events:
            is_here = "session" in event and event["session"] == self.name
            if is_here:
                self.position = min(event["position"], self.length)
            elif event["do"] in _NAVIGATION:
                continue
            try:
                logged = self.reviewer.log.get(event.get("id", ""))
                self.message = _saved(logged) if logged else self._do(event, is_here)
                if is_here:
                    moved = self.position + _STEPS.get(event["do"], 0)
                    self.position = max(min(moved, self.length), 0)
                is_outdated |= not (is_here or logged)
                self.failed = False
            except InputError as error:
                failures.append((self.position, str(error)))
        if failures:
            count = f" ({len(failures)} decisions)" * (len(failures) > 1)
            self.position, self.failed = failures[0][0], True
            self.message = f"Not saved{count}. {failures[0][1]}"
        if is_outdated:
            vars(self).pop("_queue", None)
            self.position = 0
        if events:
            self._turn = uuid.uuid4().hex

    def visit(self, item: Item) -> None:
        """Put an item before the one at hand."""
        self._queue.load(self.position)
        self._queue.entries.insert(self.position, Entry(item.utterance, item.level, item.span))
        self._queue.length += 1

    def _teaching(self, inventory: str) -> Iterator[Entry]:
        offered, measured = set[tuple[int, float]](), 0
        while inventory in self.reviewer.decided.inventories:
            learner = self.reviewer.learner(inventory)
            given = (learner.contours["label"] >= 0).sum()
            if given >= measured * _GROWTH:
                measured, sentence = given, learner.accuracy.sentence
                self._learning = f"Learned from {counted(given, 'label')}. {sentence}"
            if (rows := learner.next_items(offered)).empty:
                return
            offered.update(zip(rows["utterance"], rows["start"], strict=True))
            yield from _entries_of(rows.drop(columns="class_margin"))

    def _card(self, entry: Entry, item: Item, styles: list[str]) -> dict[str, Any]:
        reviewer = self.reviewer
        inventory = reviewer.decided.inventories.get(self.filters.inventory or "")
        if inventory and inventory.level == item.level:
            # A suggestion would sway the labels on which the accuracy is measured.
            shown = card(replace(reviewer, blind=True), item, entry.doubts, styles)
            shown |= {"accepts": None, "choices": label_choices(reviewer, item, inventory)}
        else:
            shown = card(reviewer, item, entry.doubts, styles)
        # Elsewhere a verdict is the reviewer's own vote, so that a slip can be put right.
        is_settling = self.filters.status == "disputed" and item.status == "disputed"
        if settles := not reviewer.blind and (is_settling or item.settlement is not None):
            shown["remarks"].append("Your verdict settles it")
        return shown | {"seen": fingerprint(reviewer, item.utterance), "settles": settles}

    def _do(self, event: dict[str, Any], is_here: bool) -> str:
        """Returns what to tell the reviewer."""
        action, own = event["do"], self.reviewer
        if action in ("next", "back", "show"):
            return ""
        signature = {
            "name": event.get("reviewer", own.name),
            "blind": event.get("blind", own.blind),
        }
        reviewer = replace(own, **signature, next_id=event.get("id", ""))
        if action == "undo":
            return self._undo(reviewer, is_here)
        item = self._item_of(event)
        if action == "visit":
            self.visit(_visited(reviewer.look(item.utterance).items, event))
            return ""
        if action == "label":
            return _saved(reviewer.label(item, event["inventory"], event["label"]))
        if action in ("judge", "exclude"):
            if event.get("style"):
                replace(reviewer, next_id="").correct(item, "style", event["style"])
            label = EXCLUDED if action == "exclude" else event["label"]
            message = _saved(reviewer.judge(item, label, settles=event.get("settles", False)))
            now = reviewer.find(item.utterance, item.level, item.span)
            if now and now.status == "disputed" and not reviewer.blind:
                message += " A colleague disagrees: settle it under Agreement."
            return message
        decision = _fix(reviewer, item, event)
        if action == "split" and is_here:
            first, second = decision.parts
            self._queue.entries[self.position] = Entry(item.utterance, item.level, second)
            self.visit(Item(item.utterance, item.level, first))
        return _saved(decision)

    def _item_of(self, event: dict[str, Any]) -> Item:
        number, span = event["utterance"], Span(event.get("start", 0), event.get("end", 0))
        is_unchanged = event["seen"] == fingerprint(self.reviewer, number)
        if is_unchanged and (item := self.reviewer.find(number, event["level"], span)):
            return item
        raise InputError("This item changed while it was on screen", "Look at it again.")

    def _undo(self, reviewer: Reviewer, is_here: bool) -> str:
        """Also goes back to the item, if the queue has come past it."""
        undone = reviewer.undo()
        if not undone:
            return "You have nothing to undo."
        [decision] = undone
        number, entries = reviewer.anchors.find(decision), self._queue.entries if is_here else []
        for position in reversed(range(min(self.position + 1, len(entries)))):
            entry = entries[position]
            is_there = decision.level == "utterance" or overlap(entry.span, decision.span) > 0
            is_alike = decision.action not in VERDICTS or entry.level == decision.level
            if entry.utterance == number and is_there and is_alike:
                self.position = position
                break
        return f"Undone: {decision.describe()} ({decision.was})."

    def _upcoming(self) -> Iterator[tuple[Entry, Item]]:
        """Entries whose segment is gone, or is now one with the last, are dropped on the way."""
        position, last, entries = self.position, None, self._queue.entries
        while self._queue.load(position + 1):
            item = self.reviewer.find(*entries[position][:3])
            if item and (item.utterance, item.level, item.span) != last:
                yield entries[position], item
                position, last = position + 1, (item.utterance, item.level, item.span)
            else:
                del entries[position]
                self._queue.length -= 1


def fingerprint(reviewer: Reviewer, utterance: int) -> str:
    """Changes when the utterance is refitted."""
    return effects.basis(reviewer.version, reviewer.decided.of(utterance))


def _saved(decision: Decision) -> str:
    words = f" ({decision.was[:60]})" if decision.was else ""
    return f"Saved: {decision.describe()}{words}."


def _visited(items: list[Item], event: dict[str, Any]) -> Item:
    """The item that was clicked, or else the word nearest the cursor."""
    if "segment" in event:
        return items[event["segment"]]
    if not (words := [item for item in items if item.level == "word"]):
        raise InputError("This utterance has no timed words")
    return max(words, key=lambda word: overlap(word.span, Span(event["time"], event["time"])))


def _fix(reviewer: Reviewer, item: Item, event: dict[str, Any]) -> Decision:
    action, time = event["do"], event.get("time", 0)
    if action == "note":
        return reviewer.note(item, event["value"])
    if action in ("text", "speaker", "act", "style"):
        return reviewer.correct(item, action, event["value"])
    if action in F0_FACTORS:
        return reviewer.fix_f0(item, action, Span(*event.get("stretch") or item.span[:2]))
    items = reviewer.look(item.utterance).items
    if action in ("start", "end"):
        change = edits.move_boundary(item, items, action, time)
    elif action == "centre":
        change = edits.set_accent(item, time)
    elif action in ("merge_before", "merge_after"):
        change = edits.merge_neighbour(item, items, action == "merge_after")
    else:
        change = edits.split(item, time)
    return reviewer.reshape(item, change)


def _entries_of(rows: pd.DataFrame) -> Iterator[Entry]:
    """A portion at a time, since few of a large corpus's items are ever reached."""
    for first in range(0, len(rows), _PORTION):
        some = rows.iloc[first : first + _PORTION]
        doubts = queue.doubts(some) >= 1
        anchors = some[["utterance", "level", "start", "end"]].itertuples(index=False)
        for (number, level, start, end), flags in zip(anchors, doubts.to_numpy(), strict=True):
            yield Entry(number, level, Span(start, end), ", ".join(compress(doubts, flags)))
