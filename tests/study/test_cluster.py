"""A real Dask scheduler and two worker processes, all on loopback."""

import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from entrain_core import InputError, analyze, read_corpus
from entrain_core.workers import Workers, _call_in_version
from tests.study.recorded import FAMILIES, exported, template

distributed = pytest.importorskip("distributed")

WORKER = """
import asyncio, sys
from distributed import Worker

async def work():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    async with Worker(sys.argv[1], nthreads=1, **local) as worker:
        await worker.finished()

asyncio.run(work())
"""


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path_factory, tmp_path):
    source, local = template(tmp_path_factory.getbasetemp())
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **options) as cluster, ExitStack() as stack:
        address, workers, at_the_kill = cluster.scheduler_address, [], []
        for _ in range(2):
            workers.append(
                stack.enter_context(subprocess.Popen([sys.executable, "-c", WORKER, address]))
            )
            stack.callback(workers[-1].kill)
        cluster.wait_for_workers(2, timeout=180)

        def kill_one(message, fraction):
            if message.startswith("Tracking F0") and fraction > 0 and not at_the_kill:
                at_the_kill.append(fraction)
                workers[0].kill()

        settings = {"only": FAMILIES, "condition": "game", "progress": kill_one}
        analyze(read_corpus(source), tmp_path, scheduler=address, **settings)
        assert at_the_kill and len(cluster.scheduler.workers) == 1
        assert "call_in_version" in cluster.scheduler.task_prefixes
    assert exported(tmp_path) == exported(local)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr("entrain_core.workers._CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            list(Workers(scheduler=address).map(abs, [(1,)]))


def test_a_worker_with_other_code_computes_nothing():
    with pytest.raises(InputError, match="another version"):
        _call_in_version((abs, 0, (-1,)), version="of last year")
