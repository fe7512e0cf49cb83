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

# Threads pay for the imports once, and fits release the GIL. But the Python between the fits holds it, which
# leaves many cores idle; processes then win, if each has enough subjects to repay its own imports.
MOST_THREADS_FOR_A_BATCH = 4
SUBJECTS_TO_REPAY_A_PROCESS = 4
CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Failure:
    reason: str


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
        return Failure(
            f"unexpected {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {error}"
        )


def _prepare_process() -> Any:
    """One BLAS thread: subjects and folds fill the cores, and the rounding is then always the same."""
    # What a fit warns of becomes a note in the results, which also says whose fit it was.
    warnings.filterwarnings("ignore", category=UserWarning, module="p300sda.study.validation.fitting")
    import scipy.linalg  # noqa: F401 - it brings a BLAS of its own, which must be loaded to be limited
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def _attempt_remotely(job: Callable[[Item], Value], item: Item) -> Value | Failure:
    _prepare_process()
    return attempt(job, item)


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
        """`run` and `map_fits` work inside this context."""
        from joblib import cpu_count

        jobs, scheduler = self._asked
        self.jobs = cpu_count() if jobs in (None, -1) else jobs
        many = self.jobs > MOST_THREADS_FOR_A_BATCH and subjects >= SUBJECTS_TO_REPAY_A_PROCESS * self.jobs
        self.scheduler = scheduler or ("processes" if many else "threads")
        with ExitStack() as self._stack:
            local = self.scheduler in ("threads", "processes")
            self._client: Any = None if local else self._stack.enter_context(self._connect())
            self._stack.enter_context(warnings.catch_warnings())
            self._stack.enter_context(_prepare_process())
            # One pool for the fits of all subjects keeps the cores busy when only one subject is left.
            self.map_fits: Mapper = (
                self._threads().map if self.scheduler == "threads" and self.jobs > 1 else map
            )
            yield

    def run(
        self, job: Callable[[Item], Value], items: Sequence[Item], title: str
    ) -> Iterator[tuple[Item, Value | Failure]]:
        """Each item with its outcome, as soon as it is finished."""
        if self._client is not None:
            outcomes = self._on_cluster(job, items)
        elif self.scheduler == "processes":
            outcomes = self._in_processes(job, items)
        elif self.jobs == 1:
            outcomes = ((item, attempt(job, item)) for item in items)
        else:
            finished = _completed(self._threads(), partial(attempt, job), deque(items), self.jobs)
            outcomes = ((item, future.result()) for item, future in finished)
        shown = self._console.is_terminal or self._console.is_jupyter
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=self._console, transient=True, disable=not shown) as progress:
            yield from progress.track(outcomes, total=len(items), description=title)

    def _threads(self) -> ThreadPoolExecutor:
        pool = ThreadPoolExecutor(self.jobs)
        self._stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        return pool

    def _in_processes(
        self, job: Callable[[Item], Value], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Value | Failure]]:
        """A worker that dies takes its pool down. Each job that was running is then tried again, alone."""
        from joblib.externals.loky import get_reusable_executor

        waiting, suspects = deque(items), deque[Item]()
        while waiting or suspects:
            queue, at_once = (waiting, self.jobs) if waiting else (suspects, 1)
            pool = get_reusable_executor(self.jobs)
            self._stack.callback(pool.shutdown, kill_workers=True)
            for item, future in _completed(pool, partial(_attempt_remotely, job), queue, at_once):
                if not isinstance(future.exception(), BrokenExecutor):
                    yield item, future.result()
                elif queue is suspects:
                    yield item, _WORKER_DIED
                else:
                    suspects.append(item)

    def _on_cluster(
        self, job: Callable[[Item], Value], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Value | Failure]]:
        """Dask itself moves the jobs of a dead worker to another."""
        from distributed import KilledWorker, as_completed

        futures = {self._client.submit(_attempt_remotely, job, item, pure=False): item for item in items}
        for future in as_completed(futures, loop=self._client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = _WORKER_DIED
            yield futures.pop(future), outcome

    def _connect(self) -> Any:
        distributed = import_extra("distributed", "cluster")
        try:
            return distributed.Client(self.scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {self.scheduler}: {error}") from error


_WORKER_DIED = Failure('its worker died each time, perhaps for lack of memory. Try fewer "--jobs".')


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
