"""Time stamps and sample counters: the true rate, the dropouts, and the sample at a given time."""

import re
from dataclasses import replace

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.recording import Recording, Values

_WINDOW = 256  # samples over which the jitter of the stamps evens out
_SHORTEST_BURST = 4  # samples. Shorter ones count as jitter
_SLOWEST_HZ, _FASTEST_HZ = 20.0, 20_000.0  # 1000 times apart, so s and ms cannot be confused
_COUNTER_NAME = re.compile(
    r"(.*[ ._-])?(counter|(sample|packet|package|frame)[ _]?(index|idx|count(er)?|n[or]|num(ber)?|id)?)",
    re.IGNORECASE,
)
_SAMPLES_TO_JUDGE_BY = 2048
_LONGEST_SHORT_CYCLE = 1024
_LONGEST_PACKET = 32  # samples that may share one count. A count of trials or blocks is held for longer


def with_stamps(
    recording: Recording, stamps: Floats, nominal_hz: float | None, unit_s: float | None = None
) -> Recording:
    """The recording with the rate, breaks and clock that one time stamp for each sample gives.

    `unit_s` is the stamps' unit in seconds, where the file states it.
    """
    if len(stamps) != recording.signal.shape[1] or len(stamps) < 2 or not np.isfinite(stamps).all():
        raise InputError('the time stamps are not one number for each sample. Check "time" in the manifest.')
    stamps, step, jitter = _without_bursts(stamps) or (stamps, *_step_and_jitter(stamps))
    if step <= 0:
        raise InputError(
            "the time stamps do not advance: a spreadsheet may have rounded them. Export the file again, or "
            'set "rate_hz" and list the column under "exclude_channels" in the manifest.'
        )
    breaks = _dropouts(stamps, step, jitter)
    smooth = np.concatenate([_without_jitter(stretch, step) for stretch in np.split(stamps, breaks)])
    step = np.delete(np.diff(smooth), breaks - 1).mean()
    nominal_hz = nominal_hz or recording.rate_hz
    seconds = unit_s if unit_s and step > 0 else _seconds_in_unit(step, nominal_hz)
    recording = replace(recording, rate_hz=nominal_hz, breaks=[*recording.breaks, *breaks.tolist()])
    if seconds is None:  # a counter of samples
        return recording
    rate_hz = 1 / (step * seconds)
    # Over one epoch, so small a drift is well under a millisecond.
    round_hz = nominal_hz or round(rate_hz)
    rate_hz = round_hz if abs(round_hz / rate_hz - 1) < 5e-4 else rate_hz
    return replace(recording, rate_hz=float(rate_hz), stamps_s=smooth * seconds)


def positions_at(times_s: Floats, stamps_s: Floats, rate_hz: float) -> Floats:
    """Where each time falls, in samples. Times beyond the ends fall outside the recording."""
    if (np.diff(stamps_s) < 0).any():
        raise InputError(
            "the time stamps run backwards, so markers cannot be placed by them. Split the file."
        )
    inside = np.clip(times_s, stamps_s[0], stamps_s[-1])
    return np.interp(inside, stamps_s, np.arange(len(stamps_s))) + (times_s - inside) * rate_hz


def with_lost_samples(recording: Recording) -> Recording:
    """The recording with a break at each gap in its sample counter, if it has one."""
    if not len(gaps := counter_gaps(recording)):
        return recording
    recording = replace(recording, breaks=sorted({*recording.breaks, *gaps.tolist()}))
    return recording.noting(f"the sample counter shows lost samples in {len(gaps)} places")


def counter_gaps(recording: Recording) -> Integers:
    """The samples that do not follow on from the one before, by the first counter among the channels."""
    if recording.is_epoched:
        return np.array([], np.int64)
    # A name vouches for a counter with many gaps. Without names, only the first column is ever one.
    named = [(row, 0.8) for row, name in enumerate(recording.channels or ()) if _COUNTER_NAME.fullmatch(name)]
    for row, regularity in named if recording.channels else [(0, 0.98)]:
        if _counts_samples(recording.signal[row, :_SAMPLES_TO_JUDGE_BY].astype(float), regularity):
            return _gaps_in_cycle(recording.signal[row].astype(float))
    return np.array([], np.int64)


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


def _without_bursts(stamps: Floats) -> tuple[Floats, float, float] | None:
    """Where samples were stamped as they arrived, several at once: evened stamps, their step and jitter.

    The last sample of a burst has waited least, so the others are dated back from it.
    """
    steps, lag = np.diff(stamps), min(8 * _WINDOW, len(stamps) // 4 or 1)
    rough = np.median(stamps[lag : 400 * _WINDOW + lag] - stamps[:-lag][: 400 * _WINDOW]) / lag
    median = np.median(steps[: 400 * _WINDOW])
    if rough <= 0 or median > 0.5 * rough:
        return None
    ends = np.flatnonzero(np.abs(steps) > 2 * rough)
    # Evenly stamped stretches with pauses between them, such as epochs laid end to end, are no bursts.
    is_even = median > 0.05 * rough and np.mean(np.abs(steps - median) < 0.5 * median) > 0.98
    if is_even or len(ends) < 8 or np.median(np.diff(ends)) < _SHORTEST_BURST:
        return None
    sizes, waits = np.diff(ends), np.diff(stamps[ends])
    step = np.median(waits / sizes)
    for _ in range(2):  # the second round starts from a step that uneven bursts no longer bias
        misses = np.abs(waits - step * sizes)
        jitter = 1.6 * np.quantile(misses, 0.9, method="lower")  # as the 99th percentile, but for dropouts
        usual = misses <= 2 * jitter
        step = waits[usual].sum() / sizes[usual].sum()
    # The file may end within a burst, so what follows the last whole one is dated on from that.
    last = np.repeat(np.r_[ends, ends[-1]], np.diff(np.r_[-1, ends, len(stamps) - 1]))
    return stamps[last] - step * (last - np.arange(len(stamps))), float(step), float(jitter)


def _step_and_jitter(stamps: Floats) -> tuple[float, float]:
    """The time from one sample to the next, dropouts left out, and by how much a step may miss it."""
    steps = np.diff(stamps)
    median = np.median(steps[: 400 * _WINDOW])
    regular = np.abs(steps - median) < 0.5 * median
    # LSL stamps each chunk early or late. Lost samples only jump forward, so short steps show that jitter.
    early = median - steps[steps < 0.75 * median]
    of_chunks = 2 * float(np.quantile(early, 0.9)) if len(early) >= 5 else 0.0
    if regular.mean() > 0.98:
        return float(steps[regular].mean()), of_chunks
    # Rounded or bunched stamps are right only over many samples.
    lag = min(_WINDOW, len(stamps) // 4 or 1)
    evened = (stamps[lag:] - stamps[:-lag]) / lag
    low, median, high = np.quantile(evened, [0.25, 0.5, 0.75], method="lower")
    step = float(evened[np.abs(evened - median) <= 1.5 * (high - low)].mean())
    jitter = float(np.quantile(np.abs(steps - step), 0.99, method="lower"))
    return step, max(jitter, of_chunks) if regular.mean() > 0.9 else jitter


def _dropouts(stamps: Floats, step: float, jitter: float) -> Integers:
    """Samples at which the stamps jump and stay shifted. Rounded, bunched or late stamps catch up again."""
    jumps = np.diff(stamps) - step
    found = []
    for sample in (np.flatnonzero(np.abs(jumps) > max(0.6 * step, 1.5 * jitter)) + 1).tolist():
        first = max(0, sample - 2 * _WINDOW)
        near = stamps[first : sample + 2 * _WINDOW]
        delay = near - near[0] - step * np.arange(len(near))
        shift = delay[sample - first :].min() - delay[: sample - first].min()
        if shift / jumps[sample - 1] > 0.5 and abs(shift) > 0.75 * jitter:
            found.append(sample)
    return np.array(found, np.int64)


def _without_jitter(stamps: Floats, step: float) -> Floats:
    """Straight lines through the middle of long blocks: they follow a drifting rate, but not the jitter."""
    samples = np.arange(len(stamps))
    delay = stamps - stamps[0] - step * samples
    if len(stamps) < 4 * _WINDOW:
        return stamps[0] + step * samples + np.median(delay)
    blocks = np.array_split(delay, max(2, len(stamps) // (8 * _WINDOW)))
    lengths = np.array([len(block) for block in blocks])
    centres, middles = lengths.cumsum() - (lengths + 1) / 2, np.array([np.median(block) for block in blocks])
    slopes = np.diff(middles) / np.diff(centres)
    last = len(stamps) - 1
    ends = middles[0] - slopes[0] * centres[0], middles[-1] + slopes[-1] * (last - centres[-1])
    return stamps[0] + step * samples + np.interp(samples, [0, *centres, last], [ends[0], *middles, ends[1]])


def _counts_samples(values: Values, regularity: float) -> bool:
    """Whether it goes up by 1, or by 2 as with OpenBCI's Daisy, for each sample or packet."""
    steps = np.diff(values[np.isfinite(values)])
    steps = steps[steps != 0]
    is_frequent = len(steps) * _LONGEST_PACKET >= len(values) - _LONGEST_PACKET > 0
    return is_frequent and max(np.mean(steps == 1), np.mean(steps == 2)) >= regularity


def _gaps_in_cycle(values: Values) -> Integers:
    """Devices count in cycles of their own (0 to 128; 0, then 101 to 200), so the cycle is learnt."""
    known = np.flatnonzero(np.isfinite(values))
    changes = np.flatnonzero(np.diff(values[known]))
    before, after = values[known[changes]], values[known[changes + 1]]
    odd = np.flatnonzero(after - before != np.median(after - before))
    # A jump belongs to the cycle if it leads from the top to the bottom, or is the usual way on from there.
    jumps, which, times = np.unique(
        np.c_[before[odd], after[odd]], axis=0, return_inverse=True, return_counts=True
    )
    ordered = np.sort(before)
    visits = np.searchsorted(ordered, jumps[:, 0], "right") - np.searchsorted(ordered, jumps[:, 0])
    top, bottom = max(ordered[-1], after[-1]), min(ordered[0], after.min())
    # An endless counter that starts again marks a join. Cycles are short, or fill a number of bytes.
    is_cycle = top - bottom <= _LONGEST_SHORT_CYCLE or top + 1 in (2**15, 2**16, 2**24, 2**31, 2**32)
    wraps = (jumps == [top, bottom]).all(axis=1) & is_cycle
    in_cycle = wraps | ((times > 1) & (2 * times > visits))
    return known[changes[odd[~in_cycle[which.ravel()]]] + 1]
