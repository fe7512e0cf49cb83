"""From a signal and its flashes to epochs: filter each clean stretch, then sample it after each flash."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.epochs.causal import CausalCutter
from p300sda.recordings.epochs.faults import Survey, away_from_faults, clean_stretches, survey
from p300sda.recordings.epochs.filtering import filtered
from p300sda.recordings.epochs.preprocessing import BlockMeans, Preprocessing
from p300sda.recordings.epochs.reference import less_baseline
from p300sda.recordings.epochs.sampling import BAD_SPAN, BREAK, EDGE, ROUNDING, USED, cubic_taps
from p300sda.recordings.epochs.transients import without_transients
from p300sda.recordings.manifest.schema import Epochs
from p300sda.recordings.recording import Recording, Values
from p300sda.settings.wording import listed

DROP_REASONS = ("edge", "break", "bad_span")  # by a flash's fate


@dataclass(frozen=True)
class Cut:
    data: Floats  # (flashes used, channels, times)
    times_s: Floats
    fate: Integers  # of each flash found: USED, or its position in DROP_REASONS
    swings: Floats  # each channel's usual peak-to-peak; 0 if it is flat
    notes: tuple[str, ...] = ()


def cut_continuous(recording: Recording, rows: list[int], positions: Floats, settings: Preprocessing) -> Cut:
    """The epochs of some channels, for flashes at `positions` in samples. The recording is left as it is."""
    signal = _rows_as_floats(recording.signal, rows)
    names, rate_hz = [recording.names[row] for row in rows], recording.rate
    offsets = settings.sampled_s * rate_hz
    spans = positions[:, None] + [offsets.min(), offsets.max()]
    if isinstance(settings, BlockMeans):
        spans[:, 1] += settings.block_samples - 1
    if settings.causal:
        # The file as a whole may be refused, but what is found in it so bears on no epoch.
        return _cut_causally(
            recording, signal, names, positions, survey(signal, rate_hz, names, spans, None), settings
        )

    found = survey(signal, rate_hz, names, spans, settings.fault_ratio)
    for start, stop in recording.bad_spans:
        found.bad[max(start, 0) : max(stop, 0)] = True
    stretches = clean_stretches(found.bad, recording.breaks)
    first, last = np.floor(spans[:, 0] + ROUNDING), np.ceil(spans[:, 1] - ROUNDING)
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
        taps, weights = cubic_taps(
            positions[flashes, None] - part.start + offsets, 0, part.stop - part.start - 1
        )
        for row, channel in enumerate(filtered(signal[:, part], rate_hz, settings)):
            near = channel.take(taps)
            data[flashes, row] = (
                near[..., 0] if near.shape[2] == 1 else np.einsum("ftk,ftk->ft", near, weights)
            )
    data[:, found.swings == 0] = 0.0  # not the filter's rounding error, which scaling would blow up
    data, mended = less_baseline(data, settings.n_times), np.zeros(0, bool)
    if settings.mends_transients:
        data, mended = without_transients(data, settings, found.swings)
    return Cut(data, settings.times_s, fate, found.swings, (*found.notes, *_transient_notes(mended)))


def _cut_causally(
    recording: Recording,
    signal: Floats,
    names: list[str],
    positions: Floats,
    found: Survey,
    settings: Preprocessing,
) -> Cut:
    """The file is played to the cutter that a stream uses."""
    signal = signal.copy() if recording.bad_spans else signal
    for start, stop in recording.bad_spans:
        signal[:, max(start, 0) : max(stop, 0)] = np.nan
    cutter, parts = CausalCutter(len(signal), recording.rate, settings), []
    cutter.expect(positions)
    for start, stop in pairwise(
        np.unique(np.clip([0, *recording.breaks, signal.shape[1]], 0, signal.shape[1]))
    ):
        cutter.interrupt()
        parts.append(cutter.push(signal[:, start:stop]))
    fate = np.full(len(positions), EDGE)  # of those whose epochs never end
    ended, data, mended = map(np.concatenate, zip(*parts, strict=True))
    fate[: len(ended)] = ended
    notes = [*found.notes, *_transient_notes(mended)]
    if (faulty := cutter.faulty_samples).any():
        channels = listed([names[row] for row in np.flatnonzero(faulty)], 8)
        notes.append(f"electrode fault in {channels} for up to {faulty.max() / recording.rate:.3g} s")
    return Cut(data, settings.times_s, fate, found.swings, tuple(notes))


def _rows_as_floats(signal: Values, rows: list[int]) -> Floats:
    """With each row's samples side by side. It may be the recording's own memory."""
    if (
        signal.dtype == np.float64
        and signal.flags.c_contiguous
        and rows == list(range(rows[0], rows[-1] + 1))
    ):
        return signal[rows[0] : rows[-1] + 1]
    floats = np.empty((len(rows), signal.shape[1]))
    # Most files hold one sample after another, and are turned round twice as fast in cache-sized blocks.
    step = max(1, (1 << 16) // len(signal))
    for start in range(0, signal.shape[1], step):
        floats[:, start : start + step] = signal[rows, start : start + step]
    return floats


def _transient_notes(mended: Booleans) -> list[str]:
    if not mended.any():
        return []
    epochs = "1 epoch lies" if mended.sum() == 1 else f"{mended.sum()} epochs lie"
    return [f"{epochs} on a slow wave far larger than EEG (an amplifier's transient?), which was subtracted"]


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
        taps, shares = cubic_taps(centres, 0, len(own_s) - 1)
        weights = np.zeros((len(centres), len(own_s)))
        np.put_along_axis(weights, taps, shares, axis=1)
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
