"""Training trials, with the moments that folds and methods share."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import reduce, wraps
from threading import RLock
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Where held-out trials carry nearly all of a feature's variance, subtracting them would leave only rounding.
_LEAST_SHARE = 1e-3


def once(
    compute: Callable[Concatenate[TrainingSet, Arguments], Result],
) -> Callable[Concatenate[TrainingSet, Arguments], Result]:
    """Compute a function of a training set once, however many ask. Callers must not alter the result."""

    @wraps(compute)
    def cached(training: TrainingSet, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = (compute, args, tuple(kwargs.items()))
        with training.lock:
            if key not in training.cache:
                training.cache[key] = compute(training, *args, **kwargs)
        return training.cache[key]

    return cached


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Some `rows` of a subject's trials. Make one with `of`, and its folds with `subset`."""

    all_trials: Floats  # (all trials, features): read only the rows that are ours
    all_labels: Integers  # indices into `classes`
    rows: Integers
    classes: NDArray[Any]
    trial_shape: tuple[int, ...]  # (features,) or (channels, times)
    whole: TrainingSet | None = None
    cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    lock: RLock = field(default_factory=RLock, repr=False)  # folds in several threads share the whole

    def __post_init__(self) -> None:
        if len(self.classes) < 2 or self.counts.min() == 0:
            raise InputError("the training trials hold only one class, or lack one; each class is needed")

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike) -> TrainingSet:
        """From finite trials, (trials, features) or (trials, channels, times), and their labels."""
        trials = np.ascontiguousarray(X, dtype=np.float64).view()
        trials.flags.writeable = False  # the caller's trials are safe, and the kernels have one signature
        classes, labels = np.unique(y, return_inverse=True)
        return cls(trials.reshape(len(trials), -1), labels, np.arange(len(trials)), classes, trials.shape[1:])

    def subset(self, rows: ArrayLike) -> TrainingSet:
        """The trials at these distinct positions. Their moments come from ours where that is cheaper."""
        return replace(self, rows=self.rows[np.asarray(rows)], whole=self, cache={}, lock=RLock())

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    @once
    def X(self) -> Floats:
        """(trials, features). This copies a subset's trials, which the moments do not."""
        return self.all_trials if self.whole is None else self.all_trials[self.rows]

    @property
    def labels(self) -> Integers:
        return self.all_labels[self.rows]

    @property
    @once
    def counts(self) -> Integers:
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    @once
    def extent(self) -> tuple[Floats, Floats, Floats]:
        """Each feature's least and greatest value, and its class means, from one pass over the trials."""
        from p300sda.classifiers.passes import extent  # numba is slow to import

        return extent(self.all_trials, self.all_labels, self.rows, self.counts)

    @property
    def class_means(self) -> Floats:
        """(classes, features)."""
        return self.extent[2]

    @property
    @once
    def mean(self) -> Floats:
        """Exact for a flat feature, so that centring leaves zeros."""
        first = self.class_means[0]
        return first + self.counts @ (self.class_means - first) / self.n

    @property
    @once
    def scatter(self) -> Floats:
        """(features, features): X'X of the centred trials."""
        whole = self.whole
        if whole is not None and 2 * self.n > whole.n:
            held_out = np.setdiff1d(whole.rows, self.rows, assume_unique=True)
            removed = np.concatenate([self.all_trials[held_out], self.mean[None]])
            removed -= whole.mean
            removed[-1] *= np.sqrt(self.n)  # moves the centre from the whole's mean to ours
            scatter = removed.T @ removed
            np.subtract(whole.scatter, scatter, out=scatter)
            if np.all(scatter.diagonal() >= _LEAST_SHARE * whole.scatter.diagonal()):
                return scatter
        # In blocks, so that the centred trials are never held whole.
        blocks = np.array_split(self.rows, -(-self.n // max(1024, 2 * len(self.mean))))
        centred = (self.all_trials[rows] - self.mean for rows in blocks)
        return reduce(operator.iadd, (block.T @ block for block in centred))

    @property
    @once
    def within_scatter(self) -> Floats:
        """(features, features): X'X of the trials, each less its class's mean."""
        between = (self.class_means - self.mean) * np.sqrt(self.counts)[:, None]
        return self.scatter - between.T @ between
