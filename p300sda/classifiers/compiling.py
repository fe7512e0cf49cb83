"""The first fit after an install compiles the kernels, which takes seconds. Other work can hide them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen

_RUN_THE_SOLVER = """
import gc
gc.disable()  # searches for garbage would take a sixth of the time
from p300sda.regularization import lars_en
lars_en([[1]], [1])
gc.freeze()
"""


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Wrap work that leaves a core idle. There another process compiles the solver into its cache."""
    if any((Path(__file__).parent / "__pycache__").glob("passes.*.nbi")):
        yield
        return
    with Popen([sys.executable, "-P", "-c", _RUN_THE_SOLVER], stdout=DEVNULL, stderr=DEVNULL):
        yield
        _run_the_passes()  # rather than only wait


def _run_the_passes() -> None:
    import numpy as np

    from p300sda.classifiers.autosda.whitening import whiten
    from p300sda.classifiers.sda.divergence import kl_divergence
    from p300sda.classifiers.sda.regression import standardised
    from p300sda.classifiers.training import TrainingSet

    training = TrainingSet.of(np.eye(4), [0, 0, 1, 1])
    whiten(np.eye(4).reshape(4, 2, 2), training.rows)
    standardised(training)
    kl_divergence(training)
