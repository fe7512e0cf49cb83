"""Epochs measured against a baseline in time, and against a reference among the channels."""

from collections.abc import Sequence

import numpy as np

from p300sda.arrays import Floats


def less_baseline(sampled: Floats, n_times: int) -> Floats:
    """The first `n_times` samples of each epoch, less the mean of any samples after them."""
    if sampled.shape[2] == n_times:
        return sampled
    return sampled[..., :n_times] - sampled[..., n_times:].mean(axis=2, keepdims=True)


def referenced(epochs: Floats, n_channels: int, against: Sequence[int]) -> Floats:
    """The first `n_channels` less the mean of the channels `against` or, with none, of themselves.

    A channel that is flat in an epoch is no part of its average, and stays flat.
    """
    own = epochs[:, :n_channels]
    live = np.any(own != (own[..., :1] if own.shape[2] > 1 else 0), axis=2, keepdims=True)
    if against:
        return own - live * epochs[:, against].mean(axis=1, keepdims=True)
    n_live = np.maximum(live.sum(axis=1, keepdims=True), 1)
    return own - live * (np.sum(own * live, axis=1, keepdims=True) / n_live)
