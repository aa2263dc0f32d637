"""Parts of speech and lemmas: the user's own, or else those of the HanTa tagger."""

import re
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from entrain_core.corpus.function_words import language_code
from entrain_core.corpus.labels import labels_in_utterances
from entrain_core.corpus.model import Corpus
from entrain_core.corpus.words import Tokens, split_tokens, words_of
from entrain_core.measures.dialogue import Dialogue
from entrain_core.measures.options import LEMMA_COLUMNS, TAG_COLUMNS
from entrain_core.tables import Mapper, Tables

_MODELS = {
    **dict.fromkeys(("de", "deu", "ger", "german", "deutsch"), "morphmodel_ger.pgz"),
    **dict.fromkeys(("nl", "nld", "dut", "dutch", "nederlands"), "morphmodel_dutch.pgz"),
}
_ENGLISH = "morphmodel_en.pgz"
_NEEDS = (
    "This needs {0}: a tier, CHAT's %mor, or a column “{1}”. Entrain's tagger, if switched on, "
    "reads English, and German and Dutch if the language is set."
)
# HanTa's English model was trained on the BNC, which has "do n't", "we 're" and "gon na".
_CLITIC = re.compile(r"(?<=\w)(n't|'s|'re|'ve|'ll|'d|'m)\b|(?<=\b[gw][oa]n)(na)\b|(?<=\bgot)(ta)\b")
_PUNCTUATION = re.compile(r"[\W_]+|PUNCT|-[LR]RB-", re.IGNORECASE)
_UTTERANCES_PER_TASK = 4000
# The tagger's time grows with the square of a word's length.
_LONGEST_WORD = 30


@dataclass(frozen=True)
class Tagged:
    """Each turn's ``words`` and their ``tags``, token for token, and its ``lemmas``.

    Attributes:
        why_no_tags: For each conversation, why it has none; empty if it has.
        sources: Whose the ``tags`` and the ``lemmas`` are: "given" or "HanTa".
    """

    words: Tokens
    tags: Tokens
    lemmas: Tokens
    why_no_tags: np.ndarray
    why_no_lemmas: np.ndarray
    sources: dict[str, str]

    def bigrams(self) -> tuple[Any, Any]:
        """Which bigrams of tagged words each turn has, and the matrix from those to tag bigrams."""
        from scipy.sparse import csr_array

        turn, tag, size = self.tags.text, self.tags.word, np.int64(len(self.tags.vocabulary))
        word, distinct = pd.factorize(self.words.word * size + tag)
        inside = turn[1:] == turn[:-1]
        bigram, bigrams = pd.factorize((word[:-1] * len(distinct) + word[1:])[inside])
        tag_bigram, tag_bigrams = pd.factorize((tag[:-1] * size + tag[1:])[inside])
        ones = np.ones(len(bigram))
        has = csr_array((ones, (turn[1:][inside], bigram)), (len(self.tags.lengths), len(bigrams)))
        to_tags = csr_array((ones, (bigram, tag_bigram)), (len(bigrams), len(tag_bigrams)))
        return has.sign(), to_tags.sign()


def tag_turns(dialogue: Dialogue, english: np.ndarray, language: str | None, run: Mapper) -> Tagged:
    """The user's tags serve if most utterances have them, or if the tagger can't read the text.

    Tags of two sources are never mixed, since surrogates are compared across conversations.

    Args:
        english: Whether each conversation is in English.
    """
    model = _MODELS.get(language_code(language or ""), _ENGLISH)
    conversation, tokens = dialogue.utterance_conversation, dialogue.tokens
    readable = (english[conversation] | (model != _ENGLISH)) & (tokens.lengths > 0)
    table = given_tags(dialogue.corpus, tokens)
    has = table.notna().sum()
    enough = (has > 0) & (has >= readable.sum() / 2)
    if not enough.all():
        automatic = _automatic_tags(_joined(tokens)[readable], model, run).reindex(table.index)
        table = table.assign(**automatic.loc[:, ~enough])

    def reasons(column: str, what: str, name: str) -> np.ndarray:
        found = np.bincount(conversation, table[column].notna()) > 0
        return np.where(
            found | (np.bincount(conversation, readable) > 0), "", _NEEDS.format(what, name)
        )

    turns = dialogue.turns
    words, tags, lemmas = (
        split_tokens(table[name]).regrouped(turns.of_row, len(turns)) for name in table
    )
    return Tagged(
        words,
        tags,
        lemmas,
        reasons("tags", "parts of speech", TAG_COLUMNS[0]),
        reasons("lemmas", "lemmas", LEMMA_COLUMNS[0]),
        {name: "given" if enough[name] else "HanTa" for name in ("tags", "lemmas")},
    )


def given_tags(corpus: Corpus, tokens: Tokens) -> pd.DataFrame:
    """The user's ``words``, ``tags`` and ``lemmas`` of each utterance, each joined by spaces."""
    tiers = corpus.labels["tier"].str.casefold()
    tags = _given(corpus, TAG_COLUMNS, corpus.labels["kind"] == "pos")
    lemmas = _given(corpus, LEMMA_COLUMNS, tiers.isin(LEMMA_COLUMNS))
    table = pd.DataFrame(index=corpus.utterances.index, columns=["words", "tags"], dtype="str")
    if len(tags):
        spoken, tagged = _joined(tokens)[tags.index], lemmas.reindex(tags.index).fillna("")
        table.loc[tags.index] = list(map(_paired, tags.index, tags, spoken, tagged))
    return table.assign(lemmas=lemmas.map(lambda text: " ".join(words_of(text))).astype("str"))


def _given(corpus: Corpus, columns: tuple[str, ...], in_tier: pd.Series) -> pd.Series:
    """Each utterance's labels, joined by spaces: from a column of text, or else from a tier."""
    texts = corpus.utterances.select_dtypes("str")
    for name in texts:
        if name.casefold() in columns:
            return texts[name][texts[name].str.strip().fillna("") != ""]
    if not in_tier.any():
        return pd.Series(dtype="str")
    labels = labels_in_utterances(corpus.labels[in_tier], corpus.utterances)
    return labels["label"].str.replace(" ", "_").groupby(labels["utterance"]).agg(" ".join)


def _paired(utterance: int, tags: str, spoken: str, lemmas: str) -> tuple[str, str]:
    """The words that the tags are of, and the tags without those of punctuation.

    They are the first that match the tags in number: the words, the words with clitics apart, or
    the lemmas. If none does, no word is taken to be the same as one of another utterance.
    """
    given = tags.split()
    kept = [tag for tag in given if not _PUNCTUATION.fullmatch(tag)]
    if len(given) == len(spoken.split()):  # Then any tag of punctuation is a word's.
        kept = given
    candidates = spoken.split(), _clitics_apart(spoken).split(), words_of(lemmas)
    unknown = [f"{utterance}:{number}" for number in range(len(kept))]
    words = next((each for each in candidates if len(each) == len(kept)), unknown)
    return " ".join(words), " ".join(kept)


def _joined(tokens: Tokens) -> pd.Series:
    return pd.Series(map(" ".join, tokens.by_text()), dtype="str")


def _clitics_apart(text: str) -> str:
    return _CLITIC.sub(r" \g<0>", text)


def _automatic_tags(texts: pd.Series, model: str, run: Mapper) -> pd.DataFrame:
    codes, distinct = texts.factorize()
    tasks = [
        (pd.Series(distinct[at : at + _UTTERANCES_PER_TASK]), model)
        for at in range(0, len(distinct), _UTTERANCES_PER_TASK)
    ]
    parts = [part["tagged"] for part in run("Tagging parts of speech", tag_texts, tasks)]
    none = pd.DataFrame(columns=["words", "tags", "lemmas"], dtype="str")
    return pd.concat([none, *parts]).take(codes).set_axis(texts.index)


def tag_texts(texts: pd.Series, model: str) -> Tables:
    """The table ``tagged``: each text's ``words``, ``tags`` and ``lemmas``, joined by spaces."""
    tagger, lemma, rows = _tagger(model), partial(_lemma, model), []
    for text in texts:
        words = (_clitics_apart(text) if model == _ENGLISH else text).split()
        cut = [word[:_LONGEST_WORD] for word in words]
        tags = tagger.tag_sent(cut, taglevel=0, casesensitive=False)
        rows.append([" ".join(each) for each in (words, tags, map(lemma, words, tags))])
    return {"tagged": pd.DataFrame(rows, columns=["words", "tags", "lemmas"], dtype="str")}


@lru_cache(100_000)
def _lemma(model: str, word: str, tag: str) -> str:
    lemma = _tagger(model).analyze(word[:_LONGEST_WORD], pos=tag)[0]
    return str(lemma).lower() + word[_LONGEST_WORD:]


@lru_cache(1)
def _tagger(model: str) -> Any:
    from HanTa.HanoverTagger import HanoverTagger

    # Given a bare name, HanTa would unpickle a file of that name in the working directory.
    return HanoverTagger(str(files("HanTa") / model))
