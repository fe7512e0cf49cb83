"""Simulated runs, the ways in which files of them go wrong, and a manifest to load them by."""

import functools
from dataclasses import replace

import numpy as np
import scipy.signal

from p300sda.recordings.simulation import MATRIX, simulate_run
from tests.recordings import lab

KEYS = {"events": {"codes": "code", "labels": "label"}, "speller": {"matrix": list(MATRIX)}}
TEXTS = ("HOPE", "LIMB", "CART")


@functools.cache
def sound(run=1, subject=0, channels=6):
    """288 flashes in four letters. Never change its arrays."""
    return simulate_run(TEXTS[(run - 1) % 3], channels, 6, (subject,), run)


def pulses(run, heights, delay_s=0.0, width_s=0.06):
    train = np.zeros(run.signal.shape[1])
    width = np.arange(max(1, round(width_s * run.rate_hz)))
    train[run.onsets[:, None] + round(delay_s * run.rate_hz) + width] = np.asarray(heights)[:, None]
    return train


def low_passed(signal, high_hz, causal=False):
    sections = scipy.signal.butter(4, high_hz, fs=256, output="sos")
    return (scipy.signal.sosfilt if causal else scipy.signal.sosfiltfilt)(sections, signal)


def with_signal(run, signal):
    return replace(run, signal=signal)


def with_channel(run, values, name="E9"):
    return replace(run, signal=np.vstack([run.signal, values]), channels=[*run.channels, name])


def with_response(run, size_uv):
    """The same response to every target, which is harder to tell from a leak than a real one."""
    peaks = np.convolve(pulses(run, run.labels, 0.33, 0), scipy.signal.windows.gaussian(129, 13), "same")
    return with_signal(run, run.signal + size_uv * np.linspace(0.4, 1, len(run.signal))[:, None] * peaks)


def only(run, flashes):
    return replace(run, onsets=run.onsets[flashes], codes=run.codes[flashes], labels=run.labels[flashes])


def cropped(run, start, stop):
    run = only(run, (start <= run.onsets) & (run.onsets < stop - 16))
    return replace(run, signal=run.signal[:, start:stop], onsets=run.onsets - start)


def joined(first, second):
    return replace(
        first,
        signal=np.c_[first.signal, second.signal],
        onsets=np.r_[first.onsets, second.onsets + first.signal.shape[1]],
        codes=np.r_[first.codes, second.codes],
        labels=np.r_[first.labels, second.labels],
    )


def save(path, run):
    states = {"code": pulses(run, run.codes, width_s=0.03), "label": pulses(run, run.labels, width_s=0.03)}
    lab.save_mat(path, run, trig=None, **states)


def load(folder, *runs, preprocessing=None, **keys):
    for path in folder.glob("*.mat"):
        path.unlink()
    for number, run in enumerate(runs, 1):
        save(folder / f"run{number}.mat", run)
    return lab.load(folder, "run{run}.mat", preprocessing, **KEYS | {"signal": "eeg"} | keys)
