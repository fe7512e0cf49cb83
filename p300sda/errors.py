"""The error that users are meant to read, and the import of optional libraries."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """A fault in the user's files, settings or data. The command prints it without a traceback."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'{module} is needed, but not installed. In the p300sda folder, run: pip install ".[{extra}]"'
        ) from error
