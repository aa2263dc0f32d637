"""Acoustic features against entrainment-metrics' Praat extractor, on the same units.

python -m benchmarks.acoustic PYTHON    where PYTHON is a Python 3.10 with entrainment-metrics
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import soundfile

from benchmarks import SHARED
from benchmarks.peers import run_peer
from entrain_core import read_corpus
from entrain_core.corpus.model import Corpus
from entrain_core.measures.acoustic.analysis import acoustic_tables, measured_units
from entrain_core.measures.acoustic.data import AcousticData
from entrain_core.measures.acoustic.features import speech_pieces
from entrain_core.measures.options import AcousticOptions

PEERS_NAMES = {
    "pitch_mean": "F0_MEAN",
    "pitch_max": "F0_MAX",
    "intensity_mean": "ENG_MEAN",
    "intensity_max": "ENG_MAX",
}


def both_ways(dialogue: Corpus, python: str, folder: Path) -> tuple[pd.DataFrame, float, float]:
    """Our features beside the peer's, and the CPU seconds that each took."""
    pieces = speech_pieces(dialogue, AcousticOptions().pause)
    began = time.process_time()
    units = measured_units(dialogue, pieces, AcousticOptions())
    seconds = time.process_time() - began

    # The peer reads one channel per file. Splitting them is not counted against it.
    for row in dialogue.recordings.itertuples():
        samples, rate = soundfile.read(row.path, always_2d=True)
        soundfile.write(folder / f"{row.speaker}.wav", samples[:, row.channel], rate)
    files = [folder / f"{speaker}.wav" for speaker in units["speaker"]]
    units[["speaker", "start", "end"]].assign(file=files).to_csv(folder / "units.csv")
    theirs = run_peer(python, "entrainment_metrics_features", folder / "units.csv")
    return units.join(pd.DataFrame(theirs["features"])), seconds, theirs["seconds"]


def main(python: str) -> None:
    import parselmouth  # noqa: F401  Neither side's imports are timed.
    import scipy.signal  # noqa: F401

    with tempfile.TemporaryDirectory() as scratch:
        calls = Path(scratch) / "calls"
        subprocess.run([sys.executable, SHARED / "tools/long_corpus.py", calls, "5"], check=True)
        corpus = read_corpus(calls)
        found = [both_ways(part, python, Path(scratch)) for _, part in corpus.by_conversation()]
        units = measured_units(corpus, speech_pieces(corpus, 0.05), AcousticOptions())
    tables, ours, theirs = zip(*found, strict=True)
    table, count = pd.concat(tables), len(tables)
    print(f"{count} dialogues of 6.5 minutes, {len(table)} units. CPU seconds per dialogue:")
    print(f"  Entrain {sum(ours) / count:.2f}, entrainment-metrics {sum(theirs) / count:.2f}")
    print(f"  {sum(theirs) / sum(ours):.1f} times as fast")
    began = time.process_time()
    acoustic_tables(AcousticData(corpus, units=units))
    print(f"  all measures with chance levels: {(time.process_time() - began) / count:.2f} more")
    for name, peers_name in PEERS_NAMES.items():
        gap = (table[name] - table[peers_name]).abs()
        rho = table[name].corr(table[peers_name], method="spearman")
        print(f"{name}, {peers_name}: median gap {gap.median():.2f}, rank correlation {rho:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 2 else sys.exit(__doc__)
