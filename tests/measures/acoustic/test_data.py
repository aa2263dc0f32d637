import numpy as np
import pytest
from pytest import approx

from entrain_core.measures.acoustic.data import speech_rates
from entrain_core.measures.acoustic.features import speech_pieces, unit_table
from tests.builders import corpus_of


@pytest.mark.parametrize(
    ("language", "text", "syllables"),
    [
        ("en", "The idea comes through, zorbling", 1 + 3 + 1 + 1 + 2),
        ("de", "Schöne Häuser", 4),
        ("ru", "привет мир", 3),
        ("en", "room 101", np.nan),
        ("ko", "안녕 하세요", np.nan),
        (None, "", np.nan),
    ],
)
def test_speech_rate(language, text, syllables):
    pieces = speech_pieces(corpus_of(("c", "A", 1, 3, text)), 0.05)
    assert speech_rates(pieces, unit_table(pieces), language) == approx(
        [syllables / 2], nan_ok=True
    )
