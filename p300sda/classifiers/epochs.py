"""Trials from `mne.Epochs`, with the channels and times that a fit or a prior expects of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError

_SLACK = 0.25  # of the step between samples


@dataclass(frozen=True, eq=False)
class Picked:
    """Trials, with their channels and times where those are known."""

    trials: Any
    channels: list[str] | None
    times_s: Floats | None


def pick(X: Any, channels: Sequence[str] | None, times_s: Floats | None, owner: str) -> Picked:
    """Epochs give `channels`, matched by name, or else their good EEG channels. An array stays as it is.

    A list of epochs, which is how scikit-learn hands over a fold of them, is joined.
    """
    channels = None if channels is None else [str(name) for name in channels]
    parts = X if isinstance(X, list | tuple) else [X]
    if not parts or not all(hasattr(part, "get_channel_types") for part in parts):
        return Picked(X, channels, times_s)
    if not all(hasattr(part, "events") for part in parts):
        raise InputError(f"trials must be an array or mne.Epochs, not {type(parts[0]).__name__}")
    channels = channels or _good_eeg(parts[0])
    times_s = parts[0].times.copy() if times_s is None else times_s
    for part in parts:
        if missing := [name for name in channels if name not in part.ch_names]:
            raise InputError(
                f"no channel {', '.join(missing)} in these epochs (found {', '.join(part.ch_names)}), "
                f"which {owner} needs"
            )
        if not same_times(part.times, times_s):
            raise InputError(
                f"these epochs have {_described(part.times)}, but those of {owner} had "
                f"{_described(times_s)}. Cut them with the same tmin, tmax and sampling rate."
            )
    arrays = [part.get_data(picks=channels, verbose="error") for part in parts]
    return Picked(arrays[0] if len(arrays) == 1 else np.concatenate(arrays), channels, times_s)


def same_times(times_s: Floats, expected_s: Floats) -> bool:
    step_s = np.diff(expected_s).max(initial=1e-3)
    return len(times_s) == len(expected_s) and np.abs(times_s - expected_s).max() <= _SLACK * step_s


def _described(times_s: Floats) -> str:
    return f"{len(times_s)} samples from {times_s[0]:.4g} to {times_s[-1]:.4g} s"


def _good_eeg(epochs: Any) -> list[str]:
    """A trigger among the features would give a false AUC of 1."""
    kinds = zip(epochs.ch_names, epochs.get_channel_types(), strict=True)
    names = [name for name, kind in kinds if kind == "eeg" and name not in epochs.info["bads"]]
    if not names:
        raise InputError("these epochs hold no good EEG channel; pass epochs.get_data(picks=...) instead")
    return names
