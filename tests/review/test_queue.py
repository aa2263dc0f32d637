import numpy as np
import pandas as pd
import pytest

from entrain_core.review import queue


def test_the_queue_starts_with_the_doubtful():
    sound = {"level": "local", "octave_jumps": 0, "fit_error": 0.3, "share_voiced": 0.9}
    changes = {
        "none": {},
        "between two classes": {"class_margin": 0.05},
        "little voicing": {"share_voiced": 0.25},
        "poor fit": {"fit_error": 2.4},
        "octave jump": {"octave_jumps": 1},
    }
    items = pd.DataFrame([sound | {"class_margin": 0.7} | c for c in changes.values()], changes)
    assert list(queue.by_doubt(items).index) == list(changes)[::-1]
    flagged = queue.doubts(items).ge(1).stack()
    assert list(flagged[flagged].index) == [(name, name) for name in list(changes)[1:]]


def test_a_sample_is_even_and_the_same_wherever_it_is_drawn():
    items = pd.DataFrame({"conversation": "c", "speaker": "A", "level": "local"}, range(4000))
    items = items.assign(start=items.index * 0.5, utterance=items.index)
    drawn = queue.in_random_order(items, 0).index[:400]
    assert list(queue.in_random_order(items[::-1], 0).index[:400]) == list(drawn)
    assert np.histogram(drawn, 4, (0, 4000))[0] == pytest.approx([100] * 4, abs=30)
    assert len(drawn.intersection(queue.in_random_order(items, 1).index[:400])) < 70


def test_the_error_rate_has_wilsons_interval():
    # With no error, it ends at z^2 / (n + z^2) = 3.84 / 43.84.
    assert "(95% interval 0% to 9%)" in queue.ErrorRate(0, 40).sentence
