"""The two networks that are built on a stylebook (Yu et al., section 4.2).

Both add the stylebook's output to each token's embedding, and then encode, match and aggregate.
:class:`PaperNetwork` does so as published, and :class:`DefaultNetwork` in forms that are cheap on a
CPU.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from entrain_core.corpus.words import spans
from entrain_core.style import vocabulary
from entrain_core.style.batches import Batch, response_tokens
from entrain_core.style.config import ModelConfig
from entrain_core.style.stylebook import (
    HEAD_WIDTH,
    HEADS,
    ContextualStylebook,
    Stylebook,
    distances_to_edges,
    gated_convolutions,
    sum_runs,
)
from entrain_core.style.vocabulary import TokenizedTexts

MASKED = -1e4

POSITIONS = 24  # Distances from an utterance's edges beyond this share one embedding.
AGES = 5  # Utterances further back than this share one embedding.
KEY = 32
VALUE = 16
RELATED = 0.25  # The cosine above which two words' pretrained vectors count as related.


class Matches(NamedTuple):
    """For groups of pairs: every context of a group against every response of that group."""

    logits: Tensor  # (groups, contexts, responses)
    attention: Tensor  # (groups, contexts, response tokens, context tokens from the newest)
    contexts: Tensor | None = None  # (pairs, width); its product with ``responses`` is a logit
    responses: Tensor | None = None


def take(rows: Tensor, index: np.ndarray) -> Tensor:
    """``rows[index]``, with a faster gradient. Padding (-1) reads row 0 and must be masked."""
    flat = torch.as_tensor(np.maximum(index, 0).ravel(), device=rows.device)
    return rows.index_select(0, flat).unflatten(0, index.shape)


class StylebookNetwork(nn.Module, ABC):
    """Embedding, stylebook and Add & Norm. A subclass adds encoder, matching and aggregation."""

    def __init__(self, config: ModelConfig, pieces: int) -> None:
        super().__init__()
        self.config = config
        self.pieces = nn.Embedding(pieces, config.width)
        self.stylebook = (
            Stylebook(config.stylebook_size, config.width, config.heads)
            if config.stylebook and not config.style_words
            else None
        )
        self.contextual_stylebook: ContextualStylebook | None = None
        self.norm = nn.LayerNorm(config.width)

    def tensor(self, values: np.ndarray, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.from_numpy(values).to(dtype).to(self.norm.weight.device)

    def hybrid(self, texts: TokenizedTexts, types: np.ndarray) -> Tensor:
        """LayerNorm(e + style(e)) for each type's embedding e, shape (types, width)."""
        words = self.embed(texts, types)
        return self.norm(words if self.stylebook is None else words + self.stylebook(words))

    @abstractmethod
    def embed(self, texts: TokenizedTexts, types: np.ndarray) -> Tensor:
        """The plain embeddings, shape (types, width)."""

    @abstractmethod
    def encode(self, texts: TokenizedTexts, batch: Batch) -> Any:
        """The work that a batch's pairs share."""

    @abstractmethod
    def match(self, encoded: Any, batch: Batch, group: int = 1) -> Matches:
        """Match within each ``group`` consecutive pairs; a group of 1 is the pair itself."""

    def forward(self, texts: TokenizedTexts, batch: Batch, group: int = 1) -> Matches:
        return self.match(self.encode(texts, batch), batch, group)


class PaperNetwork(StylebookNetwork):
    """One LSTM for context and response, attention between them, an LSTM over the matches.

    The paper doesn't say whether the matching attention projects its queries, keys and values.
    Here it does, which gives the sizes in the paper's Table 1.
    """

    def __init__(self, config: ModelConfig, pieces: int) -> None:
        super().__init__(config, pieces)
        self.encoder = nn.LSTM(config.width, config.encoder_width, batch_first=True)
        self.query, self.key, self.value = (
            nn.Linear(config.encoder_width, config.encoder_width) for _ in range(3)
        )
        self.aggregation = nn.LSTM(config.encoder_width, config.aggregation_width, batch_first=True)
        self.projection = nn.Linear(config.aggregation_width, 2)

    def embed(self, texts: TokenizedTexts, types: np.ndarray) -> Tensor:
        return take(self.pieces.weight, texts.pieces[types, 0])

    def encode(self, texts: TokenizedTexts, batch: Batch) -> Tensor:
        """Each token's hybrid embedding. The LSTM reads across utterances, so it runs per pair."""
        return take(self.hybrid(texts, batch.types), batch.tokens)

    def _by_head(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self.config.heads, -1)).transpose(1, 2)

    def match(self, encoded: Tensor, batch: Batch, group: int = 1) -> Matches:
        """The paper classifies pairs one by one, so ``group`` must be 1."""
        in_response, _ = response_tokens(batch)
        in_context = batch.context_tokens
        # Reverses each context's tokens and leaves its padding behind them; its own inverse.
        place, length = np.arange(in_context.shape[1]), (in_context >= 0).sum(1, keepdims=True)
        flip = np.where(place < length, length - 1 - place, place)
        in_order = np.take_along_axis(in_context, flip, 1)

        context = self.encoder(take(encoded, in_order))[0] * self.tensor(in_context[..., None] >= 0)
        keys, values = self._by_head(self.key(context)), self._by_head(self.value(context))
        queries = self._by_head(self.query(self.encoder(take(encoded, in_response))[0]))
        padding = self.tensor((in_context < 0)[:, None, None] * MASKED)
        attention = (queries @ keys.mT / keys.shape[-1] ** 0.5 + padding).softmax(-1)
        states = self.aggregation((attention @ values).transpose(1, 2).flatten(2))[0]

        ends = np.arange(len(in_response)) * in_response.shape[1] + (in_response >= 0).sum(1) - 1
        false, true = self.projection(take(states.flatten(0, 1), ends)).float().unbind(1)
        back = torch.as_tensor(flip, device=states.device)[:, None].expand(
            -1, in_response.shape[1], -1
        )
        # The logistic function of this difference is equation 3's softmax.
        return Matches((true - false)[:, None, None], attention.mean(1).gather(2, back)[:, None])


class Encoded(NamedTuple):
    """The encoder's output, which pairs share."""

    queries: Tensor  # (tokens, ...) the parts listed in DefaultNetwork.query_parts
    keys: Tensor  # (tokens, KEY + VALUE)
    contexts: Tensor  # (distinct contexts, width)
    spans: Tensor  # (spans, encoder width)
    words: np.ndarray  # (tokens,) equal for the same word
    surprisal: np.ndarray  # (tokens,)
    bigrams: np.ndarray  # (tokens,) equal for the same word after the same word
    cosines: np.ndarray  # (types, types) of the pretrained vectors


class DefaultNetwork(StylebookNetwork):
    """The paper's four stages, in forms that are cheap on a CPU.

    1. Embedding, once per distinct word, and the stylebook's output, with Add & Norm. The
       stylebook is trained first, by its own objectives, and is fixed here.
    2. Encoder: gated convolutions inside each utterance, once per distinct utterance.
    3. Matching: each response token attends to the context's tokens, and counts where the context
       has the same word, the same bigram, or a related word.
    4. Aggregation: the matches are pooled over the response, and joined with a match of the whole
       response against the whole context.

    The constant factors scale inputs to similar magnitudes. Trained weights depend on them.
    """

    def __init__(self, config: ModelConfig, pieces: int) -> None:
        super().__init__(config, pieces)
        width, wide, narrow = config.width, config.encoder_width, config.aggregation_width
        self.from_vectors = nn.Linear(vocabulary.VECTOR_WIDTH * config.word_vectors + 1, width)
        self.from_surprisal = nn.Linear(1, width, bias=False)

        self.from_start = nn.Embedding(POSITIONS, width)
        self.from_end = nn.Embedding(POSITIONS, width)
        self.convolutions = nn.ModuleList(
            nn.Linear(3 * width, 2 * width) for _ in range(config.encoder_layers)
        )
        self.encoder_norm = nn.LayerNorm(width)
        self.utterance = nn.Sequential(nn.Linear(3 * width, wide), nn.GELU())
        self.context = nn.Sequential(nn.Linear(3 * wide, wide), nn.GELU(), nn.Linear(wide, width))
        self.response = nn.Linear(wide, width)

        self.query_parts = [KEY, 1, VALUE, narrow, narrow]
        self.query = nn.Linear(width + 1, sum(self.query_parts))
        self.query_surprisal = nn.Linear(1, sum(self.query_parts), bias=False)
        self.key = nn.Linear(width, KEY + VALUE)
        self.age = nn.Embedding(AGES, KEY + VALUE)
        self.matcher = nn.Linear(VALUE + 3 * AGES, narrow)

        self.context_gate = nn.Linear(width, narrow)
        self.whole = nn.Linear(width, narrow)
        self.hidden = nn.Linear(2 * narrow, 2 * narrow)
        self.overlap = nn.Linear(3 * AGES + 3, 2 * narrow + 1, bias=False)
        self.project = nn.Linear(3 * narrow, 1)
        for table in (self.pieces, self.from_start, self.from_end, self.age):
            nn.init.normal_(table.weight, std=0.1)
        if config.stylebook and config.style_words:
            self.contextual_stylebook = ContextualStylebook(config).requires_grad_(False)
            self.from_style = nn.Linear(HEADS * HEAD_WIDTH, width, bias=False)
            nn.init.zeros_(self.from_style.weight)

    def _drop(self, rows: Tensor) -> Tensor:
        return functional.dropout(rows, self.config.dropout, self.training)

    def embed(self, texts: TokenizedTexts, types: np.ndarray) -> Tensor:
        """A word's subwords, pretrained vector, rarity and surprisal, at similar magnitudes."""
        pieces, rarity = texts.pieces[types], texts.rarity[types, None]
        subwords = (take(self.pieces.weight, pieces) * self.tensor(pieces > 0)[..., None]).sum(1)
        if self.training:
            # Drop a word's subwords with probability rarity / 2, against memorizing rare words.
            subwords = subwords * (torch.rand_like(subwords[:, :1]) > self.tensor(rarity / 2))
        pretrained = self.from_vectors(self.tensor(np.c_[8 * texts.vectors[types], 4 * rarity]))
        surprisal = self.from_surprisal(self.tensor(texts.surprisal[types, None] - 0.5))
        return 3 * subwords + pretrained + surprisal

    def encode(self, texts: TokenizedTexts, batch: Batch) -> Encoded:
        """Each token's query and key, and a vector per span from its sum, first and last token."""
        states = self._convolve(self._hybrid_tokens(texts, batch), batch)
        starts, lengths = batch.span_starts, batch.span_lengths
        total = sum_runs(take(states, spans(starts, lengths)), lengths)
        first, last = take(states, starts), take(states, starts + lengths - 1)
        pooled = torch.cat([total * self.tensor(lengths[:, None] ** -0.5), first, last], 1)

        by_span = self.utterance(self._drop(pooled))

        types = batch.types[batch.tokens]
        rarity = self.tensor(8 * texts.rarity[types, None] - 4)
        words, surprisal = batch.tokens, texts.surprisal[types].astype(np.float32)
        previous = np.roll(words, 1)
        previous[batch.lengths.cumsum() - batch.lengths] = -1
        vectors = torch.from_numpy(texts.vectors[batch.types])
        return Encoded(
            queries=self.query(torch.cat([states, rarity], 1))
            + self.query_surprisal(self.tensor(4 * surprisal[:, None] - 2)),
            keys=self.key(states),
            contexts=self._contexts(by_span, batch),
            spans=by_span,
            words=words,
            surprisal=surprisal,
            bigrams=words * (words.max() + 2) + previous + 1,
            cosines=(vectors @ vectors.T).float().numpy(),
        )

    def _hybrid_tokens(self, texts: TokenizedTexts, batch: Batch) -> Tensor:
        """LayerNorm(e + style) for each token. A model of format 1 has the paper's stylebook."""
        if (stylebook := self.contextual_stylebook) is None:
            return take(self.hybrid(texts, batch.types), batch.tokens)
        words = texts.style_word[batch.types][batch.tokens]
        attention = stylebook.eval().attention(words, batch.lengths).flatten(1)
        # from_style(output(attention)), with the two linear maps multiplied first.
        by_head = self.from_style.weight.unflatten(1, (HEADS, -1))
        by_entry = torch.einsum("hew,ohw->heo", stylebook.centred_values, by_head)
        plain = take(self.embed(texts, batch.types), batch.tokens)
        return self.norm(torch.addmm(plain, attention, by_entry.flatten(0, 1)))

    def _convolve(self, states: Tensor, batch: Batch) -> Tensor:
        from_start, from_end = distances_to_edges(batch.lengths)
        if self.training:
            states = states * (torch.rand_like(states[:, :1]) > self.config.word_dropout)
        states = states + take(self.from_start.weight, np.minimum(from_start, POSITIONS - 1))
        states = states + take(self.from_end.weight, np.minimum(from_end, POSITIONS - 1))
        return self.encoder_norm(gated_convolutions(self.convolutions, states, batch.lengths))

    def _contexts(self, by_span: Tensor, batch: Batch) -> Tensor:
        """A vector per context, from its newest utterance, the one before, and the mean of all."""
        present = batch.context_spans >= 0
        counts = present.sum(1)
        total = sum_runs(take(by_span, batch.context_spans[present]), counts)
        mean = total / self.tensor(counts[:, None].clip(1), total.dtype)
        newest = np.pad(batch.context_spans, [(0, 0), (0, 1)], constant_values=-1)[:, :2]
        parts = take(by_span, newest) * self.tensor(newest[..., None] >= 0)
        joined = torch.cat([parts.flatten(1), mean], 1)
        return self.context(self._drop(joined)) * self.config.width**-0.5

    def match(self, encoded: Encoded, batch: Batch, group: int = 1) -> Matches:
        """Match each context with the responses of its group.

        ``in_response`` and ``in_context`` hold token positions. Tensors that relate the two have
        the axes (groups, contexts, response tokens, context tokens).
        """
        in_response, owners = response_tokens(batch, group)
        matched, attention, counts = self._match_tokens(encoded, batch, in_response, group)
        member = owners[:, None, :] == np.arange(group)[:, None]
        overlap = self.overlap(self._overlaps(encoded, batch, in_response, member, counts))
        pooled = self.tensor(member / np.sqrt(member.sum(-1, keepdims=True)))[:, None] @ matched
        contexts = take(encoded.contexts, batch.contexts)
        responses = self.response(self._drop(take(encoded.spans, batch.response_spans)))
        by_context = contexts.view(len(in_response), group, 1, -1)
        pooled = pooled * 2 * self.context_gate(8 * by_context).sigmoid()
        products = by_context * responses.view(len(in_response), 1, group, -1)
        hidden = self.hidden(torch.cat([pooled, self.whole(8 * products)], -1)) + overlap[..., 1:]
        logits = self.project(torch.cat([functional.gelu(hidden), pooled], -1))[..., 0]
        logits = logits.float() + products.sum(-1) + overlap[..., 0]
        return Matches(logits, attention, contexts, responses)

    def _overlaps(
        self,
        encoded: Encoded,
        batch: Batch,
        in_response: np.ndarray,
        member: np.ndarray,
        counts: Tensor,
    ) -> Tensor:
        """Like TF-IDF cosines, for each kind and age of repetition, and for each kind in all.

        With w the cubed surprisal of a token, and n its repetitions in the context,

            overlap = sum_response(w sqrt(n)) / sqrt(sum_response(w) sum_context(w)).

        These don't depend on which words are repeated, so they carry over to other kinds of talk.
        """
        weights = encoded.surprisal**3
        by_response = member * weights[in_response][:, None]
        in_context = (weights[batch.context_tokens] * (batch.context_tokens >= 0)).sum(1)
        norms = (in_context.reshape(len(member), -1, 1) + 0.1) * (by_response.sum(-1) + 0.1)[
            :, None
        ]
        counts = torch.cat([counts, counts.unflatten(-1, (3, AGES)).sum(-1)], -1).sqrt()
        return (self.tensor(by_response)[:, None] @ counts) * self.tensor(
            8 * norms[..., None] ** -0.5
        )

    def _match_tokens(
        self, encoded: Encoded, batch: Batch, in_response: np.ndarray, group: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each response token's match vector, attention and repetitions, for each context.

        attention = softmax(query key' / sqrt(KEY) + same_word (word_bias + 2))
        features  = [(attention value) * value_gate, 3 sqrt(repetitions by age)]
        match     = relu(linear(features) + bias) * weight
        """
        in_context = batch.context_tokens.reshape(len(in_response), group, -1)
        ages = np.minimum(batch.context_ages.reshape(in_context.shape), AGES - 1)
        queries = take(encoded.queries, in_response)[:, None]
        query, word_bias, value_gate, bias, weight = queries.split(self.query_parts, -1)
        keys = take(encoded.keys, in_context) + take(self.age.weight, ages).to(query.dtype)
        key, value = (keys * self.tensor(in_context[..., None] >= 0, query.dtype)).split(
            [KEY, VALUE], -1
        )

        repetitions = self.tensor(_repetitions(encoded, in_response, in_context), query.dtype)
        by_age = self.tensor(ages[..., None] == np.arange(AGES), query.dtype)
        counts = (repetitions.flatten(2, 3) @ by_age).unflatten(2, (-1, 3)).flatten(3)
        scores = (query * KEY**-0.5) @ key.mT + repetitions[..., 0, :] * (word_bias + 2)
        padding = self.tensor((in_context[:, :, None] < 0) * MASKED, query.dtype)
        attention = (scores + padding).softmax(-1)
        features = torch.cat([(attention @ value) * value_gate, 3 * counts.sqrt()], -1)
        return (self.matcher(features) + bias).relu() * weight, attention, counts


def _repetitions(encoded: Encoded, in_response: np.ndarray, in_context: np.ndarray) -> np.ndarray:
    """Where a context token is a response token's word, ends its bigram, or is a related word.

    The axes are (groups, contexts, response tokens, these three, context tokens). A related word
    counts 2 (cosine - RELATED).
    """
    in_response, in_context = in_response[:, None, :, None], in_context[:, :, None, :]
    own, other = encoded.words[in_response], encoded.words[in_context]
    found = np.empty((*other.shape[:2], own.shape[2], 3, other.shape[3]), np.float32)
    found[..., 0, :] = same_word = own == other
    found[..., 1, :] = encoded.bigrams[in_response] == encoded.bigrams[in_context]
    cosines = encoded.cosines.take(own * len(encoded.cosines) + other)
    found[..., 2, :] = 2 * (cosines - RELATED).clip(0) * ~same_word
    return found
