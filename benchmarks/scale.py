"""Time and peak memory of `entrain analyze` at the usual size and at ten times that.

usage: python -m benchmarks.scale [CASE ...] [--share X] [--only FAMILY,...] [--jobs N]
                                  [--shared-expressions]

    audio          1.2 and 12 hours of synthetic stereo speech at 8 kHz, in 10-minute conversations
    utterances     110,000 and 1.1 million, in conversations of 800 with four speakers
    conversations  1,000 and 10,000, of 20 utterances and two speakers

Each run is the whole command on a new study, from reading the files to writing the CSVs. Memory is
that of all its processes together. --share shrinks both sizes.

Both sizes compute the same measures, which is checked: those of all families, style too, unless
--only names some. Shared expressions, which by default run only in a small corpus, are off at both
sizes, or with --shared-expressions on at both.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import pandas as pd
import psutil

from benchmarks.recorded_corpus import write_recorded
from entrain_core.corpus.function_words import FUNCTION_WORDS
from entrain_core.formats.delimited import write_csv
from entrain_core.study.folder import Study
from entrain_core.style.examples import example_utterances

DESIGN = ("--condition", "game", "--outcome", "score")
_DIFFERENT_RECORDINGS = 6
_UTTERANCES_IN_TEN_MINUTES = 274


def write_metadata(folder: Path, names: list[str]) -> None:
    rng = np.random.default_rng(0)
    games = np.resize(["easy", "hard"], len(names))
    about = {
        "conversation": names,
        "team": names,
        "game": games,
        "score": rng.normal(size=len(names)),
    }
    write_csv(pd.DataFrame(about), folder / "conversations.csv")


def write_audio(folder: Path, hours: float) -> None:
    """A few recordings recur under many names. Each name is analyzed on its own all the same."""
    originals, count = folder.parent / "originals", max(round(6 * hours), 1)
    if not originals.exists():
        write_recorded(originals, min(count, _DIFFERENT_RECORDINGS), _UTTERANCES_IN_TEN_MINUTES)
    grids = sorted(originals.glob("*.TextGrid"))
    names = [f"talk{number:03}" for number in range(count)]
    for number, name in enumerate(names):
        grid = grids[number % len(grids)]
        shutil.copyfile(grid, folder / f"{name}.TextGrid")
        os.link(grid.with_suffix(".wav"), folder / f"{name}.wav")
    write_metadata(folder, names)


def write_talk(folder: Path, conversations: int, length: int, speakers: int) -> None:
    """Utterances of 1 to 12 English words, drawn at random."""
    rng, count = np.random.default_rng(0), conversations * length
    words = " ".join(example_utterances()["text"]).lower().split()
    vocabulary = np.array(words + sorted(FUNCTION_WORDS), dtype=object)
    drawn, sizes = rng.choice(vocabulary, (count, 12)), rng.integers(1, 13, count)
    names = [f"talk{number:05}" for number in range(conversations)]
    starts = np.tile(3.0 * np.arange(length), conversations)
    # A step of at least 1 makes every utterance another speaker's than the one before.
    speaker = rng.integers(1, speakers, count).cumsum() % speakers
    utterances = {
        "conversation": np.repeat(names, length),
        "speaker": np.char.add("speaker ", speaker.astype(str)),
        "start": starts,
        "end": starts + 2.5,
        "text": [" ".join(row[:size]) for row, size in zip(drawn, sizes, strict=True)],
        "dialogue_act": rng.choice(["inform", "ask", "agree", "suggest"], count),
    }
    write_csv(pd.DataFrame(utterances), folder / "utterances.csv")
    write_metadata(folder, names)


# Each case's usual size, and how to write a corpus of a size.
CASES: dict[str, tuple[float, Callable[[Path, float], None]]] = {
    "audio": (7 / 6, write_audio),
    "utterances": (110_400, lambda folder, size: write_talk(folder, round(size / 800), 800, 4)),
    "conversations": (1_000, lambda folder, size: write_talk(folder, round(size), 20, 2)),
}


def measured(
    source: Path, out: Path, options: Sequence[str] = (), code: Path | None = None
) -> tuple[float, float]:
    """Seconds and peak MiB of `entrain analyze`; with ``code``, of that checkout's."""
    command = [sys.executable, "-Pm", "entrain_core", "analyze", source, "--out", out, *options]
    environment = os.environ | {"PYTHONPATH": str(code or Path(__file__).parents[1])}
    began, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=DEVNULL, stderr=DEVNULL, env=environment) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"The analysis ended with code {process.returncode}")
    return time.perf_counter() - began, peak / 2**20


def compare(case: str, share: float, options: list[str], expressions: str) -> None:
    """Print the figures of both sizes, and their ratios."""
    usual, write = CASES[case]
    runs, computed = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for times in (1, 10):
            size, source = usual * share * times, Path(scratch, f"times{times}")
            source.mkdir()
            write(source, size)
            study = Study.create(f"{source}-study")
            study.change_settings(lexical={"shared_expressions": expressions})
            seconds, memory = measured(source, study.path, [*DESIGN, *options])
            valued = study.measures.dropna(subset="value")
            names = set(zip(valued["measure"], valued["feature"], strict=True))
            print(
                f"{case} {size:,.1f}: {seconds:.1f} s, {memory:,.0f} MiB, "
                f"{len(names)} measures of {', '.join(study.families)}",
                flush=True,
            )
            runs.append((seconds, memory))
            computed.append(names)
    if differing := sorted(computed[0] ^ computed[1]):
        print(f"{case}: NOT LIKE FOR LIKE. Computed at one size only: {differing}")
    slower, larger = np.divide(runs[1], runs[0])
    print(f"{case}: {slower:.1f} times the time, {larger:.2f} times the memory", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--share", type=float, default=1)
    parser.add_argument("--only")
    parser.add_argument("--jobs")
    parser.add_argument("--shared-expressions", action="store_true")
    arguments = parser.parse_args()
    options = [f"--{name}={value}" for name in ("only", "jobs") if (value := vars(arguments)[name])]
    expressions = "always" if arguments.shared_expressions else "never"
    for case in arguments.cases:
        compare(case, arguments.share, options, expressions)


if __name__ == "__main__":
    main()
