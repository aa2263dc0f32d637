"""Lay out contexts and responses as index arrays, so that a network encodes each text once."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from entrain_core.corpus.words import spans
from entrain_core.style.config import ModelConfig
from entrain_core.style.vocabulary import TokenizedTexts


@dataclass(frozen=True)
class Batch:
    """A batch's distinct utterances, end to end, and where each pair finds its tokens.

    A span is the part of an utterance that a pair reads: all of it, but for the oldest utterance of
    a full context. -1 pads.
    """

    types: np.ndarray  # (distinct types,) rows of the type table
    tokens: np.ndarray  # (tokens,) positions in ``types``
    lengths: np.ndarray  # (utterances,)
    span_starts: np.ndarray  # (spans,) positions in ``tokens``
    span_lengths: np.ndarray  # (spans,)
    response_spans: np.ndarray  # (pairs,)
    contexts: np.ndarray  # (pairs,) rows of ``context_spans``
    context_spans: np.ndarray  # (distinct contexts, utterances) newest utterance first
    context_tokens: np.ndarray  # (pairs, context length) positions in ``tokens``, newest first
    context_ages: np.ndarray  # (pairs, context length) 0 for a token of the newest utterance

    def of_pairs(self, pairs: np.ndarray) -> "Batch":
        """Some of the pairs, over the same spans, with no more padding than they need."""
        tokens = self.context_tokens[pairs]
        length = max((tokens >= 0).any(0).sum(), 1)
        return replace(
            self,
            response_spans=self.response_spans[pairs],
            contexts=self.contexts[pairs],
            context_tokens=tokens[:, :length],
            context_ages=self.context_ages[pairs, :length],
        )


def offsets_within(lengths: np.ndarray) -> np.ndarray:
    """Count from 0 inside each run: lengths [2, 3] give [0, 1, 0, 1, 2]."""
    return spans(np.zeros_like(lengths), lengths)


def pad_runs(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """One row per run of ``values``, padded with -1 to the longest, and at least 1 wide."""
    rows = np.full((len(lengths), max(lengths.max(initial=0), 1)), -1)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = values
    return rows


def make_batch(
    texts: TokenizedTexts, contexts: np.ndarray, responses: np.ndarray, config: ModelConfig
) -> Batch:
    """A context keeps its last tokens and a response its first.

    ``contexts`` (pairs, utterances) and ``responses`` (pairs,) hold text numbers. Contexts run
    from the newest utterance to the oldest, padded with -1.
    """
    firsts, context_of = distinct_rows(contexts)
    contexts = contexts[firsts]
    lengths = np.where(contexts >= 0, texts.lengths[contexts], 0)
    newer = np.cumsum(lengths, axis=1) - lengths
    kept = np.clip(config.context_tokens - newer, 0, lengths)
    used = kept > 0
    # An utterance is encoded once, however many of its tokens each context has room for.
    heads = np.minimum(texts.lengths[responses], config.response_tokens)
    tails = np.minimum(lengths[used], config.context_tokens)
    starts = np.r_[texts.starts[responses], (texts.starts[contexts] + lengths)[used] - tails]
    sources, sizes, utterance = _distinct(starts, np.r_[heads, tails])
    types, tokens = np.unique(texts.tokens[spans(sources, sizes)], return_inverse=True)
    read = np.r_[heads, kept[used]]
    span_starts, span_lengths, span_of = _distinct(sizes.cumsum()[utterance] - read, read)

    context_spans = np.full(contexts.shape, -1)
    context_spans[used] = span_of[len(responses) :]
    last_tokens = span_starts[context_spans[used]] + kept[used] - 1
    positions = np.repeat(last_tokens, kept[used]) - offsets_within(kept[used])
    ages = np.repeat(np.nonzero(used)[1], kept[used])
    return Batch(
        types=types,
        tokens=tokens,
        lengths=sizes,
        span_starts=span_starts,
        span_lengths=span_lengths,
        response_spans=span_of[: len(responses)],
        contexts=context_of,
        context_spans=context_spans,
        context_tokens=pad_runs(positions, kept.sum(axis=1))[context_of],
        context_ages=pad_runs(ages, kept.sum(axis=1))[context_of],
    )


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each different row first occurs, in order, and which of them each row is."""
    which = pd.factorize(np.array([row.tobytes() for row in rows], object))[0]
    return np.unique(which, return_index=True)[1], which


def _distinct(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The starts and sizes of the different ranges, and which of them each given one is."""
    stride = sizes.max() + 1
    keys, which = np.unique(starts * stride + sizes, return_inverse=True)
    return keys // stride, keys % stride, which


def response_tokens(batch: Batch, group: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The tokens of each ``group`` consecutive responses, end to end in one padded row.

    Returns their positions in ``batch.tokens``, and which response of the group each is from.
    """
    lengths = batch.span_lengths[batch.response_spans]
    positions = spans(batch.span_starts[batch.response_spans], lengths)
    owners = np.repeat(np.arange(len(lengths)) % group, lengths)
    totals = lengths.reshape(-1, group).sum(axis=1)
    return pad_runs(positions, totals), pad_runs(owners, totals)
