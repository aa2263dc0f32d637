"""A trained model: its matching score g, its style embeddings, and saving and loading it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from tokenizers import Tokenizer

from entrain_core.errors import InputError
from entrain_core.style import record as records
from entrain_core.style.batches import distinct_rows, make_batch, pad_runs
from entrain_core.style.config import ModelConfig
from entrain_core.style.contexts import distinct_texts
from entrain_core.style.devices import full_precision, scoring_device
from entrain_core.style.language import LanguageFilter
from entrain_core.style.networks import DefaultNetwork, PaperNetwork, StylebookNetwork
from entrain_core.style.record import ModelRecord
from entrain_core.style.spelling import split_texts
from entrain_core.style.stylebook import HEADS, sum_runs
from entrain_core.style.vocabulary import BOUNDARY, TokenizedTexts, Vocabulary, count_words

_PAIRS_PER_BATCH = {"default": 3072, "paper": 256}
_RESPONSE_BUCKETS, _CONTEXT_BUCKETS = (3, 7, 14, 28), (6, 17)
_TOKENS_PER_BATCH = 20_000


def build_network(config: ModelConfig, vocabulary: Vocabulary) -> StylebookNetwork:
    """The preset's network, with random weights."""
    kind = PaperNetwork if config.preset == "paper" else DefaultNetwork
    return kind(config, vocabulary.subwords.get_vocab_size())


@torch.inference_mode()
@full_precision()
def pair_logits(
    network: StylebookNetwork, texts: TokenizedTexts, contexts: np.ndarray, responses: np.ndarray
) -> np.ndarray:
    """The network's output for each pair. See :func:`make_batch` for the arguments.

    Neighbouring pairs share most of their utterances, so they are encoded together, and then
    matched in buckets of similar lengths to save padding.
    """
    network.eval()
    logits = np.empty(len(responses))
    step = _PAIRS_PER_BATCH[network.config.preset]
    todo = [np.arange(at, min(at + step, len(responses))) for at in range(0, len(responses), step)]
    while todo:
        rows = todo.pop()
        batch = make_batch(texts, contexts[rows], responses[rows], network.config)
        if len(batch.tokens) > _TOKENS_PER_BATCH and len(rows) > 1:
            todo += np.array_split(rows, 2)
            continue
        encoded = network.encode(texts, batch)
        lengths = batch.span_lengths[batch.response_spans], (batch.context_tokens >= 0).sum(1)
        buckets = np.digitize(lengths[0], _RESPONSE_BUCKETS) * (len(_CONTEXT_BUCKETS) + 1)
        buckets += np.digitize(lengths[1], _CONTEXT_BUCKETS)
        for bucket in np.unique(buckets):
            pairs = np.flatnonzero(buckets == bucket)
            found = network.match(encoded, batch.of_pairs(pairs)).logits
            logits[rows[pairs]] = found.cpu().numpy().ravel()
    return logits


@dataclass(frozen=True, eq=False, repr=False)
class StyleModel:
    """Get one from :func:`load_model`, or by training."""

    network: StylebookNetwork
    vocabulary: Vocabulary
    record: ModelRecord

    def __repr__(self) -> str:
        return f"StyleModel({self.config.preset!r}, {self.record.parameters:,} parameters)"

    @property
    def config(self) -> ModelConfig:
        return self.record.config

    @cached_property
    def lexicon(self) -> LanguageFilter:
        return LanguageFilter(self.vocabulary.counts)

    def score(
        self, contexts: Sequence[Sequence[str]], responses: Sequence[str], *, masked: bool = False
    ) -> np.ndarray:
        """The matching score g of each response to its context (Yu et al., equation 3).

        g is the probability that the response is the true next utterance and not a random one,
        given even odds. It is NaN where the text is in a language that the model doesn't know.
        Letter case, full stops and commas have no effect on it.

        Args:
            contexts: For each response, the utterances before it, oldest first. Only the last 40
                tokens are read.
            responses: The utterances to score.
            masked: Hide the content words, so that a shared topic earns nothing.

        >>> context = [["Shall we take the lantern?"]] * 2
        >>> replies = ["We could take the lantern.", "We could bring the tent."]
        >>> echo, other = entrain_core.load_model().score(context, replies, masked=True)
        >>> bool(abs(echo - other) < 1e-5)
        True
        """
        if isinstance(responses, str) or any(isinstance(each, str) for each in contexts):
            raise InputError(
                "Found a single text where a list is needed",
                'Call it as score([["first", "second"]], ["response"]).',
            )
        if len(contexts) != len(responses):
            raise InputError(
                f"Found {len(contexts)} contexts and {len(responses)} responses",
                "Give one context for each response.",
            )
        read = [list(context)[::-1][: self.config.context_tokens] for context in contexts]
        numbers, texts = pd.factorize(np.array([*responses, *chain.from_iterable(read)], object))
        if (numbers < 0).any() or not all(isinstance(text, str) for text in texts):
            raise InputError("An utterance is missing or is not text", "Leave it out.")
        lengths = np.fromiter(map(len, read), np.int64, len(read))
        rows = pad_runs(numbers[len(read) :], lengths)
        return self.score_rows(texts, rows, numbers[: len(read)], masked=masked)

    def embed(self, utterances: Sequence[str]) -> np.ndarray:
        """Style embeddings, a row per utterance: the stylebook's output, pooled over the tokens.

        Compare utterances by cosine. To compare speakers, average each one's rows, and standardize
        the columns of the averages first. With no stylebook, a row is the mean word embedding.

        >>> entrain_core.load_model().embed(["You can do it.", "Can you do it?"]).shape
        (2, 192)
        """
        return compute_embeddings(self, _texts(utterances)).style

    def adapt(self, utterances: Iterable[str]) -> "StyleModel":
        """The same weights, knowing how common each word is in these utterances.

        Repeating a word then counts for less the commoner it is there. Nothing but the counts is
        read. Embeddings, the paper's preset and models of format 1 are unaffected.

        >>> model, pair = entrain_core.load_model(), ([["Go left."]], ["Left?"])
        >>> adapted = model.adapt(["left, then left again"] * 500)
        >>> bool(adapted.score(*pair)[0] < model.score(*pair)[0])
        True
        """
        return self.with_counts(count_words(_texts(utterances)))

    def with_counts(self, counts: Mapping[str, int]) -> "StyleModel":
        """:meth:`adapt`, for words that have been counted."""
        return replace(self, vocabulary=replace(self.vocabulary, corpus_counts=counts))

    def score_rows(
        self,
        utterances: Sequence[str],
        contexts: np.ndarray,
        responses: np.ndarray,
        *,
        masked: bool = False,
    ) -> np.ndarray:
        """:meth:`score` on positions in ``utterances``; contexts newest first, padded with -1."""
        return self.score_variants(utterances, contexts, responses, [masked])[0]

    def score_variants(
        self,
        utterances: Sequence[str],
        contexts: np.ndarray,
        responses: np.ndarray,
        masked: Sequence[bool],
    ) -> np.ndarray:
        """A row of :meth:`score_rows` for each value of ``masked``. The texts are read once."""
        plain_line, masked_line = (self.record.slope, self.record.intercept), self.record.masked
        if any(masked) and masked_line is None:
            raise InputError(
                "This model was not trained to score masked text",
                "Use the bundled model, or train one with the default preset.",
            )
        if not len(responses):
            return np.empty((len(masked), 0))
        distinct, contexts, responses = distinct_texts(utterances, contexts, responses)
        firsts, pair = distinct_rows(np.c_[contexts, responses])
        contexts, responses, split = contexts[firsts], responses[firsts], split_texts(distinct)
        texts = self.vocabulary.encode(split, self.config)
        g = np.empty((len(masked), len(responses)))
        for row, is_masked in enumerate(masked):
            read = texts.masked(self.vocabulary.function_words) if is_masked else texts
            slope, intercept = masked_line if is_masked and masked_line else plain_line
            logits = pair_logits(self.network, read, contexts, responses)
            g[row] = torch.from_numpy(slope * logits + intercept).sigmoid().numpy()

        # The language is judged by the response, and by the utterances that fit in the context.
        tally = self.lexicon.tally(split)
        lengths = np.where(contexts >= 0, texts.lengths[contexts], 0)
        is_read = (contexts >= 0) & (lengths.cumsum(1) - lengths < self.config.context_tokens)
        in_context = np.einsum("pu,puk->pk", is_read, tally[contexts])
        return np.where(self.lexicon.knows_pair(in_context, tally[responses]), g, np.nan)[:, pair]

    def save(self, folder: Path) -> None:
        """Write the weights, the vocabulary and, last, the record that makes the folder a model."""
        folder.mkdir(parents=True, exist_ok=True)
        weights = {name: w.cpu().contiguous() for name, w in self.network.state_dict().items()}
        (folder / records.WEIGHTS).write_bytes(save(weights))
        (folder / records.SUBWORDS).write_text(self.vocabulary.subwords.to_str(), encoding="utf-8")
        records.write_counts(folder / records.WORDS, self.vocabulary.counts)
        (folder / records.CORPUS_WORDS).unlink(missing_ok=True)
        if self.vocabulary.corpus_counts:
            records.write_counts(folder / records.CORPUS_WORDS, self.vocabulary.corpus_counts)
        self.record.model_copy(update={"format": 2}).write(folder)


def _texts(utterances: Iterable[str]) -> list[str]:
    if isinstance(utterances, str):
        raise InputError("Found a single text where a list is needed", "Put it in a list.")
    texts = list(utterances)
    if not all(isinstance(text, str) for text in texts):
        raise InputError("An utterance is missing or is not text", "Leave it out.")
    return texts


def load_model(path: str | PathLike[str] | None = None) -> StyleModel:
    """Open a stylebook model.

    Args:
        path: A folder made by :func:`entrain_core.train`. By default, the bundled model.

    Returns:
        The model, with the methods ``score``, ``embed`` and ``adapt``.

    >>> model = entrain_core.load_model()
    >>> g = model.score([["What day is it today?"]] * 2, ["Today is Monday.", "today is monday"])
    >>> bool(0 < g[0] < 1 and abs(g[0] - g[1]) < 1e-6)
    True
    """
    folder = records.BUNDLED if path is None else Path(path).expanduser()
    record = ModelRecord.read(folder)
    with records.reading(folder / records.SUBWORDS, Exception):  # The library raises no subclass.
        subwords = Tokenizer.from_file(str(folder / records.SUBWORDS))
    adaptation = folder / records.CORPUS_WORDS
    corpus_counts = records.read_counts(adaptation) if adaptation.exists() else {}
    counts = records.training_counts(folder)
    vocabulary = Vocabulary(subwords, counts, record.style_words, corpus_counts)
    with records.reading(folder / records.WEIGHTS, SafetensorError, RuntimeError):
        weights = load_file(folder / records.WEIGHTS)
        if not all(each.isfinite().all() for each in weights.values()):
            raise ValueError("weights must be finite")
        with torch.random.fork_rng([]):
            network = build_network(record.config, vocabulary)
        weights = {name: each.float() for name, each in weights.items()}
        if record.format == 1 and record.config.preset == "default":
            weights = _weights_of_format_1(weights, network)
        network.load_state_dict(weights)
    return StyleModel(network.to(scoring_device(record.config)).eval(), vocabulary, record)


def _weights_of_format_1(
    weights: dict[str, torch.Tensor], network: StylebookNetwork
) -> dict[str, torch.Tensor]:
    """Format 1 had an embedding per letter case, and no surprisal. Every word is now lower case."""
    weights["from_vectors.bias"] += weights.pop("case.weight")[0]
    added = ("from_surprisal.weight", "query_surprisal.weight", "overlap.weight")
    return weights | {name: torch.zeros_like(network.get_parameter(name)) for name in added}


class Embeddings(NamedTuple):
    """A row per utterance. With no stylebook, ``style`` is ``words``, and ``usage`` is empty."""

    style: np.ndarray  # (utterances, width) the stylebook's output, pooled
    words: np.ndarray  # (utterances, width) the mean of the plain word embeddings
    usage: np.ndarray  # (utterances, entries) the mean attention to each entry; rows sum to 1


@torch.inference_mode()
def compute_embeddings(model: StyleModel, utterances: Sequence[str]) -> Embeddings:
    """The embeddings of utterances, each read by itself and whole."""
    if not len(utterances):
        return Embeddings(*(each[:0] for each in compute_embeddings(model, [""])))
    texts = model.vocabulary.tokenize(utterances, model.config)
    words = model.network.embed(texts, np.arange(len(texts.spelling)))
    if (stylebook := model.network.stylebook) is not None:
        parts = words.split(2048)
        style = torch.cat([stylebook(part) for part in parts])
        usage = torch.cat([stylebook.attention(part).mean(0) for part in parts])
        return Embeddings(*(_utterance_means(texts, each) for each in (style, words, usage)))

    if (contextual := model.network.contextual_stylebook) is None:
        return Embeddings(*(_utterance_means(texts, each) for each in (words, words, words[:, :0])))
    styles, usages = [], []
    firsts = np.flatnonzero(np.diff(texts.starts // _TOKENS_PER_BATCH)) + 1
    batches = np.split(texts.style_word[texts.tokens], texts.starts[firsts])
    for tokens, lengths in zip(batches, np.split(texts.lengths, firsts), strict=True):
        attention = contextual.attention(tokens, lengths)
        styles.append(contextual.pooled(attention, lengths).flatten(1).cpu().numpy())
        totals = sum_runs(attention, lengths).flatten(1).cpu().numpy()
        usages.append(totals / (HEADS * lengths[:, None]).astype(np.float32))
    return Embeddings(
        np.concatenate(styles), _utterance_means(texts, words), np.concatenate(usages)
    )


def _utterance_means(texts: TokenizedTexts, by_type: torch.Tensor) -> np.ndarray:
    from scipy.sparse import csr_array

    weights = np.repeat(1 / texts.lengths, texts.lengths).astype(np.float32)
    bounds = np.r_[texts.starts, len(texts.tokens)]
    shape = len(texts.starts), len(by_type)
    return csr_array((weights, texts.tokens, bounds), shape) @ by_type.cpu().numpy()


@torch.inference_mode()
def matching_attention(model: StyleModel, context: Sequence[str], response: str) -> pd.DataFrame:
    """How each response token (a row) spreads its attention over the context's (the columns)."""
    texts = model.vocabulary.tokenize([response, *context[::-1]], model.config)
    contexts = np.arange(1, len(context) + 1)[None]
    batch = make_batch(texts, contexts, np.zeros(1, int), model.config)
    attention = model.network(texts, batch).attention[0, 0].cpu().numpy()
    context_types = batch.types[batch.tokens[batch.context_tokens[0]]]

    def labels(tokens: Sequence[str]) -> list[str]:
        return [token.replace(BOUNDARY, "¶").lstrip("▁") for token in tokens]

    rows = labels(texts.spell(0)[: len(attention)])
    return pd.DataFrame(
        attention[:, ::-1], rows, labels([texts.spelling[t] for t in context_types[::-1]])
    )
