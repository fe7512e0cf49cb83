"""The part of the noise that is separable in space and time, and each trial's weight. It needs no labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.scorer import power, transform, trial_weight
from p300sda.classifiers.training import blocks_of

_ROUNDS = 3
_OBSERVATIONS_PER_DIMENSION = 50
_NULL = 1e-11  # of the largest eigenvalue of a correlation matrix
_FLAT = 1e-22  # of the largest variance
_WILDEST = 1e9  # standard deviations: the power of such a trial still fits in single precision


@dataclass(frozen=True, eq=False)
class Whitener:
    """Decorrelates one axis. Directions without variance (flat or repeated channels) map to zero."""

    forward: Floats
    backward: Floats
    root: Floats  # the square root of the correlation matrix
    scale: Floats  # 1 / each entry's standard deviation, or 0
    rank: int

    @classmethod
    def of(cls, covariance: Floats, observations: int) -> Whitener:
        variance = covariance.diagonal()
        deviation = np.sqrt(np.where(variance > _FLAT * variance.max(), variance, 0))
        scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
        values, vectors = np.linalg.eigh(covariance * scale * scale[:, None])
        live = values > _NULL * values[-1]
        # Squared, so that it vanishes quickly: filtered epochs have tiny eigenvalues that are real.
        ridge = (len(values) / (len(values) + observations)) ** 2
        roots, vectors = np.sqrt(values[live] + ridge), vectors[:, live] * (deviation > 0)[:, None]
        root = (vectors * roots) @ vectors.T
        return cls((vectors / roots) @ vectors.T * scale, deviation[:, None] * root, root, scale, len(roots))

    @classmethod
    def identity(cls, size: int) -> Whitener:
        return cls(np.eye(size), np.eye(size), np.eye(size), np.ones(size), size)


@dataclass(frozen=True, eq=False)
class Whitening:
    """spatial.forward @ (trial - centre) @ temporal.forward.T has about unit covariance."""

    spatial: Whitener
    temporal: Whitener
    centre: Floats  # (channels, times)
    median_power: float  # of the whitened trials

    def __call__(self, trials: Floats, rows: Integers | None = None) -> Floats:
        """The whitened `trials[rows]`, in single precision: it is ample once offsets and units are gone."""
        rows = np.arange(len(trials)) if rows is None else rows
        scale = np.outer(self.spatial.scale, self.temporal.scale)
        spatial, temporal = (
            (axis.forward / np.where(axis.scale > 0, axis.scale, 1)).astype(np.float32)
            for axis in (self.spatial, self.temporal)
        )
        white: NDArray[Any] = np.empty((len(rows), *scale.shape), np.float32)
        for block in blocks_of(len(rows), scale.size):
            standard = trials[rows[block]].astype(np.float64, copy=False)
            standard -= self.centre
            standard *= scale
            white[block] = transform(spatial, standard.clip(-_WILDEST, _WILDEST, white[block]), temporal)
        return white


def whiten(
    trials: Floats, rows: Integers | None = None, sample: int | None = None
) -> tuple[Whitening, Floats, Floats]:
    """From (trials, channels, times), or its `rows`: the whitening, the white trials and their weights.

    The weights have mean 1. A trial's is its precision, so an artefact's is near 0. With `sample`,
    the whitening is quicker and rougher: it comes from so many trials, or as many more as their shape needs.
    """
    rows = np.arange(len(trials)) if rows is None else rows
    whitening = _alternate(trials[rows if sample is None else _sample(trials, rows, sample)], len(rows))
    white = whitening(trials, rows)
    median_power, weights = _weigh(white)
    return replace(whitening, median_power=median_power), white, weights


def whiteners_of(covariance: Floats, shape: tuple[int, int], n: int) -> tuple[Whitener, Whitener]:
    """The spatial and temporal whiteners for the (features, features) covariance of `n` trials."""
    channels, times = shape
    pairs = covariance.reshape(*shape, *shape).transpose(0, 2, 1, 3).reshape(channels**2, times**2)

    def fitted(pairs: Floats, other: Whitener, size: int) -> Whitener:
        rank = max(other.rank, 1)
        mean = pairs @ (other.forward.T @ other.forward).ravel() / rank
        return Whitener.of(mean.reshape(size, size), n * rank)

    temporal = Whitener.identity(times)
    for _ in range(_ROUNDS):
        spatial = fitted(pairs, temporal, channels)
        temporal = fitted(pairs.T, spatial, times)
    return spatial, temporal


def _sample(trials: Floats, rows: Integers, count: int) -> Integers:
    """Enough of the rows for both whiteners. They are picked by their values, so their order is no matter."""
    shape = trials.shape[1:]
    count = max(count, _OBSERVATIONS_PER_DIMENSION * max(shape) // min(shape))
    if len(rows) <= count:
        return rows
    order = np.argsort(trials[rows, 0] @ np.sin(np.arange(1, shape[1] + 1)), kind="stable")
    return rows[order[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]]


def _alternate(trials: Floats, total: int) -> Whitening:
    """Estimate in turn the spatial covariance, the temporal covariance and the weights of a sample."""
    n, channels, times = trials.shape

    def fitted(columns: Floats, other: Whitener) -> Whitener:
        rank = max(other.rank, 1)
        return Whitener.of(columns.T @ columns / (n * rank), total * rank)

    weights, temporal = np.ones(n), Whitener.identity(times)
    centre = trials[0].astype(np.float64)  # subtracted first, so that a flat feature is centred exactly
    centred = np.ascontiguousarray((trials - centre).transpose(1, 0, 2))  # either axis is then one product
    for _ in range(_ROUNDS):
        shift = weights @ centred / n
        centre += shift
        centred -= shift[:, None]
        weighted = centred * np.sqrt(weights)[:, None]
        half = weighted.reshape(-1, times) @ temporal.forward.T
        spatial = fitted(half.reshape(channels, -1).T, temporal)
        half = (spatial.forward @ weighted.reshape(channels, -1)).reshape(-1, times)
        temporal = fitted(half, spatial)
        white = (half @ temporal.forward.T).reshape(centred.shape).transpose(1, 0, 2)
        median_power, weights = _weigh(white, weights)
    return Whitening(spatial, temporal, centre, median_power)


def _weigh(white: Floats, applied: Floats | float = 1.0) -> tuple[float, Floats]:
    """The median power and the weights of trials that are white but for the root of `applied` weights."""
    powers = power(white).astype(np.float64) / applied
    median = float(np.median(powers) or powers.max() or 1.0)
    weights = trial_weight(powers / median)
    return median, weights / weights.mean()
