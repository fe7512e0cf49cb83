"""Simulated subjects whose true ERP is known."""

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve, lfilter

from p300sda.recordings import Trials
from p300sda.study.erp.measures import measure_erps
from p300sda.study.erp.settings import Erp
from p300sda.study.erp.waves import read_erps

TIMES_S = np.arange(32) / 32


def bump(height=5.0, centre_s=0.36):
    return height * np.exp(-(((TIMES_S - centre_s) / 0.06) ** 2) / 2)


def as_trials(data, labels, channels=("Pz",), unit="uV", times_s=TIMES_S, **columns):
    flashes = pd.DataFrame({"label": labels, "condition": "", **columns})
    return Trials(data, flashes, tuple(channels), times_s, unit, pd.DataFrame())


def overlapping(rng, labels, noise=10.0, response=None, channels=1):
    """Epochs of one recording with slow noise and a flash every six samples, so each overlaps ten others."""
    onsets = 6 * np.arange(len(labels))
    train = np.bincount(onsets, labels, onsets[-1] + 32)
    signal = fftconvolve(train, bump() if response is None else response)[: len(train)]
    slow = lfilter([np.sqrt(1 - 0.9**2)], [1, -0.9], rng.normal(size=(channels, len(train))))
    return (signal + noise * slow)[:, onsets[:, None] + np.arange(32)].swapaxes(0, 1)


def speller_labels(rng, flashes):
    return rng.permuted(np.tile(np.arange(12) < 2, (flashes // 12, 1)), axis=1).ravel().astype(int)


def stored(trials):
    header = {"channels": trials.channels, "unit": trials.unit, "positions": trials.positions}
    return read_erps(header, measure_erps(trials, Erp(windows={})).arrays | {"times_s": trials.times_s})
