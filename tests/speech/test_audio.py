import av
import numpy as np
import pytest
import soundfile

from entrain_core.errors import InputError
from entrain_core.speech.audio import SUFFIXES, Recording, info

RATE = 16_000
TIME = np.arange(3 * RATE) / RATE
# A rising tone on the left, so that a slice from the wrong place doesn't match.
SOUND = np.column_stack([0.4 * np.sin(2 * np.pi * (100 + 40 * TIME) * TIME), 0 * TIME])


def encode(path, codec):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, RATE, layout="stereo")
        frame = av.AudioFrame.from_ndarray(SOUND.T.astype("float32").copy(), "fltp", "stereo")
        frame.rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.opus", "a.sph", "a.m4a", "a.mkv"])
def test_a_slice_lies_on_the_conversations_clock(tmp_path, name):
    path = tmp_path / name
    if name in ("a.m4a", "a.mkv"):
        encode(path, "aac" if name == "a.m4a" else "flac")
    else:
        kind = {"a.opus": {"format": "OGG", "subtype": "OPUS"}, "a.sph": {"format": "NIST"}}
        soundfile.write(path, SOUND, RATE, **kind.get(name, {}))
    assert info(path).duration == pytest.approx(3, abs=0.1)
    with Recording(path, 0, offset=10) as recording:
        for start in (2, 0.5):
            expected = SOUND[int(start * RATE) :, 0][: RATE // 2]
            assert np.abs(recording.read(10 + start, 10.5 + start) - expected).mean() < 0.02
        assert recording.read(9, 9.5).tolist() == [0] * (RATE // 2)


def test_a_missing_or_unreadable_recording_is_named(tmp_path):
    with pytest.raises(InputError, match="missing"):
        info(tmp_path / "a.wav")
    (tmp_path / "a.wav").write_text("no sound")
    with pytest.raises(InputError, match=r"a\.wav: This file holds no sound"):
        info(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp3", "mp3"),
        ("a.aac", "aac"),
        ("a.mpg", "mp2"),
        ("a.wav", "GSM610"),
        ("a.ts", "aac"),
        ("a.m2ts", "aac"),
    ],
)
def test_lengths_are_measured_where_no_header_states_them(tmp_path, name, codec):
    """Loud noise and then silence mislead an estimate from the bit rate. A tone begins at 10 s."""
    time = np.arange(12 * RATE) / RATE
    sound = np.random.default_rng(0).normal(0, 0.2, len(time)) * (time < 2)
    sound += 0.3 * np.sin(2 * np.pi * 440 * time) * (time > 10)
    if codec == "GSM610":
        soundfile.write(tmp_path / name, sound[::2], RATE // 2, codec)
    else:
        with av.open(str(tmp_path / name), "w", options={"write_xing": "0"}) as container:
            stream = container.add_stream(codec, RATE, layout="mono")
            stream.codec_context.qscale = codec == "mp3"
            frame = av.AudioFrame.from_ndarray(sound[None].astype("float32"), "fltp", "mono")
            frame.rate, frame.pts = RATE, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
    with Recording(tmp_path / name) as recording:
        assert recording.path.suffix in SUFFIXES
        assert recording.info.duration == pytest.approx(12, abs=0.2)
        onset = np.argmax(np.abs(recording.read(9, 11)) > 0.1) / recording.rate
        assert onset == pytest.approx(1, abs=0.08)  # These codecs delay the sound.
