"""What the Style page draws: a sample of embeddings, its projections, and the stylebook's use."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from entrain_core.corpus.model import Corpus
from entrain_core.digest import digest
from entrain_core.style.contexts import spoken_utterances
from entrain_core.style.examples import example_utterances
from entrain_core.style.exploration import PAPER_PERPLEXITY, project
from entrain_core.style.scoring import adapted, loaded
from entrain_core.style.spelling import split_texts

MAPPED = 20_000  # Utterances on a map.
SAMPLE = 800  # Utterances whose embeddings are stored, to measure separation.
SEARCHED = 50_000  # Different texts among which neighbours are sought.


def sampled(rows: pd.DataFrame, most: int, seed: int) -> pd.DataFrame:
    """At most ``most`` random rows, in their order."""
    chosen = np.random.default_rng(seed).choice(len(rows), min(most, len(rows)), replace=False)
    return rows.iloc[np.sort(chosen)]


def embedded(folder: Path, texts: pd.Series) -> pd.DataFrame:
    """The columns ``style`` and ``words``: each embedding's direction, in a byte per dimension."""
    from entrain_core.style.model import compute_embeddings

    def packed(rows: np.ndarray) -> list[bytes]:
        scaled = 127 * rows / np.maximum(np.abs(rows).max(1, keepdims=True), 1e-12)
        return [row.tobytes() for row in scaled.round().astype(np.int8)]

    found = compute_embeddings(loaded(folder), list(texts))
    return pd.DataFrame({"style": packed(found.style), "words": packed(found.words)})


def vectors(table: pd.DataFrame, kind: str) -> np.ndarray:
    """One kind of embedding from a table of :func:`embedded`, each of length 1."""
    rows = np.frombuffer(b"".join(table[kind]), np.int8).reshape(len(table), -1).astype(np.float32)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)


def map_points(rows: np.ndarray, method: str, seed: int, perplexity: float = 30) -> pd.DataFrame:
    """The coordinates of embeddings, by their directions."""
    directions = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    points = project(directions, method, seed, perplexity)
    return pd.DataFrame(points, columns=list("xyz"[: points.shape[1]]))


def utterance_map(folder: Path, spoken: pd.Series, method: str, seed: int) -> pd.DataFrame:
    """The coordinates of each text."""
    numbers, distinct = spoken.factorize()
    return map_points(loaded(folder).embed(distinct)[numbers], method, seed)


def labelled_view(folder: Path, labelled: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Yu et al.'s Figure 3 for a table of ``category`` and ``text``."""
    labelled = sampled(labelled, SAMPLE, seed).reset_index(drop=True)
    table = embedded(folder, labelled["text"])
    points = map_points(vectors(table, "style"), "tsne_3d", seed, PAPER_PERPLEXITY)
    return pd.concat([labelled, points, table], axis=1)


def example_view(folder: Path, seed: int) -> pd.DataFrame:
    """Figure 3 for our own examples. Empty if the model doesn't know their language."""
    examples = example_utterances()
    conversation = examples.assign(conversation="examples", spoken=examples["text"])
    is_known = loaded(folder).lexicon.knows_each_conversation(conversation).item()
    return labelled_view(folder, examples, seed) if is_known else examples[:0]


def case_study(
    folder: Path, context: list[str], response: str, counts: pd.Series | None = None
) -> pd.DataFrame:
    """One pair's attention, a row per pair of tokens, with its ``g`` and ``masked_g``."""
    from entrain_core.style.model import matching_attention

    model = loaded(folder) if counts is None else adapted(folder, counts)
    attention = matching_attention(model, context, response)
    rows, columns = np.indices(attention.shape).reshape(2, -1)
    g = model.score([context], [response])[0]
    masked_g = model.score([context], [response], masked=True)[0] if model.record.masked else np.nan
    return pd.DataFrame(
        {
            "row": rows,
            "column": columns,
            "response_token": attention.index[rows],
            "context_token": attention.columns[columns],
            "attention": attention.to_numpy().ravel(),
            "g": g,
            "masked_g": masked_g,
        }
    )


@lru_cache(1)
def _searchable(corpus: Corpus, folder: Path, state: str) -> tuple[pd.Index, np.ndarray]:
    utterances = sampled(spoken_utterances(corpus).drop_duplicates("spoken"), SEARCHED, 0)
    return utterances.index, vectors(embedded(folder, utterances["spoken"]), "style")


def neighbours(corpus: Corpus, folder: Path, text: str, count: int = 10) -> pd.Series:
    """The cosines of the utterances nearest in style to a text, indexed by utterance number.

    Empty if the model doesn't know the text's language.
    """
    lexicon = loaded(folder).lexicon
    tally = lexicon.tally(split_texts([text]))
    if not lexicon.knows_pair(0 * tally, tally)[0]:
        return pd.Series(dtype=float)
    numbers, known = _searchable(corpus, folder, digest(folder))
    asked = vectors(embedded(folder, pd.Series([text])), "style")[0]
    return pd.Series(known @ asked, numbers).nlargest(count)
