"""Lexical scores of a prompt and a reply: coordination, and cosines of words, syntax and meaning.

:mod:`entrain_core.measures.exchanges` gives them their chance levels and lags.
"""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.measures.arrays import group_sums, ratio
from entrain_core.measures.exchanges import (
    NO_EXCHANGES,
    NO_NEARBY_TURNS,
    TurnScore,
    exchange_levels,
    exchange_table,
    exchange_tables,
    group_levels,
)
from entrain_core.measures.lexical.data import LexicalData, missing_reasons
from entrain_core.measures.lexical.tagging import Tagged
from entrain_core.measures.options import LexicalOptions
from entrain_core.speech import pretrained
from entrain_core.tables import Tables, stacked

_NOT_ENGLISH = "This needs a sentence encoder for the text's language, which isn't English."
_NO_PAIRS = "No turn of two words or more answers another speaker's."
_TEXTS_PER_TASK = 2000
_TOKENS_PER_BATCH = 4096
_MAX_TOKENS = 256
_COUNT = np.float32  # It holds counts exactly, and halves the time.

Score = Callable[[np.ndarray, np.ndarray], np.ndarray]


def coordination(data: LexicalData) -> Tables:
    """P(reply has the category | prompt has it) - P(reply has it), from -1 to 1.

    This is the measure of Danescu-Niculescu-Mizil et al.; ``benchmarks/lexical.py`` compares it
    with ConvoKit's. It is computed for each category and direction that has enough such prompts.
    Categories are averaged, and then directions. ``n`` counts exchanges; for one category, prompts
    that have it.

    With x and y as 1 where prompt and reply have the category, and means over the direction's
    exchanges, an exchange scores x (y - mean y) / mean x. The mean of that is the measure.
    """
    pair, follower, leader = data.pairs
    has = (data.by_turn(data.category_counts) > 0).astype(float)
    n = np.bincount(pair, minlength=len(follower))[:, None]
    prompts, replies = (group_sums(pair, has[at], len(n)) for at in (data.prompts, data.replies))
    usable = prompts >= data.options.least_prompts
    usable &= (data.category_exclusions == "")[data.conversation[follower], None]
    weights = np.full(has.shape, np.nan)  # By reply: (y - mean y) / mean x.
    weights[data.replies] = ratio(
        has[data.replies] - (replies / n)[pair], (usable * prompts / n)[pair]
    )
    shares = ratio(np.nan_to_num(weights), np.isfinite(weights).sum(axis=1, keepdims=True))

    def on(category: int) -> Score:
        x, weight = has[:, category].copy(), weights[:, category].copy()
        return lambda prompt, reply: x[prompt] * weight[reply]

    scores = [
        TurnScore("coordination", "function_words", _dot_products(has, shares)),
        *(TurnScore("coordination", name, on(at)) for at, name in enumerate(data.categories)),
    ]
    levels = exchange_levels(data, scores)
    by_pair = [group_levels(pair, each, len(follower)) for each in levels]
    followers = (
        data.followers("coordination", score.feature, follower, leader, value, excess, count, level)
        for score, (value, excess, _, level), count in zip(
            scores, by_pair, [n[:, 0], *prompts.T], strict=True
        )
    )

    value, excess, count, surrogate = by_pair[0]
    conversation, total = data.conversation[follower], len(data.names)
    value, excess, _, surrogate = group_levels(
        conversation, np.array([value, value - excess, surrogate]), total
    )
    too_few = f"No speaker answers {data.options.least_prompts} prompts that have one category."
    reasons = missing_reasons(data.category_exclusions, too_few), NO_NEARBY_TURNS
    count = np.bincount(conversation, count, total)
    return stacked({"followers": table} for table in followers) | {
        "measures": data.rows(
            "coordination", "function_words", value, excess, count, *reasons, surrogate
        ),
        "exchanges": exchange_table(data, {scores[0].column: levels[0]}),
    }


def turn_alignment(data: LexicalData) -> Tables:
    """The mean cosine of a prompt's and its reply's counts, from 0 to 1. ``n`` counts exchanges.

    The counts are of words, word pairs, lemmas, and pairs of parts of speech. A turn of one word
    has no pairs, and no score on them.
    """
    words, tagged = data.turn_tokens, data.tagged
    features: dict[str, tuple[Score, str | np.ndarray]] = {
        "unigrams": (_cosines(words.matrix()), NO_EXCHANGES),
        "bigrams": (_cosines(words.matrix(pairs=True)), _NO_PAIRS),
        "lemmas": (
            _cosines(tagged.lemmas.matrix()),
            missing_reasons(tagged.why_no_lemmas, NO_EXCHANGES),
        ),
        "pos_bigrams": (_syntactic_cosines(tagged), missing_reasons(tagged.why_no_tags, _NO_PAIRS)),
    }
    scores = [TurnScore("turn_alignment", name, *each) for name, each in features.items()]
    return exchange_tables(data, scores, parallel=True)


def word_alignment(data: LexicalData) -> Tables:
    """The first feature of :func:`turn_alignment` alone, and without lags."""
    cosines = _cosines(data.turn_tokens.matrix())
    return exchange_tables(data, [TurnScore("turn_alignment", "unigrams", cosines, lags=False)])


def _dot_products(prompts: np.ndarray, replies: np.ndarray) -> Score:
    return lambda prompt, reply: np.einsum("ij,ij->i", prompts[prompt], replies[reply])


def _products(prompts: Any, replies: Any) -> np.ndarray:
    """The dot product of each row of one sparse matrix with each row of another.

    Columns are renumbered to those that the replies use, so the time doesn't depend on the rest.
    """
    from scipy.sparse import csr_array

    column, used = pd.factorize(replies.indices)
    dense = np.zeros((len(used), replies.shape[0]), replies.dtype)
    dense[column, np.repeat(np.arange(replies.shape[0]), np.diff(replies.indptr))] = replies.data
    column = pd.Index(used).get_indexer(prompts.indices)
    kept = np.flatnonzero(column >= 0)
    arrays = prompts.data[kept], column[kept], np.searchsorted(kept, prompts.indptr)
    return csr_array(arrays, (prompts.shape[0], len(used))) @ dense


def _distinct(prompt: np.ndarray, reply: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The different prompts and replies, and each pair's place in the matrix of their products.

    The pairs are of few different turns, so it is quickest to multiply each with each.
    """
    (row, prompts), (column, replies) = pd.factorize(prompt), pd.factorize(reply)
    return prompts, replies, row * len(replies) + column


def _cosines(counts: Any) -> Score:
    """The cosine of two turns' rows of sparse counts; missing if one is empty."""
    scale, counts = ratio(1, np.sqrt((counts * counts).sum(axis=1))), counts.astype(_COUNT)

    def score(prompt: np.ndarray, reply: np.ndarray) -> np.ndarray:
        prompts, replies, at = _distinct(prompt, reply)
        return _products(counts[prompts], counts[replies]).take(at) * scale[prompt] * scale[reply]

    return score


def _syntactic_cosines(tagged: Tagged) -> Score:
    """ALIGN's syntactic score: the cosine of the counts of part-of-speech bigrams.

    Each different bigram of tagged words counts once in a turn, and those that both turns have are
    left out, so that repeated words don't pass for repeated syntax. With a and b for the
    turns' counts and c for those that are left out, it is the cosine of a - c and b - c.
    """
    bigrams, to_tags = tagged.bigrams()
    counts = bigrams @ to_tags
    squares = (counts * counts).sum(axis=1)
    # In place of each 1, how many bigrams with the same tags the turn has.
    weighted = bigrams.copy()
    if bigrams.nnz:
        turn = np.repeat(np.arange(len(squares)), np.diff(bigrams.indptr))
        weighted.data = counts[turn, to_tags.indices[bigrams.indices]]
    counts, weighted = counts.astype(_COUNT), weighted.astype(_COUNT)
    tag_of, tags = to_tags.indices, np.int64(counts.shape[1])

    def score(prompt: np.ndarray, reply: np.ndarray) -> np.ndarray:
        prompts, replies, at = _distinct(prompt, reply)
        x, y = weighted[prompts], weighted[replies]
        x_has, y_has = x.sign(), y.sign()
        matrices = (counts[prompts], counts[replies]), (x, y_has), (x_has, y), (x_has, y_has)
        ab, ac, bc, cc = (_products(*two).take(at) for two in matrices)
        several = np.flatnonzero(cc > 1)  # Otherwise c · c is the number of bigrams left out.
        pair, cells = pd.factorize(at[several])
        shared = (x_has[cells // len(replies)] * y_has[cells % len(replies)]).tocoo()
        entry, entries = pd.factorize(shared.row * tags + tag_of[shared.col])
        cc[several] = np.bincount(entries // tags, np.bincount(entry) ** 2, len(cells))[pair]
        norms = np.sqrt((squares[prompt] - 2 * ac + cc) * (squares[reply] - 2 * bc + cc))
        return ratio(ab - ac - bc + cc, norms)

    return score


def semantic_alignment(data: LexicalData) -> Tables:
    """The mean cosine of a prompt's and its reply's embeddings, from -1 to 1. Only on request."""
    if not data.options.semantic:
        return {}
    encoder = data.options.encoder
    exclusions = np.where(data.english | (encoder != LexicalOptions().encoder), "", _NOT_ENGLISH)

    needed = np.flatnonzero((exclusions == "")[data.turn_conversation] & (data.turn_words > 0))
    text, unique_texts = data.turn_texts.take(needed).factorize()
    folder = pretrained.locate(encoder, download=True)
    tasks = [
        (unique_texts[at : at + _TEXTS_PER_TASK].tolist(), folder)
        for at in range(0, len(unique_texts), _TEXTS_PER_TASK)
    ]
    batches = [part["vectors"].to_numpy() for part in data.run("Embedding turns", embed, tasks)]
    vectors = np.full((len(data.turns), batches[0].shape[1] if batches else 1), np.nan, np.float32)
    if batches:
        vectors[needed] = np.vstack(batches)[text]
    score, reasons = _dot_products(vectors, vectors), missing_reasons(exclusions, NO_EXCHANGES)
    return exchange_tables(data, [TurnScore("semantic_alignment", "embeddings", score, reasons)])


def embed(texts: list[str], folder: Path) -> Tables:
    """Each text's mean token vector, scaled to length 1. Its first 256 tokens are read."""
    import torch

    tokenizer, model = _load(folder)
    ids = tokenizer(texts, truncation=True, max_length=_MAX_TOKENS)["input_ids"]
    vectors = np.empty((len(texts), model.config.hidden_size), dtype=np.float32)
    # Texts of one length go together, so that no time is spent on padding.
    for length, rows in pd.Series(ids).groupby([len(each) for each in ids]).indices.items():
        for batch in np.array_split(rows, 1 + len(rows) * length // _TOKENS_PER_BATCH):
            with torch.inference_mode():
                states = model(input_ids=torch.tensor([ids[row] for row in batch]))[0]
            vectors[batch] = torch.nn.functional.normalize(states.mean(dim=1).float()).numpy()
    return {"vectors": pd.DataFrame(vectors).rename(columns=str)}


@lru_cache(1)
def _load(folder: Path) -> tuple[Any, Any]:
    return pretrained.load("AutoTokenizer", folder), pretrained.load("AutoModel", folder)
