"""From a trigger channel to markers."""

import numpy as np

from p300sda.arrays import Booleans, Integers
from p300sda.recordings.recording import Markers, Values

_LONG_PULSE = 3  # samples


def trigger_markers(values: Values, mask: int | None, min_samples: float | None) -> Markers:
    """A marker wherever the channel takes a new value other than zero.

    Text columns mark each cell that is not empty and differs from the one above.
    """
    if values.dtype.kind not in "biuf":
        starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
        starts = starts[~np.isin(values[starts], ("", "0"))]
        return Markers(starts.astype(float), values[starts].astype(str))
    if values.dtype.kind == "f":
        values = np.where(np.abs(values) < 2.0**62, np.rint(values), 0)  # an empty cell is NaN
    starts = _changes(values)
    codes = values[starts].astype(np.int64)
    if mask is not None:
        starts, codes = _merged(starts, codes & mask)
    lengths = np.diff(starts, append=len(values))
    glitch = (
        _glitches(codes, lengths) if min_samples is None else (lengths < min_samples - 1e-6) & (codes != 0)
    )
    # Bits that settle late do not delay the onset: a pulse starts with the glitch that leads into it.
    leads_in = np.flatnonzero(glitch[:-1] & ~glitch[1:] & (codes[1:] != 0))
    starts[leads_in + 1] = starts[leads_in]
    starts, codes = _merged(starts[~glitch], codes[~glitch])
    onsets, is_held = starts[codes != 0].astype(float), bool(np.sum(codes == 0) <= 2 + 0.2 * len(codes))
    return Markers(onsets, codes[codes != 0], is_trigger=True, is_held=is_held, glitches=int(glitch.sum()))


def _changes(values: Values) -> Integers:
    return np.flatnonzero(np.r_[len(values) > 0, values[1:] != values[:-1]])


def _merged(starts: Integers, codes: Integers) -> tuple[Integers, Integers]:
    new = _changes(codes)
    return starts[new], codes[new]


def _glitches(codes: Integers, lengths: Integers) -> Booleans:
    """One-sample codes that touch a long pulse, or whose value usually comes as a long pulse."""
    is_long = (lengths >= _LONG_PULSE) & (codes != 0)
    _, value = np.unique(codes, return_inverse=True)
    usually_long = (np.bincount(value, is_long) > np.bincount(value) / 2)[value]
    # A channel that rests at some other level than zero is one long pulse, and its markers all touch it.
    is_pulse = is_long & (value != np.bincount(value, lengths).argmax())
    touches_pulse = np.r_[False, is_pulse[:-1]] | np.r_[is_pulse[1:], False]
    glitch = (lengths == 1) & (codes != 0) & (usually_long | touches_pulse)
    glitch[[0, -1]] = False  # cut short by the end of the file
    return glitch
