"""The slope's chance level for rates of words, where one speaker's are five times the other's."""

import numpy as np
import pytest

from entrain_core.measures.convergence.analysis import convergence_of
from entrain_core.measures.convergence.curves import (
    RATES_AS_RATIOS,
    RATES_IN_POINTS,
    UtteranceScores,
)
from entrain_core.measures.options import ConvergenceOptions
from entrain_core.measures.result import SpeakerIndex
from tests.builders import random_corpus

RATES = np.array([0.08, 0.08, 0.06, 0.13, 0.1, 0.06, 0.05, 0.03, 0.01])


@pytest.fixture(scope="module")
def corpus():
    return random_corpus(teams=75, utterances=120)


def slopes(corpus, *, drift=0.0, gain=0.0, closing=0.0, unsteady=0.0):
    """The unweighted and the weighted slope's value and excess over chance, by conversation."""
    utterances, rng = corpus.utterances, np.random.default_rng(0)
    time = (utterances["start"] / utterances["start"].max()).to_numpy()[:, None]
    own = np.where(utterances[["speaker"]] == "A", 1, 0.2)
    rates = RATES * (own + (0.6 - own) * closing * time) * (1 + drift * (0.5 - time))
    rates = rates + gain * RATES * time
    spread = 0.01 + unsteady * (1 - time) ** 2
    words = 1.0 + rng.poisson(8, (len(utterances), 1))
    counts = rng.poisson(words * rates * rng.gamma(1 / spread, spread, rates.shape))
    scored = UtteranceScores(counts.astype(float), words[:, 0], np.log2(words[:, 0]).astype(int))
    comparisons = {"points": RATES_IN_POINTS, "ratios": RATES_AS_RATIOS}
    rows = convergence_of(
        SpeakerIndex(corpus), scored, comparisons, ConvergenceOptions(shuffles=20)
    )
    rows = rows["measures"].query("measure == 'convergence_slope'")
    rows = rows.assign(excess=rows["value"] - rows["baseline"])
    return rows.groupby("feature")[["value", "excess"]]


def test_planted_convergence_is_neither_inflated_nor_lost(corpus):
    found = slopes(corpus, closing=0.8).mean()
    assert found.loc["points", "value"] > 2
    assert list(found["excess"]) == pytest.approx(list(found["value"]), rel=0.15)


@pytest.mark.parametrize("trap", [{}, {"drift": 1.0}, {"unsteady": 3.0}])
def test_speakers_who_keep_their_ratio_are_at_chance(corpus, trap):
    found = slopes(corpus, **trap)
    assert (found.mean()["excess"].abs() < 3 * found.sem()["excess"]).all()
    assert found.std().loc["points", "excess"] < 1.2 * found.std().loc["points", "value"]


def test_an_equal_gain_by_both_speakers_is_at_chance(corpus):
    found = slopes(corpus, gain=0.6)
    assert found.mean().loc["ratios", "value"] > 5 * found.sem().loc["ratios", "value"]
    assert (found.mean()["excess"].abs() < 3 * found.sem()["excess"]).all()


def test_more_shuffles_make_the_chance_level_depend_less_on_the_seed():
    corpus, rng = random_corpus(teams=10, utterances=60), np.random.default_rng(0)
    words = 1.0 + rng.poisson(8, len(corpus.utterances))
    counts = rng.poisson(words[:, None] * RATES).astype(float)
    scored = UtteranceScores(counts, words, np.zeros(len(words), int))

    def spread(shuffles):
        options, compared = ConvergenceOptions(shuffles=shuffles), {"points": RATES_IN_POINTS}
        runs = (
            convergence_of(SpeakerIndex(corpus, seed), scored, compared, options)
            for seed in range(4)
        )
        found = [run["measures"].query("measure == 'convergence_slope'") for run in runs]
        return np.var([rows["baseline"] for rows in found], axis=0).mean() ** 0.5

    assert spread(500) == pytest.approx(spread(20) / 5, rel=0.4)
