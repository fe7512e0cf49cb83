"""A user's scikit-learn estimator, fitted and scored like a built-in method."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from p300sda.arrays import Floats
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError

_LEAST_PROBABILITY = 1e-4  # a tree's 0 and 1 become finite log-odds, in the same order


@dataclass(frozen=True, eq=False)
class EstimatorScorer:
    estimator: Any

    def __call__(self, trials: Floats) -> Floats:
        with _blamed():
            scores = np.asarray(self._scores(np.array(trials)), np.float64)
        if scores.size != len(trials) or not np.isfinite(scores).all():
            raise InputError(
                f"it must give one finite score for each of {len(trials)} trials, not {scores!r:.80}"
            )
        return scores.ravel()

    def _scores(self, trials: Floats) -> Any:
        if hasattr(self.estimator, "decision_function"):
            scores = np.asarray(self.estimator.decision_function(trials))
            return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores
        if hasattr(self.estimator, "predict_proba"):
            probability = np.asarray(self.estimator.predict_proba(trials), np.float64)[:, -1]
            return logit(_LEAST_PROBABILITY + (1 - 2 * _LEAST_PROBABILITY) * probability)
        return self.estimator.predict(trials)


def fresh_copy(estimator: Any, parameters: dict[str, Any]) -> Any:
    """Unfitted, so that nothing passes from one fold to the next."""
    from sklearn.base import clone

    with _blamed():
        copy = clone(estimator, safe=False)
        return copy.set_params(**parameters) if parameters else copy


def fit_estimator(estimator: Any, parameters: dict[str, Any], training: TrainingSet) -> EstimatorScorer:
    """It gets trials of its own, which it may overwrite."""
    copy = fresh_copy(estimator, parameters)
    with _blamed():
        copy.fit(np.array(training.X).reshape(-1, *training.trial_shape), np.array(training.labels))
    return EstimatorScorer(copy)


@contextmanager
def _blamed() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        raise InputError(f"{type(error).__name__} at {place}: {' '.join(str(error).split()):.500}") from error
