"""The wheels of NumPy and SciPy each bring a BLAS. Used in turn, their threads spin and starve each other."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import scipy.linalg
from threadpoolctl import ThreadpoolController


@contextmanager
def scipy_on_one_thread() -> Iterator[None]:
    """NumPy keeps its threads. That makes a fit two to four times faster."""
    with ExitStack() as undo:
        for library in _scipys_own():
            if (threads := library.num_threads) > 1:  # so a fit in another thread never restores a 1
                undo.callback(library.set_num_threads, threads)
                library.set_num_threads(1)
        yield


@cache
def _scipys_own() -> list[Any]:
    package = os.path.realpath(scipy.__path__[0])  # the library is in it, or in "scipy.libs" beside it
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    return [each for each in libraries if os.path.realpath(each.filepath).startswith(package)]
