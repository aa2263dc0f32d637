"""Training the contextual stylebook by objectives of its own, before the network that reads it.

speakers  A speaker's mean embedding should be nearer to their own in other talk than to their
          partner's in the same talk, who shares the topic.
openings  Utterances should be neighbours if they open with the same common words.
acts      An utterance's dialogue act should be readable from its embedding. Only the bundled model
          is taught this: a user's own labels stay a fair test of the embeddings.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from entrain_core.corpus.words import spans
from entrain_core.style.batches import offsets_within
from entrain_core.style.networks import MASKED
from entrain_core.style.stylebook import ACT, DECAY, HEAD_WIDTH, OPENING, ContextualStylebook
from entrain_core.style.vocabulary import TokenizedTexts

_STRETCH = 300  # Utterances. A conversation is cut into stretches of this size, and at least two.
_STRETCHES_PER_STEP = 8
_UTTERANCES_PER_SIDE = 16
_LEAST_PER_SIDE = 3
_UTTERANCES_PER_STEP = 192
_MOST_TOKENS = 40
_ACT_BALANCE = 0.6  # An act with n texts has each drawn in proportion to n^-0.6.

_SPEAKER_TEMPERATURE, _OPENING_TEMPERATURE, _ACT_TEMPERATURE = 0.2, 0.1, 0.15
_OPENING_WEIGHT, _ACT_WEIGHT = 2, 1.5
_LENGTH_WEIGHT = 0.7
_LEARNING_RATE, _WEIGHT_DECAY = 1e-2, 0.1


def _read(texts: TokenizedTexts, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stylebook's input for some of the texts."""
    lengths = np.minimum(texts.lengths[numbers], _MOST_TOKENS)
    return texts.style_word[texts.tokens[spans(texts.starts[numbers], lengths)]], lengths


class SpeakerSampler:
    """Draws sides from one corpus. A side is what one person says in one stretch of talk.

    Args:
        utterances: With ``conversation`` and ``person``.
        texts: The corpus's distinct texts.
        numbers: Each utterance's number among them.
    """

    def __init__(self, utterances: pd.DataFrame, texts: TokenizedTexts, numbers: np.ndarray):
        self.texts = texts
        rows = utterances[["conversation", "person"]].assign(text=numbers)
        rows = rows[texts.lengths[numbers] > 1]
        by_conversation = rows.groupby("conversation")["text"]
        size = by_conversation.transform("size")
        stretch = by_conversation.cumcount() * np.maximum(size // _STRETCH, 2) // size
        sides = rows.assign(stretch=stretch).groupby(["conversation", "stretch", "person"])["text"]
        table = sides.agg(list).reset_index()
        table = table[table["text"].map(len) >= _LEAST_PER_SIDE]
        table = table[table.duplicated("person", keep=False)].reset_index(drop=True)
        self.sides = [np.array(each) for each in table["text"]]
        self.person, self.conversation = (
            table[name].factorize()[0] for name in ("person", "conversation")
        )
        together = table.groupby(["conversation", "stretch"]).indices.values()
        self.stretches = [each for each in together if len(each) > 1]
        self.sizes = np.array([sum(len(self.sides[s]) for s in each) for each in self.stretches])

    def draw(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Text numbers (sides, utterances), and each side's person.

        The first half of the sides are pairs of partners. The second half are the same people in
        another conversation, or if they have none, in another stretch.
        """
        count, weights = min(_STRETCHES_PER_STEP, len(self.stretches)), np.sqrt(self.sizes)
        chosen = rng.choice(len(self.stretches), count, replace=False, p=weights / weights.sum())
        sides = [side for each in chosen for side in rng.permutation(self.stretches[each])[:2]]
        sides += [rng.choice(self._elsewhere(side)) for side in sides]
        numbers = [np.resize(rng.permutation(self.sides[s]), _UTTERANCES_PER_SIDE) for s in sides]
        return np.array(numbers), self.person[sides]

    def _elsewhere(self, side: int) -> np.ndarray:
        own = np.flatnonzero(self.person == self.person[side])
        apart = own[self.conversation[own] != self.conversation[side]]
        return apart if len(apart) else own[own != side]


@dataclass(frozen=True)
class ActLabels:
    """Texts, and the number of each one's dialogue act."""

    texts: TokenizedTexts
    acts: np.ndarray


def speaker_loss(embeddings: Tensor, person: np.ndarray) -> Tensor:
    """From the embeddings of :meth:`SpeakerSampler.draw`. With s the cosine of two sides' mean
    embeddings, standardized per dimension, over a temperature, a side costs

        -log softmax(s)[itself elsewhere] + log(1 + exp(s[partner] - s[itself elsewhere])).
    """
    means = embeddings.flatten(1).unflatten(0, (len(person), -1)).mean(1)
    means = functional.normalize((means - means.mean(0)) / (means.var(0) + 1e-8).sqrt())
    half = len(person) // 2
    similarity = means[:half] @ means.T / _SPEAKER_TEMPERATURE
    own = torch.arange(half, device=means.device)
    other_own_sides = (person[:half, None] == person) & ~np.eye(half, 2 * half, half, bool)
    among_all = similarity + MASKED * torch.as_tensor(other_own_sides, device=means.device)
    against_partner = functional.softplus(similarity[own, own ^ 1] - similarity[own, own + half])
    return functional.cross_entropy(among_all, own + half) + against_partner.mean()


def opening_loss(embeddings: Tensor, words: np.ndarray, lengths: np.ndarray) -> Tensor:
    """The divergence of each utterance's distribution of neighbours from that of a bag of words.

    In the bag, a style word has the weight DECAY^t of its first place t, and as the last token at
    least 1/2. Two more dimensions hold the logarithm of the length, as an angle.
    """
    bag = np.zeros((len(lengths), words.max() + 1), np.float32)
    weights = DECAY ** offsets_within(lengths)
    weights[lengths.cumsum() - 1] = weights[lengths.cumsum() - 1].clip(0.5)
    np.maximum.at(bag, (np.repeat(np.arange(len(lengths)), lengths), words), weights)
    angle = np.log(lengths)
    bag = np.c_[bag[:, 1:], _LENGTH_WEIGHT * np.cos(angle), _LENGTH_WEIGHT * np.sin(angle)]

    def neighbours(rows: Tensor) -> Tensor:
        rows = functional.normalize(rows.flatten(1))
        itself = MASKED * torch.eye(len(rows), device=rows.device)
        return (rows @ rows.T / _OPENING_TEMPERATURE + itself).log_softmax(1)

    target = neighbours(embeddings.new_tensor(bag))
    return functional.kl_div(neighbours(embeddings), target, reduction="batchmean", log_target=True)


def train_stylebook(
    stylebook: ContextualStylebook,
    corpora: Sequence[SpeakerSampler],
    steps: int,
    seed: int,
    *,
    labels: ActLabels | None = None,
    seconds: float = np.inf,
) -> None:
    """Take the steps from each of the ``corpora`` in turn, or stop when the time is up."""
    rng, began = np.random.default_rng(seed), time.monotonic()
    acts = labels.acts if labels else np.zeros(1, int)
    act_weights = np.bincount(acts)[acts] ** -_ACT_BALANCE
    prototypes = nn.Parameter(0.3 * torch.randn(acts.max() + 1, 2 * HEAD_WIDTH))
    parameters = [*stylebook.train().requires_grad_().parameters(), prototypes]
    optimizer = torch.optim.AdamW(parameters, 0, (0.9, 0.98), weight_decay=_WEIGHT_DECAY)
    # Without acts to learn, their heads learn openings too.
    opening_heads = OPENING if labels else slice(ACT.start, OPENING.stop)
    for step in range(steps):
        if (time_left := 1 - (time.monotonic() - began) / seconds) <= 0:
            break
        corpus = corpora[step % len(corpora)]
        read = _read(
            corpus.texts, rng.integers(len(corpus.texts.lengths), size=_UTTERANCES_PER_STEP)
        )
        loss = _OPENING_WEIGHT * opening_loss(stylebook(*read)[:, opening_heads], *read)
        if corpus.stretches:
            numbers, person = corpus.draw(rng)
            loss += speaker_loss(stylebook(*_read(corpus.texts, numbers.ravel())), person)
        if labels:
            chosen = rng.choice(len(acts), _UTTERANCES_PER_STEP, p=act_weights / act_weights.sum())
            embeddings = stylebook(*_read(labels.texts, chosen))[:, ACT].flatten(1)
            logits = embeddings @ functional.normalize(prototypes).T / _ACT_TEMPERATURE
            loss += _ACT_WEIGHT * functional.cross_entropy(logits, torch.as_tensor(acts[chosen]))
        schedule = min(1, (step + 1) / 20, (1 - step / steps) / 0.7, time_left / 0.3)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * schedule
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    stylebook.eval().requires_grad_(False)
