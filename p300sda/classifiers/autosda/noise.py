"""AutoSDA's model of background EEG: heavy-tailed, nearly separable in space and time, nearly stationary."""

from __future__ import annotations

from dataclasses import dataclass
from math import isqrt

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.pooling import pooled_moments
from p300sda.classifiers.autosda.remaining import Dense, MatrixFree, congruent
from p300sda.classifiers.autosda.whitening import Whitening, whiten, whiten_roughly
from p300sda.classifiers.scorer import transform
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
    # Only of one subject's trials that are not wide:
    scatters: list[Floats] | None = None  # each class's part of the covariance after `weighing`
    target_weights: Floats | None = None  # of the second class's trials

    @property
    def difference(self) -> Floats:
        """White, (channels, times): the second class's mean less the first's."""
        return self.white(self.class_means[1])

    @property
    def difference_variance(self) -> float:
        """Of the error in each entry of `difference`."""
        return float(np.sum(1 / self.class_weights))

    def white(self, trials: Floats) -> Floats:
        """Raw (..., channels, times), less the first class's mean and whitened."""
        spatial, temporal = self.whitening.spatial.forward, self.whitening.temporal.forward
        return self.remaining.whiten(transform(spatial, trials - self.class_means[0], temporal))

    def weights_for(self, white: Floats) -> Floats:
        """(..., features): the weights on a raw trial that give its white form's product with `white`."""
        spatial, temporal = self.whitening.spatial.forward, self.whitening.temporal.forward
        separable = self.remaining.whiten(white, transposed=True)
        return transform(spatial.T, separable, temporal.T).reshape(*white.shape[:-2], -1)


def fit_noise(training: TrainingSet, shape: tuple[int, int]) -> Noise:
    """For trials read as `shape` = (channels, times)."""
    if training.all_subjects is not None and not training.wide:
        return _pooled_noise(training, shape)
    n, others = training.n, training.counts[0]
    rows = training.rows[np.argsort(training.labels == 1, kind="stable")]
    trials = training.all_trials.reshape(-1, *shape)
    weighing, white, weights = (whiten if training.wide else whiten_roughly)(trials, rows)
    classes, weights_by_class = np.split(white.reshape(n, -1), [others]), np.split(weights, [others])
    white_means = np.array([_to_residuals(*each, n) for each in zip(classes, weights_by_class, strict=True)])
    class_weights = np.array([each.sum() for each in weights_by_class])
    spatial, temporal = weighing.spatial.backward, weighing.temporal.backward
    means = weighing.centre + spatial @ white_means.reshape(2, *shape) @ temporal.T
    if training.wide:
        return Noise(weighing, weighing, MatrixFree(white, weighing), class_weights, means)
    scatters = [each.T @ each for each in classes]
    within = scatters[0] + scatters[1]
    gap = (white_means[1] - white_means[0]) * float(np.sqrt(class_weights.prod()) / n)
    whitening = _refitted(weighing, within + np.outer(gap, gap), n)  # the total covariance, as in `whiten`
    within = _converted(within, weighing, whitening)
    within = ((within + within.T) / 2).astype(np.float64)  # single precision leaves it not quite symmetric
    remaining = Dense(within, n, whitening)
    return Noise(whitening, weighing, remaining, class_weights, means, scatters, weights_by_class[1])


def _to_residuals(white: Floats, weights: Floats, n: int) -> Floats:
    """Return one class's mean, and leave rows whose products sum to its part of the covariance of `n`."""
    mean = (weights / weights.sum()).astype(np.float32) @ white
    roots = np.sqrt(weights[:, None] / n, dtype=np.float32)
    for block in blocks_of(*white.shape):
        white[block] -= mean
        white[block] *= roots[block]
    return mean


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
