"""Automatic text and word times: their store, and the corpus with them added.

An entry's key covers the recording's content, the utterance's times and its words, and nothing
else: it still applies when files move, speakers are renamed or other utterances change.
"""

import hashlib
import json
import sqlite3
from collections.abc import Container, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from entrain_core.corpus.checks import is_automatic
from entrain_core.corpus.marks import strip_marks
from entrain_core.corpus.model import COLUMNS, Corpus
from entrain_core.corpus.words import WORD_EDGES
from entrain_core.errors import InputError
from entrain_core.speech.spelling import split_words

Kind = Literal["text", "words"]
_SAMPLES, _SAMPLE_BYTES = 16, 4096
_PROGRAMS = "SELECT 1 FROM sqlite_master WHERE type IN ('view', 'trigger')"

NO_TIMES = "The utterance has no start and end time."
NO_AUDIO = "The speaker has no recording."


class WordTimeStore:
    """One SQLite file. Each :meth:`put` is stored whole or not at all."""

    def __init__(self, file: Path) -> None:
        self.file = file

    def get(self, kind: Kind, model: str | None = None) -> dict[str, Any]:
        """The entries of a kind, by key; only those that ``model`` made, if one is given."""
        if not self.file.exists():
            return {}
        query = "SELECT key, value FROM entries WHERE kind = ? AND model = coalesce(?, model)"
        with self._open() as database:
            return {key: json.loads(value) for key, value in database.execute(query, (kind, model))}

    def models(self) -> list[tuple[Kind, str]]:
        """Each kind of entry with each model that made some."""
        if not self.file.exists():
            return []
        with self._open() as database:
            return database.execute("SELECT DISTINCT kind, model FROM entries").fetchall()

    def put(self, kind: Kind, model: str, entries: Mapping[str, Any]) -> None:
        rows = [(kind, key, model, json.dumps(value)) for key, value in entries.items()]
        with self._open() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)

    def keep_only(self, keys: Container[str]) -> None:
        """Erase all other entries. VACUUM writes the file anew, so their text is not left in it."""
        with self._open() as database:
            others = [
                row for row in database.execute("SELECT key FROM entries") if row[0] not in keys
            ]
            database.executemany("DELETE FROM entries WHERE key = ?", others)
            database.commit()
            database.execute("VACUUM")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.file, timeout=30)) as database, database:
                # In a file from someone else, a view or a trigger could run without end.
                database.execute("PRAGMA trusted_schema = OFF")
                if any(database.execute(_PROGRAMS)):
                    raise sqlite3.DatabaseError("damaged: more than a table of word times")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS entries "
                    "(kind TEXT, key TEXT, model TEXT, value TEXT, PRIMARY KEY (kind, key))"
                )
                yield database
        except sqlite3.Error as error:
            raise InputError(
                f"The stored word times can't be read or written ({error})",
                "Check the free disk space, or delete this file and align again.",
                self.file,
            ) from error


def keys_of(audible: pd.DataFrame) -> list[str]:
    """A key for each row of utterances joined with their recordings."""
    sounds = {path: _fingerprint(Path(path)) for path in audible["path"].unique()}
    return [
        hashlib.sha256(
            f"{sounds[row.path]} {row.channel} {row.offset:.4f} "
            f"{row.start:.4f} {row.end:.4f} {row.spoken}".encode()
        ).hexdigest()[:24]
        for row in audible.itertuples()
    ]


def _fingerprint(path: Path) -> str:
    """A file's size and samples of its bytes: the same for a copy, and quick for hours of sound."""
    if not path.is_file():
        return "missing"
    size, hashed = path.stat().st_size, hashlib.sha256()
    with path.open("rb") as file:
        for sample in range(_SAMPLES):
            file.seek(size * sample // _SAMPLES)
            hashed.update(file.read(_SAMPLE_BYTES))
    return f"{size} {hashed.hexdigest()}"


def store_of(study: Path) -> WordTimeStore:
    """Where a study keeps its automatic text and word times."""
    return WordTimeStore(study / "alignment.sqlite")


def keep_only(corpus: Corpus, store: WordTimeStore) -> None:
    """Erase every entry that is not of this corpus, with or without its automatic text."""
    if store.file.exists():
        forms = corpus, with_texts(corpus, store)
        keys = {key for each in forms for key in keys_of(_audible(each, each.utterances))}
        store.keep_only(keys.union(_keys_by_content(corpus, store)))


def _keys_by_content(corpus: Corpus, store: WordTimeStore) -> Iterator[str]:
    """The entries whose text or words are in the corpus.

    Their keys can't be made again once units are joined and have text, or a recording is missing.
    """
    automatic = corpus.utterances[is_automatic(corpus.utterances)]
    texts = set(automatic[["text", "end"]].itertuples(index=False, name=None))
    words = set(corpus.words[["word", "start", "end"]].itertuples(index=False, name=None))

    def is_held(value: Any) -> bool:
        match value:
            case [None, None]:  # A unit that was joined to the one before. It has no content.
                return bool(texts)
            case [str(text), float(end)]:
                return (text, end) in texts
            case [str(word), float(start), float(end), _]:
                return (word.strip(WORD_EDGES), start, end) in words
            case {"words": [_, *_] as timed}:
                return all(map(is_held, timed))
        return False

    for entries in (store.get("text"), store.get("words")):
        yield from (key for key, entry in entries.items() if is_held(entry))


def with_stored(corpus: Corpus, store: WordTimeStore) -> Corpus:
    """A freshly read corpus, with the text and word times that were made for it earlier."""
    if not store.file.exists():
        return corpus
    return with_words(with_texts(corpus, store), store)


def untranscribed(corpus: Corpus) -> pd.DataFrame:
    """The audible utterances of speakers who have no text at all, with their recordings."""
    utterances = corpus.utterances
    written = (utterances["text"] != "") | is_automatic(utterances)
    if written.all():
        return _audible(corpus, utterances[:0])
    has_text = written.groupby([utterances["conversation"], utterances["speaker"]], dropna=False)
    return _audible(corpus, utterances[~has_text.transform("any")])


def unaligned(corpus: Corpus) -> pd.DataFrame:
    """The audible utterances that have words but no word times, with their recordings."""
    audible = _audible(corpus, corpus.utterances.drop(corpus.words["utterance"].unique()))
    return audible[_has_words(audible)]


def with_texts(corpus: Corpus, store: WordTimeStore) -> Corpus:
    """Put automatic text in the conversations that are wholly transcribed.

    Units that were transcribed as one stretch become one utterance.
    """
    units, stored = untranscribed(corpus), store.get("text")
    entries = pd.Series([stored.get(key) for key in keys_of(units)], units.index, dtype=object)
    entries = entries[entries.notna().groupby(units["conversation"]).transform("all").astype(bool)]
    if entries.empty:
        return corpus
    found = pd.DataFrame(entries.tolist(), entries.index, ["text", "end"]).astype({"text": "str"})
    heads = found.dropna()
    utterances = corpus.utterances.assign(automatic_text=is_automatic(corpus.utterances))
    made = heads.assign(spoken=strip_marks(heads["text"]), automatic_text=True)
    for column in made:
        utterances.loc[made.index, column] = made[column]
    utterances = utterances.drop(found.index.difference(heads.index))
    words = corpus.words.assign(utterance=utterances.index.get_indexer(corpus.words["utterance"]))
    return replace(corpus, utterances=utterances.reset_index(drop=True), words=words)


def with_words(corpus: Corpus, store: WordTimeStore) -> Corpus:
    """Add word times where there are none. Where that failed, ``alignment_note`` says why."""
    stored = store.get("words")
    waiting = unaligned(corpus)
    keys = zip(waiting.index, keys_of(waiting), strict=True)
    entries = {number: stored[key] for number, key in keys if key in stored}
    if not entries:
        return corpus
    utterances = corpus.utterances
    found = pd.DataFrame(
        [(number, *word) for number, entry in entries.items() for word in entry["words"]],
        columns=["utterance", "word", "start", "end", "confidence"],
    ).join(utterances[["conversation", "speaker"]], on="utterance")
    found = found.astype(COLUMNS["words"] | {"confidence": "float64"})
    found["word"] = found["word"].str.strip(WORD_EDGES)
    words = pd.concat([corpus.words, found]).sort_values("utterance", kind="stable")

    bare = utterances.drop(words["utterance"].unique()).drop(waiting.index, errors="ignore")
    bare = bare[_has_words(bare)]
    timed = bare[["start", "end"]].notna().all(axis=1)
    notes = utterances.reindex(columns=["alignment_note"])["alignment_note"].astype("str")
    notes.loc[bare.index] = np.where(timed, NO_AUDIO, NO_TIMES)
    notes.loc[list(entries)] = [entry["note"] or None for entry in entries.values()]
    return replace(
        corpus,
        utterances=utterances.assign(alignment_note=notes),
        words=words.reset_index(drop=True),
    )


def _audible(corpus: Corpus, utterances: pd.DataFrame) -> pd.DataFrame:
    speaker = ["conversation", "speaker"]
    recordings = corpus.recordings.dropna(subset=["speaker", "path"]).drop_duplicates(speaker)
    timed = utterances[list(COLUMNS["utterances"])].dropna(subset=["start", "end"])
    sound = recordings.set_index(speaker)[["path", "channel", "offset"]]
    return timed.join(sound, on=speaker, how="inner").sort_index()


def _has_words(utterances: pd.DataFrame) -> np.ndarray:
    return np.array([bool(split_words(spoken)) for spoken in utterances["spoken"]], dtype=bool)
