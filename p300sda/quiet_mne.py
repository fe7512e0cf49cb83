"""MNE, imported at first use and kept silent while any thread is using it."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType

_lock = threading.Lock()
_users = 0
_undo = ExitStack()


@contextmanager
def quiet_mne() -> Iterator[ModuleType]:
    """MNE's own `verbose` argument saves and restores a global level, which threads would leave wrong."""
    global _users
    try:
        with _lock:
            _users += 1
            # Nothing used here gains from MNE's compiled helpers, and they fail where no cache is writable.
            # MNE reads this when it first imports them, which may be at any call.
            if "MNE_USE_NUMBA" not in os.environ:
                os.environ["MNE_USE_NUMBA"] = "false"
                _undo.callback(os.environ.pop, "MNE_USE_NUMBA", None)
            import mne
            from mne.utils import logger

            if _users == 1:
                _undo.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.ERROR)  # which stops its warnings too
        yield mne
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _undo.close()
