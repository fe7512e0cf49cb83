"""Estimates of the covariance of trials whose features run through time, channel after channel."""

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.training import TrainingSet, once


@once
def spread(training: TrainingSet) -> Floats:
    """Each feature's standard deviation. A flat feature gets a stand-in, so that it can be divided by."""
    deviation = np.sqrt(np.diag(training.scatter).clip(0) / training.n)
    flat = deviation <= 1e-12 * np.abs(training.mean)
    stand_in = np.maximum(np.abs(training.mean), deviation.max()) + (deviation.max() == 0)
    return np.where(flat, stand_in, deviation)


def ledoit_wolf(residuals: Floats, scatter: Floats, scale: Floats) -> Floats:
    """`scatter` / n, shrunk towards a multiple of diag(`scale`^2) (Ledoit and Wolf 2004)."""
    n, p = residuals.shape
    sample = scatter / np.outer(scale, scale) / n
    level = max(np.trace(sample) / p, 1e-12)
    size = np.vdot(sample, sample)
    noise = (np.mean((residuals**2 @ scale**-2) ** 2) - size) / n
    distance = size - p * level**2
    shrinkage = np.clip(noise / distance, 1e-9, 1) if distance > 0 else 1.0
    return (1 - shrinkage) * scatter / n + np.diag(shrinkage * level * scale**2)


def block_toeplitz(covariance: Floats, channels: int, taper: Floats | float = 1.0) -> Floats:
    """Sum the channel blocks at each time lag, divide by the epoch's length, and multiply by `taper[lag]`.

    Dividing by the length, not by the number of blocks, keeps the matrix positive definite.
    """
    times = len(covariance) // channels
    blocks = covariance.reshape(channels, times, channels, times)
    lags = np.arange(1 - times, times)
    sums = np.stack([np.trace(blocks, lag, 1, 3) for lag in lags], axis=-1)
    sums *= np.broadcast_to(taper, times)[np.abs(lags)] / times
    index = np.arange(times)
    return sums[:, :, index - index[:, None] + times - 1].transpose(0, 2, 1, 3).reshape(covariance.shape)


def bell(offsets: Integers, width: float) -> Floats:
    """A Gaussian window, 1 at offset 0. As a taper it keeps a covariance positive definite."""
    return np.exp(-0.5 * (offsets / width) ** 2)
