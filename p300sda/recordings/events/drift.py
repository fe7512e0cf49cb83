"""Whether an event file's clock keeps pace with the amplifier's.

No file states this, but the EEG shows it: the average response, to all flashes or to the targets, is
strongest when the onsets are right. Nothing is changed here: the user confirms the ratio in the manifest.
"""

from functools import partial

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.readers.clock import counter_gaps
from p300sda.recordings.recording import Recording
from p300sda.recordings.trials import TARGET

_MOST_DRIFT = 0.005  # amplifiers' clocks are seldom off by a tenth of this
_HARMLESS_S = 0.06  # of drift over the whole recording
_RATE_HZ, _BAND_HZ, _RESPONSE_S = 40.0, (3.0, 9.0), 0.6
_FEWEST_FLASHES, _MOST_FLASHES, _MOST_COMPONENTS = 30, 1500, 8
_CHANCE = 6.0  # over its median, the power of one component of unrelated EEG seldom rises this many times
_LEAST_GAIN = 1.6  # in power, over the onsets as stated


def require_no_drift(recording: Recording, rows: list[int], positions: Floats, labels: Integers) -> None:
    """Refuse onsets, in samples, that the channels `rows` show to be on a faster or slower clock."""
    intervals = np.diff(positions)
    if recording.is_epoched or np.count_nonzero(np.abs(intervals - np.rint(intervals)) > 0.02) <= 0.1 * len(
        intervals
    ):
        return  # they were worked out from the samples
    if not _is_timed(recording) and len(counter_gaps(recording)):
        raise InputError(
            "samples were lost, and no time stamps say for how long, so the event file's times cannot be "
            'placed in it. Give the onsets as rows of the recording, with "events: onset_unit: samples".'
        )
    block = max(1, round(recording.rate / _RATE_HZ))
    signal, length = _whitened(recording, rows, block), round(_RESPONSE_S * recording.rate / block)
    inside = (positions >= 0) & (positions < recording.signal.shape[1])
    for onsets in (positions[inside], positions[inside & (labels == TARGET)]):
        if len(onsets) < _FEWEST_FLASHES or not signal.size:
            return
        ratios, power = _power_by_ratio(signal, onsets / block, length)
        ratio, gain = ratios[power.argmax()], power.max() / power[len(power) // 2]
        drift_s = (ratio - 1) * onsets.max() / recording.rate
        by_chance = np.median(power) * (1 + _CHANCE / np.sqrt(signal.shape[1]))
        if abs(drift_s) > _HARMLESS_S and power.max() > by_chance and gain > _LEAST_GAIN:
            raise InputError(
                f"the event file's clock drifts from the recording's, by {drift_s:+.2f} s at the last flash: "
                f"without that, the average response has {gain:.1f} times the power. Set "
                f'"events: clock_ratio: {ratio:.6g}" in the manifest, or 1 to keep the onsets as they are.'
            )


def _is_timed(recording: Recording) -> bool:
    """Whether its stamps were read from a clock. Perfectly even ones only count the rows."""
    if (stamps_s := recording.stamps_s) is None:
        return False
    return bool(np.ptp(np.diff(stamps_s)) > 1e-4 / recording.rate + 4 * np.spacing(np.abs(stamps_s).max()))


def _power_by_ratio(signal: Floats, onsets: Floats, length: int) -> tuple[Floats, Floats]:
    """Ratios of the two clocks, with 1 in the middle, and the power of the average epoch under each."""
    onsets = onsets[:: len(onsets) // _MOST_FLASHES + 1]
    steps = int(_MOST_DRIFT * onsets.max())  # each moves the last flash by a sample
    ratios = 1 + np.arange(-steps, steps + 1) / onsets.max()
    padded = np.pad(signal, ((0, length + 2 * steps + 2), (0, 0)))
    epochs = np.lib.stride_tricks.sliding_window_view(padded, (length, padded.shape[1]))[:, 0]
    averages = (epochs[np.rint(onsets / ratio).astype(int)].mean(axis=0) for ratio in ratios)
    return ratios, np.array([np.mean(average**2) for average in averages]) + np.finfo(np.float32).tiny


def _whitened(recording: Recording, rows: list[int], block: int) -> Floats:
    """(samples, components) at a low rate, with neither drifts nor blinks nor one channel dominating."""
    from scipy.signal import butter, sosfilt

    # The low-pass is steep, since alpha and mains hum keep time with regular flashes at some ratio.
    low_hz, high_hz = np.minimum(_BAND_HZ, 0.4 * recording.rate)
    design = partial(butter, fs=recording.rate, output="sos")
    band = np.vstack([design(1, low_hz, "highpass"), design(8, high_hz)])
    finite = (np.nan_to_num(recording.signal[row].astype(float), posinf=0, neginf=0) for row in rows)
    signal = np.array([sosfilt(band, channel - channel[0])[::block] for channel in finite]).T
    spread = np.median(np.abs(signal), axis=0)
    signal = np.clip(signal[:, spread > 0] / spread[spread > 0], -5, 5)
    variances, axes = np.linalg.eigh(signal.T @ signal / max(len(signal), 1))
    kept = np.flatnonzero(variances > 1e-3)[-_MOST_COMPONENTS:]
    return (signal @ (axes[:, kept] / np.sqrt(variances[kept]))).astype(np.float32)
