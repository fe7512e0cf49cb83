"""Training trials, with the moments that folds and methods share."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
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
_NARROW = 1024  # features: up to here, a matrix of features x features is always cheap
_VALUES_IN_CACHE = 65_536


class _Cache(dict[Hashable, Any]):
    """Folds in several threads ask for their whole's moments. A copy in another process gets a new lock."""

    def __init__(self, known: Any = ()) -> None:
        super().__init__(known)
        self.lock = RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Cache, (self.copy(),)


def once(
    compute: Callable[Concatenate[TrainingSet, Arguments], Result],
) -> Callable[Concatenate[TrainingSet, Arguments], Result]:
    """Compute a function of a training set once, however many ask. Callers must not alter the result."""

    @wraps(compute)
    def cached(training: TrainingSet, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = (compute.__module__, compute.__qualname__, args, tuple(kwargs.items()))
        with training.cache.lock:
            if key not in training.cache:
                training.cache[key] = compute(training, *args, **kwargs)
        return training.cache[key]

    return cached


def read_only_rows(X: ArrayLike) -> Floats:
    """A (trials, features) view, so that the caller's trials are safe and the kernels have one signature."""
    trials = np.ascontiguousarray(X, dtype=np.float64)
    rows = trials.reshape(len(trials), -1)
    rows.flags.writeable = False
    return rows


def blocks_of(trials: int, features: int) -> Iterator[slice]:
    """Stretches of trials that fit the processor's cache: several steps on each cost little more than one."""
    step = max(_VALUES_IN_CACHE // features, 1)
    return (slice(start, start + step) for start in range(0, trials, step))


@dataclass(frozen=True, eq=False, repr=False)
class TrainingSet:
    """Some `rows` of labelled trials. Make one with `of` or `joined`, and its folds with `subset`."""

    all_trials: Floats  # (all trials, features): read only the rows that are ours
    all_labels: Integers  # indices into `classes`
    rows: Integers
    classes: NDArray[Any]
    trial_shape: tuple[int, ...]  # (features,) or (channels, times)
    all_subjects: Integers | None = None  # whose each trial is, if they are not all one subject's
    whole: TrainingSet | None = None
    cache: _Cache = field(default_factory=_Cache)

    def __post_init__(self) -> None:
        if len(self.classes) < 2 or self.counts.min() == 0:
            raise InputError("the training trials hold only one class, or lack one; each class is needed")

    @classmethod
    def of(cls, X: ArrayLike, y: ArrayLike) -> TrainingSet:
        """From trials, (trials, features) or (trials, channels, times), and their labels."""
        trials = read_only_rows(X)
        if not 1e-280 < np.vdot(trials, trials) < 1e280 and trials.any():
            if not np.isfinite(trials).all():
                raise InputError("the trials hold NaN or infinite values")
            raise InputError("the trials' values are too large or too small to square; rescale them")
        classes, labels = np.unique(y, return_inverse=True)
        return cls(trials, labels, np.arange(len(trials)), classes, np.shape(X)[1:])

    @classmethod
    def joined(cls, subjects: Sequence[TrainingSet]) -> TrainingSet:
        """Several subjects' trials, in this order. It pays to join them once, and then leave each out."""
        trials = np.concatenate([each.all_trials[each.rows] for each in subjects])
        labels = np.concatenate([each.classes[each.labels] for each in subjects])
        numbers = np.repeat(np.arange(len(subjects)), [each.n for each in subjects])
        return replace(cls.of(trials.reshape(-1, *subjects[0].trial_shape), labels), all_subjects=numbers)

    def subset(self, rows: ArrayLike) -> TrainingSet:
        """The trials at these distinct positions. Their moments come from ours where that is cheaper."""
        return replace(self, rows=self.rows[np.asarray(rows)], whole=self, cache=_Cache())

    def without_subject(self, number: int) -> TrainingSet:
        """Of `joined` subjects, all but the one at this position."""
        assert self.all_subjects is not None
        return self.subset(np.flatnonzero(self.all_subjects[self.rows] != number))

    def with_channels(self, channels: ArrayLike) -> TrainingSet:
        """The channels at these positions. It copies only them, and only of our rows."""
        trials = self.all_trials.reshape(-1, *self.trial_shape)[np.ix_(self.rows, np.asarray(channels))]
        subjects = None if self.all_subjects is None else self.all_subjects[self.rows]
        return replace(TrainingSet.of(trials, self.classes[self.labels]), all_subjects=subjects)

    @property
    def wide(self) -> bool:
        """Whether a matrix of features x features would be large, and over twice the size of the trials."""
        return self.all_trials.shape[1] > max(_NARROW, 2 * self.n)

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
    def class_means(self) -> Floats:
        """(classes, features)."""
        return self._surveyed()[0]

    @property
    def extent(self) -> tuple[Floats, Floats]:
        """Each feature's least and greatest value."""
        return self._surveyed()[1:]

    @once
    def _surveyed(self) -> tuple[Floats, Floats, Floats]:
        from p300sda.classifiers.passes import survey  # numba is slow to import

        # Sums about a typical trial lose nothing to a DC offset.
        origin, low, high = np.tile(self.all_trials[self.rows[0]], (3, 1))
        sums = np.zeros((len(self.classes), len(origin)))
        survey(self.all_trials, self.rows, self.labels, origin, sums, low, high)
        return origin + sums / self.counts[:, None], low, high

    @property
    def difference(self) -> Floats:
        """The second class's mean less the first's."""
        return self.class_means[1] - self.class_means[0]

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
        return reduce(operator.iadd, (block.T @ block for block in self.centred()))

    def centred(self) -> Iterator[Floats]:
        """The trials less their mean, in blocks, so that they are never held whole."""
        from p300sda.classifiers.passes import subtract

        step = 256 if self.wide else max(1024, 2 * len(self.mean))
        for rows in np.split(self.rows, range(step, self.n, step)):
            block = np.empty((len(rows), len(self.mean)))
            subtract(self.all_trials, rows, self.mean, block)
            yield block

    @property
    @once
    def within_scatter(self) -> Floats:
        """(features, features): X'X of the trials, each less its class's mean."""
        between = (self.class_means - self.mean) * np.sqrt(self.counts)[:, None]
        return self.scatter - between.T @ between
