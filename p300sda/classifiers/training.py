"""Training trials, with the moments that folds and methods share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def shared(
    compute: Callable[Concatenate[TrainingSet, Arguments], Result],
) -> Callable[Concatenate[TrainingSet, Arguments], Result]:
    """Compute a function of a training set once, however many methods ask. Callers must not alter the result."""

    @wraps(compute)
    def cached(training: TrainingSet, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = (compute, args, tuple(kwargs.items()))
        if key not in training.cache:
            training.cache[key] = compute(training, *args, **kwargs)
        return training.cache[key]

    return cached


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Some `rows` of a subject's trials. Make one with `of`, and its folds with `subset`."""

    pool: Floats  # (all trials, features): read only the rows that are ours
    pool_labels: Integers  # indices into `classes`
    rows: Integers
    classes: NDArray[Any]
    trial_shape: tuple[int, ...]  # (features,) or (channels, times)
    whole: TrainingSet | None = None
    cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if len(self.classes) < 2 or self.counts.min() == 0:
            raise InputError("the training trials hold only one class, or lack one; each class is needed")

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike) -> TrainingSet:
        """From finite trials, (trials, features) or (trials, channels, times), and their labels."""
        trials = np.ascontiguousarray(X, dtype=np.float64)
        classes, labels = np.unique(y, return_inverse=True)
        return cls(trials.reshape(len(trials), -1), labels, np.arange(len(trials)), classes, trials.shape[1:])

    def subset(self, rows: ArrayLike) -> TrainingSet:
        """The trials at these distinct positions. Their moments come from ours where that is cheaper."""
        return TrainingSet(self.pool, self.pool_labels, self.rows[rows], self.classes, self.trial_shape, self)  # type: ignore[index]

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    @shared
    def X(self) -> Floats:
        """(trials, features). This copies a subset's trials, which the moments do not."""
        return self.pool if self.whole is None else self.pool[self.rows]

    @property
    def labels(self) -> Integers:
        return self.pool_labels[self.rows]

    @property
    @shared
    def counts(self) -> Integers:
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    @shared
    def class_means(self) -> Floats:
        """(classes, features)."""
        return np.stack([self.X[self.labels == label].mean(axis=0) for label in range(len(self.classes))])

    @property
    def mean(self) -> Floats:
        return self.counts @ self.class_means / self.n

    @property
    @shared
    def scatter(self) -> Floats:
        """(features, features): X'X of the centred trials."""
        centred = self.X - self.mean
        return centred.T @ centred

    @property
    @shared
    def within_scatter(self) -> Floats:
        """(features, features): X'X of the trials, each less its class's mean."""
        between = (self.class_means - self.mean) * np.sqrt(self.counts)[:, None]
        return self.scatter - between.T @ between
