"""Running tasks on this computer's cores, or on a Dask cluster."""

import atexit
import gc
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar

from entrain_core.errors import InputError

Output = TypeVar("Output")
Task = tuple[Callable[..., Output], int, tuple[Any, ...]]
Outputs = Generator[tuple[int, Output], None, None]

# The most tasks to make of a job in which every task is sent the whole corpus's counts.
MAX_TASKS = 16
_CONNECT_SECONDS = 10
# A wait without a time limit can't be interrupted on Windows, nor by `_thread.interrupt_main`.
_JOIN_SECONDS = 0.1


@dataclass(frozen=True)
class Workers:
    """``jobs`` local processes (None: one per core), unless a ``scheduler`` address is given."""

    jobs: int | None = None
    scheduler: str | None = None

    def map(
        self, function: Callable[..., Output], tasks: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Output]]:
        """Yield each task's position and output, as they finish."""
        numbered = [(function, position, task) for position, task in enumerate(tasks)]
        if self.scheduler and tasks:
            return _awaited(_on_cluster(self.scheduler, numbered))
        if len(tasks) < 2 or self._is_serial():
            return map(_call, numbered)
        return _awaited(_on_cores(self.jobs, numbered))

    def interleave(self, calls: Sequence[Callable[[], None]]) -> None:
        """Make the calls with :func:`spread` on these workers, and keep the workers busy.

        Each call has a thread, but only one runs at a time: the next goes on while it waits for
        its tasks. So the calls need not be thread-safe. The first error ends them all.
        """
        token = _workers.set(self)
        try:
            if len(calls) > 1 and not self._is_serial():
                with suppress(ImportError):  # Else waiting threads would import it at one time.
                    import_module("distributed" if self.scheduler else "joblib")
                _Threads().run(calls)
            else:
                for call in calls:
                    call()
        finally:
            _workers.reset(token)

    def _is_serial(self) -> bool:
        if self.scheduler or self.jobs:
            return self.jobs == 1 and not self.scheduler
        from joblib import cpu_count

        return bool(cpu_count() == 1)


def spread(function: Callable[..., Output], tasks: Sequence[tuple[Any, ...]]) -> list[Output]:
    """The function's output for each task: from the workers of the running analysis, if any."""
    outputs = dict((_workers.get() or Workers(1)).map(function, tasks))
    return [outputs[position] for position in range(len(tasks))]


@dataclass
class _Threads:
    """Threads that run only while they hold ``lock``, and stop once there is an error."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    errors: list[BaseException] = field(default_factory=list)

    def run(self, calls: Sequence[Callable[[], None]]) -> None:
        started: list[threading.Thread] = []
        try:
            for call in calls:
                # The lock is taken here, and released by the thread, so that they start in order.
                while not self.lock.acquire(timeout=_JOIN_SECONDS):
                    pass
                arguments = self._call_and_release, call
                thread = threading.Thread(target=copy_context().run, args=arguments, daemon=True)
                thread.start()
                started.append(thread)
            _join(started)
        except KeyboardInterrupt as interrupt:
            self.errors.insert(0, interrupt)
            _join(started)
        if self.errors:
            # A failed task ends the pool, which the other calls may notice first.
            raise min(self.errors, key=lambda error: isinstance(error, CancelledError))

    def _call_and_release(self, call: Callable[[], None]) -> None:
        try:
            if not self.errors:
                _threads.set(self)
                call()
        except BaseException as error:
            self.errors.append(error)
        finally:
            self.lock.release()


_workers: ContextVar[Workers | None] = ContextVar("workers", default=None)
_threads: ContextVar[_Threads | None] = ContextVar("threads", default=None)


def _join(threads: list[threading.Thread]) -> None:
    for thread in threads:
        while thread.is_alive():
            thread.join(_JOIN_SECONDS)


@contextmanager
def holding(lock: threading.Lock) -> Iterator[None]:
    """Hold a lock that another call of :meth:`Workers.interleave` may hold while it waits."""
    with ExitStack() as held:
        with _waiting() if lock.locked() else nullcontext():
            held.enter_context(lock)
        yield


@contextmanager
def _waiting() -> Iterator[None]:
    """Let the other calls of :meth:`Workers.interleave` run during this block."""
    if (threads := _threads.get()) is None:
        yield
        return
    threads.lock.release()
    try:
        yield
    finally:
        threads.lock.acquire()
    if threads.errors:
        raise CancelledError


def _awaited(outputs: Outputs[Output]) -> Iterator[tuple[int, Output]]:
    with closing(outputs):
        while True:
            with _waiting():
                output = next(outputs, None)
            if output is None:
                return
            yield output


def _call(task: Task[Output]) -> tuple[int, Output]:
    function, position, arguments = task
    return position, function(*arguments)


def collect_garbage_seldom() -> None:
    """Imports make many objects and no garbage, and at exit there is no point in collecting any.

    This is for a process of our own, before it imports pandas. So this module doesn't import it.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _on_cores(jobs: int | None, tasks: list[Task[Output]]) -> Outputs[Output]:
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import ShutdownExecutorError

    # joblib replaces a worker that has grown by 300 MB, as by importing PyTorch. No task is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")
    warnings.filterwarnings("ignore", r"\d+ tasks (have been|which were)", module="joblib")
    # With max_nbytes, joblib would write large arrays of users' data to temporary files.
    pool = Parallel(
        jobs or -1,
        return_as="generator_unordered",
        max_nbytes=None,
        batch_size=1,
        initializer=collect_garbage_seldom,
    )
    try:
        yield from pool(delayed(_call)(task) for task in tasks)
    except ShutdownExecutorError as error:
        raise CancelledError from error
    except BrokenExecutor as error:
        raise InputError(
            "A worker process was ended, most likely for lack of memory",
            "Run the analysis again with --jobs 1. It resumes where it stopped.",
        ) from error


def _on_cluster(address: str, tasks: list[Task[Output]]) -> Outputs[Output]:
    from entrain_core.digest import analysis_version

    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise InputError(
            "A scheduler was named, but Dask is not installed",
            'Install Entrain with its extra: pip install ".[cluster]".',
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}",
            "Start one with `dask scheduler` and give the address that it prints.",
        ) from error
    with client:
        try:
            sent = client.map(_call_in_version, tasks, version=analysis_version(), pure=False)
            finished = as_completed(sent, loop=client.loop)
            del sent  # The cluster holds an output for as long as its future is held here.
            for future in finished:
                yield future.result()
        except KilledWorker as error:
            raise InputError(
                "One task has ended several workers, most likely for lack of memory",
                "Give them more, and run the same command again. It resumes where it stopped.",
            ) from error
        except (CancelledError, ConnectionError) as error:
            raise InputError(
                f"The Dask scheduler at {address} has gone",
                "Start it again, and run the same command. It resumes where it stopped.",
            ) from error


def _call_in_version(task: Task[Output], version: str) -> tuple[int, Output]:
    """An output is stored under the caller's analysis version, so no other may compute it."""
    from entrain_core.digest import analysis_version

    if version != analysis_version():
        raise InputError(
            "A worker has another version of Entrain or of its libraries",
            "Start the workers from the same environment as this command.",
        )
    return _call(task)
