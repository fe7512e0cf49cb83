"""A simulated subject who responds so well that a few sequences spell a letter."""

import numpy as np

from p300sda.recordings.simulation import simulate_run


def responder(text, sequences=6, run=1, channels=6, rate_hz=256.0, person=2, jitter_s=0.0):
    """On Fz, C3, Cz, C4, P3 and Pz. A peak that jitters is made larger."""
    simulated = simulate_run(text, channels, sequences, (0, person), run, rate_hz)
    after = np.arange(round(0.6 * rate_hz))
    peaks_s = np.random.default_rng(run).normal(0.3, jitter_s, (simulated.labels.sum(), 1))
    wave = (15 if jitter_s else 5) * np.exp(-(((after / rate_hz - peaks_s) / 0.06) ** 2))
    np.add.at(simulated.signal[2], simulated.onsets[simulated.labels == 1, None] + after, wave)
    return simulated
