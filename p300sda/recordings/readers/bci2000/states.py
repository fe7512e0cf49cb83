"""What BCI2000's states say about the signal, in its own files or in an export."""

from dataclasses import replace

import numpy as np

from p300sda.recordings.recording import Recording, first_named

_CLOCK_PERIOD_MS = 1 << 16
_LATE_MS = 250  # a busy computer stamps a block some tens of milliseconds late
_CATCHING_UP_S = 3


def with_pauses(recording: Recording, rate_hz: float | None) -> Recording:
    """While a speller is paused nothing is written, and only SourceTime, set once a block, shows the gap.

    A block that merely came late is no gap: the blocks after it come early.
    """
    if not rate_hz or not (name := first_named(("SourceTime",), list(recording.series))):
        return recording
    clock_ms = np.nan_to_num(recording.series[name]()).astype(np.int64)
    starts = np.flatnonzero(np.diff(clock_ms)) + 1  # the first block, left out here, may have no time yet
    if len(starts) < 3:
        return recording
    half = _CLOCK_PERIOD_MS // 2
    elapsed_ms = np.diff(clock_ms[starts]) % _CLOCK_PERIOD_MS
    excess_ms = elapsed_ms - np.diff(starts) * 1000 / rate_hz
    excess_ms = (
        excess_ms + half
    ) % _CLOCK_PERIOD_MS - half  # the clock wraps, so a long pause may look negative
    delay_ms = np.r_[0, excess_ms.cumsum()]
    breaks = []
    for block in np.flatnonzero(np.abs(excess_ms - np.median(excess_ms)) > _LATE_MS) + 1:
        first, last = np.searchsorted(starts, starts[block] + np.array([-1, 1]) * _CATCHING_UP_S * rate_hz)
        shift_ms = delay_ms[block:last].min() - delay_ms[min(first, block - 1) : block].min()
        if abs(shift_ms) > _LATE_MS:
            breaks.append(int(starts[block]))
    return replace(recording, breaks=[*recording.breaks, *breaks])
