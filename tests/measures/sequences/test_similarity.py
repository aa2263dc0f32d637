import math

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

from entrain_core import sequence_similarity
from entrain_core.measures.options import AlignmentSettings
from entrain_core.measures.sequences.radius import information_radius
from entrain_core.measures.sequences.similarity import align
from entrain_core.measures.sequences.trigrams import trigram_models, trigram_scores


def aligned(x, y, **options):
    return sequence_similarity(x, y, **options)["local_alignment"]


def test_the_papers_example():
    assert sequence_similarity("efgab", "abcdefg") == pytest.approx(
        {
            "jaccard": 5 / 7,
            "cosine": 5 / math.sqrt(35),
            "overlap": 1,
            "levenshtein": 1 / 7,
            "local_alignment": 1,
        }
    )


def test_the_papers_matrix_and_tracebacks():
    found = align("efgab", "abcdefg", AlignmentSettings())
    expected = np.zeros((5, 7))
    expected[[0, 1, 2, 3, 4], [4, 5, 6, 0, 1]] = 1, 2, 3, 1, 2
    assert (found.scores == expected).all()
    assert [run.matches for run in found.runs] == [[(0, 4), (1, 5), (2, 6)], [(3, 0), (4, 1)]]


def test_sets_ignore_repeats_and_labels_may_be_anything():
    found = sequence_similarity(["H*", "H*", "L%"], np.array(["L%", "H*"]))
    assert (found["jaccard"], found["local_alignment"]) == (1, 0)


def test_what_is_undefined_is_missing():
    assert np.isnan(list(sequence_similarity("", "ab").values())).all()
    assert np.isnan(aligned("a", "ab"))
    assert aligned("a", "ab", shortest_run=1) == 1


def test_a_position_counts_once_and_equal_lengths_average_both_ways():
    assert aligned("abx", "ababab") == 2 / 3
    assert aligned("abab", "abxy") == aligned("abxy", "abab") == 0.75


def test_the_papers_options():
    assert aligned("efgab", "abcdefg", crossing=False) == 3 / 5
    assert aligned("abefg", "abcdefg", crossing=False) == 1
    assert aligned("abefg", "abcdefg", longest_only=True) == 3 / 5
    assert aligned("efgab", "abcdefg", shortest_run=3) == 3 / 5
    assert aligned("abc", "axbxc") == 0
    assert aligned("abc", "axbxc", gap_score=-0.5) == 1
    assert aligned("abc", "axbxc", gap_score=-0.6) == 0
    assert aligned("abc", "axbxc", gap_score=-1, match_score=2) == 1
    assert aligned("abcd", "abxdy", mismatch_score=-0.5) == 3 / 4


def test_the_shortcut_equals_the_matrix_and_options_only_take_away():
    rng = np.random.default_rng(0)
    for _ in range(300):
        x, y = rng.integers(3, size=rng.integers(3, 9)), rng.integers(3, size=rng.integers(9, 14))
        t = int(rng.integers(1, 4))
        free = aligned(x, y, shortest_run=t)
        assert free == align(x, y, AlignmentSettings(shortest_run=t)).share()
        ordered = align(x, y, AlignmentSettings(shortest_run=t, crossing=False))
        cells = sorted(cell for run in ordered.runs for cell in run.matches)
        assert (np.diff(np.reshape(cells, (-1, 2)), axis=0) > 0).all()
        assert aligned(x, y, shortest_run=t, longest_only=True) <= ordered.share() <= free


def test_the_information_radius_is_scipys_squared():
    p, q = np.array([0.5, 0.5, 0]), np.array([0.1, 0.2, 0.7])
    assert information_radius(p, q) == pytest.approx(jensenshannon(p, q, base=2) ** 2)


def test_perplexity_and_divergence_by_hand():
    # After 0 0 0: P(0) = (3 + 1/2) / 4, P(0 | 0) = (2 + 7/8) / 3, P(0 | 0 0) = (1 + 23/24) / 2.
    perplexity, divergence = -trigram_scores(*trigram_models([np.full(3, 0), np.full(3, 1)], 2))[
        :, 0
    ]
    assert perplexity == pytest.approx([48 / 47, 8])
    expected = 47 / 48 * math.log2(47 / 48 * 8) + 1 / 48 * math.log2(1 / 48 * 8 / 7)
    assert divergence == pytest.approx([0, expected])
