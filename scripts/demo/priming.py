"""The word before a noun, as in "the new bridge", which carries direction, decay and syntax."""

from random import Random

from scripts.demo.wording import recalled

# An adjective or a noun: the same slot in two structures. None begins with a vowel.
_ADJECTIVES = "new big small tall tiny busy famous modern quiet pretty narrow distant"
_NOUNS = "brick village river valley county city lake forest mountain border coast hill"
MODIFIERS = _ADJECTIVES.split(), _NOUNS.split()
SAME_STRUCTURE = 0.9
FOLLOWER, LEADER = "C", "A"
FOLLOWING = 0.9
RECALL = 0.7


def choose_modifier(speaker: str, earlier: list[tuple[str, str]], rng: Random) -> str:
    """The next modifier, after the ``earlier`` speakers and their modifiers.

    The follower mostly repeats one of the leader's: the last with probability ``RECALL``, else the
    one before with that probability, and so on. Any other modifier is a new word, which has the
    structure of the last one with probability ``SAME_STRUCTURE``.
    """
    if speaker == FOLLOWER and rng.random() < FOLLOWING:
        leaders = [word for who, word in earlier if who == LEADER]
        if word := recalled(leaders, RECALL, rng):
            return word
    last = earlier[-1][1] if earlier else ""
    is_noun = (last in MODIFIERS[1]) == (rng.random() < SAME_STRUCTURE)
    return rng.choice([word for word in MODIFIERS[is_noun] if word != last])
