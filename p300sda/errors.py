"""The error that users are meant to read, and the import of optional libraries."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """A fault in your files, settings or data. Its message names the cause and the fix.

    Examples
    --------
    >>> import p300sda
    >>> try:
    ...     p300sda.Pipeline(method=["sda"])
    ... except p300sda.InputError as error:
    ...     print(error)
    Pipeline: unknown key "method". Did you mean "methods"?
    """


class FailureWarning(UserWarning):
    """A run finished without some of its subjects or methods. `Results.failures` says why.

    Examples
    --------
    >>> import warnings, p300sda
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", p300sda.FailureWarning)  # stop a script at a failure
    ...     results = p300sda.run("lab", out="results", quiet=True)
    """


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'{module} is needed, but not installed. In the p300sda folder, run: pip install ".[{extra}]"'
        ) from error
