"""One class or label at a glance: pages of its contours, to hear and to accept together."""

from base64 import b64encode
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.digest import digest
from entrain_core.errors import InputError
from entrain_core.figures.review import prototype_picture
from entrain_core.figures.theme import class_colour
from entrain_core.intonation.classes import Level, feature_curves, level_features
from entrain_core.review.decisions import Span
from entrain_core.review.inventories import BY_CLASSIFIER
from entrain_core.review.reviewer import Reviewer
from entrain_core.speech.audio import wav_bytes
from entrain_core.views.review_card import sound_in
from entrain_core.views.review_session import fingerprint
from entrain_core.wording import counted

PAGE = 24
_MARGIN_SECONDS = 0.05
_LONGEST_SECONDS = 6


class ClassGrid:
    """The contours that only the machine has given one class, or one label of an ``inventory``.

    The list is drawn up once. The verdicts themselves are saved by a ``ReviewSession``.

    Args:
        position: Of the class or label among its level's or inventory's, from 0.
        doubtful_first: Whether those nearest to another class lead, or the most typical ones.
    """

    def __init__(
        self,
        reviewer: Reviewer,
        level: Level,
        position: int,
        inventory: str | None = None,
        *,
        doubtful_first: bool = False,
    ) -> None:
        self.reviewer, self.level, self.position = reviewer, level, position
        if inventory:
            learner = reviewer.learner(inventory)
            names, rows = list(learner.inventory.labels), learner.labelled
            members = rows[rows["label"] == names[position]]
            rows = members[members["source"] == BY_CLASSIFIER].sort_values("margin", kind="stable")
            events: list[dict[str, Any]] = [
                {"do": "label", "inventory": inventory, "label": name} for name in names
            ]
        else:
            classes, rows = reviewer.classes.of(level), reviewer.annotation.table(reviewer.decided)
            names = classes.names if classes else []
            members = rows[(rows["level"] == level) & rows["contour_class"].isin([position + 1])]
            rows = members[members["status"] == "open"].sort_values("class_margin", kind="stable")
            events = [{"do": "judge", "label": n} for n in range(1, len(names) + 1)]
        self._choices = [{"name": n, "event": e} for n, e in zip(names, events, strict=True)]
        self._rows = rows if doubtful_first else rows.iloc[::-1]
        curves = feature_curves(level, level_features(members, level))
        self._median = np.median(curves, axis=0) if len(curves) else curves.sum(axis=0)
        self._turned: list[list[str]] = []  # For each page so far, the ids of its verdicts.
        self._message, self._failed = "", False

    def state(self) -> dict[str, Any]:
        first = PAGE * len(self._turned)
        rows = self._rows.iloc[first : first + PAGE]
        progress = f"{first + 1:,} to {first + len(rows):,} of {len(self._rows):,} to review"
        tiles = self._tiles(rows)
        return {
            "page": self._page,
            "tiles": tiles,
            "choices": self._choices,
            "own": self.position,
            "progress": progress if tiles else "None is left to review.",
            "message": self._message,
            "failed": self._failed,
        }

    def follow(self, events: list[dict[str, Any]], failure: str) -> None:
        """Turn the page after its verdicts, which precede the event that says so."""
        if events[-1].get("page") != self._page:
            return
        self._message, self._failed = failure, bool(failure)
        if events[-1]["turn"] == "undo":
            undone = self.reviewer.undo(self._turned.pop()) if self._turned else []
            self._message = f"Undone: {counted(len(undone), 'decision')}."
        elif PAGE * len(self._turned) < len(self._rows):
            self._turned.append(
                [each["id"] for each in events if self.reviewer.log.get(each["id"])]
            )
            self._message = failure or f"Saved: {counted(len(self._turned[-1]), 'decision')}."

    @property
    def _page(self) -> str:
        first = PAGE * len(self._turned)
        rows = self._rows.iloc[first : first + PAGE][["utterance", "start", "end"]]
        seen = [fingerprint(self.reviewer, number) for number in rows["utterance"]]
        return digest(rows.to_numpy(), seen, repr(self._choices), self.position)

    def _tiles(self, rows: pd.DataFrame) -> list[dict[str, Any]]:
        curves = feature_curves(self.level, level_features(rows, self.level))
        low, high = np.percentile([*curves, self._median], [1, 99])
        limits, colour = Span(low - 0.5, high + 0.5), class_colour(self.level, self.position + 1)
        tiles = []
        for row, curve in zip(rows.itertuples(), curves, strict=True):
            place = {name: getattr(row, name) for name in ("utterance", "level", "start", "end")}
            tile = {
                "item": place | {"seen": fingerprint(self.reviewer, row.utterance)},
                "picture": prototype_picture(curve, self._median, colour, limits),
                "words": row.text,
                "where": f"{row.text} · {row.conversation} · {row.speaker} · {row.start:.1f} s",
            }
            end = min(row.end + _MARGIN_SECONDS, row.start + _LONGEST_SECONDS)
            with suppress(InputError):  # The study came without its recordings.
                utterance = self.reviewer.corrected(row.utterance)
                samples, rate = sound_in(
                    self.reviewer, utterance, Span(row.start - _MARGIN_SECONDS, end)
                )
                if samples is not None:
                    tile["sound"] = b64encode(wav_bytes(samples, rate)).decode()
            tiles.append(tile)
        return tiles
