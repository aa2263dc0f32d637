import numpy as np
import pandas as pd
import pytest

from entrain_core.style.profiles import comovement, entry_users, relative_use


def profiles_of(**weights):
    return pd.DataFrame(
        {"conversation": "x", "speaker": speaker, "interval": interval, "entry": 1}
        | {"weight": weight, "n": 1}
        for speaker, own in weights.items()
        for interval, weight in enumerate(own, 1)
        if weight is not None
    )


def test_partners_are_correlated_over_the_intervals_in_which_both_speak():
    # A's deviations are -3, -1, 1, 3 and B's -3, 1, -1, 3, so r = 16 / 20. C speaks too seldom.
    found = comovement(profiles_of(A=[1, 3, 5, 7, 99], B=[1, 5, 3, 7, None], C=[1, 2, 3]))
    assert found.to_numpy().tolist() == [["x", "A", "B", pytest.approx(0.8), 4]]


def test_a_speaker_who_never_changes_has_no_correlation():
    assert comovement(profiles_of(A=[1, 2, 3, 4], B=[2, 2, 2, 2])).empty


def test_use_is_relative_to_the_mean_over_utterances():
    profiles = profiles_of(A=[0.5], B=[0.1]).assign(n=[1, 3])  # The mean is 0.2.
    assert relative_use(profiles, ["speaker"])["ratio"].tolist() == pytest.approx([2.5, 0.5])


def test_a_profile_takes_one_of_two_entries_that_go_together():
    one, other = np.random.default_rng(0).random((2, 200))
    talk = pd.DataFrame({"utterance": range(200), "spoken": "a b c"})
    users = entry_users(np.c_[one, 3 * one, other / 2], talk).drop_duplicates("entry")
    assert users[["entry", "in_profile"]].to_numpy().tolist() == [[2, True], [3, True], [1, False]]
    assert users["utterance"].tolist() == [one.argmax(), other.argmax(), one.argmax()]


def test_in_a_crowd_only_those_who_say_most_are_paired(monkeypatch):
    monkeypatch.setattr("entrain_core.style.profiles.MOST_SPEAKERS", 2)
    found = comovement(profiles_of(A=[1, 2, 3, 4], B=[1, 5, 3, 7, 1], C=[1, 2, 3, 5, 1]))
    assert found[["speaker", "partner"]].to_numpy().tolist() == [["B", "C"]]
