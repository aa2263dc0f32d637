"""Inventories of labels: which contours people have labelled, and what a classifier makes of that.

Labels come from a tier of the corpus, from verdicts on the classes that an inventory started with,
and from labelling itself. Each source overrules the ones before it.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from entrain_core.intonation import classifier
from entrain_core.intonation.classes import level_speakers
from entrain_core.intonation.classifier import Examples
from entrain_core.review.anchoring import ActiveDecisions
from entrain_core.review.annotation import Annotation
from entrain_core.review.corrections import Lapsed
from entrain_core.review.decisions import LEVEL_NAMES, Example, Inventory, reviewer_key
from entrain_core.review.effects import corrected_corpus
from entrain_core.review.sampling import MIN_SAMPLE, in_random_order, wilson_interval
from entrain_core.review.verdicts import Item, match_class
from entrain_core.wording import counted

BY_REVIEWER, BY_TIER, BY_CLASSIFIER = "reviewer", "tier", "classifier"
# An inventory that starts from the classes first learns from so many members of each.
_CLASS_EXAMPLES, _CLASS_WEIGHT = 15, 0.05
# The random order counts as labelled for as long as this share of it is, so a skip doesn't end it.
_LABELLED_SHARE = 0.8
_TIER_TOLERANCE = 0.05  # Seconds by which a boundary tone may follow its segment.
_QUERIES_PER_DRAW = 3
_MAX_POOL = 6000
_CURVE_STEPS, _MANY_LABELS = 8, 500


class Accuracy(NamedTuple):
    """How the classifier does on ``n`` labelled contours that it didn't ask for."""

    n: int = 0
    accuracy: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    kappa: float = np.nan

    @property
    def sentence(self) -> str:
        if np.isnan(self.accuracy):
            return (
                f"Accuracy needs {MIN_SAMPLE} randomly drawn labels (so far {self.n}), and two "
                "different labels from other speakers than theirs."
            )
        kappa = "undefined" if np.isnan(self.kappa) else f"{self.kappa:.2f}"
        return (
            f"Cross-validated by speaker on {self.n:,} labels that the classifier didn't choose, "
            f"its accuracy is {self.accuracy:.0%} (95% interval {self.ci_low:.0%} to "
            f"{self.ci_high:.0%}) and Cohen's kappa {kappa}."
        )


@dataclass(frozen=True, eq=False)
class Learner:
    """One inventory in one state of the review. ``seed`` fixes the order of random draws."""

    inventory: Inventory
    annotation: Annotation
    decided: ActiveDecisions
    seed: int

    @cached_property
    def contours(self) -> pd.DataFrame:
        """The level's contours that aren't excluded, with what people say of them.

        ``label`` is a position among the inventory's labels, or -1. ``order`` is when it was given.
        """
        table = self._segments.assign(label=self._tier_labels(), order=-np.inf)
        label, order = table["label"].to_numpy(copy=True), table["order"].to_numpy(copy=True)
        for row, item in self.annotation.rows_of(table, self.decided):
            if given := self._given(item):
                label[row], order[row] = given
        source = np.select([order > -np.inf, label >= 0], [BY_REVIEWER, BY_TIER], BY_CLASSIFIER)
        table = table.assign(label=label, order=order, source=source)
        return table[self._is_used].reset_index(drop=True)

    @cached_property
    def features(self) -> np.ndarray:
        fitted = self._segments["c0"].notna()
        features = classifier.context_features(self._segments[fitted], self.inventory.level)
        return features[self._is_used[fitted & (self._segments["level"] == self.inventory.level)]]

    @cached_property
    def labelled(self) -> pd.DataFrame:
        """The contours with each ``label`` by name: people's, or else the classifier's, if any."""
        label = self.contours["label"].to_numpy(copy=True)
        margin = np.full(len(label), np.nan)
        if (open_rows := label < 0).any() and classifier.can_learn(self._training):
            predicted = classifier.predict(self._training, self.features[open_rows])
            label[open_rows], margin[open_rows] = predicted
        names = pd.array(np.array([*self.inventory.labels, None])[label], dtype="str")
        return self.contours.assign(label=names, margin=margin)

    @cached_property
    def accuracy(self) -> Accuracy:
        return self._accuracy(self._known)

    def learning_curve(self) -> pd.DataFrame:
        """The accuracy on today's test items, had the classifier learned only the first labels."""
        known = self._known[
            np.argsort(self.contours["order"].to_numpy()[self._known], kind="stable")
        ]
        shares = np.linspace(0, 1, _CURVE_STEPS + 1)
        if len(known) > _MANY_LABELS:  # Fitting takes quadratic time, so most points lie early.
            shares = np.geomspace(2 / 2**_CURVE_STEPS, 1, _CURVE_STEPS, dtype=np.float64)
        steps = np.unique((shares * len(known)).astype(int))
        rows = [(count, *self._accuracy(known[:count])) for count in steps]
        return pd.DataFrame(rows, columns=["labels", *Accuracy._fields]).dropna(subset="accuracy")

    def next_items(self, offered: set[tuple[int, float]]) -> pd.DataFrame:
        """The next unlabelled contour in the random order, then those with the smallest margins.

        Until each label has an example, all are drawn at random, since margins say nothing of a
        missing label. ``offered`` holds the utterance and start of contours to pass over.
        """
        contours = self.contours
        places = pd.MultiIndex.from_frame(contours[["utterance", "start"]])
        is_open = (contours["label"] < 0).to_numpy() & ~places.isin(offered)
        pool = self._random_order[is_open[self._random_order]][:_MAX_POOL]
        missing = len(self.inventory.labels) - len(np.unique(self._training.labels))
        is_early = missing and len(self._known) < MIN_SAMPLE * len(self.inventory.labels) // 2
        if len(pool) < 2 or is_early or not classifier.can_learn(self._training):
            return contours.take(pool[: _QUERIES_PER_DRAW + 1])
        margins = classifier.predict(self._training, self.features[pool[1:]])[1]
        return contours.take([pool[0], *pool[1:][margins.argsort()[:_QUERIES_PER_DRAW]]])

    def summary(self) -> dict[str, object]:
        """A row of the table ``inventories``."""
        sources = self.labelled.dropna(subset="label")["source"]
        counts = {
            f"by_{n}": int((sources == n).sum()) for n in (BY_REVIEWER, BY_TIER, BY_CLASSIFIER)
        }
        about = {"inventory": self.inventory.name, "level": self.inventory.level}
        about |= {"labels": ", ".join(self.inventory.labels), "tier": self.inventory.tier}
        origin = {
            "from_classes": bool(self.inventory.classes),
            "carried": len(self.inventory.examples),
        }
        return about | counts | origin | self.accuracy._asdict()

    def saved(self) -> Inventory:
        """The inventory with all that it has learned from, as numbers, for another corpus."""
        kept = self._training.thinned(classifier.MAX_EXAMPLES)
        examples = [
            Example(self.inventory.labels[label], weight, tuple(features))
            for features, label, weight in zip(*(part.tolist() for part in kept), strict=True)
        ]
        changes = {"tier": "", "classes": {}, "examples": tuple(examples)}
        return self.inventory.model_copy(update=changes)

    @cached_property
    def _segments(self) -> pd.DataFrame:
        return self.annotation.table(self.decided)

    @cached_property
    def _is_used(self) -> pd.Series:
        return (self._segments["level"] == self.inventory.level) & (self._segments["note"] == "")

    @cached_property
    def _of_class(self) -> dict[int, int]:
        """The label of each present class that the inventory started from."""
        found, classes = {}, self.annotation.classes.of(self.inventory.level)
        for label, prototype in self.inventory.classes.items():
            try:
                found[match_class(prototype, classes)] = self.inventory.labels.index(label)
            except Lapsed:
                continue
        return found

    def _given(self, item: Item) -> tuple[int, float] | None:
        """The label that most reviewers give, the latest among equals, and when it was given."""
        names = self.inventory.labels
        latest = {
            reviewer_key(each.reviewer): each
            for each in item.labels
            if each.inventory == self.inventory.name and each.value in names
        }
        if latest:
            counts = Counter(each.value for each in latest.values())
            best = max(latest.values(), key=lambda each: (counts[each.value], each.order))
            return names.index(best.value), best.order
        if item.level == self.inventory.level and item.outcome in self._of_class:
            votes = (vote for vote in (*item.votes, item.settlement) if vote)
            return self._of_class[item.outcome], max(vote.decision.order for vote in votes)
        return None

    def _tier_labels(self) -> np.ndarray:
        """Of the marks in a segment: the one nearest an accent's centre, or a phrase's last."""
        found, keys = np.full(len(self._segments), -1), ["conversation", "speaker"]
        if not self.inventory.tier:
            return found
        marks = corrected_corpus(self.decided).labels
        marks = marks[marks["tier"] == self.inventory.tier].dropna(subset=[*keys, "start", "end"])
        marks = marks[keys].assign(
            at=(marks["start"] + marks["end"]) / 2,
            label=pd.Index(self.inventory.labels).get_indexer(marks["label"].str.strip()),
        )
        segments = self._segments[self._segments["level"] == self.inventory.level]
        spans = segments[[*keys, "start", "end", "centre"]].rename_axis("row").reset_index()
        placed = pd.merge_asof(
            marks[marks["label"] >= 0].sort_values("at"),
            spans.sort_values("start"),
            left_on="at",
            right_on="start",
            by=keys,
            allow_exact_matches=False,
        )
        placed = placed[placed["at"] <= placed["end"] + _TIER_TOLERANCE]
        distance = (placed["at"] - placed["centre"].fillna(placed["end"])).abs()
        nearest = placed.loc[distance.groupby(placed["row"]).idxmin()]
        found[nearest["row"].to_numpy(int)] = nearest["label"]
        return found

    @cached_property
    def _known(self) -> np.ndarray:
        return np.flatnonzero(self.contours["label"] >= 0)

    @cached_property
    def _random_order(self) -> np.ndarray:
        return in_random_order(self.contours, self.seed).index.to_numpy()

    @cached_property
    def _tested(self) -> np.ndarray:
        """The labelled contours that the classifier didn't choose: a tier's, and the drawn ones."""
        order = self._random_order
        is_known = self.contours["label"].to_numpy()[order] >= 0
        is_full = is_known.cumsum() >= _LABELLED_SHARE * np.arange(1, len(order) + 1)
        is_drawn = np.arange(len(order)) <= np.flatnonzero(is_full).max(initial=-1)
        is_tiers = (self._tier_labels() >= 0)[self._is_used][order]
        return order[is_known & (is_drawn | is_tiers)][: classifier.MAX_EXAMPLES]

    def _examples(self, rows: np.ndarray) -> Examples:
        labels = self.contours["label"].to_numpy()[rows]
        return Examples(self.features[rows], labels, np.ones(len(rows)))

    @cached_property
    def _prior(self) -> Examples:
        """What is learned before any label: examples from another corpus, or of the classes."""
        inventory, contours = self.inventory, self.contours
        rows = [
            (each.features, inventory.labels.index(each.label), each.weight)
            for each in inventory.examples
        ]
        ranked = contours.sort_values(["c1", "c0"])
        for number, label in self._of_class.items():
            members = ranked.index[ranked["machine_class"].isin([number])].to_numpy()
            chosen = classifier.evenly(members, _CLASS_EXAMPLES)
            rows += [(self.features[row], label, _CLASS_WEIGHT) for row in chosen]
        if not rows:
            return self._examples(self._known[:0])
        return Examples(*map(np.array, zip(*rows, strict=True)))

    @cached_property
    def _training(self) -> Examples:
        return self._prior.join(self._examples(self._known))

    def _accuracy(self, learned: np.ndarray) -> Accuracy:
        from sklearn.metrics import cohen_kappa_score

        tested, people = self._tested, self.annotation.anchors.corpus.speakers
        if len(tested) < MIN_SAMPLE:
            return Accuracy(len(tested))
        speakers = level_speakers(self.contours, people, self.inventory.level)
        truth = self.contours["label"].to_numpy()[tested]
        predicted = classifier.cross_predict(
            self._prior,
            self._examples(learned),
            speakers[learned],
            self.features[tested],
            speakers[tested],
        )
        if (predicted < 0).any():
            return Accuracy(len(tested))
        right = int((predicted == truth).sum())
        kappa = cohen_kappa_score(truth, predicted) if np.ptp([truth, predicted]) else np.nan
        return Accuracy(
            len(tested), right / len(tested), *wilson_interval(right, len(tested)), kappa
        )


def feature_name(inventory: str) -> str:
    """What the measures call an inventory. A tier may have the same name."""
    return f"{inventory} (inventory)"


def describe(row: pd.Series) -> str:
    """Where an inventory's labels came from, from its row in the table ``inventories``."""
    noun = LEVEL_NAMES[row["level"]]
    parts = [f"reviewers gave {counted(row['by_reviewer'], f'{noun} label')}"]
    if row["tier"]:
        parts.append(f"the tier “{row['tier']}” gave {row['by_tier']:,}")
    start = ", started from the contour classes," * bool(row["from_classes"])
    if row["carried"]:
        start = f", which also learned from {counted(row['carried'], 'example')} of another study,"
    return (
        f"In the inventory “{row['inventory']}” ({row['labels']}), {', '.join(parts)}, and a "
        f"classifier{start} gave {row['by_classifier']:,}."
    )
