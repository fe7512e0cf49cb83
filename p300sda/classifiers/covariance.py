"""Estimates of the covariance of trials whose features run through time, channel after channel."""

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.training import TrainingSet, shared


@shared
def spread(training: TrainingSet) -> Floats:
    """Each feature's standard deviation. A flat feature gets a stand-in, so that it can be divided by."""
    deviation = np.sqrt(np.diag(training.scatter).clip(0) / training.n)
    flat = deviation <= 1e-12 * np.abs(training.mean)
    return np.where(
        flat, np.maximum(np.abs(training.mean), deviation.max()) + (deviation.max() == 0), deviation
    )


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


def block_toeplitz(covariance: Floats, channels: int) -> Floats:
    """Sum the channel blocks at each time lag and divide by the epoch's length.

    That is the mean at each lag under a linear taper, which keeps the matrix positive definite.
    """
    times = len(covariance) // channels
    blocks = covariance.reshape(channels, times, channels, times)
    lags = np.stack([np.trace(blocks, lag, 1, 3) for lag in range(1 - times, times)], axis=-1) / times
    index = np.arange(times)
    return lags[:, :, index - index[:, None] + times - 1].transpose(0, 2, 1, 3).reshape(covariance.shape)
