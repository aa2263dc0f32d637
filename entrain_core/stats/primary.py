"""The few measures that findings rest on: one for each question, or those that the user names."""

import pandas as pd

from entrain_core.measures.registry import NO_TEST_AGAINST_CHANCE
from entrain_core.stats.variables import Scores, keys_of

PRIMARY, EXPLORATORY, REPLICATION = "primary", "exploratory", "replication"

# Each question takes the first of its measures that the corpus gives a chance level for.
QUESTIONS = {
    "Wording": ("turn_alignment:unigrams",),
    "Syntax": ("turn_alignment:pos_bigrams",),
    "Style": ("coordination:function_words", "style_matching:function_words"),
    "Pitch": ("turn_synchrony:pitch_mean",),
    "Contours": ("local_alignment:local_contour", "local_alignment:global_contour"),
    "Timing": ("turn_synchrony:latency",),
}


def primary_measures(scores: Scores, named: tuple[str, ...]) -> list[str]:
    """The "measure:feature" keys. Where no contours were measured, a tier of labels stands in."""
    if named:
        return [key for key in named if key in scores.names.index]
    measured = scores.names.index[scores.excess.notna().any()]
    tiers = sorted(key for key in measured if key.startswith("local_alignment:"))
    questions = QUESTIONS | {"Contours": (*QUESTIONS["Contours"], *tiers)}
    firsts = ([key for key in keys if key in measured][:1] for keys in questions.values())
    return [key for first in firsts for key in first]


def question_of(key: str) -> str:
    """The question that a measure answers by default; empty for most."""
    return next((question for question, keys in QUESTIONS.items() if key in keys), "")


def status_of(rows: pd.DataFrame, primary: list[str]) -> pd.Series:
    """Each row's status. Max, Min, absMax and absMin serve only to replicate their paper."""
    status = pd.Series(EXPLORATORY, rows.index, "str")
    status = status.mask(keys_of(rows).isin(primary), PRIMARY)
    return status.mask(rows["measure"].isin(NO_TEST_AGAINST_CHANCE), REPLICATION)
