import numpy as np
import pandas as pd
import pytest

from entrain_core.style.evaluation import (
    HIT_COLUMNS,
    CandidateSets,
    hits,
    recall_table,
)


def test_false_candidates_are_never_the_true_utterance():
    contexts = np.arange(-1, 14)[:, None]
    candidates = CandidateSets.draw(contexts, 100, 0).candidates
    assert candidates[:, 0].tolist() == list(range(1, 15))
    assert (candidates[:, 1:] != candidates[:, :1]).all()


def test_ties_count_as_their_chance():
    third = [0.5, 0.9, 0.8, *[0.1] * 7]
    np.testing.assert_allclose(hits(np.array([third, [0.3] * 10])), [[0, 0, 1], [0.1, 0.2, 0.5]])


def test_intervals_are_wilsons_until_teams_differ():
    found = pd.DataFrame(np.repeat([[1.0] * 3, [0.0] * 3], 50, axis=0), columns=HIT_COLUMNS)
    alone = recall_table(found.assign(team="x")).iloc[0]
    assert alone[["recall", "ci_low", "ci_high"]].tolist() == pytest.approx(
        [50, 40.38, 59.62], abs=0.01
    )
    # Ten teams, five always right and five never: 50 ± t(9) * 52.7 / sqrt(10).
    in_teams = recall_table(found.assign(team=np.arange(100) // 10))
    assert in_teams["ci_high"][0] == pytest.approx(87.7, abs=0.01)
