"""The whole cold ``entrain analyze --only intonation`` against CoPaSul, per hour of calls.

Run ``python -m benchmarks.intonation_speed [PEER_PYTHON]`` on an otherwise idle computer. Entrain
analyzes 10 calls (65 minutes) and 100 (11 hours, 2.5 GB of disk), and CoPaSul the 10.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.copasul_peer import peer_python, run, run_peer, write_calls


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def main(scratch: Path) -> None:
    python = peer_python(__doc__, scratch)
    few = write_calls(scratch / "calls10")
    peer = seconds(run_peer, python, few, scratch / "peer-output")
    print(f"CoPaSul, 10 calls: {peer:.1f} s", flush=True)
    for count, runs in ((10, 3), (100, 1)):
        calls = few if count == 10 else write_calls(scratch / f"calls{count}", count)
        command = sys.executable, "-m", "entrain_core", "analyze", calls, "--only", "intonation"
        ours = [seconds(run, *command, "--out", f"{calls}-study{n}") for n in range(runs)]
        ratio = peer * count / 10 / statistics.median(ours)
        times = ", ".join(f"{each:.1f} s" for each in ours)
        print(f"Entrain, {count} calls, each time a new study: {times}; {ratio:.1f} times the rate")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
