"""Signs that markers are not what they seem."""

import difflib
from collections.abc import Iterator

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.recordings.names import marker_key
from p300sda.recordings.recording import Markers, Recording, Values

MOST_OUTSIDE = 0.1  # of the markers may be left over at the ends of a recording. They are dropped and counted
ONE_CLASS = (
    "With a file for each class, class is confounded with file: whatever differs between the files (time, "
    "electrodes, cleaning, baseline) would pass for a response. If they were exported from one recording, "
    'name that under "files" in the manifest, or save all its epochs in one file, in the order of recording. '
    "Classes that were recorded apart cannot be compared."
)


def repeat_notes(names: Values, samples: Floats) -> list[str]:
    repeats = len(names) - len(set(zip(names.tolist(), samples.tolist(), strict=True)))
    return [f"{repeats} markers are repeated on one sample, and were counted once"] if repeats else []


def untimed_notes(untimed: int, flashes: int) -> list[str]:
    if untimed > 0.1 * flashes:
        raise InputError(
            f'{untimed} of {flashes} flashes have no onset. Check "events: onset" in the manifest.'
        )
    return [f"{untimed} flashes have no onset, and were left out"] if untimed else []


def misspelling_notes(unused: Values, wanted: tuple[str, ...]) -> Iterator[str]:
    """A rare marker that is nearly one of the manifest's words is probably a flash that would go missing."""
    words = [key for key in map(marker_key, wanted) if len(key) > 3 and not key.isdecimal()]
    names, counts = np.unique(unused, return_counts=True)
    for name in names[counts <= 3][:1000].tolist():
        key = marker_key(name)
        if near := [word for word in words if word in key] or difflib.get_close_matches(key, words, 1, 0.8):
            yield f'the marker {name!r} was ignored, but looks like "{max(near, key=len)}"'


def require_no_high_bits(markers: Markers, names: tuple[str, ...], mask: int | None) -> None:
    """Status bits that come and go would otherwise hide some of the flashes without a word."""
    wanted = [int(key) for key in map(marker_key, names) if key.isdecimal() and len(key) < 19]
    values = markers.names
    if mask is None and markers.is_trigger and values.dtype.kind == "i" and 0 < max(wanted, default=0) < 256:
        hidden = np.unique(values[(np.abs(values) > 255) & np.isin(values & 255, wanted)])
        if len(hidden):
            raise InputError(
                f"the trigger value {hidden[0]} looks like {hidden[0] & 255} with high bits set. Set "
                '"events: mask" in the manifest: 255 to clear those bits, 0xFFFFFF if it is another marker.'
            )


def require_same_clock(positions: Floats, recording: Recording) -> None:
    n_samples = recording.signal.shape[1]
    outside = (positions < 0) | (positions >= n_samples)
    if outside.mean() > MOST_OUTSIDE:
        start_s = 0.0 if recording.stamps_s is None else recording.stamps_s[0]
        first_s, last_s, end_s = start_s + np.array([positions[0], positions[-1], n_samples]) / recording.rate
        raise InputError(
            f"{outside.sum()} of {len(positions)} flashes are outside the recording: they run from "
            f"{first_s:.1f} to {last_s:.1f} s, the signal from {start_s:.1f} to {end_s:.1f} s. The file is "
            'truncated, or the markers use another clock or unit (see "events: onset_unit" in the manifest).'
        )


def spacing_notes(positions: Floats, recording: Recording) -> Iterator[str]:
    intervals_s = np.diff(positions) / recording.rate
    if len(intervals_s) and np.median(intervals_s) < 0.015:
        raise InputError(
            f"the flashes are only {1000 * np.median(intervals_s):.2g} ms apart, which no screen can show. "
            'Check "rate_hz" and "events" (source, onset_unit, min_duration_s) in the manifest.'
        )
    if len(intervals_s) and (close := intervals_s < max(0.02, 0.2 * np.median(intervals_s))).any():
        yield (
            f"{close.sum()} flashes are implausibly close to the one before (down to "
            f'{1000 * intervals_s.min():.0f} ms). If they are trigger glitches, set "events: min_duration_s" '
            'or "events: mask"'
        )
