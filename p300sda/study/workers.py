"""Run a job for each subject: in this thread, in threads, in processes or on a Dask cluster."""

from __future__ import annotations

import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from p300sda.errors import InputError, import_extra

Item = TypeVar("Item")
Value = TypeVar("Value")
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

# Threads share out a subject's fits, which release the GIL. But the Python between the fits holds it, and
# leaves cores idle. Processes then win, given a few subjects; more, if each must repay imports of its own.
SUBJECTS_FOR_FORKS = 4  # and one for each core, as a process does not share out its subject's fits
SUBJECTS_TO_REPAY_A_PROCESS = 8
MOST_THREADS_FOR_A_BATCH = 4  # with more, so many wait for the GIL that half those subjects repay one
CONNECT_TIMEOUT_S = 10
_WORKER_LOST = 'its worker failed twice, perhaps for lack of memory: try fewer "--jobs". ({!r:.200})'


@dataclass(frozen=True)
class Failure:
    reason: str


Outcomes = Iterator[tuple[Item, Value | Failure]]


def attempt(job: Callable[[Item], Value], item: Item) -> Value | Failure:
    """One bad subject must not stop the others, whatever is wrong with it."""
    try:
        return job(item)
    except InputError as error:
        return Failure(str(error))
    except MemoryError:
        return Failure('ran out of memory. Try fewer "--jobs", or fewer channels.')
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        return Failure(f"unexpected {type(error).__name__} at {place}: {error}")


def _prepare_process() -> Any:
    """One BLAS thread: subjects and folds fill the cores, and the rounding is then always the same."""
    # What a fit warns of becomes a note in the results, which also says whose fit it was.
    warnings.filterwarnings("ignore", category=UserWarning, module="p300sda.classifiers.methods")
    import scipy.linalg  # noqa: F401 - it brings a BLAS of its own, which must be loaded to be limited
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def _attempt_remotely(job: Callable[[Item], Value], item: Item) -> Value | Failure:
    _prepare_process()
    return attempt(job, item)


def _attempt_in_process(job: Callable[[Item], Value], item: Item) -> Value | Failure:
    from p300sda.study.processes import keep_imports

    outcome = _attempt_remotely(job, item)
    keep_imports()
    return outcome


def _processes_pay(subjects: int, jobs: int) -> bool:
    from p300sda.study.processes import can_fork

    for_each = SUBJECTS_TO_REPAY_A_PROCESS // (2 if jobs > MOST_THREADS_FOR_A_BATCH else 1)
    return jobs > 1 and subjects >= (max(SUBJECTS_FOR_FORKS, jobs) if can_fork() else for_each * jobs)


class Workers:
    """`scheduler` is "threads", "processes", the address of a Dask scheduler, or None to choose."""

    def __init__(self, jobs: int | None, scheduler: str | None, console: Console) -> None:
        if jobs is not None and (jobs == 0 or jobs < -1):
            raise InputError(f"--jobs must be 1 or more, or -1 for all cores, not {jobs}")
        if scheduler not in (None, "threads", "processes") and ":" not in str(scheduler):
            raise InputError(
                f'no scheduler "{scheduler}": give "threads", "processes", or an address such as tcp://HOST:8786'
            )
        self._asked = jobs, scheduler
        self._console = console

    @contextmanager
    def started(self, subjects: int) -> Iterator[None]:
        """`run`, `map_fits` (within a job) and `map_here` (outside one) work in this context."""
        from joblib import cpu_count

        jobs, scheduler = self._asked
        self.jobs = cpu_count() if jobs in (None, -1) else jobs
        self.scheduler = scheduler or ("processes" if _processes_pay(subjects, self.jobs) else "threads")
        with ExitStack() as self._stack, warnings.catch_warnings(), _prepare_process():
            if ":" in self.scheduler:
                self._cluster = self._stack.enter_context(self._connect()).get_executor(pure=False)
            elif self.scheduler == "processes":
                self._executor()  # its helper process starts up while the caller imports
            # One pool for the fits of all subjects keeps the cores busy when only one subject is left.
            self.map_here: Mapper = self._threads().map if self.jobs > 1 else map
            self.map_fits: Mapper = self.map_here if self.scheduler == "threads" else map
            yield

    def run(self, job: Callable[[Item], Value], items: Sequence[Item], title: str) -> Outcomes[Item, Value]:
        """Each item with its outcome, as soon as it is finished."""
        if self.scheduler == "processes":
            self._executor().submit(int)  # forks, before the progress bar starts its thread
        serial = self.scheduler == "threads" and self.jobs == 1
        outcomes = ((item, attempt(job, item)) for item in items) if serial else self._spread(job, items)
        shown = self._console.is_terminal or self._console.is_jupyter
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=self._console, transient=True, disable=not shown) as progress:
            yield from progress.track(outcomes, total=len(items), description=title)

    def _spread(self, job: Callable[[Item], Value], items: Sequence[Item]) -> Outcomes[Item, Value]:
        """A worker that dies takes other jobs with it, so each of them is tried again, alone.

        That is why this uses joblib's executor and not its `Parallel`, which would give up on all the rest.
        """
        here = {"threads": attempt, "processes": _attempt_in_process}
        guarded = partial(here.get(self.scheduler, _attempt_remotely), job)
        waiting, suspects = deque(items), deque[Item]()
        # One more than there are workers, so that none waits while a result is saved.
        width = len(items) if ":" in self.scheduler else self.jobs + 1
        while queue := waiting or suspects:
            for item, future in _completed(self._executor(), guarded, queue, width if waiting else 1):
                if (error := future.exception()) is None:
                    yield item, future.result()
                elif queue is suspects:
                    yield item, Failure(_WORKER_LOST.format(error))
                else:
                    suspects.append(item)

    def _executor(self) -> Executor:
        from p300sda.study.processes import process_pool

        if self.scheduler != "processes":
            return self._threads() if self.scheduler == "threads" else self._cluster
        self._stack.callback((pool := process_pool(self.jobs)).shutdown, kill_workers=True)
        return pool

    def _threads(self) -> Executor:
        self._stack.callback((pool := ThreadPoolExecutor(self.jobs)).shutdown, False, cancel_futures=True)
        return pool

    def _connect(self) -> Any:
        distributed = import_extra("distributed", "cluster")
        try:
            return distributed.Client(self.scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {self.scheduler}: {error}") from error


def _completed(
    pool: Executor, job: Callable[[Item], Value], queue: deque[Item], at_once: int
) -> Iterator[tuple[Item, Future[Value]]]:
    """Work through `queue`, so few at once that finished results never pile up, until the pool breaks."""
    running: dict[Future[Value], Item] = {}
    while True:
        try:
            while queue and len(running) < at_once:
                future = pool.submit(job, queue[0])
                running[future] = queue.popleft()
        except BrokenExecutor:
            at_once = 0
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future
