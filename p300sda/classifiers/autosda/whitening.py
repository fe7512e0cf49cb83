"""The part of the noise that is separable in space and time, and each trial's weight. It needs no labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.scorer import power, trial_weight
from p300sda.classifiers.training import blocks_of, read_only_rows

_SAMPLE = 300  # trials for the first guess, unless their shape needs more
_OBSERVATIONS_PER_DIMENSION = 50
_NULL = 1e-11  # of the largest eigenvalue of a correlation matrix
_FLAT = 1e-22  # of the largest variance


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


@dataclass(frozen=True, eq=False)
class Whitening:
    """spatial.forward @ (trial - centre) @ temporal.forward.T has about unit covariance."""

    spatial: Whitener
    temporal: Whitener
    centre: Floats  # (channels, times)
    median_power: float  # of the whitened trials

    @classmethod
    def of(cls, spatial: Floats, temporal: Floats, centre: Floats, n: int) -> Whitening:
        """From the two factors of the covariance of `n` trials."""
        channels, times = centre.shape
        axes = Whitener.of(spatial, n * times), Whitener.of(temporal, n * channels)
        return cls(*axes, centre, max(axes[0].rank * axes[1].rank, 1))

    def __call__(self, trials: Floats, rows: Integers | None = None) -> Floats:
        """The whitened `trials[rows]`, in single precision: it is ample once offsets and units are gone."""
        from p300sda.classifiers.passes import standardise  # numba is slow to import

        rows = np.arange(len(trials)) if rows is None else rows
        scale = np.outer(self.spatial.scale, self.temporal.scale)
        spatial, temporal = (
            (axis.forward / np.where(axis.scale > 0, axis.scale, 1)).astype(np.float32)
            for axis in (self.spatial, self.temporal)
        )
        flat, centre, temporal = (
            read_only_rows(trials),
            self.centre.flatten(),
            np.ascontiguousarray(temporal.T),
        )
        white: NDArray[Any] = np.empty((len(rows), *scale.shape), np.float32)
        for block in blocks_of(len(rows), scale.size):
            part = white[block]
            standardise(flat, rows[block], centre, scale.ravel(), part.reshape(len(part), -1))
            np.matmul(spatial, (part.reshape(-1, len(temporal)) @ temporal).reshape(part.shape), out=part)
        return white

    def refined(self, across: Floats, along: Floats, centre: Floats, n: int) -> Whitening:
        """From the two factors of the covariance that `n` of our white trials still have."""
        spatial, temporal = self.spatial.backward, self.temporal.backward
        return Whitening.of(spatial @ across @ spatial.T, temporal @ along @ temporal.T, centre, n)


def whiten(trials: Floats, rows: Integers | None = None) -> tuple[Whitening, Floats, Floats]:
    """From (trials, channels, times), or its `rows`: the whitening, the white trials and their weights.

    The weights have mean 1. A trial's is its precision, so an artefact's is near 0.
    """
    rows = np.arange(len(trials)) if rows is None else rows
    return _weighed(_refined(*whiten_roughly(trials, rows)), trials, rows)


def whiten_roughly(trials: Floats, rows: Integers) -> tuple[Whitening, Floats, Floats]:
    """As `whiten`, but from a sample of the trials. That is enough to weigh them, in half of the time."""
    sample = _sample(trials, rows)
    guess = _weighed(_first_guess(trials[sample], len(rows)), trials, sample)
    return _weighed(_refined(*guess, len(rows)), trials, rows)


def _sample(trials: Floats, rows: Integers) -> Integers:
    """Enough rows for both whiteners, evenly spread by their values, so that their order is no matter."""
    shape = trials.shape[1:]
    count = min(max(_SAMPLE, _OBSERVATIONS_PER_DIMENSION * max(shape) // min(shape)), len(rows))
    order = np.argsort(trials[rows, 0] @ np.sin(np.arange(1, shape[1] + 1)), kind="stable")
    return rows[order[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]]


def _first_guess(sample: Floats, n: int) -> Whitening:
    """In double precision, which tells a direction with no variance from one with very little."""
    typical = sample[len(sample) // 2].astype(
        np.float64
    )  # subtracted first: a flat feature is centred exactly
    centred = sample - typical
    powers = np.einsum("nct,nct->nc", centred, centred)
    usual = np.median(powers, axis=0)
    usual = np.where(usual > 0, usual, powers.mean(axis=0))
    usual[usual <= _FLAT * usual.max()] = usual.max() or 1.0
    weights = _weights(powers @ (1 / usual))[1]
    shift = np.tensordot(weights, centred, 1) / len(sample)
    centred -= shift
    centred *= np.sqrt(weights[:, None] / usual / len(sample))[:, :, None]
    across, along = _factors(centred)
    return Whitening.of(across * np.outer(np.sqrt(usual), np.sqrt(usual)), along, typical + shift, n)


def _weighed(whitening: Whitening, trials: Floats, rows: Integers) -> tuple[Whitening, Floats, Floats]:
    white = whitening(trials, rows)
    median_power, weights = _weights(power(white).astype(np.float64))
    return replace(whitening, median_power=median_power), white, weights


def _weights(powers: Floats) -> tuple[float, Floats]:
    median = float(np.median(powers) or powers.max() or 1.0)
    weights = trial_weight(powers / median)
    return median, weights / weights.mean()


def _refined(whitening: Whitening, white: Floats, weights: Floats, n: int | None = None) -> Whitening:
    """It overwrites `white`."""
    shares = (weights / len(white)).astype(np.float32)
    shift = np.tensordot(shares, white, 1)
    white -= shift
    white *= np.sqrt(shares)[:, None, None]
    centre = whitening.centre + whitening.spatial.backward @ shift @ whitening.temporal.backward.T
    return whitening.refined(*_factors(white), centre, n or len(white))


def _factors(trials: Floats) -> tuple[Floats, Floats]:
    """The spatial and temporal factors of a covariance that is the sum of these trials' products."""
    by_channel = np.ascontiguousarray(trials.swapaxes(0, 1))
    across, along = by_channel.reshape(len(by_channel), -1), by_channel.reshape(-1, trials.shape[2])
    temporal = along.T @ along
    return across @ across.T, temporal / (np.trace(temporal) or 1.0)
