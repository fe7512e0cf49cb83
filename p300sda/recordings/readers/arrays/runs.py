"""Which arrays are the signal, which of the others go with each, and how each is laid out."""

import re
from dataclasses import replace

from p300sda.errors import InputError
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers.arrays.continuous import block_axes, from_blocks, from_continuous
from p300sda.recordings.readers.arrays.epochs import from_epochs, is_flat_epochs
from p300sda.recordings.readers.arrays.variables import Arrays, Variables
from p300sda.recordings.recording import Recording, SeveralSignals, Values, find_name
from p300sda.settings.wording import listed

_WORD = re.compile(r"[^._]*[^._0-9](?=[0-9]+$)|[^._]+")  # X_train, train.X and run1 have two each


def recordings_in(arrays: Arrays, reading: Reading) -> list[Recording]:
    """A recording for each of the manifest's signals.

    Runs are told apart by the words in which their signals' names differ. With X_train and X_test, the run
    "train" knows y_train as y, and does not see y_test.
    """
    signals = [_signal_name(arrays, wanted) for wanted in reading.signal or [None]]
    if len(signals) == 1:
        return [_recording(arrays[signals[0]], _without(arrays, signals), reading)]
    common = set.intersection(*(set(_WORD.findall(name)) for name in signals))
    tags = [[word for word in _WORD.findall(name) if word not in common] for name in signals]
    if not all(tags):
        raise InputError(
            f'cannot tell the runs {listed(signals)} apart by name. Check "signal" in the manifest.'
        )
    recordings = []
    for name, tag in zip(signals, tags, strict=True):
        foreign = {word for other in tags for word in other} - set(tag)
        own = {
            _untagged(other, tag): value
            for other, value in sorted(_without(arrays, signals).items(), key=lambda item: len(item[0]))
            if foreign.isdisjoint(_WORD.findall(other))
        }
        recordings.append(replace(_recording(arrays[name], own, reading), run="_".join(tag)))
    return recordings


def _without(arrays: Arrays, names: list[str]) -> Arrays:
    return {name: value for name, value in arrays.items() if name not in names}


def _untagged(name: str, tag: list[str]) -> str:
    rest = _WORD.sub(lambda word: "" if word[0] in tag else word[0], name)
    return re.sub(r"[._]*\.[._]*", ".", rest).strip("._")


def _signal_name(arrays: Arrays, wanted: str | None) -> str:
    """The array of that name, else the largest in the struct of that name or in the whole file."""
    numeric = {
        name: value for name, value in arrays.items() if value.dtype.kind in "iuf" and 1 <= value.ndim <= 3
    }
    found = listed([f"{name} {'x'.join(map(str, value.shape))}" for name, value in numeric.items()])
    if wanted:
        if name := find_name(wanted, list(numeric)):
            return name
        numeric = {
            name: value for name, value in numeric.items() if f".{wanted}.".lower() in f".{name}".lower()
        }
        if not numeric:
            raise InputError(f'no array "{wanted}" (found {found}). Set "signal" in the manifest.')
    largest = max((value.size for value in numeric.values()), default=0)
    candidates = [name for name, value in numeric.items() if value.size > 0.7 * largest]
    if len(candidates) != 1:
        runs = f", or to [{listed(candidates, 8)}] if each of those is a run" if candidates else ""
        advice = f'Set "signal" in the manifest to its name{runs}.'
        raise SeveralSignals(f"cannot tell which array is the EEG (found {found}). {advice}", candidates)
    return candidates[0]


def _recording(signal: Values, others: Arrays, reading: Reading) -> Recording:
    variables = Variables(others)
    n_channels = len(reading.channel_names) or variables.n_channels
    if signal.ndim == 3 and (axes := block_axes(signal, variables, reading)):
        return from_blocks(signal, axes, variables)
    if signal.ndim == 3 or is_flat_epochs(signal, n_channels, reading):
        return from_epochs(signal, n_channels, variables, reading)
    return from_continuous(signal, variables, reading)
