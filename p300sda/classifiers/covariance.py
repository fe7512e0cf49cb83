"""Estimates of the covariance of trials whose features run through time, channel after channel."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.training import TrainingSet, once


@once
def spread(training: TrainingSet) -> Floats:
    """Each feature's standard deviation. A flat feature gets a stand-in, so that it can be divided by."""
    if training.wide:
        squares = np.sum([np.sum(block**2, axis=0) for block in training.centred()], axis=0)
    else:
        squares = training.scatter.diagonal()
    deviation = np.sqrt(squares.clip(0) / training.n)
    flat = deviation <= 1e-12 * np.abs(training.mean)
    stand_in = np.maximum(np.abs(training.mean), deviation.max()) + (deviation.max() == 0)
    return np.where(flat, stand_in, deviation)


def ledoit_wolf(sample: Floats, squared_lengths: Floats, features: int) -> tuple[float, float]:
    """The share by which to shrink a covariance, and the variance to shrink it to (Ledoit and Wolf 2004).

    `sample` is the covariance of centred trials of these lengths, or any matrix with its eigenvalues.
    """
    level, size = max(np.trace(sample) / features, 1e-12), np.vdot(sample, sample)
    noise = (np.mean(squared_lengths**2) - size) / len(squared_lengths)
    distance = size - features * level**2
    return float(np.clip(noise / distance, 1e-9, 1)) if distance > 0 else 1.0, level


def block_toeplitz(covariance: Floats, channels: int, taper: Floats | float = 1.0) -> Floats:
    """Sum the channel blocks at each time lag, divide by the epoch's length, and multiply by `taper[lag]`.

    Dividing by the length, not by the number of blocks, keeps the matrix positive definite.
    """
    times = len(covariance) // channels
    blocks = covariance.reshape(channels, times, channels, times)
    sums = np.zeros((channels, channels, 2 * times - 1))
    for time in range(times):
        sums[..., times - 1 - time : 2 * times - 1 - time] += blocks[:, time]
    sums *= np.broadcast_to(taper, times)[np.abs(np.arange(1 - times, times))] / times
    return sliding_window_view(sums, times, axis=2)[:, :, ::-1].swapaxes(1, 2).reshape(covariance.shape)


def lagged_covariances(trials: Floats, reach: int) -> Floats:
    """The blocks of `block_toeplitz`, from the trials whose products sum to the covariance.

    Returns (channels, lags, channels), for lags from -reach to reach, in the trials' precision. Through
    the cross-spectra, each frequency takes a fraction of the work that each lag would.
    """
    n, channels, times = trials.shape
    period = (times + reach) | 1  # odd, so that every frequency but 0 stands for two
    by_time = np.ascontiguousarray(trials.transpose(2, 0, 1)).reshape(times, -1)
    frequencies = 2 * np.pi / period * np.arange(period // 2 + 1)

    def waves(moments: Integers) -> Floats:
        angles = np.outer(frequencies, moments)
        return np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(trials.dtype)

    spectra = np.empty((channels, len(frequencies), 2, channels), trials.dtype)
    by_frequency = waves(np.arange(times)).reshape(-1, times) @ by_time
    for frequency, parts in enumerate(by_frequency.reshape(-1, 2 * n, channels)):  # real, then imaginary
        crossed = parts[:n].T @ parts[n:]
        spectra[:, frequency, 0], spectra[:, frequency, 1] = parts.T @ parts, crossed - crossed.T
    spectra[:, 0] /= 2
    inverse = waves(np.arange(-reach, reach + 1)).reshape(-1, 2 * reach + 1).T * (2 / (period * times))
    return inverse @ spectra.reshape(channels, -1, channels)


def bell(offsets: Integers, width: float) -> Floats:
    """A Gaussian window, 1 at offset 0. As a taper it keeps a covariance positive definite."""
    return np.exp(-0.5 * (offsets / width) ** 2)
