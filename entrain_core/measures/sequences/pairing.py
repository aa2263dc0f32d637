"""Which chunks are compared, and the surrogate chunks that give their baseline."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from entrain_core.measures.options import SequenceSettings
from entrain_core.measures.result import SpeakerIndex
from entrain_core.measures.sequences.similarity import Labels

_SURROGATES_PER_SIDE = 2
# With surrogates on one side only, the nearest must be within this share of the conversation's
# chunks, or within so many chunks.
_ONE_SIDED_SHARE, _ONE_SIDED_CHUNKS = 0.2, 6

_POOL_SURROGATES = 12
_MAX_CANDIDATES = 500


class Chunk(NamedTuple):
    """A stretch of one speaker's talk with at least one label. Times may be NaN.

    ``act`` is "" where acts play no part, and None for a chunk that lacks one where they do.
    """

    utterance: int
    speaker: str
    turn: int
    start: float
    end: float
    act: str | None
    labels: Labels


def adjacent_pairs(index: SpeakerIndex, member: np.ndarray) -> np.ndarray:
    """Two rows: the members who follow one another in ``member``, sorted, in both orders."""
    members, one, other = len(index.conversation), member[:-1], member[1:]
    meet = (one != other) & (index.conversation[one] == index.conversation[other])
    keys = np.union1d((one * members + other)[meet], (other * members + one)[meet])
    return np.array(np.divmod(keys, members))


def pair_chunks(chunks: Sequence[Chunk], settings: SequenceSettings) -> list[tuple[int, int]]:
    """Each chunk with the nearest earlier one of another speaker and the same act, within reach.

    Chunks are one conversation's, in order. A pair is the earlier's index and the later's.
    """
    # For each act: its latest chunk, and the latest one by another speaker than that chunk's.
    latest: dict[str, tuple[int, int | None]] = {}
    pairs = []
    for position, chunk in enumerate(chunks):
        if chunk.act is None:
            continue
        last, earlier = latest.get(chunk.act, (position, None))
        if chunks[last].speaker != chunk.speaker:
            earlier = last
        # Without times the gap is NaN, which is never out of reach.
        if earlier is not None and not chunk.start - chunks[earlier].end > settings.reach:
            pairs.append((earlier, position))
        latest[chunk.act] = position, earlier
    return pairs


class Surrogate(NamedTuple):
    """A pair with one chunk replaced by another, which lies ``distance`` chunks from it."""

    distance: int
    earlier: int
    later: int


def chance_pairs(
    chunks: Sequence[Chunk], pairs: list[tuple[int, int]]
) -> Iterator[list[Surrogate] | None]:
    """For each pair, the surrogate pairs from its own conversation; None if no chunk matches.

    Either chunk is replaced by chunks of the same speaker, act and length, which are neither in a
    turn next to the other chunk nor paired with it. Nothing is cut or padded, since labels depend
    on position and length. The nearest are taken, as many before as after. Weighted by
    1 / distance, they lie on average where the replaced chunks do, so a linear drift cancels. If
    all lie on one side, it can't: only the nearest is taken, and only if it is near.
    ``benchmarks/sequence_chance.py`` measures the bias.
    """
    strata: dict[tuple[object, ...], list[int]] = defaultdict(list)
    for position, chunk in enumerate(chunks):
        strata[_stratum(chunk)].append(position)
    linked = {*pairs, *((later, earlier) for earlier, later in pairs)}
    reach = max(_ONE_SIDED_SHARE * len(chunks), _ONE_SIDED_CHUNKS)

    def replacements(replaced: int, kept: int, step: int) -> Iterator[int]:
        pool, turn = strata[_stratum(chunks[replaced])], chunks[kept].turn
        side = range(bisect_left(pool, replaced) + step, len(pool) if step > 0 else -1, step)
        distant = (
            position
            for position in map(pool.__getitem__, side)
            if abs(chunks[position].turn - turn) > 1 and (position, kept) not in linked
        )
        return islice(distant, _SURROGATES_PER_SIDE)

    def nearest(x: int, y: int, step: int) -> list[Surrogate]:
        found = [Surrogate(abs(at - x), at, y) for at in replacements(x, y, step)]
        found += [Surrogate(abs(at - y), x, at) for at in replacements(y, x, step)]
        return sorted(found)[:_SURROGATES_PER_SIDE]

    for pair in pairs:
        before, after = nearest(*pair, -1), nearest(*pair, 1)
        if count := min(len(before), len(after)):
            yield before[:count] + after[:count]
        elif one_side := before or after:
            yield [each for each in one_side[:1] if each.distance <= reach]
        else:
            yield None


def _stratum(chunk: Chunk) -> tuple[object, ...]:
    return chunk.speaker, chunk.act, len(chunk.labels)


class SurrogatePool:
    """Surrogate chunks from other teams, for conversations too short to supply their own.

    They are matched on the speaker's role and condition, and on the chunk's act and length.
    """

    def __init__(self, index: SpeakerIndex, chunks: dict[str, list[Chunk]]) -> None:
        corpus, conditions = index.corpus, index.conditions
        people = corpus.speakers[["conversation", "speaker", "role"]]
        levels = "" if conditions is None else people["conversation"].map(conditions)
        groups = people.assign(level=levels).groupby(["role", "level"], dropna=False).ngroup()
        self._group = groups.set_axis(pd.MultiIndex.from_frame(people.iloc[:, :2])).to_dict()
        self._team = corpus.conversations.set_index("conversation")["team"].to_dict()
        self._pools: dict[tuple[object, ...], list[tuple[str, Labels]]] = defaultdict(list)
        self._position: dict[int, int] = {}
        for conversation in index.names[index.keys.argsort(kind="stable")]:
            for chunk in chunks.get(conversation, []):
                pool = self._pool(conversation, chunk)
                self._position[chunk.utterance] = len(pool)
                pool.append((self._team[conversation], chunk.labels))

    def chance_pairs(
        self, conversation: str, earlier: Chunk, later: Chunk
    ) -> list[tuple[Labels, Labels]]:
        """The pair with either of its chunks replaced by matching ones from other teams."""
        return [(other, later.labels) for other in self._matches(conversation, earlier)] + [
            (earlier.labels, other) for other in self._matches(conversation, later)
        ]

    def _matches(self, conversation: str, chunk: Chunk) -> list[Labels]:
        pool, first = self._pool(conversation, chunk), self._position[chunk.utterance]
        candidates = (
            pool[(first + step) % len(pool)] for step in range(min(len(pool), _MAX_CANDIDATES))
        )
        others = (labels for team, labels in candidates if team != self._team[conversation])
        return list(islice(others, _POOL_SURROGATES))

    def _pool(self, conversation: str, chunk: Chunk) -> list[tuple[str, Labels]]:
        return self._pools[self._group[conversation, chunk.speaker], chunk.act, len(chunk.labels)]
