"""Tokenization, shared by every word count in the product.

A word is a run of letters and digits, in lower case. An apostrophe, hyphen or underscore inside it
belongs to it, so "don't" and "kick-off" are one word each. In scripts without spaces,
such as Chinese, Japanese and Thai, ICU's dictionaries split each run into words.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Punctuation that a timed word loses at either end.
WORD_EDGES = ' ,.;:!?"“”„«»¿¡()…。，？！'
_APOSTROPHES = str.maketrans("’‘ʼ´`‐‑", "'''''--")

# Thai, Lao, Myanmar, Khmer, kana and Han: scripts that put no spaces between words.
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class Tokens:
    """The words of many texts, in order.

    Attributes:
        vocabulary: Each different word once, sorted.
        word: Each token's index in the vocabulary.
        text: The position of the text that each token is in.
        lengths: The number of words in each text.
    """

    vocabulary: list[str]
    word: np.ndarray
    text: np.ndarray
    lengths: np.ndarray

    def frequencies(self) -> np.ndarray:
        """How often each word of the vocabulary occurs."""
        return np.bincount(self.word, minlength=len(self.vocabulary))

    def by_text(self) -> list[list[str]]:
        """Each text's words."""
        words = np.array(self.vocabulary, dtype=object)[self.word].tolist()
        return [words[start:end] for start, end in pairwise([0, *self.lengths.cumsum().tolist()])]

    def regrouped(self, group: np.ndarray, count: int) -> "Tokens":
        """The same words with ``count`` groups as texts, given each text's group or -1 for none."""
        text = group[self.text]
        kept = text >= 0
        lengths = np.bincount(text[kept], minlength=count)
        return Tokens(self.vocabulary, self.word[kept], text[kept], lengths)

    def matrix(self, *, pairs: bool = False) -> Any:
        """Sparse counts by text and word, or by text and pair of consecutive words."""
        from scipy.sparse import csr_array

        text, column, width = self.text, self.word, len(self.vocabulary)
        if pairs:
            inside = text[1:] == text[:-1]
            column, different = pd.factorize((column[:-1] * np.int64(width) + column[1:])[inside])
            text, width = text[1:][inside], len(different)
        return csr_array((np.ones(len(text)), (text, column)), (len(self.lengths), width))

    def share(self, listed: Iterable[bool], group: np.ndarray) -> np.ndarray:
        """In each group of texts, the share of tokens that are ``listed`` (a flag per word)."""
        count, of_token = group.max(initial=0) + 1, group[self.text]
        picked = np.bincount(of_token, np.fromiter(listed, bool)[self.word], count)
        return picked / np.maximum(np.bincount(of_token, minlength=count), 1)


def words_of(text: str) -> list[str]:
    """The words of one text."""
    if text.isascii() and text.isalnum():
        return [text.lower()]
    runs = _word_pattern().findall(normalized(text))
    if not UNSPACED.search("".join(runs)):
        return runs
    from icu4py.breakers import WordBreaker

    return [
        word
        for run in runs
        for piece in (WordBreaker(run, "") if UNSPACED.search(run) else [run])
        for word in _word_pattern().findall(piece)
    ]


def normalized(text: str) -> str:
    """The text in NFKC and lower case, with ASCII apostrophes and hyphens."""
    return unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).lower()


def tokenize(texts: pd.Series) -> Tokens:
    """:func:`words_of` for a whole column."""
    return split_tokens(texts, words_of)


def split_tokens(texts: pd.Series, split: Callable[[str], list[str]] = str.split) -> Tokens:
    """What lies between spaces, with each distinct spelling put through ``split`` once."""
    column = pa.chunked_array([pa.array(texts.fillna(""), pa.large_string())]).combine_chunks()
    pieces = pc.utf8_split_whitespace(column)
    spellings = pieces.flatten().dictionary_encode()
    found = [split(spelling) for spelling in spellings.dictionary.to_pylist()]
    words = list(chain.from_iterable(found))
    vocabulary = sorted(set(words))
    index_of = {word: index for index, word in enumerate(vocabulary)}
    word_ids = np.array([index_of[word] for word in words], dtype=np.int32)

    sizes = np.array([len(each) for each in found], dtype=np.int64)
    spelling = spellings.indices.to_numpy()
    word = word_ids[spans((sizes.cumsum() - sizes)[spelling], sizes[spelling])]
    text = np.repeat(pc.list_parent_indices(pieces).to_numpy(), sizes[spelling])
    return Tokens(vocabulary, word, text, np.bincount(text, minlength=len(texts)))


def spans(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The concatenation of ``range(start, start + size)`` for each start and size."""
    return np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)


@cache
def _word_pattern() -> re.Pattern[str]:
    # Python's \w leaves out combining marks, such as the vowel signs of Indic scripts.
    marks = "".join(
        character
        for character in map(chr, range(0x300, 0x3100))
        if unicodedata.category(character)[0] == "M"
    )
    run = rf"[^\W_]+(?:[{marks}]+[^\W_]*)*"
    return re.compile(rf"{run}(?:['_\u200c\u200d-]{run})*")
