"""AutoSDA's model of background EEG: heavy-tailed, nearly separable in space and time, nearly stationary."""

from __future__ import annotations

from dataclasses import dataclass
from math import isqrt

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.pooling import pooled_moments
from p300sda.classifiers.autosda.remaining import Dense, MatrixFree, congruent
from p300sda.classifiers.autosda.whitening import Whitening, whiten, whiten_roughly
from p300sda.classifiers.training import TrainingSet, blocks_of

_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Noise:
    """The weighted moments of training trials. "White" arrays have noise of unit covariance."""

    whitening: Whitening
    weighing: Whitening  # the one by whose power the trials were weighted
    remaining: Dense | MatrixFree
    class_weights: Floats  # the sum of each class's trial weights
    class_means: Floats  # (2, channels, times), in the trials' units

    @property
    def difference(self) -> Floats:
        """White, (channels, times): the second class's mean less the first's."""
        raw = self.class_means[1] - self.class_means[0]
        return self.remaining.whiten(self.whitening.spatial.forward @ raw @ self.whitening.temporal.forward.T)

    @property
    def difference_variance(self) -> float:
        """Of the error in each entry of `difference`."""
        return float(np.sum(1 / self.class_weights))

    def weights_for(self, white: Floats) -> Floats:
        """The weights on a raw trial that give its white form's inner product with `white`."""
        separable = self.remaining.whiten(white, transposed=True)
        return (self.whitening.spatial.forward.T @ separable @ self.whitening.temporal.forward).ravel()


def fit_noise(training: TrainingSet, shape: tuple[int, int]) -> Noise:
    """For trials read as `shape` = (channels, times)."""
    if training.all_subjects is not None and not training.wide:
        return _pooled_noise(training, shape)
    n, labels, trials = training.n, training.labels, training.all_trials.reshape(-1, *shape)
    weighing, white, weights = (whiten if training.wide else whiten_roughly)(trials, training.rows)
    members, flat = (labels == [[0], [1]]) * weights, white.reshape(n, -1)
    class_weights = members.sum(axis=1)
    white_means = (members / class_weights[:, None]).astype(np.float32) @ flat
    spatial, temporal = weighing.spatial.backward, weighing.temporal.backward
    means = weighing.centre + spatial @ white_means.reshape(2, *shape) @ temporal.T
    for block in blocks_of(*flat.shape):
        flat[block] -= white_means[labels[block]]
        flat[block] *= np.sqrt(weights[block, None] / n, dtype=np.float32)
    if training.wide:
        return Noise(weighing, weighing, MatrixFree(white, weighing), class_weights, means)
    within, gap = flat.T @ flat, (white_means[1] - white_means[0]) * float(np.sqrt(class_weights.prod()) / n)
    whitening = _refitted(weighing, within + np.outer(gap, gap), n)  # the total covariance, as in `whiten`
    within = _converted(within, weighing, whitening)
    within = np.add(within, within.T, dtype=np.float64) / 2  # single precision leaves it not quite symmetric
    return Noise(whitening, weighing, Dense(within, n, whitening), class_weights, means)


def _pooled_noise(training: TrainingSet, shape: tuple[int, int]) -> Noise:
    """From the subjects' summed moments alone, so that its cost does not grow with their number."""
    moments, n = pooled_moments(training, shape), training.n
    within, means = moments.within_covariance, moments.class_means.reshape(2, *shape)
    centre = np.average(means, axis=0, weights=moments.class_weights)
    whitening = Whitening.of(np.eye(shape[0]), np.eye(shape[1]), centre, n)
    within = congruent(whitening.spatial.forward, within, whitening.temporal.forward)
    for _ in range(_ROUNDS):
        old, whitening = whitening, _refitted(whitening, within, n)
        within = _converted(within, old, whitening)
    return Noise(whitening, whitening, Dense(within, n, whitening), moments.class_weights, means)


def _refitted(old: Whitening, covariance: Floats, n: int) -> Whitening:
    """A better whitening, from the covariance that is left after the old one."""
    channels, times = old.centre.shape
    pairs = covariance.reshape(channels, times, channels, times).swapaxes(1, 2).reshape(channels**2, -1)
    along = np.eye(times)
    for _ in range(_ROUNDS):
        across = _factor(pairs, along)
        along = _factor(pairs.T, across)
    return old.refined(across, along, old.centre, n)


def _converted(covariance: Floats, old: Whitening, new: Whitening) -> Floats:
    """A covariance after the old whitening, as it is after the new."""
    spatial = (new.spatial.forward @ old.spatial.backward).astype(covariance.dtype)
    temporal = (new.temporal.forward @ old.temporal.backward).astype(covariance.dtype)
    return congruent(spatial, covariance, temporal)


def _factor(pairs: Floats, other: Floats) -> Floats:
    """The likeliest factor of a separable covariance, given the other. The ridge is for empty directions."""
    precision = np.linalg.inv(other + (1e-6 * np.trace(other) or 1.0) / len(other) * np.eye(len(other)))
    weights = (precision / np.vdot(precision, other).clip(1)).astype(pairs.dtype)
    return (pairs @ weights.ravel()).reshape(isqrt(len(pairs)), -1).astype(np.float64)
