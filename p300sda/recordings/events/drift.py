"""Whether an event file's clock keeps pace with the amplifier's.

No file states this, but the EEG shows it: the average response, to all flashes or to the targets, is
strongest when the onsets are right. Nothing is changed here: the user confirms the ratio in the manifest.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.readers.clock import counter_gaps
from p300sda.recordings.recording import Recording
from p300sda.recordings.trials import TARGET

_MOST_DRIFT = 0.005  # amplifiers' clocks are seldom off by a tenth of this
_HARMLESS_S = 0.06  # of drift over the whole recording
_UNRELATED = 1 + np.outer([-1, 1], np.linspace(0.015, 0.1, 50)).ravel()  # ratios that leave no response
_RATE_HZ, _BAND_HZ, _RESPONSE_S = 40.0, (1.0, 12.0), 0.8
_FEWEST_FLASHES, _MOST_FLASHES, _MOST_COMPONENTS = 30, 1500, 8
# In standard deviations of chance: the response under the best ratio, and its lead over the stated onsets'.
_LEAST_Z, _LEAST_LEAD = 5.0, 3.0


class Responses(NamedTuple):
    """How strong one recording's response is under each ratio of the two clocks."""

    ratios: Floats
    chi_squares: Floats
    freedom: float  # their degrees of freedom, if there is no response
    last_flash_s: float


def require_no_drift(runs: Sequence[Responses | None]) -> None:
    """Refuse onsets that are on a faster or slower clock, by the responses of all these runs together."""
    if not (found := [run for run in runs if run]):
        return
    ratios, _, _, last_flash_s = max(found, key=lambda run: run.last_flash_s)
    freedom = sum(run.freedom for run in found)
    total = np.sum([np.interp(ratios, run.ratios, run.chi_squares) for run in found], axis=0)
    variance = 2 / (9 * freedom)  # of the cube root, which is nearly normal (Wilson and Hilferty)
    z = (np.cbrt(total / freedom) - 1 + variance) / np.sqrt(variance)
    ratio, stated_z = ratios[z.argmax()], z[len(z) // 2]
    drift_s = (ratio - 1) * last_flash_s
    if abs(drift_s) > _HARMLESS_S and z.max() > max(_LEAST_Z, stated_z + _LEAST_LEAD):
        raise InputError(
            f"the event file's clock drifts from the recording's, by {drift_s:+.2f} s at the last flash: "
            f"without that, the average response stands {z.max():.0f} standard deviations above chance, not "
            f'{max(stated_z, 0):.0f}. Set "events: clock_ratio: {ratio:.6g}" in the manifest, or 1 to keep '
            "the onsets as they are."
        )


def responses_of(
    recording: Recording, rows: list[int], positions: Floats, labels: Integers
) -> Responses | None:
    """In the channels `rows`, to onsets in samples. None if they cannot drift, or nothing could show it."""
    intervals = np.diff(positions)
    if recording.is_epoched or np.count_nonzero(np.abs(intervals - np.rint(intervals)) > 0.02) <= 0.1 * len(
        intervals
    ):
        return None  # they were worked out from the samples
    if not _is_timed(recording) and len(counter_gaps(recording)):
        raise InputError(
            "samples were lost, and no time stamps say for how long, so the event file's times cannot be "
            'placed in it. Give the onsets as rows of the recording, with "events: onset_unit: samples".'
        )
    inside = np.flatnonzero((positions >= 0) & (positions < recording.signal.shape[1]))
    if len(inside) < _FEWEST_FLASHES:
        return None
    block, used = max(1, round(recording.rate / _RATE_HZ)), inside[:: len(inside) // _MOST_FLASHES + 1]
    signal, length = _whitened(recording, rows, block), round(_RESPONSE_S * recording.rate / block)
    if not signal.any():
        return None
    found = _response_by_ratio(signal, positions[used] / block, labels[used] == TARGET, length)
    return Responses(*found, positions[used].max() / recording.rate)


def _is_timed(recording: Recording) -> bool:
    """Whether its stamps were read from a clock. Perfectly even ones only count the rows."""
    if (stamps_s := recording.stamps_s) is None:
        return False
    return bool(np.ptp(np.diff(stamps_s)) > 1e-4 / recording.rate + 4 * np.spacing(np.abs(stamps_s).max()))


def _response_by_ratio(
    signal: Floats, onsets: Floats, is_target: Booleans, length: int
) -> tuple[Floats, Floats, float]:
    """Ratios of the two clocks, with 1 in the middle, the response under each, and its degrees of freedom.

    The response is the power of the average epoch, and that of the targets' difference from it. By chance
    each is a scaled chi-square. Ratios that are far off keep the flashes' rhythm, and so show its size.
    """
    steps = int(_MOST_DRIFT * onsets.max())  # each moves the last flash by a sample
    ratios = 1 + np.arange(-steps, steps + 1) / onsets.max()
    weights = np.array([np.ones(len(onsets)), is_target - is_target.mean()], np.float32)
    weights, width = weights[weights.any(axis=1)], signal.shape[1]
    wrapped = np.resize(signal, (len(signal) + length) * width)
    epochs = np.lib.stride_tricks.sliding_window_view(wrapped, length * width)[::width]
    starts = (np.rint(onsets / ratio).astype(int) % len(signal) for ratio in np.r_[ratios, _UNRELATED])
    powers = np.array([np.sum((weights @ epochs[each]) ** 2, axis=1) for each in starts], float)
    powers, chance = powers[: len(ratios)], powers[len(ratios) :]
    scales = 2 * chance.mean(axis=0) / chance.var(axis=0)
    return ratios, powers @ scales, float(chance.mean(axis=0) @ scales)


def _whitened(recording: Recording, rows: list[int], block: int) -> Floats:
    """(samples, components) at a low rate, with no channel, moment or frequency dominating."""
    from scipy.signal import butter, sosfilt

    # The low-pass is steep, since mains hum keeps time with regular flashes at some ratio.
    low_hz, high_hz = np.minimum(_BAND_HZ, 0.4 * recording.rate)
    design, rate_hz = partial(butter, fs=recording.rate, output="sos"), recording.rate / block
    band = np.vstack([design(2, low_hz, "highpass"), design(8, high_hz)])
    finite = (np.nan_to_num(recording.signal[row].astype(float), posinf=0, neginf=0) for row in rows)
    signal = np.array([sosfilt(band, channel - channel[0])[::block] for channel in finite]).T
    spread = np.median(np.abs(signal), axis=0)
    if not (spread > 0).any():
        return np.zeros((0, 0))
    signal = np.clip(signal, -8 * spread, 8 * spread)[:, spread > 0] / spread[spread > 0]
    signal -= signal.mean(axis=0)
    power = _smoothed(np.mean(signal**2, axis=1), rate_hz)  # over a second
    signal /= np.sqrt(np.maximum(power, np.median(power)))[:, None]
    variances, axes = np.linalg.eigh(signal.T @ signal / len(signal))
    spectra = np.fft.rfft(signal @ axes[:, variances > 1e-3 * variances[-1]][:, -_MOST_COMPONENTS:], axis=0)
    frequencies_hz = np.fft.rfftfreq(len(signal), 1 / rate_hz)
    in_band = (frequencies_hz > low_hz) & (frequencies_hz < high_hz)
    for spectrum in spectra.T:  # smoothed over 1 Hz
        spectrum *= in_band / np.sqrt(_smoothed(np.abs(spectrum) ** 2, len(signal) / rate_hz))
    return np.fft.irfft(spectra, len(signal), axis=0).astype(np.float32)


def _smoothed(powers: Floats, width: float) -> Floats:
    """The running mean, which is never quite 0."""
    count = max(1, round(width))
    sums = np.r_[0, np.pad(powers, count // 2, "symmetric").cumsum()][: len(powers) + count]
    return np.maximum((sums[count:] - sums[:-count]) / count, 1e-12 * powers.mean() + np.finfo(float).tiny)
