"""Which flashes belong to one selection (a letter)."""

from itertools import pairwise

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.manifest.event_keys import SpellerSettings
from p300sda.recordings.trials import NONTARGET, TARGET, UNKNOWN, UNLABELLED


def number_letters(
    onsets_s: Floats, codes: Integers, labels: Integers, settings: SpellerSettings
) -> Integers:
    """The selection of each of one file's flashes, from 0. UNKNOWN where nothing divides them."""
    n_codes = len(np.unique(codes[codes != UNKNOWN]))
    if settings.sequences and n_codes:
        per_letter = settings.sequences * n_codes
        if len(codes) % per_letter == 0:
            return np.arange(len(codes)) // per_letter
        if not np.isfinite(onsets_s).all() or len(_after_pauses(onsets_s, n_codes, settings.pause_s)) == 0:
            raise InputError(
                f"{len(codes)} flashes are not whole letters of {settings.sequences} sequences of {n_codes} "
                'codes. Check "speller: sequences" in the manifest.'
            )
    starts = _after_pauses(onsets_s, n_codes, settings.pause_s).tolist()
    if n_codes == 0 and not starts:
        return np.full(len(codes), UNKNOWN)
    if n_codes:
        for start, stop in pairwise([0, *starts, len(codes)]):
            starts += [
                start + change for change in _target_changes(codes[start:stop], labels[start:stop], n_codes)
            ]
    return np.searchsorted(sorted(starts), np.arange(len(codes)), side="right")


def without_free_spelling(labels: Integers, codes: Integers, letters: Integers) -> Integers:
    """A selection in which every code flashed and none was the target has no labels."""
    flashed = np.unique(letters[codes != UNKNOWN] + 1j * codes[codes != UNKNOWN])
    numbers, n_codes = np.unique(flashed.real, return_counts=True)
    whole = numbers[n_codes == len(np.unique(flashed.imag))]
    return np.where(np.isin(letters, np.setdiff1d(whole, letters[labels == TARGET])), UNLABELLED, labels)


def _after_pauses(onsets_s: Floats, n_codes: int, pause_s: float | None) -> Integers:
    intervals_s = np.diff(onsets_s)
    if len(intervals_s) == 0 or not np.isfinite(intervals_s).all():
        return np.empty(0, np.int64)
    if pause_s is not None:
        return np.flatnonzero(intervals_s >= pause_s) + 1
    usual_s = np.median(intervals_s)
    starts = np.flatnonzero(intervals_s > max(3.5 * usual_s, usual_s + 0.75)) + 1
    if len(starts) > 1 and np.median(np.diff(starts)) <= n_codes:
        # Some spellers rest after every sequence, and longer after a letter.
        pauses_s = intervals_s[starts - 1]
        longer = pauses_s > 1.5 * np.median(pauses_s)
        return starts[longer] if longer.any() else starts
    return starts


def _target_changes(codes: Integers, labels: Integers, n_codes: int) -> list[int]:
    """The sequences at which other codes become the targets: a new letter with no pause before it."""
    if len(codes) % n_codes or not (labels == TARGET).any() or not (labels == NONTARGET).any():
        return []
    order = np.argsort(codes.reshape(-1, n_codes), axis=1)
    by_code = np.take_along_axis(codes.reshape(-1, n_codes), order, axis=1)
    if (by_code != by_code[0]).any():
        return []
    targets = np.take_along_axis(labels.reshape(-1, n_codes), order, axis=1)
    return (n_codes * (np.flatnonzero((targets[1:] != targets[:-1]).any(axis=1)) + 1)).tolist()
