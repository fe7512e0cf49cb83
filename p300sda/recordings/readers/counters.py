"""Sample counters: where a device's own count shows that samples were lost on the way to the file."""

import re
from dataclasses import replace

import numpy as np

from p300sda.arrays import Integers
from p300sda.recordings.recording import Recording, Values

_COUNTER_NAME = re.compile(
    r"(.*[ ._-])?(counter|(sample|packet|package|frame)[ _]?(index|idx|count(er)?|n[or]|num(ber)?|id)?)",
    re.IGNORECASE,
)
_SAMPLES_TO_JUDGE_BY = 2048
_LONGEST_PACKET = 32  # samples that may share one count. A count of trials or blocks is held for longer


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
            return _gaps(recording.signal[row].astype(float))
    return np.array([], np.int64)


def _counts_samples(values: Values, regularity: float) -> bool:
    """Whether it goes up by 1, or by 2 as with OpenBCI's Daisy, for each sample or packet."""
    steps = np.diff(values[np.isfinite(values)])
    steps = steps[steps != 0]
    is_frequent = len(steps) * _LONGEST_PACKET >= len(values) - _LONGEST_PACKET > 0
    return is_frequent and max(np.mean(steps == 1), np.mean(steps == 2)) >= regularity


def _gaps(values: Values) -> Integers:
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
    wraps = (jumps[:, 0] == max(ordered[-1], after[-1])) & (jumps[:, 1] == min(ordered[0], after.min()))
    in_cycle = wraps | ((times > 1) & (2 * times > visits))
    return known[changes[odd[~in_cycle[which.ravel()]]] + 1]
