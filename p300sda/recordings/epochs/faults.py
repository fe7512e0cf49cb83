"""Finding the clean stretches of a continuous recording, with no threshold that depends on its unit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.errors import InputError
from p300sda.settings.wording import listed

_BLOCK_S = 0.25
_FROZEN_S = 0.1  # every channel still for this long is padding or a dropout
_MARGIN_S = 1.0  # of signal kept between the last epoch and an electrode fault


@dataclass(frozen=True)
class Survey:
    bad: Booleans  # for each sample
    electrode_fault: Booleans  # those of the bad samples where a channel swings wildly or is stuck
    swings: Floats  # each channel's usual peak-to-peak in a block; 0 if it is flat
    notes: list[str]


def survey(
    signal: Floats, rate_hz: float, names: list[str], spans: Floats, fault_ratio: float | None
) -> Survey:
    """Look for NaN, padding and electrode faults. `spans` are the epochs' first and last samples.

    What is usual is measured during the epochs, as a file may run on for longer than the experiment did.
    """
    n_samples, width = signal.shape[1], max(4, round(_BLOCK_S * rate_hz))
    edges = np.arange(0, max(1, n_samples - width + 1), width)  # the last block takes the remainder
    lengths = np.diff(edges, append=n_samples)
    high, low = np.maximum.reduceat(signal, edges, axis=1), np.minimum.reduceat(signal, edges, axis=1)
    finite = np.isfinite(high) & np.isfinite(low)
    in_epochs = _covered(np.clip(spans // width, 0, len(edges) - 1).astype(int), len(edges))
    bad, notes = np.zeros(n_samples, bool), []

    if not finite.all():
        rows = np.flatnonzero(~finite.all(axis=1))
        usable = finite[:, in_epochs].mean(axis=1)
        if len(lost := np.flatnonzero(usable < 0.5 * usable.max())) or usable.max() == 0:
            raise InputError(
                f"channel {listed([names[row] for row in (lost if len(lost) else rows)])} is mostly NaN or "
                'empty. List it under "exclude_channels" in the manifest.'
            )
        for row in rows:
            bad |= ~np.isfinite(signal[row])
        # Measure what is left of those blocks: a fault often ends in NaN.
        high[rows], low[rows] = (
            np.fmax.reduceat(signal[rows], edges, axis=1),
            np.fmin.reduceat(signal[rows], edges, axis=1),
        )
        notes.append(
            f"{bad.sum() / rate_hz:.3g} s is NaN or empty in {listed([names[row] for row in rows], 8)}"
        )

    with np.errstate(all="ignore"):
        swing = np.nan_to_num(high - low, posinf=0.0)
    swings = np.array([_usual(row[row > 0], fault_ratio or np.inf) for row in swing[:, in_epochs]])
    live = np.flatnonzero(swings > 0)
    if len(live) == 0:
        raise InputError(
            'every channel is flat during the flashes. Check "signal" and "channels" in the manifest.'
        )
    if swings.max() > 1e100:
        raise InputError("the signal holds numbers too large to be EEG. The file is damaged.")
    frozen = _frozen(signal, live, max(4, round(_FROZEN_S * rate_hz)))
    if frozen.any():
        notes.append(f"every channel stands still for {frozen.sum() / rate_hz:.3g} s (padding or a dropout)")
    bad |= frozen

    is_still = swing == 0
    if dead := [row for row in live if is_still[row, in_epochs].mean() > 0.5]:
        notes.append(
            f"{listed([names[row] for row in dead], 8)} is stuck at one value for "
            f"{lengths[is_still[dead].any(axis=0)].sum() / rate_hz:.3g} s, which is most of the flashes (see "
            '"exclude_channels")'
        )

    fault = np.zeros(len(edges), bool)
    if fault_ratio is not None:
        if bad.any():  # the step into padding is no electrode fault, so measure only the samples beside it
            n_bad = np.add.reduceat(bad, edges, dtype=np.int64)
            high[:, n_bad == lengths] = low[:, n_bad == lengths] = np.nan
            for block in np.flatnonzero((n_bad > 0) & (n_bad < lengths)):
                part = slice(edges[block], edges[block] + lengths[block])
                good = signal[:, part][:, ~bad[part]]
                high[:, block], low[:, block] = good.max(axis=1), good.min(axis=1)
        faulty = _electrode_faults(high[live], low[live], swings[live], in_epochs, fault_ratio)
        fault |= faulty.any(axis=0)
        if fault.any():
            notes.append(
                f"electrode fault in {listed([names[row] for row in live[faulty.any(axis=1)]], 8)} for "
                f"{lengths[fault].sum() / rate_hz:.3g} s, first at {edges[fault.argmax()] / rate_hz:.1f} s"
            )
    electrode_fault = np.repeat(fault, lengths)
    return Survey(bad | electrode_fault, electrode_fault, swings, notes)


def clean_stretches(bad: Booleans, breaks: Sequence[int]) -> Integers:
    """Rows of (start, stop) that hold no bad sample and cross no break."""
    changes = np.flatnonzero(bad[1:] != bad[:-1]) + 1
    cuts = np.unique(np.clip(np.r_[0, changes, np.array(breaks, np.int64), len(bad)], 0, len(bad)))
    return np.column_stack([cuts[:-1], cuts[1:]])[~bad[cuts[:-1]]]


def away_from_faults(
    start: int, stop: int, spans: Floats, electrode_fault: Booleans, rate_hz: float
) -> slice:
    """An electrode loosens before it comes off, so next to a fault keep only a margin around the epochs."""
    if start > 0 and electrode_fault[start - 1]:
        start = max(start, int(spans[:, 0].min() - _MARGIN_S * rate_hz))
    if stop < len(electrode_fault) and electrode_fault[stop]:
        stop = min(stop, int(spans[:, 1].max() + _MARGIN_S * rate_hz) + 1)
    return slice(start, stop)


def _usual(swings: Floats, fault_ratio: float) -> float:
    """The median, or that of the first tenth if the electrode was off for most of what followed."""
    if len(swings) == 0:
        return 0.0
    overall, early = (np.sort(part)[len(part) // 2] for part in (swings, swings[: len(swings) // 10 + 1]))
    return float(early if overall / fault_ratio > early else overall)


def _covered(spans: Integers, length: int) -> Booleans:
    """Which positions lie in any of the inclusive spans."""
    opened, closed = (
        np.bincount(spans[:, 0], minlength=length + 1),
        np.bincount(spans[:, 1] + 1, minlength=length + 1),
    )
    return np.cumsum(opened - closed)[:length] > 0


def _frozen(signal: Floats, live: Integers, shortest: int) -> Booleans:
    first = signal[live[0]]
    still = np.flatnonzero(first[1:] == first[:-1])
    for row in live[1:]:
        if len(still) < shortest:
            break
        still = still[signal[row, still] == signal[row, still + 1]]
    frozen = np.zeros(signal.shape[1], bool)
    if len(still) >= shortest - 1:
        ends = np.flatnonzero(np.diff(still) > 1)
        spans = np.column_stack([still[np.r_[0, ends + 1]], still[np.r_[ends, -1]] + 1])
        frozen = _covered(spans[spans[:, 1] - spans[:, 0] + 1 >= shortest], len(frozen))
    return frozen


def _electrode_faults(
    high: Floats, low: Floats, swings: Floats, in_epochs: Booleans, ratio: float
) -> Booleans:
    """For each channel and block, whether it swings wildly or is stuck at one value."""
    with np.errstate(all="ignore"):
        own = high - low
        paired = np.maximum(high[:, 1:], high[:, :-1]) - np.minimum(
            low[:, 1:], low[:, :-1]
        )  # a step may fall between blocks
    stuck = paired == 0
    # A channel that is stuck for most of the experiment is a dead channel, not a reason to drop the others.
    stuck[(own[:, in_epochs] == 0).mean(axis=1) > 0.5] = False
    stuck[:, 1:] |= stuck[:, :-1].copy()  # with the blocks in which it sticks and comes free
    stuck[:, :-1] |= stuck[:, 1:].copy()
    pairs = stuck | (paired > ratio * swings[:, None])
    faulty = own > ratio * swings[:, None]
    faulty[:, 1:] |= pairs
    faulty[:, :-1] |= pairs
    return faulty
