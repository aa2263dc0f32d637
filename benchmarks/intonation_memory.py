"""Peak memory of the intonation family on one 48 kHz stereo file of 5 minutes, and of 3 hours.

Run ``python -m benchmarks.intonation_memory``. It needs 2.2 GB of disk.
"""

import tempfile
from pathlib import Path

import numpy as np
import soundfile
from praatio import textgrid
from scipy.signal import resample_poly

from benchmarks.copasul_peer import write_calls
from benchmarks.scale import measured, write_metadata

_MINUTES = 5


def write_repeated(calls: Path, folder: Path, times: int) -> Path:
    """One call at 48 kHz, played ``times`` times over."""
    folder.mkdir()
    samples = resample_poly(soundfile.read(calls / "call000.wav", dtype="float32")[0], 3, 1)
    with soundfile.SoundFile(folder / "long.wav", "w", 48_000, 2, "PCM_16") as file:
        for _ in range(times):
            file.write(np.clip(samples, -1, 1))
    grid, length = textgrid.Textgrid(), 60 * _MINUTES
    for tier in textgrid.openTextgrid(str(calls / "call000.TextGrid"), False).tiers:
        entries = [
            (start + n * length, end + n * length, label)
            for n in range(times)
            for start, end, label in tier.entries
        ]
        grid.addTier(textgrid.IntervalTier(tier.name, entries, 0, times * length))
    grid.save(str(folder / "long.TextGrid"), "long_textgrid", includeBlankSpaces=True)
    return folder


def main(scratch: Path) -> None:
    calls = write_calls(scratch / "calls", 1, _MINUTES)
    for times in (1, 180 // _MINUTES):
        source = write_repeated(calls, scratch / f"source{times}", times)
        write_metadata(source, ["long"])
        _, peak = measured(source, Path(f"{source}-study"), ["--only", "intonation", "--jobs", "1"])
        size = (source / "long.wav").stat().st_size / 1e6
        print(f"{times * _MINUTES} minutes, {size:,.0f} MB of sound: peak {peak:.0f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
