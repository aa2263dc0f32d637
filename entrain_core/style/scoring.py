"""Scoring pairs from a corpus, each by a fold that did not train on its conversation.

PyTorch is imported only once a model is loaded.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, hypot, sqrt
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from entrain_core.digest import digest
from entrain_core.style import record
from entrain_core.style.config import StyleOptions
from entrain_core.style.contexts import context_rows, distinct_texts
from entrain_core.style.evaluation import CANDIDATES, CandidateSets, hits
from entrain_core.style.language import LanguageFilter
from entrain_core.style.record import ModelRecord, contains_conversation, fingerprints, fold_folders
from entrain_core.style.spelling import SplitTexts, split_texts
from entrain_core.tables import Mapper, Tables, one_by_one

if TYPE_CHECKING:
    from entrain_core.style.model import StyleModel

MASKED, NO_STYLEBOOK = "style_masked", "style_no_stylebook"
FEATURES = ("style", MASKED, NO_STYLEBOOK)
PAIRS_PER_TASK = {"default": 40_000, "paper": 2000}  # At most.

_CONTEXTS = {"default": 1000, "paper": 100}
_CLEAR_GAP = 2  # Standard errors.


def twin_folder(folder: Path) -> Path | None:
    """The same model without the stylebook, if it was trained."""
    return folder / record.TWIN if (folder / record.TWIN / record.RECORD).is_file() else None


def loaded(folder: Path) -> "StyleModel":
    """The model, read once for as long as its files stay the same."""
    return _loaded(folder, digest(folder))


@lru_cache(8)
def _loaded(folder: Path, state: str) -> "StyleModel":
    from entrain_core.style.model import load_model

    return load_model(folder)


def assign_folds(folder: Path, prints: dict[str, np.ndarray]) -> pd.DataFrame:
    """For each conversation, the ``fold`` that knows it least, and whether that has ``seen`` it."""
    record.ModelRecord.read(folder)
    exposure = np.array(
        [
            [
                2 * contains_conversation(own, trained) + contains_conversation(own, validated)
                for own in prints.values()
            ]
            for trained, validated in map(record.read_fingerprints, record.fold_folders(folder))
        ]
    )
    return pd.DataFrame({"fold": exposure.argmin(0), "seen": exposure.min(0) >= 2}, list(prints))


def conversation_coverage(
    folder: Path, utterances: pd.DataFrame, split: SplitTexts, prints: dict[str, np.ndarray]
) -> pd.DataFrame:
    """:func:`assign_folds`, and whether each conversation's language is ``known`` to its fold."""
    folds = assign_folds(folder, prints)
    known = [
        LanguageFilter(record.training_counts(each)).knows_each_conversation(utterances, split)
        for each in fold_folders(folder)
    ]
    return folds.assign(known=np.array(known)[folds["fold"], np.arange(len(folds))])


def corpus_counts(split: SplitTexts, folder: Path, options: StyleOptions) -> pd.Series:
    """How often each word occurs. Empty if the model is not to be adapted, or would ignore it."""
    is_read = options.adapt and ModelRecord.read(folder).is_adaptable
    return pd.Series(split.counts() if is_read else {}, dtype=int)


def adapted(folder: Path, counts: pd.Series) -> "StyleModel":
    """The model, adapted to the result of :func:`corpus_counts`."""
    return loaded(folder).with_counts(counts.to_dict()) if len(counts) else loaded(folder)


@dataclass(frozen=True)
class Pairs:
    """Contexts and responses for one model to score, as positions in a list of texts.

    Attributes:
        contexts: (pairs, utterances) newest first, padded with -1.
        folds: The fold that scores each pair, or -1 for none.
        places: Pairs are scored in this order. A text that neighbours share is encoded once.
        masked: A score is given for each entry, with or without masking.
    """

    folder: Path
    contexts: np.ndarray
    responses: np.ndarray
    folds: np.ndarray
    places: np.ndarray
    masked: tuple[bool, ...] = (False,)

    def portions(self) -> Iterator[tuple[Path, np.ndarray]]:
        """Equal runs of one fold's pairs, each with that fold's model."""
        most = PAIRS_PER_TASK[ModelRecord.read(self.folder).config.preset]
        order = np.argsort(self.places, kind="stable")
        for fold, model in enumerate(fold_folders(self.folder)):
            if len(own := order[self.folds[order] == fold]):
                yield from ((model, each) for each in np.array_split(own, ceil(len(own) / most)))


def score_pairs(
    texts: np.ndarray, counts: pd.Series, asked: Sequence[Pairs], run: Mapper = one_by_one
) -> list[np.ndarray]:
    """For each of ``asked``, g with a row per entry of its ``masked``. NaN where it has no fold."""
    found = [np.full((len(pairs.masked), len(pairs.responses)), np.nan) for pairs in asked]
    tasks, targets = [], []
    for pairs, g in zip(asked, found, strict=True):
        for model, rows in pairs.portions():
            own, *numbers = distinct_texts(texts, pairs.contexts[rows], pairs.responses[rows])
            tasks.append((model, counts, pd.Series(own, dtype="str"), *numbers, pairs.masked))
            targets.append((g, rows))
    parallel = _workers_pay(asked[0].folder, sum(len(rows) for _, rows in targets))
    outputs = run("Scoring utterances", score_portion, tasks, parallel=parallel)
    for (g, rows), tables in zip(targets, outputs, strict=True):
        g[:, rows] = tables["scores"].to_numpy().T
    return found


def _workers_pay(folder: Path, pairs: int) -> bool:
    """Not for a job that ends before they have imported PyTorch, nor on a GPU that all share."""
    config = ModelRecord.read(folder).config
    if pairs <= PAIRS_PER_TASK[config.preset] or config.preset == "default":
        return pairs > PAIRS_PER_TASK[config.preset]
    from entrain_core.style.devices import scoring_device

    return scoring_device(config).type == "cpu"


def score_portion(
    folder: Path,
    counts: pd.Series,
    texts: pd.Series,
    contexts: np.ndarray,
    responses: np.ndarray,
    masked: tuple[bool, ...],
) -> Tables:
    """The stage of :func:`score_pairs`."""
    from entrain_core.style.devices import one_thread

    with one_thread():
        g = adapted(folder, counts).score_variants(texts.tolist(), contexts, responses, masked)
    return {"scores": pd.DataFrame(g.T, columns=map(str, masked))}


def recall_pairs(folder: Path, utterances: pd.DataFrame, fold_of: pd.Series, seed: int) -> Pairs:
    """Contexts with ten candidates each, from the conversations that ``fold_of`` gives a fold.

    Each fold gets contexts in proportion to its utterances, and only its own as candidates.
    """
    config = ModelRecord.read(folder).config
    contexts = context_rows(utterances, config.context_utterances, config.partner_only)
    folds = utterances["conversation"].map(fold_of).fillna(-1).to_numpy(int)
    drawn = [np.empty((0, CANDIDATES), int)]
    for fold in fold_of.unique():
        rows = np.flatnonzero(folds == fold)
        most = ceil(_CONTEXTS[config.preset] * len(rows) / (folds >= 0).sum())
        drawn.append(rows[CandidateSets.draw(contexts[rows], most, seed).candidates])
    contexts, responses = CandidateSets(np.concatenate(drawn)).pairs(contexts)
    return Pairs(folder, contexts, responses, folds[responses], np.arange(len(responses)))


@dataclass(frozen=True)
class Verdict:
    """Whether a new model takes over, with its R@1 in percent and that of the model in use."""

    outcome: Literal["adopted", "worse", "chance"]
    recall: float | None
    recall_in_use: float | None = None


def judge(
    new: Path, used: Path | None, utterances: pd.DataFrame, options: StyleOptions, seed: int
) -> Verdict:
    """A cross-fitted model is adopted if it is clearly above chance, and not clearly worse.

    The two are compared on the conversations that the one in use can read and hasn't seen. It is no
    rival if there are none, or if it can't read most of the talk.
    """
    prints, split = fingerprints(utterances), split_texts(utterances["spoken"])

    def first_ranks(folder: Path, among: pd.Index) -> pd.Series:
        pairs = recall_pairs(folder, utterances, assign_folds(folder, prints)["fold"][among], seed)
        counts = corpus_counts(split, folder, options)
        (g,) = score_pairs(utterances["spoken"].to_numpy(object), counts, [pairs])
        return pd.Series(hits(g)[:, 0]).dropna()

    ours, chance = first_ranks(new, pd.Index(prints)), 1 / CANDIDATES
    if ours.empty:
        return Verdict("chance", None)
    if ours.mean() <= chance + _CLEAR_GAP * sqrt(chance * (1 - chance) / len(ours)):
        return Verdict("chance", 100 * ours.mean())
    if used:
        coverage = conversation_coverage(used, utterances, split, prints)
        known, fair = coverage["known"], coverage.query("known and not seen").index
        if utterances["conversation"].map(known).mean() >= 0.5 and len(
            theirs := first_ranks(used, fair)
        ):
            ours = ours if len(fair) == len(prints) else first_ranks(new, fair)
            is_worse = theirs.mean() - ours.mean() > _CLEAR_GAP * hypot(ours.sem(), theirs.sem())
            return Verdict(
                "worse" if is_worse else "adopted", 100 * ours.mean(), 100 * theirs.mean()
            )
    return Verdict("adopted", 100 * ours.mean())
