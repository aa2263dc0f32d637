"""How far a transcriber's habits move the score g, and how far g rewards echo.

usage: python -m benchmarks.style_transcription [CORPUS ...] [--model DIR] [--cases N]

Each habit is applied to the whole corpus. The table gives r of g with the text as published, and
the change in mean g. Where utterances are cut differently, r is over each speaker's mean g in each
conversation.
"""

import argparse
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks import CORPORA
from entrain_core import load_model, read_corpus
from entrain_core.style.contexts import context_rows, spoken_utterances
from entrain_core.style.model import StyleModel

_FILLER = r"(?i)\b(?:uh|um|erm?|ehm|uhm)\b(?!-)"
_EXPANSIONS = {"can't": "can not", "won't": "will not", "n't": " not", "'re": " are", "'m": " am"}
_EXPANSIONS |= {"'ve": " have", "'ll": " will", "it's": "it is", "that's": "that is"}
_CONTRACTION = re.compile("|".join(_EXPANSIONS), re.IGNORECASE)

HABITS: dict[str, Callable[[str], str]] = {
    "capitals": str.upper,
    "no full stops or commas": lambda text: re.sub(r"[.,](?!\d)", "", text),
    "hyphens as spaces": lambda text: text.replace("-", " "),
    "fillers respelled": lambda text: re.sub(r"(?i)\bum\b(?!-)", "erm", text),
    "no apostrophes": lambda text: text.replace("'", ""),
    "contractions written out": lambda t: _CONTRACTION.sub(lambda m: _EXPANSIONS[m[0].lower()], t),
    "no question marks": lambda text: text.replace("?", " "),
    "fillers left out": lambda text: re.sub(_FILLER, "", text),
}


def scores(model: StyleModel, utterances: pd.DataFrame, masked: bool = False) -> pd.Series:
    contexts = context_rows(utterances, 10)
    rows = np.flatnonzero(contexts[:, 0] >= 0)
    adapted = model.adapt(utterances["spoken"])
    g = adapted.score_rows(utterances["spoken"].tolist(), contexts[rows], rows, masked=masked)
    return pd.Series(g, utterances.index[rows])


def transcription_effects(model: StyleModel, utterances: pd.DataFrame) -> pd.DataFrame:
    published, rows = scores(model, utterances), {}
    for name, habit in HABITS.items():
        changed = utterances.assign(spoken=utterances["spoken"].map(habit))
        g = scores(model, changed[changed["spoken"].str.contains(r"\w")])
        rows[name] = g.corr(published), g.mean() - published.mean()

    sides = ["conversation", "speaker"]
    opens = (utterances[sides] != utterances[sides].shift()).any(axis=1)
    joined = {"conversation": "first", "speaker": "first", "spoken": " ".join}
    turns = utterances.groupby(opens.cumsum()).agg(joined)
    one, other = (
        table.assign(g=g).groupby(sides)["g"].mean()
        for table, g in ((utterances, published), (turns, scores(model, turns)))
    )
    rows["whole turns as utterances"] = other.corr(one), other.mean() - one.mean()
    return pd.DataFrame(rows, ["r", "change"]).T


def echo_effects(model: StyleModel, utterances: pd.DataFrame) -> pd.DataFrame:
    """The mean g after prompts of five words or more, for three kinds of response."""
    rng, texts, contexts = (
        np.random.default_rng(0),
        utterances["spoken"].tolist(),
        context_rows(utterances, 5),
    )
    rows = [row for row in np.flatnonzero(contexts[:, 4] >= 0) if texts[row - 1].count(" ") > 3]
    responses = {
        "the prompt repeated": [texts[row - 1] for row in rows],
        "its words scrambled": [" ".join(rng.permutation(texts[row - 1].split())) for row in rows],
        "the true response": [texts[row] for row in rows],
    }
    adapted, before = model.adapt(texts), [texts[row - 5 : row] for row in rows]
    means = {
        name: [np.nanmean(adapted.score(before, each, masked=masked)) for masked in (False, True)]
        for name, each in responses.items()
    }
    return pd.DataFrame(means, ["g", "masked"]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["ami", "maptask"])
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--cases", type=int, default=8000, help="utterances per corpus")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    for name in arguments.corpora:
        corpus = read_corpus(CORPORA / name)
        utterances, conversations = spoken_utterances(corpus), corpus.conversations
        if "split" in conversations:
            utterances = utterances[
                utterances["conversation"].isin(
                    conversations.query("split == 'test'")["conversation"]
                )
            ]
        utterances = utterances.head(arguments.cases)
        print(name, transcription_effects(model, utterances).round(3), sep="\n")
        print(echo_effects(model, utterances).round(2))


if __name__ == "__main__":
    main()
