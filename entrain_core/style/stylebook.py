"""The stylebook (Yu et al., section 4.2): global key-value pairs that every token queries.

:class:`Stylebook` is the paper's. :class:`ContextualStylebook` is the default preset's.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from entrain_core.style.batches import offsets_within
from entrain_core.style.config import ModelConfig

# The heads of the contextual stylebook, by what they are trained to tell.
HEADS = 8
ACT, OPENING, HABITS = slice(0, 2), slice(2, 4), slice(4, 8)
HEAD_WIDTH = 24
DECAY = 0.8  # Of a word's weight in an utterance's opening, from one word to the next.

_READER_WIDTH = 64
_POSITIONS = 8
_LAST_TOKEN_WEIGHT = 0.5
_HABIT_SCALE = 0.05
_WORD_DROPOUT = 0.05


class Stylebook(nn.Module):
    """Per head, for an embedding e of width d,

        style(e) = softmax(e K' / sqrt(d)) V,    K = linear(V).

    This doesn't depend on a token's position, so it is computed once per distinct token.
    """

    def __init__(self, size: int, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.values = nn.Parameter(torch.randn(size, width))
        self.keys = nn.Linear(width, width)

    def _by_head(self, rows: Tensor) -> Tensor:
        return rows.unflatten(1, (self.heads, -1)).transpose(0, 1)

    def attention(self, embeddings: Tensor) -> Tensor:
        """Each token's weights over the entries, shape (heads, tokens, entries)."""
        queries, keys = self._by_head(embeddings), self._by_head(self.keys(self.values))
        return (queries @ keys.mT / queries.shape[-1] ** 0.5).softmax(-1)

    def forward(self, embeddings: Tensor) -> Tensor:
        """Style embeddings, of the same shape as ``embeddings``: (tokens, width)."""
        return (self.attention(embeddings) @ self._by_head(self.values)).transpose(0, 1).flatten(1)


class ContextualStylebook(nn.Module):
    """A stylebook whose query h is a word with its two neighbours and its place in the utterance.

        style(h) = softmax(h K') V, per head.

    Each head has its own entries. Only the vocabulary's ``style_words`` are told apart, so the
    subject of the talk is mostly hidden. Methods take utterances end to end: ``words`` (tokens,)
    holds places among the style words, and ``lengths`` (utterances,) their numbers of tokens.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        entries = max(config.stylebook_size // HEADS, 2)
        self.words = nn.Embedding(config.style_words + 1, _READER_WIDTH)
        self.from_start = nn.Embedding(_POSITIONS, _READER_WIDTH)
        self.from_end = nn.Embedding(_POSITIONS, _READER_WIDTH)
        self.convolution = nn.Linear(3 * _READER_WIDTH, 2 * _READER_WIDTH)
        self.keys = nn.Linear(_READER_WIDTH, HEADS * entries)
        self.values = nn.Parameter(torch.randn(HEADS, entries, HEAD_WIDTH))
        nn.init.normal_(self.words.weight, std=0.5)
        for table in (self.from_start, self.from_end):
            nn.init.normal_(table.weight, std=0.03)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.as_tensor(values, device=self.values.device)

    def attention(self, words: np.ndarray, lengths: np.ndarray) -> Tensor:
        """Each token's weights over the entries, shape (tokens, heads, entries)."""
        from_start, from_end = map(self._tensor, distances_to_edges(lengths))
        states = self.words(self._tensor(words))
        if self.training:
            states = states * (torch.rand_like(states[:, :1]) > _WORD_DROPOUT)
        states = states + self.from_start(from_start.clamp(max=_POSITIONS - 1))
        states = states + self.from_end(from_end.clamp(max=_POSITIONS - 1))
        states = gated_convolutions([self.convolution], states, lengths)
        return self.keys(states).float().unflatten(1, (HEADS, -1)).softmax(-1)

    @property
    def centred_values(self) -> Tensor:
        return self.values - self.values.mean(1, keepdim=True)

    def pooled(self, attention: Tensor, lengths: np.ndarray) -> Tensor:
        """Style embeddings, shape (utterances, heads, HEAD_WIDTH): weighted sums of the output.

        The act and opening heads weigh token t by DECAY^t, and the last token more. Each of these
        two parts has length 1. The habit heads weigh every token alike, and their part is short:
        one utterance says little about a speaker's habits, which show in means over many.
        """
        from_start, from_end = distances_to_edges(lengths)
        weights = np.empty((len(from_start), HEADS, 1), np.float32)
        weights[:] = (DECAY**from_start + _LAST_TOKEN_WEIGHT * (from_end == 0))[:, None, None]
        weights[:, HABITS] = _HABIT_SCALE * np.repeat(lengths**-0.5, lengths)[:, None, None]
        totals = sum_runs(attention * self._tensor(weights), lengths)
        output = torch.einsum("rhe,hew->rhw", totals, self.centred_values).float()
        parts = (output[:, part] for part in (ACT, OPENING))
        units = [functional.normalize(part.flatten(1)).view_as(part) for part in parts]
        return torch.cat([*units, output[:, HABITS]], 1)

    def forward(self, words: np.ndarray, lengths: np.ndarray) -> Tensor:
        return self.pooled(self.attention(words, lengths), lengths)


def distances_to_edges(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs laid end to end, each item's distance from its run's first and from its last."""
    from_start = offsets_within(lengths)
    return from_start, np.repeat(lengths, lengths) - 1 - from_start


def gated_convolutions(layers: Iterable[nn.Module], rows: Tensor, lengths: np.ndarray) -> Tensor:
    """x_t + GLU(layer([x_t-1, x_t, x_t+1])) for each layer in turn, with x = 0 outside t's run.

    A row of zeros is put between the runs. ``conv2d`` is twice as fast as ``linear`` on some CPUs.
    """
    count, width = len(rows) + len(lengths), rows.shape[1]
    places = np.arange(len(rows)) + np.repeat(np.arange(len(lengths)), lengths)
    at, gaps = (
        torch.as_tensor(each, device=rows.device) for each in (places, (lengths + 1).cumsum() - 1)
    )
    spaced = rows.new_zeros(count, width).index_copy_(0, at, rows)
    for layer in layers:
        kernel = layer.get_parameter("weight").view(-1, 1, 3, width).permute(0, 3, 1, 2)
        image = spaced[None, None].permute(0, 3, 1, 2)
        read = functional.conv2d(image, kernel, layer.get_parameter("bias"), padding=(0, 1))
        spaced = (spaced + functional.glu(read[0, :, 0].T)).index_fill_(0, gaps, 0)
    return spaced.index_select(0, at)


def sum_runs(rows: Tensor, lengths: np.ndarray) -> Tensor:
    """The sum of each run of consecutive rows."""
    run = torch.as_tensor(np.repeat(np.arange(len(lengths)), lengths), device=rows.device)
    flat = rows.flatten(1)
    sums = flat.new_zeros(len(lengths), flat.shape[1]).index_add(0, run, flat)
    return sums.unflatten(1, rows.shape[1:])
