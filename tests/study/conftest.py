import io

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

from p300sda.recordings import Speller, Trials
from p300sda.study import Pipeline
from p300sda.study.batch.running import run_batch
from p300sda.study.choosing import choose
from p300sda.study.workers import Workers

QUICK = {
    "preprocessing": {"high_hz": 7, "rate_hz": 16, "tmax_s": 0.75},
    "methods": ["gsda_stop", "bayesian_lda"],
}


def quick(**settings):
    """A pipeline of few features."""
    return Pipeline.model_validate(QUICK | settings)


def run(manifest, out, pipeline=None, subjects=None, jobs=1, scheduler=None, log=None, report=None):
    """`p300sda.run` without the report, which would take most of a test's time."""
    console = Console(file=log or io.StringIO(), soft_wrap=True)
    chosen = choose(manifest, None, subjects)
    workers = Workers(jobs, scheduler, console)
    return run_batch(chosen, pipeline or quick(), out, workers, console, report or (lambda _: None))


def assert_same_tables(first, second):
    for name in ("summary", "comparisons", "subjects", "folds", "speller", "stopping", "letters", "failures"):
        pd.testing.assert_frame_equal(
            *(getattr(each, name).drop(columns="seconds", errors="ignore") for each in (first, second)),
            check_exact=True,
        )


def speller_trials(letters=6, sequences=5, effect=1.0, pause_s=3.0, seed=0):
    """A 3 x 3 speller with white noise, two letters a run."""
    random = np.random.default_rng(seed)
    codes = random.permuted(np.tile(np.arange(6), (letters * sequences, 1)), axis=1).ravel()
    letter = np.repeat(np.arange(letters), 6 * sequences)
    item = random.integers(9, size=letters)[letter]
    labels = ((codes == item // 3) | (codes == 3 + item % 3)).astype(int)
    flashes = pd.DataFrame(
        {
            "session": (letter // 4).astype(str),
            "run": (letter // 2 % 2).astype(str),
            "onset_s": np.arange(len(codes)) % (12 * sequences) * 0.25 + letter % 2 * pause_s,
            "label": labels,
            "code": codes,
            "letter": letter,
            "condition": "",
        }
    )
    data = random.normal(size=(len(codes), 2, 4))
    data[:, 0, 1] += effect * labels
    grid = np.arange(9).reshape(3, 3)
    lit = {code: tuple(line) for code, line in enumerate([*grid, *grid.T])}
    speller = Speller(tuple("ABCDEFGHI"), lit)
    return Trials(data, flashes, ("Cz", "Pz"), np.arange(4) / 4, "uV", pd.DataFrame(), speller)


@pytest.fixture(scope="session")
def finished(simulated, tmp_path_factory):
    """Serial results of the quick pipeline. Read only."""
    return run(simulated, tmp_path_factory.mktemp("finished"))
