"""A model's folder, apart from its weights. Reading it needs no PyTorch.

model.json                 configuration, calibration, and how the training went
weights.safetensors
subwords.json, words.json  the vocabulary
corpus_words.json          the word counts of the corpus that it was adapted to; else absent
fingerprints.safetensors   of the conversations that it was trained and validated on
fold-2/, fold-3/, ...      after cross-fitting, the other folds' models
no-stylebook/              optionally, its twin without the stylebook

A conversation's fingerprints are hashes of its words alone: one of the whole, and one in 16 of its
12-word shingles. So they survive new names, another file format, other utterance breaks, small
corrections and excerpts.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, PositiveInt, StringConstraints, TypeAdapter
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from entrain_core import disk
from entrain_core.corpus.words import tokenize
from entrain_core.errors import InputError
from entrain_core.style.config import ModelConfig
from entrain_core.style.spelling import split_words

BUNDLED = Path(__file__).parent / "bundled" / "model"
RECORD = "model.json"
WEIGHTS = "weights.safetensors"
SUBWORDS = "subwords.json"
WORDS = "words.json"
CORPUS_WORDS = "corpus_words.json"
FINGERPRINTS = "fingerprints.safetensors"
TWIN = "no-stylebook"

_Word = Annotated[str, StringConstraints(min_length=1)]

_SHINGLE_WORDS = 12
_ONE_IN = 16
_MIN_SHINGLES = 3
_HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


@contextmanager
def reading(file: Path, *errors: type[Exception]) -> Iterator[None]:
    """Report a failure to read one of a model's files as bad input."""
    expected: tuple[type[Exception], ...] = (OSError, ValueError, KeyError, *errors)
    try:
        yield
    except expected as error:
        raise InputError(
            "This file of the model is missing, damaged or from a newer Entrain",
            "Copy the model's whole folder again, or train it again.",
            file,
        ) from error


class ValidationResult(BaseModel):
    """The mean training loss since the last validation, and validation recall in percent."""

    step: int
    seconds: float
    loss: float | None  # None before the first step.
    recall: list[float] = []


class ModelRecord(BaseModel):
    """The contents of model.json. g = sigmoid(slope * logit + intercept).

    ``masked`` holds the slope and intercept for masked text, if the model was trained on such.
    """

    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1, 2] = 2
    config: ModelConfig
    parameters: int
    slope: float = 1
    intercept: float = 0
    masked: tuple[float, float] | None = None
    examples: int = 0
    history: list[ValidationResult] = []
    style_words: list[str] = []

    @property
    def is_adaptable(self) -> bool:
        """Whether the word frequencies of the corpus at hand change its scores."""
        return self.masked is not None

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / RECORD).is_file():
            raise InputError(
                f"This is not a model: there is no {RECORD} in it",
                "Name a folder made by `entrain train`.",
                folder,
            )
        with reading(folder / RECORD):
            return cls.model_validate_json((folder / RECORD).read_bytes())

    def write(self, folder: Path) -> None:
        disk.write_text(folder / RECORD, self.model_dump_json(indent=1) + "\n")


def fold_folder(folder: Path, fold: int) -> Path:
    """The first fold is the folder's own model."""
    return folder / f"fold-{fold + 1}" if fold else folder


def fold_folders(folder: Path) -> list[Path]:
    """The folders of a model's folds, in order. A model that isn't cross-fitted has one."""
    return list(takewhile(Path.is_dir, (fold_folder(folder, fold) for fold in count())))


def write_counts(file: Path, counts: Mapping[str, int]) -> None:
    file.write_text(json.dumps(counts, separators=(",", ":")), encoding="utf-8")


def read_counts(file: Path) -> dict[str, int]:
    with reading(file):
        return TypeAdapter(dict[_Word, PositiveInt]).validate_json(file.read_bytes())


def training_counts(folder: Path) -> dict[str, int]:
    """Of the training text's words. Format 1 counted full stops, commas and hyphenated words."""
    counts = read_counts(folder / WORDS)
    if ModelRecord.read(folder).format > 1:
        return counts
    words: Counter[str] = Counter()
    for written, uses in counts.items():
        for word in split_words(written):
            words[word] += uses
    return dict(words)


def write_fingerprints(folder: Path, trained: np.ndarray, validated: np.ndarray) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FINGERPRINTS).write_bytes(save({"trained": trained, "validated": validated}))


def read_fingerprints(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """The hashes of the training conversations, and of the validation conversations."""
    with reading(folder / FINGERPRINTS, SafetensorError):
        stored = load_file(folder / FINGERPRINTS)
        return stored["trained"], stored["validated"]


def fingerprints(utterances: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each conversation's hashes, that of the whole first. Rows are sorted by conversation."""
    tokens = tokenize(utterances["spoken"])
    hashes = pd.util.hash_array(np.array(tokens.vocabulary, object))[tokens.word]
    codes, names = utterances["conversation"].factorize()
    ends = np.cumsum(np.bincount(codes[tokens.text], minlength=len(names)))
    return {
        name: _hashes(words) for name, words in zip(names, np.split(hashes, ends), strict=False)
    }


def _hashes(words: np.ndarray) -> np.ndarray:
    powers = np.cumprod(np.full(max(len(words), _SHINGLE_WORDS), _HASH_BASE))
    whole = (words * powers[: len(words)]).sum(keepdims=True)
    if len(words) < _SHINGLE_WORDS:
        return whole
    shingles = (
        np.lib.stride_tricks.sliding_window_view(words, _SHINGLE_WORDS) @ powers[:_SHINGLE_WORDS]
    )
    return np.r_[whole, shingles[shingles < 2**64 // _ONE_IN]]


def merge_fingerprints(prints: dict[str, np.ndarray]) -> np.ndarray:
    """All conversations' hashes, sorted, as a model stores them."""
    return np.unique(np.concatenate([np.empty(0, np.uint64), *prints.values()]))


def contains_conversation(conversation: np.ndarray, stored: np.ndarray) -> bool:
    """Whether the hash of the whole conversation is stored, or most of its shingles are."""
    if not len(stored):
        return False
    found = stored[np.searchsorted(stored, conversation) % len(stored)] == conversation
    return bool(found[0] or (found[1:].sum() >= _MIN_SHINGLES and found[1:].mean() > 0.5))
