"""Entrainment over whole conversations, from trigram models of each speaker's labels.

These are the two global measures of Gravano et al., as Reichel & Cole describe them.
"""

from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from entrain_core.measures.baselines.surrogates import NO_SURROGATES, select_surrogates
from entrain_core.measures.result import SpeakerIndex, result_rows
from entrain_core.measures.sequences.pairing import adjacent_pairs
from entrain_core.tables import Tables

TRIGRAM_MEASURES = ("trigram_perplexity", "trigram_divergence")
_KEPT_LABELS = 24  # Rarer labels count as one.
_MIN_LABELS = 5
_SURROGATES = 8
_KEPT_MODELS = 16  # Each takes up to a megabyte.


class Target(NamedTuple):
    """Sequences to be scored. Arrays have a row for each, over the trigrams of ``contexts``.

    Attributes:
        contexts: The numbers of the pairs of labels that begin a trigram in any of them.
        seen: Each trigram's share of the sequence.
        expected: The share of its first two labels, times the probability of the third.
        entropy: -Σ expected · log probability, under the sequence's own model.
    """

    contexts: np.ndarray
    seen: np.ndarray
    expected: np.ndarray
    entropy: np.ndarray


def trigram_models(sequences: list[np.ndarray], size: int) -> tuple[np.ndarray, Target]:
    """Trigram models of labels numbered below ``size``, with Witten-Bell smoothing.

    P(w | h) = (count(h, w) + T(h) P(w | shorter h)) / (count(h) + T(h)), where T(h) is the number
    of different labels seen after h. Unigrams back off to 1 / size.

    Returns log P by sequence, context and label; and the same sequences as a target.
    """
    count, labels = len(sequences), np.concatenate(sequences)
    owner = np.repeat(np.arange(count), list(map(len, sequences)))
    probability, grams = np.full((count, 1, size), 1 / size), owner * size + labels
    for extra in range(3):
        inside = grams[owner[extra:] == owner[: len(grams)]]
        counts = np.bincount(inside, minlength=count * size ** (extra + 1)).reshape(count, -1, size)
        shorter = np.tile(probability, (1, size if extra else 1, 1))
        total = counts.sum(axis=-1, keepdims=True)
        types = np.maximum(np.count_nonzero(counts, axis=-1, keepdims=True), 1)
        probability = (counts + types * shorter) / (total + types)
        grams = grams[:-1] * size + labels[extra + 1 :]
    log, contexts = np.log(probability), np.flatnonzero(total.any(axis=0))
    seen, expected = (
        (each / total.sum(axis=1, keepdims=True)).reshape(count, -1)
        for each in (counts[:, contexts], total[:, contexts] * probability[:, contexts])
    )
    entropy = -(expected * log[:, contexts].reshape(count, -1)).sum(axis=1)
    return log, Target(contexts, seen, expected, entropy)


def trigram_scores(source_log: np.ndarray, target: Target) -> np.ndarray:
    """Minus the perplexity of each target under each source, and minus KL(target || source).

    The divergence is in bits per label, between the two smoothed models, over the target's
    contexts. The shape is (measure, source, target).
    """
    log = source_log[:, target.contexts].reshape(len(source_log), -1)
    divergence = -log @ target.expected.T - target.entropy
    return -np.array([np.exp(-log @ target.seen.T), divergence / np.log(2)])


def trigram_tables(index: SpeakerIndex, feature: str, labels: pd.DataFrame) -> Tables:
    """``directed``, for the pairs who speak after one another, and their means in ``measures``.

    Args:
        labels: ``utterance`` and ``label``, in order.
    """
    sequences, size = _sequences(index, labels)
    lengths = np.array([len(sequence) for sequence in sequences])
    usable = np.flatnonzero(lengths >= _MIN_LABELS)
    surrogates = [row[row >= 0] for row in select_surrogates(index, usable, lengths, _SURROGATES)]

    @lru_cache(_KEPT_MODELS)
    def models(member: int) -> tuple[np.ndarray, Target]:
        """The whole sequence gives the value. Cut to one length, it and the others give chance."""
        group = [member, *surrogates[member]]
        cut = (sequences[each][: lengths[group].min()] for each in group)
        return trigram_models([sequences[member], *cut], size)

    pairs = adjacent_pairs(index, index.member[np.isin(index.member, usable)]).T.tolist()
    names, teams, rows = index.corpus.speakers["speaker"].tolist(), index.team, []
    for number, own in groupby(pairs, lambda pair: index.conversation[pair[0]]):
        conversation, as_target = index.names[number], cache(lambda member: models(member)[1])
        for source, target in own:
            scores = trigram_scores(models(source)[0], as_target(target))
            unrelated = teams[surrogates[source], np.newaxis] != teams[surrogates[target]]
            for measure, matrix in zip(TRIGRAM_MEASURES, scores, strict=True):
                value, who = matrix[0, 0], (names[source], names[target])
                baseline, n = value - _excess(matrix[1:, 1:], unrelated), len(sequences[target])
                rows.append((conversation, measure, feature, *who, value, baseline, n))
    columns = ["conversation", "measure", "feature", "source", "target", "value", "baseline", "n"]
    directed = pd.DataFrame(rows, columns=columns)
    return {"measures": _by_conversation(index, feature, directed), "directed": directed}


def _excess(matrix: np.ndarray, unrelated: np.ndarray) -> float:
    """The partners' score m_00, minus the baseline mean(m_0j) + mean(m_i0) - mean(m_ij).

    Rows i > 0 are the source's surrogates and columns j > 0 the target's. The three means remove
    how typical each speaker is. All sequences along an axis are equally long, because both measures
    depend on length.
    """
    if unrelated.size == 0:
        return np.nan
    crossed = matrix[0, 1:].mean() + matrix[1:, 0].mean()
    baseline = crossed - matrix[1:, 1:][unrelated].mean() if unrelated.any() else crossed / 2
    return float(matrix[0, 0] - baseline)


def _sequences(index: SpeakerIndex, labels: pd.DataFrame) -> tuple[list[np.ndarray], int]:
    """Each member's labels, numbered from the most frequent; and how many numbers there are."""
    ranked = labels["label"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    codes = ranked.index.get_indexer(labels["label"]).clip(max=_KEPT_LABELS)
    positions = labels.groupby(index.member[labels["utterance"]]).indices
    sequences = [codes[positions.get(each, [])] for each in range(len(index.conversation))]
    return sequences, min(len(ranked), _KEPT_LABELS + 1)


def _by_conversation(index: SpeakerIndex, feature: str, directed: pd.DataFrame) -> pd.DataFrame:
    tables = []
    for measure in TRIGRAM_MEASURES:
        rows = directed[directed["measure"] == measure]
        grouped = rows.assign(excess=rows["value"] - rows["baseline"]).groupby("conversation")
        value = grouped["value"].mean()
        counted = rows.drop_duplicates(["conversation", "target"]).groupby("conversation")["n"]
        results = {"value": value, "baseline": value - grouped["excess"].mean(), "n": counted.sum()}
        tables.append(
            result_rows(
                measure,
                feature,
                index.names,
                pd.DataFrame(results),
                why_missing=f"No two speakers have {_MIN_LABELS} or more labels each.",
                why_no_baseline=NO_SURROGATES,
            )
        )
    return pd.concat(tables, ignore_index=True)
