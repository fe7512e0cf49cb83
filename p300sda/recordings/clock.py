"""Time stamps: the true rate, the dropouts, and where in the samples a given time falls."""

from itertools import pairwise

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.recording import Recording

_WINDOW = 256  # samples over which the jitter of the stamps evens out
_SLOWEST_HZ, _FASTEST_HZ = (
    20.0,
    20_000.0,
)  # a factor of 1000 apart, so seconds and milliseconds cannot be confused


def apply_stamps(recording: Recording, stamps: Floats, nominal_hz: float | None, in_ms: bool = False) -> None:
    """Set the recording's rate, breaks and clock from one time stamp for each sample."""
    if len(stamps) != recording.signal.shape[1] or len(stamps) < 2 or not np.isfinite(stamps).all():
        raise InputError('the time stamps are not one number for each sample. Check "time" in the manifest.')
    lag = min(_WINDOW, len(stamps) // 4 or 1)
    step = float(np.median((stamps[lag:] - stamps[:-lag])[:: max(1, lag // 8)])) / lag
    if step <= 0:
        raise InputError(
            "the time stamps do not advance: a spreadsheet may have rounded them. Export the file again, or "
            'set "rate_hz" and list the column under "exclude_channels" in the manifest.'
        )
    breaks = _dropouts(stamps, step)
    stretches = list(pairwise([0, *breaks, len(stamps)]))
    smooth = np.concatenate([_without_jitter(stamps[start:stop]) for start, stop in stretches])
    step = sum(smooth[stop - 1] - smooth[start] for start, stop in stretches) / max(
        1, len(stamps) - len(stretches)
    )
    nominal_hz = nominal_hz or recording.rate_hz
    seconds = 1e-3 if in_ms and step > 0 else _seconds_in_unit(step, nominal_hz)
    if seconds is None:  # a counter of samples
        recording.rate_hz = nominal_hz
    else:
        rate_hz = 1 / (step * seconds)
        recording.rate_hz = float(
            round(rate_hz) if abs(rate_hz - round(rate_hz)) < 2e-5 * rate_hz else rate_hz
        )
        recording.stamps_s = smooth * seconds
    recording.breaks += breaks.tolist()


def positions_at(times_s: Floats, stamps_s: Floats, rate_hz: float) -> Floats:
    """Where each time falls, in samples. Times beyond the ends fall outside the recording."""
    if (np.diff(stamps_s) < 0).any():
        raise InputError(
            "the time stamps run backwards, so markers cannot be placed by time. Split the file."
        )
    inside = np.clip(times_s, stamps_s[0], stamps_s[-1])
    return np.interp(inside, stamps_s, np.arange(len(stamps_s))) + (times_s - inside) * rate_hz


def _seconds_in_unit(step: float, nominal_hz: float | None) -> float | None:
    units = (1.0, 1e-3, 1e-6, 1e-9)
    if step > 0 and nominal_hz:
        for unit in units:
            if abs(step * unit * nominal_hz - 1) < 0.05:
                return unit
    if abs(step - 1) < 1e-9:
        return None  # samples or milliseconds: only "rate_hz" can tell
    for unit in units:
        if step > 0 and _SLOWEST_HZ <= 1 / (step * unit) < _FASTEST_HZ:
            return unit
    raise InputError(f'time stamps {step:g} apart give no plausible rate. Check "time" in the manifest.')


def _dropouts(stamps: Floats, step: float) -> Integers:
    """Samples at which the stamps jump and stay shifted. Late or bunched stamps catch up again."""
    steps = np.diff(stamps)
    suspects = np.flatnonzero(np.abs(steps - step) > 0.5 * step) + 1
    if len(suspects) == 0:
        return suspects
    from scipy.ndimage import minimum_filter1d

    delay = stamps - stamps[0] - step * np.arange(len(stamps))
    width = _WINDOW // 4 + 1
    before = minimum_filter1d(delay, width, origin=width // 2, mode="nearest")[:-1]
    after = minimum_filter1d(delay, width, origin=-(width // 2), mode="nearest")[1:]
    shift = after - before
    tolerance = max(0.75 * step, 8 * float(np.median(np.abs(shift[:: width // 4]))))
    jumps = steps[suspects - 1] - step
    lasting = shift[suspects - 1] * np.sign(jumps) > tolerance
    return suspects[lasting & (np.abs(jumps) > np.maximum(tolerance, np.abs(shift[suspects - 1]) / 2))]


def _without_jitter(stamps: Floats) -> Floats:
    """Straight lines between the means of long blocks: they follow a drifting rate, but not the jitter."""
    if len(stamps) < 4:
        return stamps
    edges = np.linspace(0, len(stamps), max(2, len(stamps) // (8 * _WINDOW)) + 1).astype(int)
    centres = (edges[:-1] + edges[1:] - 1) / 2
    means = np.add.reduceat(stamps - stamps[0], edges[:-1]) / np.diff(edges)
    slopes = np.diff(means) / np.diff(centres)
    last = len(stamps) - 1
    ends = means[0] - slopes[0] * centres[0], means[-1] + slopes[-1] * (last - centres[-1])
    return stamps[0] + np.interp(np.arange(len(stamps)), [0, *centres, last], [ends[0], *means, ends[1]])
