"""Seeded permutations, and surrogate partners from other teams."""

import hashlib
from collections.abc import Callable

import numpy as np
import pandas as pd

from entrain_core.corpus.words import spans
from entrain_core.measures.arrays import group_means, known_mean
from entrain_core.measures.result import SpeakerIndex
from entrain_core.tables import Tables, stacked
from entrain_core.workers import MAX_TASKS, spread

NO_SURROGATES = "No other team in the same condition has a speaker to serve as a surrogate partner."
_GENDER = ("gender", "sex")
_MAX_CONTROL_TEAMS = 9
PAIR_SURROGATES = 10
_PAIRS_AT_ONCE, _PAIRS_PER_TASK = 2000, 100_000

# Takes members, their surrogates, and lists of as many reference members. For each list it gives
# similarity(member, reference's partners) - similarity(surrogate, reference's partners).
Advantage = Callable[[np.ndarray, np.ndarray, list[np.ndarray]], list[np.ndarray]]


def generator(seed: int, *names: str) -> np.random.Generator:
    """Random numbers that depend on the seed and the names alone, not on the order of work."""
    name_hash = hashlib.sha256("\0".join(names).encode()).digest()[:8]
    return np.random.default_rng([seed, int.from_bytes(name_hash)])


def shuffles_within(groups: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """``draws`` permutations of the positions, one per row. Each stays inside its group."""
    order = np.argsort(groups, kind="stable").astype(np.int32)
    orders = np.tile(order, (draws, 1))
    for block in np.split(orders, np.flatnonzero(np.diff(groups[order])) + 1, axis=1):
        if block.shape[1] > 1:
            rng.permuted(block, axis=1, out=block)
    return orders.take(np.argsort(order), axis=1)


def rotations_within(
    groups: np.ndarray, together: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Like :func:`shuffles_within`, but each group gets a circular shift, which keeps its order.

    Groups with the same number in ``together`` shift by the same fraction of their length.
    """
    order = np.argsort(groups, kind="stable")
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    starts = sizes.cumsum() - sizes
    share = rng.random((draws, together.max() + 1))[:, together[order[starts]]]
    # Each group's positions twice over, so that a shift never has to wrap around.
    doubled = order[spans(np.repeat(starts, 2), np.repeat(sizes, 2))].astype(np.int32)
    places = (share * sizes).astype(np.intp).take(group, axis=1)
    places += np.argsort(order) + starts[group]
    return doubled.take(places)


def excess_over_surrogates(
    index: SpeakerIndex, members: np.ndarray, size: np.ndarray, count: int, advantage: Advantage
) -> np.ndarray:
    """Each conversation's mean excess of real over surrogate similarity.

    Some speakers are similar to everybody, so this is a difference in differences. With P(m) the
    partners of member m, s one of m's surrogates, and the control c another, from a third team:

        excess = [sim(m, P(m)) - sim(s, P(m))] - [sim(m, P(c)) - sim(s, P(c))]

    It is averaged over controls, surrogates and members. The second bracket has mean 0, and is left
    out where there is no control. Without it, tests overestimate the variance between conversations
    and lose power (``test_the_teams_excesses_are_as_good_as_independent``).

    Args:
        size: Each member's amount of talk, on which surrogates are matched.
        count: Surrogates per member.
    """
    members = members[np.argsort(tie_breaks(index)[members], kind="stable")]
    nearest = select_surrogates(index, members, size, count)[members]
    # Sample the control teams at random: taking the nearest in size correlates teams' scores.
    surrogates = generator(index.seed, "third teams").permuted(nearest, axis=1)
    valid = surrogates >= 0
    real, surrogate = np.broadcast_to(members[:, None], valid.shape)[valid], surrogates[valid]

    uncorrected, corrected = [], []
    for steps in range(1, max(min(count, _MAX_CONTROL_TEAMS + 1), 2)):
        control = np.roll(surrogates, steps, axis=1)[valid]
        is_control = (control >= 0) & (index.team[control] != index.team[surrogate])
        own, other = advantage(real, surrogate, [real, np.where(is_control, control, real)])
        uncorrected.append(own)
        corrected.append(np.where(is_control, own - other, np.nan))
    excess, mean_corrected = np.full(valid.shape, np.nan), known_mean(np.array(corrected), axis=0)
    excess[valid] = np.where(np.isnan(mean_corrected), np.mean(uncorrected, axis=0), mean_corrected)
    return group_means(index.conversation[members], known_mean(excess), len(index.names))


def pair_tables(
    index: SpeakerIndex,
    names: list[tuple[str, str]],
    speaker: np.ndarray,
    partner: np.ndarray,
    speaker_size: np.ndarray,
    partner_size: np.ndarray,
    similarity: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    why_missing: str | np.ndarray,
) -> Tables:
    """``followers`` and ``measures`` for whole-conversation measures of directed pairs of members.

    With p* a surrogate of the partner p, and the control s* one of the speaker s from a third team,
    the excess is the mean over the surrogates of

        [sim(s, p) - sim(s, p*)] - [sim(s*, p) - sim(s*, p*)]

    as in :func:`excess_over_surrogates`. A conversation's results are the means over its pairs.

    Args:
        names: The measure and the feature of each row that ``similarity`` gives.
        speaker_size: Each member's amount of talk as a speaker; surrogates are matched on it.
        similarity: Takes speakers, partners, and the rival that each partner is set against.
    """

    def scored(members: np.ndarray) -> np.ndarray:
        steps = range(0, members.shape[1], _PAIRS_AT_ONCE)
        parts = (similarity(*members[:, at : at + _PAIRS_AT_ONCE]) for at in steps)
        return np.hstack([np.empty((len(names), 0)), *parts])

    usable = (speaker_size[speaker] > 0) & (partner_size[partner] > 0)
    speaker, partner = speaker[usable], partner[usable]
    controls, surrogates = (
        select_surrogates(index, np.flatnonzero(size), size, PAIR_SURROGATES)[own]
        for size, own in ((speaker_size, speaker), (partner_size, partner))
    )
    pair, column = np.nonzero(surrogates >= 0)
    real, other = partner[pair], surrogates[pair, column]
    # Each surrogate takes the first control after its own rank that is of a third team.
    ranks = (column[:, None] + np.arange(PAIR_SURROGATES)) % PAIR_SURROGATES
    candidates = controls[pair[:, None], ranks]
    third = (candidates >= 0) & (index.team[candidates] != index.team[other, None])
    has = third.any(axis=1)
    control = candidates[has, third[has].argmax(axis=1)]
    rivals = np.array([real, other])
    triples = [
        np.array([speaker, partner, partner]),
        *(np.vstack([speaker[pair], each]) for each in (rivals, rivals[::-1])),
        *(np.vstack([control, each[:, has]]) for each in (rivals, rivals[::-1])),
    ]
    ends = np.cumsum([each.shape[1] for each in triples])
    tasks = np.array_split(
        np.hstack(triples), np.clip(ends[-1] // _PAIRS_PER_TASK, 1, MAX_TASKS), 1
    )
    scores = np.hstack(spread(scored, [(each,) for each in tasks]))
    values, own, with_surrogate, *controlled = np.hsplit(scores, ends[:-1])
    advantage = own - with_surrogate
    advantage[:, has] -= np.nan_to_num(controlled[0] - controlled[1])

    conversation, total, parts = index.conversation[speaker], len(index.names), []
    n = speaker_size[speaker]
    active = np.unique(speaker)
    all_n = np.bincount(index.conversation[active], speaker_size[active], total)
    for name, value, each in zip(names, values, advantage, strict=True):
        excess = np.where(np.isnan(value), np.nan, group_means(pair, each, len(speaker)))
        mean, mean_excess = (group_means(conversation, x, total) for x in (value, excess))
        parts.append(
            {
                "measures": index.rows(*name, mean, mean_excess, all_n, why_missing, NO_SURROGATES),
                "followers": index.followers(*name, speaker, partner, value, excess, n),
            }
        )
    return stacked(parts)


def select_surrogates(
    index: SpeakerIndex, members: np.ndarray, size: np.ndarray, count: int
) -> np.ndarray:
    """Up to ``count`` surrogates for each of ``members``, from among them, best match first.

    The result has a row for every member of the corpus, padded with -1.

    A surrogate is in another team and the same condition, and where possible has the same role and
    the same ``gender`` or ``sex``. The nearest in log ``size`` (words or units) are taken, with
    ties broken by :func:`tie_breaks`.
    """
    team, tie_break = index.team, tie_breaks(index)
    codes = pd.DataFrame(np.column_stack(member_traits(index)))

    chosen = np.full((len(team), count), -1)
    # For members with no match, drop the last trait and search again.
    for matched in (3, 2, 1):
        unmatched = chosen[members, 0] < 0
        if unmatched.any():
            stratum = codes.groupby(list(range(matched))).ngroup().to_numpy()
            order = members[np.lexsort((tie_break[members], size[members], stratum[members]))]
            positions = nearest_of_other_teams(
                stratum[order], team[order], np.log(size[order]), count
            )
            to_fill = chosen[order, 0] < 0
            chosen[order[to_fill]] = np.where(positions < 0, -1, order[positions])[to_fill]
    return without_partners(index, np.arange(len(team)), chosen, chosen)


def without_partners(
    index: SpeakerIndex, members: np.ndarray, chosen: np.ndarray, owners: np.ndarray
) -> np.ndarray:
    """Where teams share people, a member's own partner may speak in another team too.

    Args:
        chosen: A row of surrogates, or of their turns, for each of ``members``.
        owners: The member that each of those is, or is said by.
    """
    person = index.corpus.speakers["person"].factorize()[0]
    offset = index.conversation * len(person)
    is_partner = np.isin(offset[members, None] + person[owners], offset + person)
    chosen = np.where(is_partner & (person[owners] != person[members, None]), -1, chosen)
    return np.take_along_axis(chosen, np.argsort(chosen < 0, axis=1, kind="stable"), axis=1)


def member_traits(index: SpeakerIndex) -> list[np.ndarray]:
    """Each member's condition, role and gender, as numbers. Missing is a value like any other."""
    speakers = index.corpus.speakers
    gender = [name for name in speakers if str(name).casefold() in _GENDER][:1]
    written = [
        speakers[name].astype("str").str.strip().str.casefold() for name in ("role", *gender)
    ]
    same = pd.Series(0, speakers.index)
    condition = same if index.conditions is None else speakers["conversation"].map(index.conditions)
    return [trait.factorize()[0] + 1 for trait in (condition, *written, same)[:3]]


def tie_breaks(index: SpeakerIndex) -> np.ndarray:
    """An arbitrary number for each member, which depends only on what their conversation holds."""
    conversation = index.conversation
    position = np.arange(len(conversation)) - np.searchsorted(conversation, conversation)
    members = pd.DataFrame({"key": index.keys[conversation], "position": position})
    return pd.util.hash_pandas_object(members, index=False).to_numpy()


def nearest_of_other_teams(
    stratum: np.ndarray, team: np.ndarray, size: np.ndarray, count: int
) -> np.ndarray:
    """Each entry's nearest in its stratum from other teams. Sort by stratum and size first."""
    total = len(stratum)
    down = _following(stratum[::-1], team[::-1], count)[::-1]
    candidates = np.hstack(
        [_following(stratum, team, count), np.where(down < 0, -1, total - 1 - down)]
    )
    gap = np.where(candidates < 0, np.inf, np.abs(size[candidates] - size[:, None]))
    steps = np.broadcast_to(np.tile(np.arange(count), 2), gap.shape)
    return np.take_along_axis(candidates, np.lexsort((steps, gap))[:, :count], axis=1)


def _following(stratum: np.ndarray, team: np.ndarray, count: int) -> np.ndarray:
    """The next ``count`` entries of the same stratum from other teams, or -1."""
    total = len(stratum)
    run_starts = np.append(np.flatnonzero(np.diff(team)) + 1, total)
    past_run = run_starts[np.searchsorted(run_starts, np.arange(total), side="right")]
    team_at, past_run = np.append(team, -1), np.append(past_run, total)
    at = np.arange(total)
    steps = []
    for _ in range(count):
        at = np.minimum(at + 1, total)
        at = np.where(team_at[at] == team, past_run[at], at)
        steps.append(np.where(np.append(stratum, -1)[at] == stratum, at, -1))
    return np.column_stack(steps)
