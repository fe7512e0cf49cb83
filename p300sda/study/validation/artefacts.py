"""Winsorising and amplitude rejection, with limits learnt from training trials."""

from statistics import NormalDist

import numpy as np

from p300sda.arrays import Booleans, Floats
from p300sda.study.pipeline import Artefacts

MAD_PER_SD = NormalDist().inv_cdf(0.75)


def acceptable(peak_to_peak: Floats, artefacts: Artefacts) -> Booleans:
    """Which training trials to keep, from their (trials, channels) peak-to-peak amplitudes."""
    limit = np.full(peak_to_peak.shape[1], artefacts.reject_uv or np.inf)
    if artefacts.reject_sd is not None:
        median = np.median(peak_to_peak, axis=0)
        spread = np.median(np.abs(peak_to_peak - median), axis=0) / MAD_PER_SD
        limit = np.minimum(limit, median + artefacts.reject_sd * spread)
    return np.all(peak_to_peak <= limit, axis=1)


def winsorising_limits(trials: Floats, percent: float) -> Floats:
    """(2, channels, 1): the values that cut `percent` of each channel's samples from each tail."""
    return np.percentile(trials, [percent, 100 - percent], axis=(0, 2))[:, :, None]
