"""Write the lines of one game of spot the difference, with entrainment planted in the wording.

Each player holds a card that the other can't see. The game is a series of exchanges, in which one
player brings up something new, and the other responds about the same thing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle
from random import Random

from scripts.demo import pictures as lines
from scripts.demo.pictures import PICTURES, STRUCTURES, Picture
from scripts.demo.wording import Move, converged, recalled, register, say

DIRECTOR, MATCHER = SPEAKERS = ("A", "B")
# The same in every game, so that partners start no further apart than non-partners do.
FIRST_WORDINESS = {DIRECTOR: 1.0, MATCHER: 0.0}
SCENERY = tuple(lines.SCENERY.split())
ROUNDS = 3
EXCHANGES = ROUNDS * (len(lines.LOOKS) + 2)
QUESTION_SHARE = 0.2
RECALL = 0.75
# The share of the exchanges that the matcher opens by the end, at strength 1.
LAST_MATCHER_SHARE = 0.75


@dataclass(frozen=True)
class Line:
    """One chunk of the script."""

    speaker: str
    act: str
    text: str


@dataclass
class Game:
    """A game being written.

    ``strength`` is the probability that a response takes over the partner's name for a picture, or
    one of their sentence structures. It is also the share of the way that the players have come by
    the end: to ``shared_wordiness``, and from the director opening every exchange to sharing that.
    """

    condition: str
    strength: float
    shared_wordiness: float
    rng: Random
    script: list[Line] = field(default_factory=list)
    exchanges: int = 0
    matcher_due: float = 0.0
    orders: dict[tuple[str, tuple[str, ...]], Iterator[str]] = field(default_factory=dict)

    def write(self) -> list[Line]:
        """Play every round, and return the script."""
        self._add(DIRECTOR, lines.GREET)
        self._add(MATCHER, lines.READY)
        for picture in self.rng.sample(PICTURES, ROUNDS):
            self._round(picture)
        self._add(DIRECTOR, lines.FINISH)
        self._add(MATCHER, lines.FAREWELL)
        return self.script

    def _round(self, picture: Picture) -> None:
        rng = self.rng
        opener, responder = self._next_exchange()
        names = dict(zip((opener, responder), rng.sample(picture.names, 2), strict=True))
        if rng.random() < self.strength:
            names[responder] = names[opener]
        self._add(opener, lines.NAME, name=names[opener])
        self._add(responder, lines.NAME_BACK, name=names[responder])

        parts = list(zip(picture.parts.split(), lines.LOOKS, strict=True))
        earlier: list[str] = []
        for part, looks in rng.sample(parts, len(parts)):
            look, other_look = rng.sample(looks, 2)
            self._compare(part, look, other_look, earlier)
            # A word goes between the two, since a shared pair of words lowers the syntactic score.
            earlier.append(f"{look} {rng.choice(('upper', 'lower'))} {part}")

        opener, responder = self._next_exchange()
        self._add(opener, lines.DECIDE, name=names[opener])
        self._add(responder, lines.CLOSE_ROUND[self.condition])

    def _compare(self, part: str, look: str, other_look: str, earlier: list[str]) -> None:
        """The opener places a part in the scenery, and the responder beside an ``earlier`` part."""
        rng = self.rng
        opener, responder = self._next_exchange()
        asks, structure = rng.random() < QUESTION_SHARE, rng.choice(STRUCTURES)
        text = self._sentence(opener, structure, f"{look} {part}")
        if asks:
            text += f" {rng.choice(lines.ASK_BACK)}"
        self.script.append(Line(opener, "question" if asks else "describe", text))

        if rng.random() >= self.strength:
            structure = rng.choice(STRUCTURES)
        beside = recalled(earlier, RECALL, rng)
        text = self._sentence(responder, structure, f"{other_look} {part}", beside)
        if rng.random() < self.strength:
            text = f"{look.capitalize()}? {text}"
        self.script.append(Line(responder, "answer" if asks else "describe", text))

    def _next_exchange(self) -> tuple[str, str]:
        """Who opens it, and who responds. The matcher's openings are spread evenly."""
        self.exchanges += 1
        self.matcher_due += self._converged(0, LAST_MATCHER_SHARE)
        if self.matcher_due < 1:
            return DIRECTOR, MATCHER
        self.matcher_due -= 1
        return MATCHER, DIRECTOR

    def _sentence(
        self, speaker: str, structure: tuple[str, ...], part: str, beside: str | None = None
    ) -> str:
        landmark = f"your {beside}" if beside else f"the {self._next(speaker, SCENERY)}"
        sentence = self._next(speaker, structure).format(part=part, landmark=landmark)
        hedges = lines.HEDGES[register(self._wordiness(speaker), self.rng)]
        return f"{sentence}{self._next(speaker, hedges)}."

    def _next(self, speaker: str, options: tuple[str, ...]) -> str:
        """Each player goes through the options in an order of their own, so few come twice."""
        if (speaker, options) not in self.orders:
            self.orders[speaker, options] = cycle(self.rng.sample(options, len(options)))
        return next(self.orders[speaker, options])

    def _add(self, speaker: str, move: Move, **slots: str) -> None:
        text = say(move, self._wordiness(speaker), self.rng, **slots)
        self.script.append(Line(speaker, move.act, text))

    def _wordiness(self, speaker: str) -> float:
        return self._converged(FIRST_WORDINESS[speaker], self.shared_wordiness)

    def _converged(self, start: float, target: float) -> float:
        return converged(start, target, self.strength, self.exchanges / EXCHANGES)
