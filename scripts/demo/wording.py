"""Wording shared by both samples: three ways to say each thing, and how speakers drift."""

from random import Random
from typing import NamedTuple


class Move(NamedTuple):
    """One dialogue move in three registers, each a list of templates split by ``|``.

    The registers differ in function words: terse has almost none, wordy is mostly made of them.
    """

    act: str
    terse: str
    plain: str
    wordy: str


def converged(start: float, target: float, strength: float, progress: float) -> float:
    """Move a trait from its start towards the target, by ``strength`` of the way at the end.

    ``progress`` runs from 0 to 1 over the conversation. A negative strength is divergence.
    """
    return start + (target - start) * strength * progress


def register(wordiness: float, rng: Random) -> int:
    """Wordiness 0 is always terse (0), 0.5 plain (1) and 1 wordy (2); between them they mix."""
    return min(2, max(0, int(2 * wordiness + rng.random())))


def recalled(words: list[str], recall: float, rng: Random) -> str | None:
    """The word k places from the end with probability recall · (1 - recall)^k, or else none."""
    return next((word for word in reversed(words) if rng.random() < recall), None)


def say(move: Move, wordiness: float, rng: Random, **slots: str) -> str:
    """Word a move in a :func:`register`."""
    templates = (move.terse, move.plain, move.wordy)[register(wordiness, rng)].split("|")
    text = rng.choice(templates).strip().format(**slots)
    return text[0].upper() + text[1:]
