"""AutoSDA's model of background EEG: heavy-tailed, nearly separable in space and time, nearly stationary."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from p300sda.arrays import Floats
from p300sda.classifiers.covariance import bell, block_toeplitz
from p300sda.classifiers.scorer import power, transform, trial_weight
from p300sda.classifiers.training import TrainingSet

_ROUNDS = 3
_LAG_WIDTH = 6  # samples
# An estimate gets half of the weight when there are this many trials for each of its dimensions.
_TRIALS_PER_DIMENSION = 5
_NULL = 1e-11  # of the largest eigenvalue of a correlation matrix
_FLAT = 1e-22  # of the largest variance


@dataclass(frozen=True, eq=False)
class Whitener:
    """Decorrelates one axis. Directions without variance (flat or repeated channels) map to zero."""

    forward: Floats
    backward: Floats
    root: Floats  # the square root of the correlation matrix
    rank: int

    @classmethod
    def of(cls, rows: Floats, rank_of_other_axis: int, trials: int) -> Whitener:
        """From (observations, size) centred rows."""
        count = trials * max(rank_of_other_axis, 1)
        covariance = rows.T @ rows / count
        variance = covariance.diagonal()
        deviation = np.where(variance > _FLAT * variance.max(), np.sqrt(variance), 0)
        inverse = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
        values, vectors = np.linalg.eigh(covariance * np.outer(inverse, inverse))
        live = values > _NULL * values[-1]
        # Squared, so that it vanishes quickly: filtered epochs have tiny eigenvalues that are real.
        ridge = (len(values) / (len(values) + count)) ** 2
        roots, vectors = np.sqrt(values[live] + ridge), vectors[:, live] * (deviation > 0)[:, None]
        root = (vectors * roots) @ vectors.T
        return cls((vectors / roots) @ vectors.T * inverse, deviation[:, None] * root, root, len(roots))


@dataclass(frozen=True, eq=False)
class Noise:
    """The weighted moments of training trials. "White" arrays have noise of unit covariance."""

    spatial: Whitener
    temporal: Whitener
    centre: Floats  # (channels, times)
    median_power: float  # after both whiteners
    class_weights: Floats  # the sum of each class's trial weights
    remaining: Floats  # the within-class covariance after both whiteners, ordered time after time
    factor: Floats  # its Cholesky factor
    difference: Floats  # white, (channels, times): the second class's mean less the first's

    @property
    def difference_variance(self) -> float:
        """Of the error in each entry of `difference`."""
        return float(np.sum(1 / self.class_weights))

    def weights_for(self, white: Floats) -> Floats:
        """The weights on a raw trial that give its white form's inner product with `white`."""
        separable = solve_triangular(self.factor, white.T.ravel(), lower=True, trans="T", check_finite=False)
        return (self.spatial.forward.T @ separable.reshape(white.T.shape).T @ self.temporal.forward).ravel()

    def covariance(self) -> Floats:
        """(features, features), in the trials' units and order."""
        channels, times = self.centre.shape
        matrix = self.remaining
        for _ in range(2):
            rows = matrix.reshape(-1, times, channels).transpose(0, 2, 1)
            matrix = transform(self.spatial.backward, rows, self.temporal.backward).reshape(len(matrix), -1).T
        return matrix.T


def fit_noise(training: TrainingSet, shape: tuple[int, int]) -> Noise:
    """For trials read as `shape` = (channels, times)."""
    n, (channels, times) = training.n, shape
    spatial, temporal, centre, white, weights = _separable(training.X.reshape(n, *shape))
    median_power = _median_power(power(white))
    residuals = white.reshape(n, -1)
    membership = np.eye(2)[training.labels].T * weights
    class_weights = membership.sum(axis=1)
    means = membership @ residuals / class_weights[:, None]
    residuals -= means[training.labels]
    residuals *= np.sqrt(weights / n)[:, None]
    sample, rank = residuals.T @ residuals, spatial.rank * temporal.rank
    level = max(np.trace(sample) / max(rank, 1), 1e-6)
    if rank < len(sample):
        # Empty directions get a usual variance, or the factor would turn the response into them.
        live = np.kron(spatial.forward @ spatial.backward, temporal.forward @ temporal.backward)
        sample += level * (np.eye(len(sample)) - live)
    remaining = _structured(sample, n, channels, level)
    # Taken time after time, the factor is a causal filter: the response keeps its place and its shape.
    remaining = remaining.reshape(*shape, *shape).transpose(1, 0, 3, 2).reshape(remaining.shape)
    factor = np.linalg.cholesky(remaining).astype(np.float64, copy=False)
    difference = (means[1] - means[0]).reshape(shape).T.ravel()
    difference = solve_triangular(factor, difference, lower=True).reshape(times, channels).T
    return Noise(spatial, temporal, centre, median_power, class_weights, remaining, factor, difference)


def _separable(trials: Floats) -> tuple[Whitener, Whitener, Floats, Floats, Floats]:
    """Estimate in turn the spatial covariance, the temporal covariance and the trials' weights."""
    n, channels, times = trials.shape
    weights = np.ones(n)
    temporal = Whitener(np.eye(times), np.eye(times), np.eye(times), times)
    origin = trials[0]  # subtracted first, so that a flat feature is centred exactly
    centred = np.ascontiguousarray((trials - origin).transpose(1, 0, 2))  # either axis is then one product
    for _ in range(_ROUNDS):
        shift = weights @ centred / n
        origin = origin + shift
        centred -= shift[:, None]
        roots = np.sqrt(weights)[:, None]
        half = (centred.reshape(-1, times) @ temporal.forward.T).reshape(centred.shape)
        half *= roots
        spatial = Whitener.of(half.reshape(channels, -1).T, temporal.rank, n)
        half = (spatial.forward @ centred.reshape(channels, -1)).reshape(centred.shape)
        temporal = Whitener.of((half * roots).reshape(-1, times), spatial.rank, n)
        white = (half.reshape(-1, times) @ temporal.forward.T).reshape(centred.shape).transpose(1, 0, 2)
        powers = power(white)
        weights = trial_weight(powers / _median_power(powers))
        weights /= weights.mean()
    return spatial, temporal, origin, np.ascontiguousarray(white), weights


def _median_power(powers: Floats) -> float:
    return float(np.median(powers) or powers.max() or 1.0)


def _structured(sample: Floats, n: int, channels: int, level: float) -> Floats:
    """Mix the sample covariance with its stationary part and the identity, as far as `n` trials allow."""
    size = len(sample)
    free = n / (n + _TRIALS_PER_DIMENSION * size)
    stationary = (1 - free) * n / (n + _TRIALS_PER_DIMENSION * channels)
    mixed = block_toeplitz(sample, channels, stationary * bell(np.arange(size // channels), _LAG_WIDTH))
    mixed += free * sample
    mixed.flat[:: size + 1] += (1 - free - stationary) * level
    return mixed
