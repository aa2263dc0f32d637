"""Slow steps of an analysis: run on this computer's cores or on Dask, and cached in the study."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from entrain_core.digest import analysis_version, digest
from entrain_core.options import Progress, silent
from entrain_core.study import parquet
from entrain_core.tables import Tables
from entrain_core.workers import Workers, holding

# Two families that share a stage take turns at it, so that the second finds it cached.
_running: defaultdict[Path, Lock] = defaultdict(Lock)


@dataclass(frozen=True)
class StageRunner:
    """The :class:`entrain_core.tables.Mapper` of a study.

    A stage is a module-level function from its arguments alone to named tables. Its output is
    stored under a fingerprint of those arguments, so give it only what it reads. Tables lose their
    index on the way. An output that was damaged is computed again.
    """

    cache: Path
    workers: Workers
    progress: Progress = silent

    def __call__(
        self,
        message: str,
        stage: Callable[..., Tables],
        tasks: Sequence[tuple[Any, ...]],
        *,
        parallel: bool = True,
    ) -> Iterator[Tables]:
        keys = (digest(analysis_version(), stage.__module__, arguments) for arguments in tasks)
        folders = [self.cache / stage.__name__ / key for key in keys]
        workers = self.workers if parallel else Workers(1, self.workers.scheduler)
        with holding(_running[self.cache / stage.__name__]):
            due = [at for at, folder in enumerate(folders) if not parquet.is_whole(folder)]
            self.progress(message, 0)
            outputs = workers.map(stage, [tasks[position] for position in due])
            for done, (position, tables) in enumerate(outputs, start=1):
                parquet.write_tables(folders[due[position]], tables, durable=False)
                self.progress(message, done / len(due))
        return map(parquet.read_tables, folders)


def clear_cache(cache: Path) -> None:
    for stage in filter(Path.is_dir, cache.glob("*")):
        parquet.remove_tables(stage)
