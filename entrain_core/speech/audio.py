"""Reading recordings in slices (soundfile, or FFmpeg for m4a and video), and their frame levels."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view

from entrain_core.errors import InputError

_SOUNDFILE_SUFFIXES = ".wav .flac .mp3 .opus .ogg .oga .sph .nist .aif .aiff .aifc .au .caf .w64"
_FFMPEG_SUFFIXES = ".m4a .aac .wma .mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .wmv .3gp"
_MPEG_TS_SUFFIXES = ".ts .mts .m2ts"
SUFFIXES = frozenset(f"{_SOUNDFILE_SUFFIXES} {_FFMPEG_SUFFIXES} {_MPEG_TS_SUFFIXES}".split())

# FFmpeg detects formats by content, and would follow a playlist to other files or hosts.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,asf,aac,mp3,ogg,wav,flac,nistsphere,aiff,caf,au,w64"
# FFmpeg estimates the length of these from the bit rate. Recordings made in a browser state none.
_ESTIMATED_LENGTHS = ("mp3", "aac", "mpeg", "mpegts")
# After a seek, a lossy decoder needs this much pre-roll before its output is exact.
_PREROLL_SECONDS = 0.5

STEP = 0.01
SILENCE_DB = -100.0
_WINDOW_SECONDS = 0.02
_BAND_HZ = (100, 8000)


@dataclass(frozen=True)
class AudioInfo:
    """A file's sample rate in Hz, its number of channels and its length in seconds."""

    rate: int
    channels: int
    duration: float


class Recording:
    """One speaker's sound on the conversation's clock, from a row of ``corpus.recordings``.

    ``channel`` counts from 0, and -1 is the mean of all. ``offset`` is the time at which the file
    starts. Use it in a ``with`` block, which keeps the file open across slices.
    """

    def __init__(self, path: str | PathLike[str], channel: int = 0, offset: float = 0) -> None:
        self.path, self.channel, self.offset = Path(path), channel, offset
        if not self.path.is_file():
            raise InputError(
                "This recording is missing",
                "Put it back, or name its new folder on the Corpus page or with `entrain relink`.",
                path,
            )
        with self._decoding():
            self._file = _open(self.path)
        self.rate: int = self._file.samplerate
        self.info = AudioInfo(self.rate, self._file.channels, self._file.frames / self.rate)
        self.end = offset + self.info.duration
        if channel >= self.info.channels:
            self.close()
            raise InputError(
                f"This recording has no channel {channel + 1}", "Import the files again.", path
            )

    @classmethod
    def of(cls, row: Any) -> Self:
        """From anything with the attributes ``path``, ``channel`` and ``offset``."""
        return cls(row.path, int(row.channel), float(row.offset))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def read(self, start: float, end: float) -> np.ndarray:
        """Mono float32 samples from ``start`` to ``end`` seconds, silent outside the file."""
        samples = self.read_channels(start, end)
        if self.channel < 0:
            return samples.mean(axis=1)
        return np.ascontiguousarray(samples[:, self.channel])

    def read_channels(self, start: float, end: float) -> np.ndarray:
        """Like :meth:`read`, with a column for each of the file's channels."""
        first, last = (round((time - self.offset) * self.rate) for time in (start, end))
        samples = np.zeros((max(last - first, 0), self.info.channels), dtype=np.float32)
        low, high = max(first, 0), min(last, self._file.frames)
        if low < high:
            with self._decoding():
                self._fill(samples[low - first : high - first], low)
        return samples

    def _fill(self, samples: np.ndarray, first: int) -> None:
        if isinstance(self._file, _Container):
            self._file.fill(samples, first)
            return
        if self._file.format == "MP3":
            preroll = min(first, round(_PREROLL_SECONDS * self.rate))
            self._file.seek(first - preroll)
            decoded = self._file.read(preroll + len(samples), "float32", always_2d=True)[preroll:]
            samples[: len(decoded)] = decoded
            return
        self._file.seek(first)
        self._file.read(out=samples)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # FFmpeg's errors have no base class short of importing it.
            raise InputError(
                "This file holds no sound that can be read",
                "Save it again as WAV or FLAC.",
                self.path,
            ) from error


def _open(path: Path) -> "soundfile.SoundFile | _Container":
    """With soundfile, unless it can't read the file, seek in it (GSM) or know its length."""
    try:
        file = soundfile.SoundFile(path)
    except soundfile.SoundFileError:
        return _Container(path)
    if file.seekable() and (file.format != "MP3" or _states_length(path)):
        return file
    file.close()
    return _Container(path)


def _states_length(path: Path) -> bool:
    """Whether an MP3 begins with a Xing or Info frame. Without one, its length is an estimate."""
    with path.open("rb") as file:
        tag = file.read(10)
        size = sum(byte << 7 * (3 - n) for n, byte in enumerate(tag[6:]))  # Of an ID3v2 tag.
        file.seek(10 + size if tag.startswith(b"ID3") else 0)
        return re.search(b"Xing|Info", file.read(64)) is not None


class _Container:
    """The first sound track of a file, through FFmpeg."""

    def __init__(self, path: Path) -> None:
        import av

        self._container = _open_container(path)
        stream = self._stream = self._container.streams.audio[0]
        self.samplerate, self.channels = stream.rate, stream.channels
        self._origin = (self._container.start_time or 0) / av.time_base
        seconds = (self._container.duration or 0) / av.time_base
        if not seconds or self._container.format.name in _ESTIMATED_LENGTHS:
            status = path.stat()
            seconds = _last_packet_end(path, status.st_size, status.st_mtime_ns) - self._origin
        self.frames = round(seconds * self.samplerate)
        if not (self.samplerate and self.channels):
            raise ValueError("no sample rate or no channels")

    def fill(self, samples: np.ndarray, first: int) -> None:
        import av

        try:
            self._fill_from(first / self.samplerate - _PREROLL_SECONDS, samples, first)
        except av.InvalidDataError:  # In an MPEG stream, data can pass for the start of a frame.
            self._fill_from(0, samples, first)

    def _fill_from(self, seconds: float, samples: np.ndarray, first: int) -> None:
        import av

        stream, seconds = self._stream, max(seconds, 0) + self._origin
        self._container.seek(int(seconds / (stream.time_base or 1)), stream=stream)
        resampler = av.AudioResampler("fltp", stream.layout, self.samplerate)
        position = None
        for frame in self._frames():
            stamped = round(((frame.time or 0) - self._origin) * self.samplerate) - first
            # Time stamps are rounded, often to milliseconds: use them only across a gap of 20 ms.
            if position is None or abs(stamped - position) > self.samplerate // 50:
                position = stamped
            if position >= len(samples):
                break
            for piece in resampler.resample(frame):
                decoded = piece.to_ndarray().T
                low, high = max(position, 0), min(position + len(decoded), len(samples))
                if low < high:
                    samples[low:high] = decoded[low - position : high - position]
                position += len(decoded)

    def _frames(self) -> Iterator[Any]:
        """The decoded frames from here on. In an MPEG stream, a seek ends in the middle of one."""
        import av

        for number, packet in enumerate(self._container.demux(self._stream)):
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                if number > 1:
                    raise

    def close(self) -> None:
        self._container.close()


def _open_container(path: Path) -> Any:
    import av

    allowed = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
    return av.open(f"file:{path.resolve()}", options=allowed, metadata_errors="ignore")


@lru_cache(1024)
def _last_packet_end(path: Path, size: int, modified: int) -> float:
    """The end of the sound in seconds, found by reading the whole file without decoding it."""
    with _open_container(path) as container:
        packets = container.demux(container.streams.audio[0])
        ends = ((p.pts + (p.duration or 0)) * p.time_base for p in packets if p.pts is not None)
        return float(max(ends, default=0))


def info(path: str | PathLike[str]) -> AudioInfo:
    """What a sound file holds, without reading its samples."""
    with Recording(path) as recording:
        return recording.info


def shares_channel(other: Any, source: Any) -> bool:
    """For two rows of ``corpus.recordings``: whether another speaker is in this one's sound."""
    same_sound = other.path == source.path and source.channel in (other.channel, -1)
    return bool(same_sound and other.speaker != source.speaker)


def read_resampled(recording: Recording, start: float, seconds: float, rate: int) -> np.ndarray:
    """Exactly ``seconds`` of a recording at another sample rate."""
    from scipy.signal import resample_poly

    samples = np.nan_to_num(recording.read(start, start + seconds + 0.01))
    return resample_poly(samples, rate, recording.rate)[: round(seconds * rate)]


def wav_bytes(samples: np.ndarray, rate: int) -> bytes:
    """A 16-bit WAV file for a player, at the level that the samples have."""
    buffer = io.BytesIO()
    soundfile.write(buffer, np.clip(samples, -1, 1), rate, format="WAV", subtype="PCM_16")
    return buffer.getvalue()


def levels(samples: np.ndarray, rate: int) -> np.ndarray:
    """The level in dB re full scale, without hum and rumble. Frame i is i to i + 1 ``STEP``."""
    size = round(_WINDOW_SECONDS * rate)
    window = np.hanning(size).astype(np.float32)
    frames = framed(samples, rate, size, np.arange(round(len(samples) / rate / STEP)))
    spectrum = np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window)
    low, high = (round(hertz * size / rate) for hertz in _BAND_HZ)
    band = spectrum[:, low + 1 : high]
    power = (band.real**2 + band.imag**2).sum(axis=1) * 2 / (size * (window**2).sum())
    return 10 * np.log10(np.maximum(power, 10 ** (SILENCE_DB / 10)))


def framed(samples: np.ndarray, rate: int, size: int, frames: np.ndarray) -> np.ndarray:
    """A row of ``size`` samples around the middle of each of the given frames."""
    padded = np.pad(samples, (size // 2, size + round(STEP * rate)))
    return sliding_window_view(padded, size)[np.round((frames + 0.5) * STEP * rate).astype(int)]


def runs(mask: np.ndarray) -> np.ndarray:
    """The start and stop index of each run of True, a row per run."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
