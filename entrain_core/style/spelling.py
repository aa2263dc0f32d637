"""The words that a model reads, freed of the transcriber's habits.

Every model reads text through :func:`split_words` alone. So letter case, full stops, commas,
hyphens, quotes, and the spelling of fillers and contractions cannot move a score or an embedding.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import pandas as pd

from entrain_core.corpus.function_words import FUNCTION_WORDS

# Scripts written without spaces (Thai, Lao, kana, Han) give one token per character.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# Combining accents and the vowel signs of Hebrew, Arabic and Indic scripts, which \w leaves out.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])"
# The full stops and commas of Armenian, Arabic, Indic, Myanmar, Ethiopic, Khmer and CJK writing.
_STOPS = "\u055d\u0589\u060c\u06d4\u0964\u0965\u104a\u104b\u1362\u1363\u17d4\u3001\u3002"
# Of the ASCII signs only ? and ! are read. Other signs, such as emoji, are tokens.
_SIGN = rf"[?!]|[^\s\x00-\x7f«»\u2000-\u206f\ufe0f{_STOPS}]"
_WORD = re.compile(rf"{_LETTER}+(?:'{_LETTER}+)*|{_SIGN}")

# Marks inside a word: "1,000", "3.5", "u.s.", "a.m.", and AMI's "t_v_".
_INNER_MARK = re.compile(r"[.,](?<=\d.)(?=\d)|\.(?<=(?<![\w'])[^\W\d]\.)(?=[^\W\d](?![\w']))|_")
_LOOSE_CLITIC = re.compile(r" (?=(?:n't|'(?:s|m|d|re|ve|ll))(?![\w']))")
_APOSTROPHES = str.maketrans("’‘ʼ´`", "'''''")

# Without its apostrophe, each of these is another word.
_AMBIGUOUS = {"it's", "we're", "we'll", "we'd", "i'll", "i'd", "he'll", "she'll", "she'd", "who're"}
_VARIANTS = {
    **{word.replace("'", ""): word for word in FUNCTION_WORDS - _AMBIGUOUS if "'" in word},
    **dict.fromkeys(["erm", "ehm", "uhm", "umm", "ummm"], "um"),
    **dict.fromkeys(["er", "uhh"], "uh"),
    **dict.fromkeys(["mhm", "mmhm", "mmhmm", "mhmm"], "mm-hmm"),
    **dict.fromkeys(["uhhuh", "uhuh"], "uh-huh"),
    **dict.fromkeys(["hm", "hmmm"], "hmm"),
    **dict.fromkeys(["cos", "coz", "cuz"], "because"),
    "mmm": "mm",
    "ok": "okay",
}
_TWO_PART_BACKCHANNEL = re.compile(r"\b(?:(?:mm|um) hmm|uh huh)\b")


def split_words(text: str) -> list[str]:
    """Words in lower case, question and exclamation marks, and emoji.

    >>> split_words("OK, erm, the left-hand side. Is n't it?")
    ['okay', 'um', 'the', 'left', 'hand', 'side', "isn't", 'it', '?']
    """
    if not text.isascii():
        # By way of capitals, so that "ß" is read as "SS" is, and the Turkish "ı" as "I".
        text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).upper()
        text = unicodedata.normalize("NFKC", text.lower().replace("i\u0307", "i"))
    text = text.lower()
    if "'" in text:
        text = _LOOSE_CLITIC.sub("", text)
    words = [word for spelling in text.split() for word in _words_in(spelling)]
    if "hmm" in words or "huh" in words:
        return _TWO_PART_BACKCHANNEL.sub(_joined, " ".join(words)).split()
    return words


@lru_cache(100_000)
def _words_in(spelling: str) -> tuple[str, ...]:
    return tuple(_VARIANTS.get(word, word) for word in _WORD.findall(_INNER_MARK.sub("", spelling)))


def _joined(backchannel: re.Match[str]) -> str:
    return "uh-huh" if backchannel[0] == "uh huh" else "mm-hmm"


@dataclass(frozen=True)
class SplitTexts:
    """Texts' tokens, end to end. An empty text has the one token ""."""

    types: list[str]
    tokens: np.ndarray  # (all tokens,) positions in ``types``
    lengths: np.ndarray  # (texts,)

    @classmethod
    def of(cls, split: Iterable[list[str]]) -> "SplitTexts":
        texts = [tokens or [""] for tokens in split]
        tokens, types = pd.factorize(np.array(list(chain.from_iterable(texts)), object))
        return cls(types.tolist(), tokens, np.fromiter(map(len, texts), np.int64, len(texts)))

    def counts(self) -> dict[str, int]:
        """How often each word occurs, in alphabetical order."""
        counts = zip(self.types, np.bincount(self.tokens).tolist(), strict=True)
        return {word: count for word, count in sorted(counts) if word}


def split_texts(texts: Iterable[str]) -> SplitTexts:
    """:func:`split_words` of each text."""
    return SplitTexts.of(map(split_words, texts))
