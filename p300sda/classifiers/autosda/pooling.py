"""The moments of several subjects' trials, as a sum from which a subject can be taken again.

Each subject is weighted and scaled by its own trials alone, so its term is the same in any company.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import reduce

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.autosda.whitening import whiten_roughly
from p300sda.classifiers.training import TrainingSet, once


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted sums over trials, each less its subject's mean and divided by its subject's amplitude."""

    class_weights: Floats
    class_sums: Floats  # (2, features)
    products: Floats  # (features, features)
    offset_sum: Floats  # of the subjects' means, each divided by its amplitude
    inverse_amplitude_sum: float
    log_amplitude_sum: float

    def plus(self, other: Moments, sign: int = 1) -> Moments:
        return Moments(
            *(getattr(self, each.name) + sign * getattr(other, each.name) for each in fields(self))
        )

    @property
    def _amplitude(self) -> float:
        return float(np.exp(self.log_amplitude_sum / self.class_weights.sum()))

    @property
    def class_means(self) -> Floats:
        """Those of a subject of the usual amplitude and offset, as is `within_covariance`."""
        offset = self.offset_sum / self.inverse_amplitude_sum
        return offset + self._amplitude * self.class_sums / self.class_weights[:, None]

    @property
    def within_covariance(self) -> Floats:
        between = (self.class_sums.T / self.class_weights) @ self.class_sums
        return (self.products - between) * (self._amplitude**2 / self.class_weights.sum())


@once
def pooled_moments(training: TrainingSet, shape: tuple[int, int]) -> Moments:
    """By subtraction, where `training` is its whole less one subject."""
    subjects, whole = training.all_subjects, training.whole
    assert subjects is not None
    present = np.unique(subjects[training.rows])
    if whole is not None:
        absent = np.setdiff1d(subjects[whole.rows], present)
        rows = whole.rows[np.isin(subjects[whole.rows], absent)]
        if len(absent) == 1 < len(present) and training.n + len(rows) == whole.n:
            return pooled_moments(whole, shape).plus(_subject_moments(whole, rows, shape), -1)
    terms = (
        _subject_moments(training, training.rows[subjects[training.rows] == each], shape) for each in present
    )
    return reduce(Moments.plus, terms)


def _subject_moments(training: TrainingSet, rows: Integers, shape: tuple[int, int]) -> Moments:
    weights = whiten_roughly(training.all_trials.reshape(-1, *shape), rows)[2]
    trials, n, roots = training.all_trials[rows], len(rows), np.sqrt(weights)
    mean = trials[0] + weights @ (trials - trials[0]) / n  # exact for a flat feature
    trials -= mean
    trials *= roots[:, None]
    amplitude = np.sqrt(np.vdot(trials, trials) / trials.size) or 1.0
    trials /= amplitude
    members = (training.all_labels[rows] == [[0], [1]]) * roots
    sums = n * mean / amplitude, n / amplitude, n * np.log(amplitude)
    return Moments(members @ roots, members @ trials, trials.T @ trials, *sums)
