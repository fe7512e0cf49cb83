"""Slow waves of millivolts, as an amplifier gives while it settles. The EEG on top of them is sound."""

from functools import lru_cache

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.recordings.epochs.preprocessing import Preprocessing

_TREND_RATIO = 10  # in EEG, blinks included, an epoch's trend is at most a few times the rest of it
_ALONE = 3  # times these limits, for one channel by itself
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
    power, slow = (np.einsum("fct,fct->fc", each, each) for each in (epochs, weights))
    is_slow = _shared(np.sqrt(slow / np.maximum(power - slow, 1e-12 * power + 1e-300))) > _TREND_RATIO
    if is_slow.any():
        epochs = epochs - (weights * is_slow[..., None]) @ trends.T
        power = np.where(is_slow, np.maximum(power - slow, 0), power)
    if swings is None:
        return epochs, np.any(is_slow, axis=1)
    sizes = np.divide(np.sqrt(power / epochs.shape[2]), swings, out=np.zeros_like(power), where=swings > 0)
    excess = np.maximum(_shared(sizes) / _LARGEST, 1)
    return epochs / excess[..., None] if excess.max(initial=1) > 1 else epochs, np.any(
        is_slow | (excess > 1), axis=1
    )


def _shared(ratios: Floats) -> Floats:
    """Of (flashes, channels). Channels are mended alike, as a fit relies on what they share; but one that is
    far worse than most is mended by itself, and does not bear on them.
    """
    usual = np.sort(ratios, axis=1)[:, [(ratios.shape[1] - 1) // 2]]
    return np.maximum(usual, ratios / _ALONE)


@lru_cache(maxsize=16)
def _trends(n_times: int, n_terms: int) -> Floats:
    """(times, terms): orthonormal polynomials."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, n_times), n_terms))[0]
