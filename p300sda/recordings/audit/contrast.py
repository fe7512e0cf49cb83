"""How the classes differ in the signal as it was recorded, before it is filtered and cut to the window."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.audit.leaks.edges import Edge, EdgeSearch
from p300sda.recordings.audit.separation import FEWEST, Classes, are_enough, evenly_chosen
from p300sda.recordings.recording import Recording
from p300sda.recordings.trials import TARGET

_MOST = 80  # flashes of each class
_TOO_LARGE = 1e200
_WINDOW_S = (-0.45, 1.0)
_BEFORE_S, _STEP_S = -0.05, 1 / 32  # what precedes the flash beyond doubt, and the steps that it is cut into


@dataclass(frozen=True)
class Contrast:
    edges: list[Edge]
    before: Classes | None  # the signal before the flash, if the file has it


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

    channels = np.array(rows)

    def windows() -> Iterator[Floats]:
        """Each flash's (channels, times), one at a time: together they may be many times the recording."""
        for number in numbers.tolist():
            part = (
                signal[number, :, inside]
                if recording.is_epoched
                else signal[:, number : number + len(times_s)]
            )
            window = np.ascontiguousarray(part[channels], float)
            yield window if np.vdot(window, window) < _TOO_LARGE else np.zeros_like(window)  # or NaN

    return _contrast(windows, np.array(recording.names)[channels].tolist(), times_s, is_target)


def _contrast(
    windows: Callable[[], Iterator[Floats]], channels: list[str], times_s: Floats, is_target: Booleans
) -> Contrast:
    width = round(_STEP_S / (times_s[1] - times_s[0]))
    n_steps = int(np.searchsorted(times_s, _BEFORE_S)) // width
    centred_steps = np.repeat(np.eye(n_steps) - 1 / max(n_steps, 1), width, axis=0)
    # Each class's flashes are dealt out to the groups in turn.
    groups = np.where(is_target, is_target.cumsum(), (~is_target).cumsum()) % FEWEST + FEWEST * is_target
    sums, before = np.zeros((2 * FEWEST, len(channels), len(times_s))), []
    for group, window in zip(groups.tolist(), windows(), strict=True):
        sums[group] += window
        before.append(window[:, : len(centred_steps)] @ centred_steps)
    sums /= np.bincount(groups)[:, None, None]
    edges = EdgeSearch(sums[FEWEST:] - sums[:FEWEST], windows, channels, times_s, is_target).edges()
    return Contrast(edges, Classes.of(np.array(before), is_target) if n_steps > 3 else None)
