"""A model on talk that it never saw: recall, typography, dialogue acts and speakers.

usage: python -m benchmarks.style_unseen [CORPUS ...] [--model DIR]

It runs the data folder's style benchmark, on a corpus's test split if it has one.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import CORPORA, SHARED
from entrain_core import read_corpus
from entrain_core.style.contexts import spoken_utterances

# A tool's arguments, from a corpus's folder and whether it has a test split.
Options = Callable[[str, bool], list[str]]


def run_tool(tool: str, description: str | None, corpora: list[str], options: Options) -> None:
    """Run one of the data folder's benchmarks on each corpus, as the one table that it needs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", nargs="*", default=corpora)
    parser.add_argument("--model", help="default: the bundled model")
    arguments = parser.parse_args()
    model = ["--model", arguments.model] if arguments.model else []
    for name in arguments.corpora:
        with tempfile.TemporaryDirectory() as scratch:
            folder = CORPORA / name
            if not (folder / "utterances.csv").exists():
                table = spoken_utterances(read_corpus(folder))[["conversation", "person", "spoken"]]
                folder = Path(scratch)
                header = ["conversation", "speaker", "text"]
                table.to_csv(folder / "utterances.csv", header=header, index=False)
            print(name, end=" ", flush=True)
            given = options(str(folder), name in ("ami", "cabnc"))
            subprocess.run([sys.executable, SHARED / "tools" / tool, *given, *model], check=True)


if __name__ == "__main__":
    run_tool(
        "style_benchmark.py",
        __doc__,
        ["gap", "delidata", "maptask", "ami", "cabnc"],
        lambda folder, has_split: [folder, *["--split", "test"] * has_split],
    )
