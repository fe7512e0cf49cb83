"""Trials with the channels that a model or a prior expects."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from p300sda.errors import InputError
from p300sda.recordings import Preprocessing, Subject, load_trials
from p300sda.recordings.names import channel_key
from p300sda.recordings.recording import Recording, find_name
from p300sda.recordings.trials import Trials
from p300sda.settings.wording import listed


def channel_positions(found: Sequence[str], wanted: Sequence[str], owner: str) -> list[int]:
    """Where each wanted channel is, by name in any letter case. `owner` says who wants them."""
    position = {channel_key(name): index for index, name in enumerate(found)}
    if missing := [name for name in wanted if channel_key(name) not in position]:
        raise InputError(
            f"no channel {', '.join(missing)}, which {owner} needs (found {', '.join(found)}). "
            'Set "channels" in the manifest.'
        )
    return [position[channel_key(name)] for name in wanted]


def in_channels(subject: Subject, channels: tuple[str, ...]) -> Subject:
    """The subject with just these channels, or as it is if there are none."""
    return (
        replace(subject, entry=subject.entry.model_copy(update={"channels": channels}))
        if channels
        else subject
    )


@dataclass(frozen=True)
class Axes:
    channels: tuple[str, ...]
    times_s: tuple[float, ...]

    @classmethod
    def of(cls, trials: Trials) -> Axes:
        return cls(trials.channels, tuple(trials.times_s.round(6).tolist()))

    @classmethod
    def restored(cls, header: Mapping[str, Any]) -> Axes:
        """Undo `asdict`, from an archive's header."""
        return cls(tuple(map(str, header["channels"])), tuple(map(float, header["times_s"])))

    def load(
        self,
        subject: Subject,
        preprocessing: Preprocessing,
        owner: str,
        adapt: Callable[[Recording], Recording] | None = None,
    ) -> Trials:
        """Only these channels are read, so that an average reference is over them too."""
        return self.applied_to(
            load_trials(in_channels(subject, self.channels), preprocessing, adapt=adapt), owner
        )

    def require_among(self, names: list[str], owner: str) -> None:
        if missing := [f'"{name}"' for name in self.channels if find_name(name, names) is None]:
            raise InputError(
                f"no channel {listed(missing)}, which {owner} needs (found {listed(names, 70)}). If it is "
                'there under another name, set "channel_names". Or train on the "channels" that both have.'
            )

    def applied_to(self, trials: Trials, owner: str) -> Trials:
        found, wanted = trials.times_s, self.times_s
        if len(found) != len(wanted) or not np.allclose(found, wanted, atol=1e-4):
            raise InputError(f"its epochs have {_span(found)}, but {owner} needs {_span(wanted)}")
        if self.channels == trials.channels:
            return trials
        data = np.take(trials.data, channel_positions(trials.channels, self.channels, owner), axis=1)
        return replace(trials, data=data, channels=self.channels)


def _span(times_s: Any) -> str:
    return f"{len(times_s)} samples from {times_s[0]:.3f} to {times_s[-1]:.3f} s"
