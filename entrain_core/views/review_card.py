"""What a card of the review queue shows: an item's picture, sound, context and choices."""

from base64 import b64encode
from typing import Any

import numpy as np

from entrain_core.errors import InputError
from entrain_core.figures import review as pictures
from entrain_core.figures.theme import class_colour
from entrain_core.intonation.classes import feature_curves
from entrain_core.intonation.stylization import Stylization
from entrain_core.review.anchoring import Utterance
from entrain_core.review.annotation import ReviewedUtterance, as_features
from entrain_core.review.decisions import (
    CONTOUR_LEVELS,
    LEVEL_NAMES,
    Inventory,
    Span,
    reviewer_key,
)
from entrain_core.review.reviewer import Reviewer
from entrain_core.review.verdicts import Item
from entrain_core.speech.audio import Recording, wav_bytes

_CONTEXT_SECONDS = 0.9
_LONGEST_SECONDS = 60


def card(reviewer: Reviewer, item: Item, doubts: str, styles: list[str]) -> dict[str, Any]:
    """In blind mode it holds nothing of the machine's class or of other reviewers' decisions."""
    reviewed = reviewer.look(item.utterance)
    utterance, curves = reviewed.utterance, reviewer.annotation.stylization(reviewed)
    is_contour = item.level in CONTOUR_LEVELS
    where = utterance.conversation, utterance.speaker or "no speaker", doubts
    shown: dict[str, Any] = {
        "utterance": item.utterance,
        "level": item.level,
        "title": f"{LEVEL_NAMES[item.level].title()}: {item.span.text}",
        "where": " · ".join(filter(None, where)),
        "remarks": _remarks(reviewer, item),
        "context": _context(reviewer, utterance),
        "accepts": None if reviewer.blind and item.machine else item.label,
        "choices": _prototypes(reviewer, item, reviewed, curves) if is_contour else [],
        "fields": {
            "text": utterance.text,
            "speaker": utterance.speaker,
            "act": utterance.act,
            "style": utterance.style,
        },
        "speakers": reviewer.anchors.speakers(utterance.conversation),
    }
    if item.level == "utterance":
        shown["choices"] = [
            {"name": name, "style": name, "label": 0, "chosen": name == utterance.style}
            for name in styles
        ]
    if item.span.end >= item.span.start:
        window = _window(item, utterance)
        try:
            samples, rate = sound_in(reviewer, utterance, window)
        except InputError as error:
            samples, rate = None, 0
            shown["remarks"].append(str(error))
        shown |= {"start": item.span.start, "end": item.span.end, "window": window[:2]}
        if samples is not None:
            shown["sound"] = b64encode(wav_bytes(samples, rate)).decode()
        if samples is not None or utterance.words:
            shown["edges"] = pictures.LEFT / pictures.WIDTH, pictures.RIGHT / pictures.WIDTH
            shown["picture"] = pictures.item_picture(
                item, reviewed.items, curves, samples, window, blind=reviewer.blind
            )
    return shown


def _window(item: Item, utterance: Utterance) -> Span:
    start = max(
        item.span.start - _CONTEXT_SECONDS, min(utterance.extent.start, item.span.start) - 0.2
    )
    end = min(item.span.end + _CONTEXT_SECONDS, max(utterance.extent.end, item.span.end) + 0.2)
    return Span(start, min(end, start + _LONGEST_SECONDS))


def sound_in(
    reviewer: Reviewer, utterance: Utterance, window: Span
) -> tuple[np.ndarray | None, int]:
    source = reviewer.recordings.get((utterance.conversation, utterance.speaker))
    if source is None:
        return None, 0
    with Recording.of(source) as recording:
        return recording.read(window.start, window.end), recording.rate


def _remarks(reviewer: Reviewer, item: Item) -> list[str]:
    def is_shown(name: str) -> bool:
        return not reviewer.blind or reviewer_key(name) == reviewer_key(reviewer.name)

    remarks = [f"No contour. {item.why_missing}"] if item.why_missing else []
    if item.machine and not reviewer.blind:
        remarks.append(f"Machine: {reviewer.label_name(item.level, item.machine)}")
    for vote in (*item.votes, item.settlement):
        if vote and is_shown(who := vote.decision.reviewer):
            verdict = reviewer.label_name(item.level, vote.label) if vote.label else "accepted"
            remarks.append(f"{who}{' settled' * vote.decision.settles}: {verdict}")
    if item.status == "disputed" and not reviewer.blind:
        remarks.append("Disputed")
    return remarks + [f"{e.reviewer}’s note: {e.value}" for e in item.notes if is_shown(e.reviewer)]


def _context(reviewer: Reviewer, utterance: Utterance) -> list[tuple[str, bool]]:
    """The utterance between its neighbours, each with whether it is the item's."""
    whole = reviewer.anchors.conversation(utterance.conversation)
    numbers = range(
        max(utterance.number - 1, whole[0].number), min(utterance.number + 1, whole[-1].number) + 1
    )
    lines = (reviewer.corrected(number) for number in numbers)
    return [
        (f"{line.speaker or '?'}: {line.text}", line.number == utterance.number) for line in lines
    ]


def label_choices(reviewer: Reviewer, item: Item, inventory: Inventory) -> list[dict[str, Any]]:
    own = [
        each.value
        for each in item.labels
        if (each.inventory, reviewer_key(each.reviewer))
        == (inventory.name, reviewer_key(reviewer.name))
    ]
    return [
        {"name": name, "label": name, "inventory": inventory.name, "chosen": [name] == own[-1:]}
        for name in inventory.labels
        if not item.why_missing
    ]


def _prototypes(
    reviewer: Reviewer, item: Item, reviewed: ReviewedUtterance, curves: Stylization | None
) -> list[dict[str, Any]]:
    classes = reviewer.classes.of(item.level)
    fit = curves.contours[reviewed.segments.index(item)].coefficients if curves else None
    if classes is None or fit is None:
        return []
    prototypes, [own] = classes.curves(), feature_curves(classes.level, as_features(classes, fit))
    limits = Span(min(prototypes.min(), own.min()) - 0.2, max(prototypes.max(), own.max()) + 0.2)
    mine = item.vote_of(reviewer.name)
    marked = (mine and mine.label) if reviewer.blind else item.label
    return [
        {
            "name": name,
            "label": number,
            "chosen": number == marked,
            "picture": pictures.prototype_picture(
                curve, own, class_colour(item.level, number), limits
            ),
        }
        for number, (name, curve) in enumerate(zip(classes.names, prototypes, strict=True), 1)
    ]
