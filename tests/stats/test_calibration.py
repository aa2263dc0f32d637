"""The calibration benchmark in small: seeded, with bounds that allow for the few runs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import families, nulls, power
from benchmarks.calibration.simulation import re_paired
from entrain_core.bundle import bundled
from entrain_core.corpus.build import build_corpus
from entrain_core.stats.variables import Scores
from tests.builders import random_corpus

FAMILIES = ["lexical", "labels", "intonation", "acoustic"]


@pytest.fixture(scope="module")
def corpus():
    utterances = pd.read_csv(bundled("assets", "teams", "utterances.csv"))
    return families.with_speech_rate(build_corpus(utterances))


@pytest.fixture(scope="module")
def measures():
    """Skewed scores, half of whose variance a team's four conversations share."""
    rng, teams = np.random.default_rng(0), np.repeat(np.arange(12), 4)
    values = pd.DataFrame(
        rng.gamma(3, size=(48, 8)) + rng.gamma(3, size=(12, 8))[teams]
    ).add_prefix("m")
    names = pd.DataFrame(
        {"family": "f", "measure": "m", "feature": "x", "note": ""}, values.columns
    )
    return Scores(names, values, 0 * values), teams


def rate(p):
    return (p < 0.05).sum().sum() / p.count().sum()


def test_each_side_of_a_repaired_dialogue_is_one_real_speaker(corpus):
    tagged = corpus.utterances.assign(
        who=corpus.utterances.conversation + corpus.utterances.speaker
    )
    utterances = re_paired(build_corpus(tagged), 20, 10, np.random.default_rng(0))
    assert (utterances.groupby(["conversation", "speaker"]).who.nunique() == 1).all()
    changes = utterances.speaker != utterances.groupby("conversation").speaker.shift()
    assert (changes.groupby(utterances.conversation).sum() == 20).all()


def test_repaired_speakers_do_not_entrain(corpus):
    assert 0.02 < rate(nulls.re_paired_speakers(corpus, FAMILIES, 25)) < 0.085


@pytest.mark.slow
def test_drifting_together_is_not_turn_by_turn_entrainment(corpus):
    p = nulls.re_paired_speakers(corpus, ["lexical", "intonation", "acoustic"], 20, drifting=True)
    assert rate(p.filter(regex="^(?!convergence_)")) < 0.1


@pytest.mark.slow
def test_drifting_together_is_not_convergence(corpus):
    # The sample's speakers differ in how they drift. Dealt out at random, they don't.
    utterances = corpus.utterances
    dealt = utterances[["text", "spoken"]].sample(frac=1, random_state=0).set_axis(utterances.index)
    alike = replace(corpus, utterances=utterances.assign(**dealt))
    p = nulls.re_paired_speakers(alike, ["lexical"], 30, drifting=True)
    assert rate(p.filter(like="convergence_slope")) < 0.12


@pytest.mark.slow
def test_turn_length_is_no_effect_of_a_condition():
    corpus = random_corpus(teams=20, utterances=200)
    default, raw = nulls.turn_length_conditions(corpus, ["lexical", "labels"], 20)
    assert rate(default) < 0.085
    assert rate(raw[["turn_alignment:unigrams"]]) > 0.3


@pytest.mark.parametrize("design", [{}, {"share": 0.3}, {"paired": 1.0}, {"paired": 0.5}])
def test_random_conditions(measures, design):
    assert 0.025 < rate(nulls.random_conditions(*measures, 150, permutations=199, **design)) < 0.07


def test_random_outcomes(measures):
    default, classical = nulls.random_outcomes(*measures, 150)
    assert 0.02 < rate(default) < 0.07  # With 12 teams, two tests must both reject.
    assert rate(classical) > 0.09


def test_stepwise_selection(measures):
    scores, teams = measures
    default, classical = nulls.stepwise_selection(scores.value, teams, 400)
    assert 0.03 < rate(default) < 0.07
    assert rate(classical) > 0.25


def test_planted_echoes_are_found(corpus):
    excess = power.planted(corpus, 0.2, 32)["turn_alignment:unigrams"]
    assert excess.mean() > 5 * excess.sem()
