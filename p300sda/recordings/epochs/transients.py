"""Slow waves of millivolts, as an amplifier gives while it settles. The EEG on top of them is sound."""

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
    that is nearly all trend loses that trend. Given each channel's usual `swings`, one that is still far too
    large, as where a transient sets in, is scaled down. No epoch bears on another, so this is causal.
    """
    if settings.fault_ratio is None or settings.low_hz is None:
        return epochs, np.zeros(len(epochs), bool)
    # A cubic follows a transient to within microvolts. Short or smooth epochs allow fewer terms.
    n_terms = min(4, int(settings.high_hz * (settings.tmax_s - settings.tmin_s) / 2))
    trends = np.linalg.qr(np.vander(np.linspace(-1, 1, epochs.shape[2]), n_terms))[0]
    weights = epochs @ trends
    power, slow_power = (np.einsum("fct,fct->f", each, each) for each in (epochs, weights))
    mended = slow_power > _TREND_RATIO**2 * (power - slow_power)
    if mended.any():
        epochs = epochs - (weights * mended[:, None, None]) @ trends.T
    if swings is not None:
        live = swings > 0
        powers = np.einsum("fct,fct->fc", epochs, epochs)[:, live] / epochs.shape[2]
        excess = np.sqrt(np.mean(powers / swings[live] ** 2, axis=1)) / _LARGEST
        if (excess > 1).any():
            epochs, mended = epochs / np.maximum(excess, 1)[:, None, None], mended | (excess > 1)
    return epochs, mended
