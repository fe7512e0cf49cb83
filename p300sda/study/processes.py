"""Worker processes. A fork of this process starts with all its imports, so it is preferred where safe."""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Thread
from typing import Any

from joblib.externals.loky import get_reusable_executor
from joblib.externals.loky.backend.context import LokyContext


def can_fork() -> bool:
    """Only on Linux, and with no other thread: its locks would stay held in the fork."""
    return len(list(Path("/proc/self/task").glob("*"))) == 1


def process_pool(size: int) -> Any:
    """The pool of the last call, unless it has broken or been shut down. Its first job starts it."""
    return get_reusable_executor(size, context=_CONTEXT, timeout=None)  # an idle worker keeps its imports


@cache
def keep_imports() -> None:
    """Call after a worker's job. loky searches for garbage every second, and need not search the imports."""
    gc.freeze()


class _ForkingContext(LokyContext):
    @staticmethod
    def Process(target: Callable[..., None], args: tuple[Any, ...], env: Any) -> Any:
        if can_fork():
            return multiprocessing.get_context("fork").Process(target=_in_fork, args=(target, *args))
        return LokyContext.Process(target=target, args=args, env=env)


_CONTEXT = _ForkingContext()


def _in_fork(work: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends it
    gc.freeze()  # a search for garbage would copy the parent's memory
    Thread(target=_end_with_parent, daemon=True).start()
    work(*arguments)


def _end_with_parent() -> None:
    """A fork holds its parent's lock on the results folder, which must go when the parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
