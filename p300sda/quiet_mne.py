"""MNE, imported at first use and kept silent while any thread is using it."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

_lock = threading.Lock()
_users = 0
_level_before = logging.NOTSET


@contextmanager
def quiet_mne() -> Iterator[ModuleType]:
    """MNE's own `verbose` argument saves and restores a global level, which threads would leave wrong."""
    global _users, _level_before
    with _lock:
        # Nothing used here gains from MNE's compiled helpers, and they fail where no cache is writable.
        os.environ.setdefault("MNE_USE_NUMBA", "false")
        import mne
        from mne.utils import logger

        if _users == 0:
            _level_before = logger.level
            logger.setLevel(logging.ERROR)  # which stops its warnings too
        _users += 1
    try:
        yield mne
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                logger.setLevel(_level_before)
