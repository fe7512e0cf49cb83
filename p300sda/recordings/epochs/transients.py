"""Slow waves of millivolts, as an amplifier gives while it settles. The EEG on top of them is sound."""

from functools import lru_cache

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.recordings.epochs.preprocessing import Preprocessing

_TREND_RATIO = 10  # in EEG, blinks included, an epoch's trend is at most a few times the rest of it
_LARGEST = 2  # an epoch's root mean square, in usual swings. EEG's is about a third


def without_transients(
    epochs: Floats, settings: Preprocessing, swings: Floats | None = None
) -> tuple[Floats, Booleans]:
    """The filtered (flashes, channels, times) epochs, and which of them were mended.

    A few such epochs decide any fit by least squares, and a high-pass of 0.1 Hz lets them through. An epoch
    that is nearly all trend loses that trend. Given the usual `swings`, (channels,) or (flashes, channels),
    one that is still far too large, as where a transient sets in, is scaled down. No epoch bears on another,
    so this is causal.
    """
    if settings.fault_ratio is None or settings.low_hz is None:
        return epochs, np.zeros(len(epochs), bool)
    # A cubic follows a transient to within microvolts. Short or smooth epochs allow fewer terms.
    n_terms = min(4, int(settings.high_hz * (settings.tmax_s - settings.tmin_s) / 2))
    trends = _trends(epochs.shape[2], n_terms)
    weights = epochs @ trends
    power, slow_power = (np.einsum("fct,fct->f", each, each) for each in (epochs, weights))
    mended = slow_power > _TREND_RATIO**2 * (power - slow_power)
    if mended.any():
        epochs = epochs - (weights * mended[:, None, None]) @ trends.T
    if swings is not None:
        powers, live = np.einsum("fct,fct->fc", epochs, epochs) / epochs.shape[2], swings > 0
        relative = np.divide(powers, swings**2, out=np.zeros_like(powers), where=live)
        excess = np.sqrt(relative.sum(axis=1) / np.maximum(live.sum(axis=-1), 1)) / _LARGEST
        if (excess > 1).any():
            epochs, mended = epochs / np.maximum(excess, 1)[:, None, None], mended | (excess > 1)
    return epochs, mended


@lru_cache(maxsize=16)
def _trends(n_times: int, n_terms: int) -> Floats:
    """(times, terms): orthonormal polynomials."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, n_times), n_terms))[0]
