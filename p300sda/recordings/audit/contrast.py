"""What the audit needs of the signal before it is filtered and cut to the epochs' window.

A trigger that leaks into the EEG has edges, which a low-pass hides. A brain's response has none.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.audit.separation import (
    FEWEST,
    Classes,
    are_enough,
    beyond_chance,
    evenly_chosen,
    regularised,
)
from p300sda.recordings.recording import Recording
from p300sda.recordings.trials import TARGET

_WINDOW_S = (-0.45, 1.0)
_BEFORE_S, _STEP_S = (
    -0.08,
    1 / 32,
)  # the part of the window that precedes the flash beyond doubt, and its steps
# Each rises between its first two, and falls between its last two. The lower is for amplifiers that filter.
EDGE_BANDS_HZ = ((25, 40, 90, 120), (20, 26, 36, 44))
_MAINS_HZ = (50, 60, 100)
_EDGE_SHARE = 0.15  # of the wave's range. The sharpest wave of a brain has a few hundredths
_LEAST_Z = 7  # of an edge, against the noise at all times
_LEAST_T = 4  # against the spread of the groups at that time, so that one artefact is no edge


@dataclass(frozen=True, eq=False)
class Contrast:
    waves: Floats  # (groups, channels, times): targets less non-targets, in groups that share no flash
    times_s: Floats
    channels: tuple[str, ...]
    weight: float  # the inverse of the waves' variance, in that of one flash
    separation_before: float  # the largest d' of all channels together, before the flash


@dataclass(frozen=True)
class Edge:
    """A step in the difference between the classes."""

    time_s: float
    sizes: Floats  # in each channel, against its noise


def contrast_of(
    recording: Recording, rows: list[int], positions: Floats, labels: Integers, start_s: float | None = None
) -> Contrast | None:
    """None if there are too few labels or samples. `start_s` is the manifest's, for ready-cut epochs."""
    rate_hz, signal = recording.rate, recording.signal
    chosen = evenly_chosen(labels)
    if recording.is_epoched:
        start_s = next((value for value in (start_s, recording.start_s) if value is not None), 0.0)
        times_s = start_s + np.arange(signal.shape[2]) / rate_hz
        inside = slice(*np.searchsorted(times_s, _WINDOW_S))
        times_s, numbers = times_s[inside], positions[chosen].astype(np.int64)
    else:
        offsets = np.arange(*np.rint(np.multiply(_WINDOW_S, rate_hz)).astype(int))
        times_s, numbers = offsets / rate_hz, np.rint(positions[chosen]).astype(np.int64) + offsets[0]
        fits = (numbers >= 0) & (numbers + len(offsets) <= signal.shape[1])
        chosen, numbers = chosen[fits], numbers[fits]
    is_target = labels[chosen] == TARGET
    if not are_enough(is_target) or len(times_s) < 16 or rate_hz < 2 * EDGE_BANDS_HZ[-1][1]:
        return None

    step = round(_STEP_S * rate_hz)
    n_steps = int(np.searchsorted(times_s, _BEFORE_S)) // step
    weights = _group_weights(is_target)
    waves, before = np.empty((FEWEST, len(rows), len(times_s))), np.empty((len(chosen), len(rows), n_steps))
    for place, row in enumerate(rows):  # one at a time, as there may be many channels at a high rate
        if recording.is_epoched:
            windows = signal[numbers, row, inside].astype(float, copy=False)
        else:
            windows = sliding_window_view(signal[row], len(times_s))[numbers].astype(float, copy=False)
        with np.errstate(all="ignore"):
            windows[~(np.einsum("ft,ft->f", windows, windows) < 1e200)] = 0  # NaN, or too large to be EEG
        waves[:, place] = weights @ windows
        before[:, place] = windows[:, : n_steps * step] @ np.repeat(
            np.eye(n_steps) - 1 / (n_steps or 1), step, 0
        )
    return Contrast(
        waves,
        times_s,
        tuple(recording.names[row] for row in rows),
        weight=is_target.sum() * (~is_target).mean(),
        separation_before=Classes.of(before, is_target).by_time.max() if n_steps > 3 else 0.0,
    )


def _group_weights(is_target: Booleans) -> Floats:
    """(groups, flashes). Each class's flashes are dealt out in turn."""
    weights = np.zeros((FEWEST, len(is_target)))
    for sign, members in ((1, np.flatnonzero(is_target)), (-1, np.flatnonzero(~is_target))):
        groups = np.arange(len(members)) % FEWEST
        weights[groups, members] = sign / np.bincount(groups)[groups]
    return weights


def find_edge(
    contrasts: Sequence[Contrast], band_hz: Sequence[float], from_s: float, to_s: float
) -> Edge | None:
    """The clearest edge between two times, in the sum of contrasts that have the same channels and times."""
    times_s = contrasts[0].times_s
    waves = sum(
        (each.weight * each.waves for each in contrasts[1:]), contrasts[0].weight * contrasts[0].waves
    )
    inside = (from_s <= times_s[1:]) & (times_s[1:] <= to_s)
    steps = _steps(waves, 1 / (times_s[1] - times_s[0]), band_hz)
    if not inside.any() or not steps.any():
        return None
    wave, noise = waves.mean(axis=0), steps - steps.mean(axis=0)
    spreads = np.median(noise.std(axis=0, ddof=1), axis=1) + 1e-9 * np.ptp(wave, axis=1)
    spreads[spreads == 0] = np.inf
    wave, noise = wave / spreads[:, None], noise / spreads[:, None]
    steps = steps[..., inside] / spreads[:, None]
    heights = steps.mean(axis=0)
    is_sharp = np.abs(heights) > _EDGE_SHARE * np.ptp(wave, axis=1, keepdims=True)
    alone = is_sharp & (np.abs(heights) * np.sqrt(FEWEST) > _LEAST_Z) & _is_steady(steps)

    rows = noise.swapaxes(0, 1).reshape(len(wave), -1)
    covariance = regularised(rows @ rows.T / (noise.shape[2] * (FEWEST - 1)), rows.shape[1] / 40)
    filters = np.linalg.solve(covariance, heights)  # for each time, the best weights of the channels
    squares = np.einsum("ct,ct->t", filters, heights)
    together = beyond_chance(FEWEST * squares, len(wave)) & _is_steady(
        np.einsum("gct,ct->gt", steps, filters)
    )
    together[together] = squares[together] > _EDGE_SHARE * np.ptp(filters[:, together].T @ wave, axis=1)
    if not (found := together | alone.any(axis=0)).any():
        return None
    return Edge(float(times_s[1:][inside][np.argmax(squares * found)]), np.abs(heights).max(axis=1))


def _steps(waves: Floats, rate_hz: float, band_hz: Sequence[float]) -> Floats:
    """The height of a step between each two samples, judged above the frequencies of a brain's response."""
    slopes = np.diff(waves)
    n_times = slopes.shape[-1]
    taper = np.minimum(1, np.minimum(np.arange(n_times), np.arange(n_times)[::-1]) / (0.03 * rate_hz))
    hz = np.fft.rfftfreq(n_times, 1 / rate_hz)
    gains = np.interp(hz, band_hz, [0, 1, 1, 0])
    gains *= np.clip(np.abs(hz[:, None] - _MAINS_HZ).min(axis=1) / 2 - 0.5, 0, 1)
    if gains.sum() < 4:
        return np.zeros_like(slopes)
    return np.fft.irfft(np.fft.rfft(slopes * taper) * gains, n_times) / gains.mean()


def _is_steady(by_group: Floats) -> Booleans:
    return np.abs(by_group.mean(axis=0)) * np.sqrt(FEWEST) > _LEAST_T * by_group.std(axis=0, ddof=1)
