import numpy as np
import pytest
import soundfile

from entrain_core.bundle import bundled
from entrain_core.corpus.words import words_of
from entrain_core.errors import InputError
from entrain_core.speech.audio import Recording
from entrain_core.speech.transcription import Whisper, stretches, whisper_name
from tests.builders import corpus_of


def test_a_stretch_ends_at_a_long_pause_a_reply_or_the_longest_that_whisper_hears():
    spans = [
        ("A", 0, 2),
        ("B", 1, 1.5),  # A backchannel while A speaks.
        ("A", 2.5, 4),
        ("B", 4.1, 4.4),  # A reply in A's pause.
        ("A", 4.6, 6),
        ("A", 7.5, 30),
        ("A", 30.5, 40),
    ]
    units = corpus_of(*(("call", *span, "") for span in spans)).utterances
    assert stretches(units).tolist() == [0, 1, 0, 3, 4, 5, 6]


@pytest.mark.slow
def test_whisper_hears_the_demo_and_no_words_in_noise(tmp_path, model_folder):
    from entrain_core import read_corpus

    whisper = Whisper(model_folder(whisper_name("tiny")))
    said = read_corpus(bundled("assets", "demo", "pair01-cooperative.TextGrid")).utterances
    said = said[said["speaker"] == "A"]
    longest = said.loc[(said["end"] - said["start"]).idxmax()]
    with Recording(bundled("assets", "demo", "pair01-cooperative_A.opus")) as recording:
        stretch = recording, longest["start"], longest["end"]
        assert whisper.language(None, [stretch]) == "en"
        heard = words_of(whisper.transcribe(stretch, "en"))
    assert np.isin(words_of(longest["spoken"]), heard).mean() > 0.6

    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.01, 8000), 16_000)
    with Recording(tmp_path / "a.wav") as recording:
        assert whisper.transcribe((recording, 0, 0.5), "en") == ""
    assert whisper.language("German", []) == whisper.language("de-AT", []) == "de"
    with pytest.raises(InputError, match="no language 'xx'"):
        whisper.language("xx", [])
