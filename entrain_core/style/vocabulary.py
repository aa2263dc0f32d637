"""Tokenization: words, subwords and their pretrained vectors (Yu et al., section 4.1).

The default preset reads the bundled English word vectors: all-MiniLM-L6-v2's word-piece table,
reduced in width and rounded to 8 bits by ``scripts/train_bundled_model.py``. No conversation went
into them. The paper's preset can start from BPEmb (Heinzerling & Strube), in the user's folder.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import load_file
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from entrain_core.corpus.function_words import FUNCTION_WORDS
from entrain_core.errors import InputError
from entrain_core.style.config import ModelConfig
from entrain_core.style.spelling import SplitTexts, split_texts, split_words

VECTORS_FOLDER = Path(__file__).parent / "bundled" / "word_vectors"
VECTOR_WIDTH = 192

BOUNDARY = "</s>"
UNKNOWN = "<unk>"
PIECES_PER_WORD = 6
MASK = "<mask>"  # Stands for a content word. No text is split into it.
WITHHELD = "<withheld>"  # In word counts, the total of the words that a model must not list.

# A corpus's word frequencies are smoothed with this many tokens of the training text.
_PRIOR_TOKENS = 2000
_LEAST_FREQUENCY = 1e-5

_DISCOURSE_WORDS = """? ! um uh mm hmm mm-hmm uh-huh huh oh ah aha eh ooh yeah yes yep yup aye okay
    alright right sure please thanks thank sorry hi hello hey like know mean think guess
    sort kind"""
_ENGLISH_FUNCTION_WORDS = FUNCTION_WORDS.union(_DISCOURSE_WORDS.split())
_ENGLISH_SHARE = 0.35  # They are over half of English talk, and under a fifth of German or Dutch.
_COMMONEST = 100

_BPEMB_EXAMPLE = "such as en.wiki.bpe.vs10000.d300.w2v.bin or .w2v.txt"


@cache
def pieces() -> dict[str, int]:
    """Each piece's row in the table. Common English words are pieces by themselves."""
    listed = (VECTORS_FOLDER / "pieces.txt").read_text(encoding="utf-8").splitlines()
    return {piece: row for row, piece in enumerate(listed)}


@cache
def _load_word_vectors() -> tuple[Tokenizer, np.ndarray]:
    tokenizer = Tokenizer(models.WordPiece(pieces()))
    tokenizer.normalizer = normalizers.BertNormalizer(handle_chinese_chars=False)
    return tokenizer, load_file(VECTORS_FOLDER / "vectors.safetensors")["vectors"]


def word_vectors(words: list[str]) -> np.ndarray:
    """One unit vector per word, shape (words, WIDTH): the direction of its pieces' sum.

    A word that the pieces cannot spell gets zeros.
    """
    tokenizer, table = _load_word_vectors()
    found = tokenizer.encode(words, is_pretokenized=True)
    vectors = np.zeros((len(words), VECTOR_WIDTH), np.float32)
    np.add.at(vectors, np.array(found.word_ids, int), table[found.ids].astype(np.float32))
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1)


@dataclass(frozen=True)
class TokenizedTexts:
    """Tokenized utterances, end to end, and a table of the distinct tokens (types) in them."""

    tokens: np.ndarray  # (all tokens,) a row of the type table
    starts: np.ndarray  # (texts,)
    lengths: np.ndarray  # (texts,) at least 1
    spelling: list[str]  # (types,)
    pieces: np.ndarray  # (types, pieces) subword ids; 0 is both padding and the unknown piece
    rarity: np.ndarray  # (types,) 0 for the commonest word in training, 1 for an unseen one
    surprisal: np.ndarray  # (types,) -log of the frequency in the corpus at hand, from 0 to 1
    style_word: np.ndarray  # (types,) the place among the stylebook's words from 1, or 0
    vectors: np.ndarray  # (types, width) pretrained, or of width 0

    def spell(self, text: int) -> list[str]:
        """The tokens of one text."""
        start = self.starts[text]
        return [self.spelling[t] for t in self.tokens[start : start + self.lengths[text]]]

    def masked(self, kept: Collection[str]) -> "TokenizedTexts":
        """The same texts, with MASK for every word that isn't ``kept``."""
        is_kept = np.array([word in kept for word in self.spelling], bool)
        mask = self.spelling.index(MASK)
        return replace(self, tokens=np.where(is_kept[self.tokens], self.tokens, mask))


def subword_tokenizer(model: models.Model) -> Tokenizer:
    """Lower-case text, cut at spaces, with a mark on each word's first piece as in BPEmb."""
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer


def count_words(utterances: Iterable[str]) -> dict[str, int]:
    """How often each word occurs, in alphabetical order."""
    return split_texts(utterances).counts()


def private_words(utterances: pd.DataFrame) -> set[str]:
    """The words that only one ``team`` has ``spoken``, such as its members' names."""
    by_team = utterances.groupby("team")["spoken"]
    teams = Counter(chain.from_iterable(count_words(texts) for _, texts in by_team))
    return {word for word, count in teams.items() if count == 1}


def withheld(counts: Mapping[str, int], private: Collection[str]) -> dict[str, int]:
    """The counts in alphabetical order, with those of the ``private`` words under WITHHELD."""
    merged: Counter[str] = Counter()
    for word, count in counts.items():
        merged[WITHHELD if word in private else word] += count
    return dict(sorted(merged.items()))


@dataclass(frozen=True)
class Vocabulary:
    """Byte-pair subwords and word counts.

    Attributes:
        counts: Of the training text.
        style_words: The words that the default preset's stylebook tells apart.
        corpus_counts: Of the corpus at hand, if the model was adapted to one.
    """

    subwords: Tokenizer
    counts: dict[str, int]
    style_words: Sequence[str] = ()
    corpus_counts: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def learn(
        cls,
        utterances: Iterable[str],
        config: ModelConfig,
        subwords: Tokenizer | None = None,
        private: Collection[str] = (),
    ) -> "Vocabulary":
        """Count the words, and learn subwords unless they are given. No ``private`` one is kept."""
        split = [split_words(text) for text in utterances]
        words = [[word for word in each if word not in private] for each in split]
        if subwords is None:
            subwords = subword_tokenizer(models.BPE(unk_token=UNKNOWN))
            trainer = trainers.BpeTrainer(
                vocab_size=config.pieces,
                min_frequency=3,
                special_tokens=[UNKNOWN, BOUNDARY],
                show_progress=False,
            )
            subwords.train_from_iterator(map(" ".join, words), trainer)
        counts = Counter(chain.from_iterable(words))
        commonest = [word for word, _ in counts.most_common(config.style_words)]
        return cls(subwords, withheld(Counter(chain.from_iterable(split)), private), commonest)

    @cached_property
    def _commonest(self) -> list[tuple[str, int]]:
        listed = Counter({word: n for word, n in self.counts.items() if word != WITHHELD})
        return listed.most_common(_COMMONEST)

    @cached_property
    def function_words(self) -> frozenset[str]:
        """The words that masking keeps. For a language other than English, its commonest."""
        listed = sum(self.counts.get(word, 0) for word in _ENGLISH_FUNCTION_WORDS)
        if listed > _ENGLISH_SHARE * sum(self.counts.values()):
            return _ENGLISH_FUNCTION_WORDS
        return frozenset(word for word, _ in self._commonest)

    def tokenize(self, utterances: Sequence[str], config: ModelConfig) -> TokenizedTexts:
        """The paper's tokens are subwords. The default preset's are words, spelled by subwords."""
        return self.encode(split_texts(utterances), config)

    def encode(self, split: SplitTexts, config: ModelConfig) -> TokenizedTexts:
        """:meth:`tokenize`, for texts that have been split into words."""
        if config.preset == "paper":
            by_text = np.split(np.array(split.types, object)[split.tokens], split.lengths.cumsum())
            encoded = self.subwords.encode_batch([" ".join(each) for each in by_text[:-1]])
            split = SplitTexts.of([*each.tokens, BOUNDARY] for each in encoded)
        spelling, lengths = [*split.types, MASK], split.lengths
        words = [*spelling[:-1], ""]  # The mask has no subwords and no vector.
        counts = np.array([self.counts.get(word, 0) for word in words])
        places = {word: place for place, word in enumerate(self.style_words, 1)}
        no_vectors = np.zeros((len(words), 0), np.float32)
        return TokenizedTexts(
            tokens=split.tokens,
            starts=np.cumsum(lengths) - lengths,
            lengths=lengths,
            spelling=spelling,
            pieces=self._pieces(words, config),
            rarity=1 - np.log1p(counts) / np.log1p(max((n for _, n in self._commonest), default=1)),
            surprisal=self.surprisal(spelling),
            style_word=np.array([places.get(word, 0) for word in words]),
            vectors=word_vectors(words) if config.word_vectors else no_vectors,
        )

    def surprisal(self, words: Sequence[str]) -> np.ndarray:
        """log p / log(least p), for p = (n + a q) / (N + a). The mask's is 0.

        A word has n of the N tokens in the corpus at hand, and the share q of the training text.
        """
        q = np.array([self.counts.get(word, 0) for word in words]) / (
            sum(self.counts.values()) or 1
        )
        n = np.array([self.corpus_counts.get(word, 0) for word in words])
        p = (n + _PRIOR_TOKENS * q) / (sum(self.corpus_counts.values()) + _PRIOR_TOKENS)
        is_word = np.array([word != MASK for word in words])
        return is_word * np.log(p + _LEAST_FREQUENCY) / np.log(_LEAST_FREQUENCY)

    def _pieces(self, spelling: list[str], config: ModelConfig) -> np.ndarray:
        if config.preset == "paper":
            return np.array([[self.subwords.token_to_id(piece) or 0] for piece in spelling])
        pieces = np.zeros((len(spelling), PIECES_PER_WORD), np.int64)
        for row, word in enumerate(spelling):
            ids = self.subwords.encode(word).ids[:PIECES_PER_WORD]
            pieces[row, : len(ids)] = ids
        return pieces


def read_bpemb(folder: Path, width: int) -> tuple[Tokenizer, np.ndarray]:
    """The tokenizer, and its vectors of shape (pieces, width).

    The file lists pieces in the order in which they were merged, so it also gives the merges.
    """
    files = [f for end in ("bin", "txt") for f in sorted(folder.rglob(f"*.d{width}.w2v.{end}"))]
    if len({file.stem for file in files}) != 1:
        raise InputError(
            f"Found {len(files)} files of BPEmb vectors with {width} dimensions",
            f"Name a folder that holds one, unpacked, {_BPEMB_EXAMPLE}.",
            folder,
        )
    try:
        pieces, vectors = _read_word2vec(files[0], width)
    except ValueError as error:
        raise InputError(
            "This is not a whole word2vec file", "Unpack it again.", files[0]
        ) from error
    rank = {piece: row for row, piece in enumerate(pieces)}
    merges = [
        (piece[:cut], piece[cut:])
        for piece in pieces
        for cut in range(1, len(piece))
        if piece[:cut] in rank and piece[cut:] in rank
    ]
    tokenizer = subword_tokenizer(models.BPE(rank, merges, unk_token=UNKNOWN))
    digits = normalizers.Replace(Regex(r"\d"), "0")  # BPEmb was trained with every digit as 0.
    tokenizer.normalizer = normalizers.Sequence([tokenizer.normalizer, digits])
    return tokenizer, vectors


def _read_word2vec(file: Path, width: int) -> tuple[list[str], np.ndarray]:
    header, _, body = file.read_bytes().partition(b"\n")
    count, found_width = map(int, header.split())
    pieces, vectors, at = [], [], 0
    for _ in range(count):
        space = body.index(b" ", at)
        pieces.append(body[at:space].lstrip(b"\n").decode())
        if file.suffix == ".bin":
            at = space + 1 + 4 * found_width
            vectors.append(np.frombuffer(body[space + 1 : at], "<f4"))
        else:
            at = body.index(b"\n", space)
            vectors.append(np.array(body[space:at].split(), np.float32))
    if UNKNOWN not in pieces:
        raise ValueError("BPEmb has a piece for the unknown")
    return pieces, np.array(vectors).reshape(count, width)
