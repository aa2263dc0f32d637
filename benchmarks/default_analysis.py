"""Time of a default analysis, through the command and through the dashboard's job.

usage: python -m benchmarks.default_analysis [CORPUS ...] [--other CHECKOUT] [--first] [--crowd]

    CORPUS     a folder, or a name in ../shared/corpora; by default Map Task, AMI and cabnc
    --other    also time the command of another checkout, such as that of an earlier release
    --first    also time reading and analysis as the Corpus page runs them, until the first findings
               are stored and until the end
    --crowd    in place of the corpora: 20,000 synthetic utterances as one chat of 2,000 speakers,
               and as 1,000 dyads
"""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks import CORPORA
from benchmarks.scale import measured, write_talk
from entrain_core.measures.families import STATISTICS
from entrain_core.study import jobs
from entrain_core.study.folder import Study
from entrain_core.study.ingest import PendingImport


def through_the_job(source: Path, out: Path) -> tuple[float, float]:
    """Seconds until the first statistics, and until the job has ended."""
    began, first, study = time.perf_counter(), 0.0, Study.create(out)
    pending = PendingImport.on(study)
    pending.set_source(source, None)
    pending.store(pending.prepare())
    jobs.start(study, "analysis")
    while (status := jobs.status(study, "analysis")) and status.active:
        if not first and STATISTICS in study.index.results:
            first = time.perf_counter() - began
        time.sleep(0.1)
    if status is None or status.state != "done":
        raise SystemExit(f"The job ended as {status}")
    return first, time.perf_counter() - began


def time_corpus(source: Path, scratch: Path, other: Path | None, first: bool) -> None:
    seconds, memory = measured(source, scratch / "study")
    print(f"{source.name}: {seconds:.1f} s, {memory:,.0f} MiB", flush=True)
    if other:
        theirs, memory = measured(source, scratch / "other", code=other)
        print(f"  other: {theirs:.1f} s, {memory:,.0f} MiB; {theirs / seconds:.2f} times as long")
    if first:
        early, whole = through_the_job(source, scratch / "job")
        print(f"  job: first findings after {early:.1f} of {whole:.1f} s ({early / whole:.0%})")


def time_crowd(scratch: Path) -> None:
    dyads, chat = scratch / "dyads", scratch / "chat"
    dyads.mkdir()
    chat.mkdir()
    write_talk(dyads, 1000, 20, 2)
    table = pd.read_csv(dyads / "utterances.csv")
    table["speaker"] = table["conversation"] + " " + table["speaker"]
    table = table.sample(frac=1, random_state=0, ignore_index=True).assign(conversation="chat")
    table = table.assign(start=3.0 * table.index, end=3.0 * table.index + 2.5)
    table.to_csv(chat / "utterances.csv", index=False)
    apart, together = (measured(each, Path(f"{each}-study"))[0] for each in (dyads, chat))
    print(f"dyads {apart:.1f} s, one chat {together:.1f} s: {together / apart:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["maptask", "ami", "cabnc"])
    parser.add_argument("--other", type=Path)
    parser.add_argument("--first", action="store_true")
    parser.add_argument("--crowd", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.crowd:
            time_crowd(Path(scratch))
            return
        for number, name in enumerate(arguments.corpora):
            source = Path(name) if Path(name).exists() else CORPORA / name
            time_corpus(source, Path(scratch, str(number)), arguments.other, arguments.first)


if __name__ == "__main__":
    main()
