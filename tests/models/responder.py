"""A simulated subject who responds so well that a few sequences spell a letter."""

import numpy as np

from p300sda.recordings.simulation import simulate_run


def responder(text, sequences=6, run=1, channels=6, rate_hz=256.0, person=2):
    """On Fz, C3, Cz, C4, P3 and Pz."""
    simulated = simulate_run(text, channels, sequences, (0, person), run, rate_hz)
    after = np.arange(round(0.6 * rate_hz))
    wave = 5 * np.exp(-(((after / rate_hz - 0.3) / 0.06) ** 2))
    np.add.at(simulated.signal[2], simulated.onsets[simulated.labels == 1, None] + after, wave[None])
    return simulated
