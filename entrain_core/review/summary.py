"""How much was reviewed, and the state of each decision."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from entrain_core.review.decisions import CONTOUR_LEVELS, VERDICTS, as_table, reviewer_key
from entrain_core.review.reviewer import Reviewer
from entrain_core.review.verdicts import STATUSES
from entrain_core.wording import counted


class Extent(NamedTuple):
    """``contours`` is how many there are. Each reviewed one counts under one of the next five."""

    contours: int = 0
    accepted: int = 0
    fixed: int = 0
    reclassed: int = 0
    excluded: int = 0
    disputed: int = 0
    utterances_corrected: int = 0
    decisions: int = 0
    no_longer_applying: int = 0
    reviewers: int = 0
    utterances_accepted: int = 0
    words_reviewed: int = 0
    resegmentations: int = 0
    labels: int = 0

    @property
    def reviewed(self) -> int:
        return self.accepted + self.fixed + self.reclassed + self.excluded + self.disputed

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([self]).assign(reviewed=self.reviewed)

    @property
    def sentence(self) -> str:
        """Empty if nobody has decided anything."""
        if not self.decisions:
            return ""
        sentences = [
            f"{counted(self.reviewers, 'reviewer')} made {counted(self.decisions, 'decision')}."
        ]
        if self.reviewed:
            counts = [(getattr(self, status), status) for status in STATUSES if status != "open"]
            share = f"{100 * self.reviewed / self.contours:.3g}%"
            sentences.append(
                f"Contours reviewed: {self.reviewed:,} of {self.contours:,} ({share}); "
                + ", ".join(f"{count:,} {status}" for count, status in counts if count)
                + "."
            )
        others = {
            "Utterances accepted as they were": self.utterances_accepted,
            "Utterances corrected": self.utterances_corrected,
            "Utterances split, merged, added or removed": self.resegmentations,
            "Words whose times were reviewed": self.words_reviewed,
            "Labels given in inventories": self.labels,
            "Decisions that no longer apply": self.no_longer_applying,
        }
        sentences += [f"{title}: {count:,}." for title, count in others.items() if count]
        return " ".join(sentences)


def extent_of(reviewer: Reviewer) -> Extent:
    decided = reviewer.decided
    segments, lapsed, touched = reviewer.annotation.segments, reviewer.lapsed(), reviewer.touched()
    untouched = ~segments["utterance"].isin(list(decided.by_utterance)) & (segments["note"] == "")
    statuses = Counter(
        item.status
        for item in touched
        if item.level in CONTOUR_LEVELS and (item.status != "open" or not item.why_missing)
    )
    contours = int(untouched.sum()) + statuses.total()
    del statuses["open"]
    corrected = {
        number
        for number, decisions in decided.by_utterance.items()
        if any(e.changes_corpus and e.id not in lapsed for e in decisions)
    }
    judged = [item for item in touched if item.status != "open"]
    accepted = {i.utterance for i in judged if (i.level, i.status) == ("utterance", "accepted")}
    labels = {
        (item.utterance, item.level, item.span, each.inventory)
        for item in touched
        for each in item.labels
        if each.id not in lapsed
    }
    return Extent(
        contours,
        **statuses,
        utterances_corrected=len(corrected),
        utterances_accepted=len(accepted - corrected),
        words_reviewed=sum(item.level == "word" for item in judged),
        resegmentations=sum(each.id not in lapsed for each in decided.resegmentations),
        labels=len(labels),
        decisions=len(decided.effective),
        no_longer_applying=len(lapsed),
        reviewers=len({reviewer_key(each.reviewer) for each in decided.effective}),
    )


def contours_with_status(reviewer: Reviewer, contours: pd.DataFrame) -> pd.DataFrame:
    """Stored contours with their ``machine_class`` and ``status``."""
    if contours.empty or reviewer.annotation.automatic is None:
        return contours
    keys = ["utterance", "level", "start", "end"]
    statuses = reviewer.annotation.table(reviewer.decided)[[*keys, "machine_class", "status"]]
    return contours.merge(statuses.drop_duplicates(keys), "left", keys)


def decision_table(reviewer: Reviewer) -> pd.DataFrame:
    """Every decision in the log with its ``state``, and the ``reason`` if it no longer applies."""
    if not reviewer.decided.log:
        return as_table([]).assign(state="", reason="")
    decided, lapsed = reviewer.decided, reviewer.lapsed()
    log = sorted((e for e in decided.log if e.action != "undo"), key=lambda e: (e.order, e.id))
    undone = {each.value: each for each in decided.log if each.action == "undo"}
    counting = {v.decision.id for i in reviewer.touched() for v in (*i.votes, i.settlement) if v}
    states = []
    for each in log:
        if undo := undone.get(each.id):
            states.append(("undone", f"By {undo.reviewer} at {undo.made}."))
        elif each.id in lapsed:
            states.append(("no longer applies", lapsed[each.id]))
        elif reviewer.awaits_analysis and each.is_of_contour:
            states.append(("awaits analysis", ""))
        elif each.action in VERDICTS and each.id not in counting:
            states.append(("replaced", "A later verdict took its place."))
        else:
            states.append(("applies", ""))
    return as_table(log).join(pd.DataFrame(states, columns=["state", "reason"]))
