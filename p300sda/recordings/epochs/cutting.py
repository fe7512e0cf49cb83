"""From a signal and its flashes to epochs: filter each clean stretch, then sample it after each flash."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.quiet_mne import quiet_mne
from p300sda.recordings.epochs.faults import away_from_faults, clean_stretches, survey
from p300sda.recordings.epochs.preprocessing import Preprocessing
from p300sda.recordings.manifest.schema import Epochs
from p300sda.recordings.recording import Recording

DROP_REASONS = ("edge", "break", "bad_span")
USED, EDGE, BREAK, BAD_SPAN = -1, 0, 1, 2


@dataclass(frozen=True)
class Cut:
    data: Floats  # (flashes used, channels, times)
    times_s: Floats
    fate: Integers  # of each flash found: USED, or its position in DROP_REASONS
    swings: Floats  # each channel's usual peak-to-peak; 0 if it is flat
    notes: tuple[str, ...] = ()


def cut_continuous(recording: Recording, rows: list[int], positions: Floats, settings: Preprocessing) -> Cut:
    rate_hz = recording.rate
    if settings.high_hz >= rate_hz / 2:
        raise InputError(
            f'at {rate_hz:g} Hz there is nothing above {rate_hz / 2:g} Hz to filter out. Check "rate_hz" in '
            f'the manifest, or lower "high_hz" ({settings.high_hz:g}) in the pipeline.'
        )
    signal = np.ascontiguousarray(recording.signal[rows], dtype=float)  # a copy, which is filtered in place
    times_s = settings.times_s
    from_s, to_s = settings.baseline_s or (0.0, 0.0)
    baseline_s = np.arange(from_s, to_s - 1e-9, 1 / settings.rate_hz)
    offsets = np.r_[times_s, baseline_s] * rate_hz
    spans = positions[:, None] + [offsets.min(), offsets.max()]

    found = survey(signal, rate_hz, [recording.names[row] for row in rows], spans, settings.fault_ratio)
    for start, stop in recording.bad_spans:
        found.bad[max(start, 0) : max(stop, 0)] = True
    stretches = clean_stretches(found.bad, recording.breaks)
    first, last = np.floor(spans[:, 0] + 1e-6), np.ceil(spans[:, 1] - 1e-6)
    stretch = np.searchsorted(stretches[:, 0], first, side="right") - 1
    fate = np.where(last < np.r_[stretches[:, 1], -np.inf][stretch], USED, BREAK)
    fate[(first < 0) | (last >= signal.shape[1])] = EDGE
    for flash in np.flatnonzero(fate == BREAK):
        if found.bad[int(first[flash]) : int(last[flash]) + 1].any():
            fate[flash] = BAD_SPAN

    positions, spans, stretch = positions[fate == USED], spans[fate == USED], stretch[fate == USED]
    data = np.empty((len(positions), len(rows), len(offsets)))
    for index, begin, count in zip(*np.unique(stretch, return_index=True, return_counts=True), strict=True):
        flashes = slice(begin, begin + count)
        ends = spans[flashes] + [0, rate_hz / settings.rate_hz - 1]  # the last sample stands for a whole step
        start, stop = stretches[index]
        part = away_from_faults(start, stop, ends, found.electrode_fault, rate_hz)
        filtered = _band_passed(signal[:, part], rate_hz, settings)
        sampler = _interpolation((positions[flashes, None] - part.start + offsets).ravel(), filtered.shape[1])
        data[flashes] = np.stack([(sampler @ channel).reshape(count, -1) for channel in filtered], axis=1)
    data[:, found.swings == 0] = 0.0  # not the filter's rounding error, which scaling would blow up
    if settings.baseline_s:
        data = data[..., : len(times_s)] - data[..., len(times_s) :].mean(axis=2, keepdims=True)
    return Cut(data, times_s, fate, found.swings, tuple(found.notes))


def cut_epochs(
    recording: Recording, rows: list[int], numbers: Integers, stated: Epochs, settings: Preprocessing
) -> Cut:
    """Epochs are not filtered. They are cropped to the window and, if sampled faster, brought to its rate."""
    data: Floats = recording.signal[numbers[:, None], rows].astype(float, copy=False)
    finite = np.all(np.isfinite(data), axis=2)
    if not finite.all() and not stated.drop_nan:
        epoch, row = np.argwhere(~finite)[0]
        raise InputError(
            f"NaN or infinite values in {np.count_nonzero(~finite.all(axis=1))} epochs, first in epoch "
            f'{numbers[epoch] + 1}, channel {recording.names[rows[row]]}. Set "epochs: drop_nan" in the '
            'manifest to drop those epochs, or list the channel under "exclude_channels".'
        )
    fate = np.where(finite.all(axis=1), USED, BAD_SPAN)
    data = data if finite.all() else data[fate == USED]
    rate_hz = recording.rate
    start_s = next((value for value in (stated.start_s, recording.start_s) if value is not None), 0.0)
    own_s = start_s + np.arange(data.shape[2]) / rate_hz
    some = data[:: max(1, len(data) // 32)]
    swings = np.ptp(some, axis=2).mean(axis=0) if len(some) else np.zeros(len(rows))
    if len(data) and not swings.any() and data.shape[2] > 1:
        raise InputError('every channel is flat. Check "signal" and "channels" in the manifest.')
    if settings.baseline_s:
        data -= data[..., _within(own_s, *settings.baseline_s, "baseline_s")].mean(axis=2, keepdims=True)
    inside = _within(own_s, settings.tmin_s, settings.tmax_s, "tmin_s and tmax_s")
    if rate_hz <= settings.rate_hz * (1 + 1e-9):
        return Cut(data[..., inside], own_s[inside], fate, swings)

    times_s = settings.times_s[_within(settings.times_s, own_s[0], own_s[-1] + 2e-9, "tmin_s and tmax_s")]
    centres, step = (times_s - start_s) * rate_hz, rate_hz / settings.rate_hz
    if (stated.low_pass_hz or recording.low_pass_hz or np.inf) <= settings.rate_hz / 2:
        weights = _interpolation(centres, len(own_s)).toarray()
    else:  # picking samples would alias, so each stands for the mean over its step
        weights = np.clip(step / 2 + 0.5 - np.abs(np.arange(len(own_s)) - centres[:, None]), 0, 1)
        weights /= weights.sum(axis=1, keepdims=True)
    resampled = data @ weights.T
    resampled[:, swings == 0] = data[:, swings == 0, :1]
    return Cut(resampled, times_s, fate, swings)


def _within(times_s: Floats, start_s: float, stop_s: float, keys: str) -> slice:
    first, stop = np.searchsorted(times_s, [start_s - 1e-9, stop_s - 1e-9])
    if first >= stop:
        raise InputError(
            f"the epochs ({times_s[0]:.3g} to {times_s[-1]:.3g} s) have no sample from {start_s:g} to "
            f'{stop_s:g} s. Check {keys} in the pipeline, and "epochs: start_s" in the manifest.'
        )
    return slice(first, stop)


def _band_passed(signal: Floats, rate_hz: float, settings: Preprocessing) -> Floats:
    band, design = (settings.low_hz, settings.high_hz), {"order": settings.filter_order, "ftype": "butter"}
    try:
        with quiet_mne() as mne:
            return mne.filter.filter_data(signal, rate_hz, *band, method="iir", iir_params=design, copy=False)
    except RuntimeError as error:
        raise InputError(
            f'no stable filter for this band at {rate_hz:g} Hz. Check "rate_hz", or raise "low_hz".'
        ) from error


def _interpolation(positions: Floats, n_samples: int) -> Any:
    """The sparse (positions, samples) matrix that reads a signal by a cubic through the nearest samples."""
    from scipy.sparse import csr_array

    taps = np.arange(min(4, n_samples))
    first = np.clip(np.floor(positions).astype(np.intp) - 1, 0, n_samples - len(taps))
    past = positions - first
    weights = [math.prod((past - at) / (tap - at) if at != tap else past**0 for at in taps) for tap in taps]
    rows = np.column_stack(weights).ravel(), (first[:, None] + taps).ravel()
    return csr_array((*rows, len(taps) * np.arange(len(first) + 1)), (len(first), n_samples))
