"""Which channels a classifier needs most, by backward elimination in AutoSDA's model of the trials."""

from __future__ import annotations

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats, Integers
from p300sda.classifiers.autosda.noise import fit_noise
from p300sda.classifiers.autosda.response import estimate_response
from p300sda.classifiers.training import TrainingSet, once
from p300sda.errors import InputError

_MOST_FEATURES = 1024  # the separable model, which is far cheaper, drops channels until so few are left
_RIDGE = 1e-8  # on a correlation matrix: it lets a repeated channel, or an average reference, be inverted


def best_channels(training: TrainingSet, count: int) -> Integers:
    """The positions of the `count` channels that together tell the classes apart best, in ascending order."""
    ranking = channel_ranking(training)
    if not 1 <= count <= len(ranking):
        raise InputError(
            f'"best_channels" must be from 1 to the {len(ranking)} channels there are, not {count}'
        )
    return np.sort(ranking[:count])


@once
def channel_ranking(training: TrainingSet) -> Integers:
    """Every channel's position, the most needed first, so that the first k are the best k.

    The channel whose loss takes least from the classes' squared distance, d' inverse(C) d, goes first. A
    channel with no response of its own can rank high, if it cancels the noise of one that has.
    """
    if len(training.trial_shape) != 2 or len(training.classes) != 2:
        raise InputError("choosing channels needs two classes of trials with shape (channels, times)")
    channels, times = training.trial_shape
    limits.require_autosda(channels, times)
    noise = fit_noise(training, (channels, times))
    spatial, temporal = noise.whitening.spatial, noise.whitening.temporal
    response = estimate_response(noise.difference, noise.difference_variance, spatial.root)
    difference = noise.remaining.raw_times(noise.weights_for(response.mean)).reshape(channels, times)
    ranking = _ranking(spatial.backward @ spatial.backward.T, (difference @ temporal.forward.T)[:, None])
    if len(finalists := np.sort(ranking[: _MOST_FEATURES // times])) > 1:
        covariance = noise.remaining.raw_block((finalists[:, None] * times + np.arange(times)).ravel())
        ranking[: len(finalists)] = finalists[_ranking(covariance, difference[finalists, :, None])]
    return ranking


def _ranking(covariance: Floats, difference: Floats) -> Integers:
    """`difference` is (channels, features of a channel, any): columns that each have this covariance."""
    channels, size, _ = difference.shape
    deviation = np.sqrt(covariance.diagonal().clip(0))
    scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
    precision = np.linalg.inv(covariance * scale * scale[:, None] + _RIDGE * np.eye(len(scale)))
    weights = precision @ (difference.reshape(len(scale), -1) * scale[:, None])
    ranking = np.arange(channels)
    for left in range(channels, 1, -1):
        # Those still in are the first `left` of `ranking`. Their blocks of the two arrays are in that order.
        blocks, by_channel = precision.reshape(left, size, left, size), weights.reshape(left, size, -1)
        own = np.einsum("cicj->cij", blocks)
        worst = np.einsum("cik,cik->c", by_channel, np.linalg.solve(own, by_channel)).argmin()
        kept, link = np.arange(left * size) // size != worst, blocks[worst].reshape(size, -1)
        share = np.linalg.solve(own[worst], link[:, kept]).T
        precision = precision[kept][:, kept] - share @ link[:, kept]
        weights = weights[kept] - share @ by_channel[worst]
        ranking[worst:left] = np.roll(ranking[worst:left], -1)
    return ranking
