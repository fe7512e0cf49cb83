"""How the classes differ in the signal as it was recorded, before it is filtered and cut to the window."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.audit.edges import Edge, EdgeSearch, group_weights
from p300sda.recordings.audit.separation import Classes, are_enough, evenly_chosen
from p300sda.recordings.recording import Recording
from p300sda.recordings.trials import TARGET

_MOST = 96  # flashes of each class
_TOO_LARGE = 1e200
_WINDOW_S = (-0.45, 1.0)
_BEFORE_S, _STEP_S = -0.08, 1 / 32  # what precedes the flash beyond doubt, and the steps that it is cut into


@dataclass(frozen=True)
class Contrast:
    edges: list[Edge]
    separation_before: float  # the largest d' of all channels together, before the flash


def contrast_of(
    recording: Recording, rows: list[int], positions: Floats, labels: Integers, start_s: float | None = None
) -> Contrast | None:
    """None if there are too few labels or samples. `start_s` is the manifest's, for ready-cut epochs."""
    rate_hz, signal, chosen = recording.rate, recording.signal, evenly_chosen(labels, _MOST)
    numbers = np.rint(positions[chosen]).astype(np.int64)
    if recording.is_epoched:
        start_s = next((value for value in (start_s, recording.start_s) if value is not None), 0.0)
        times_s = start_s + np.arange(signal.shape[2]) / rate_hz
        inside = slice(*np.searchsorted(times_s, _WINDOW_S))
        times_s = times_s[inside]
    else:
        first, stop = (round(edge_s * rate_hz) for edge_s in _WINDOW_S)
        fits = (numbers + first >= 0) & (numbers + stop <= signal.shape[1])
        times_s, chosen, numbers = np.arange(first, stop) / rate_hz, chosen[fits], numbers[fits] + first
    is_target = labels[chosen] == TARGET
    if not are_enough(is_target) or len(times_s) < 16 or rate_hz * _STEP_S <= 1:
        return None

    def windows_of(channel: int) -> Floats:
        """(flashes, times). One channel at a time, as there may be many, at a high rate."""
        if recording.is_epoched:
            windows = signal[numbers, rows[channel], inside]
        else:
            windows = sliding_window_view(signal[rows[channel]], len(times_s))[numbers]
        windows = windows.astype(float, copy=False)
        with np.errstate(all="ignore"):
            if not np.vdot(windows, windows) < _TOO_LARGE:  # or NaN
                windows[~(np.einsum("ft,ft->f", windows, windows) < _TOO_LARGE)] = 0
        return windows

    return _contrast(windows_of, [recording.names[row] for row in rows], times_s, is_target)


def _contrast(
    windows_of: Callable[[int], Floats], channels: list[str], times_s: Floats, is_target: Booleans
) -> Contrast:
    width = round(_STEP_S / (times_s[1] - times_s[0]))
    n_steps = int(np.searchsorted(times_s, _BEFORE_S)) // width
    centred_steps = np.repeat(np.eye(n_steps) - 1 / max(n_steps, 1), width, axis=0)
    weights, waves, before = group_weights(is_target), [], []
    for windows in map(windows_of, range(len(channels))):
        waves.append(weights @ windows)
        before.append(windows[:, : len(centred_steps)] @ centred_steps)
    edges = EdgeSearch(np.stack(waves, axis=1), windows_of, channels, times_s, is_target).edges()
    separations = Classes.of(np.stack(before, axis=1), is_target).by_time if n_steps > 3 else [0.0]
    return Contrast(edges, float(max(separations)))
