"""What every reader returns: one file's content, before the manifest's choices are applied."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Booleans, Floats
from p300sda.errors import InputError
from p300sda.recordings.names import channel_key
from p300sda.recordings.trials import Speller
from p300sda.settings.wording import listed

Values = NDArray[Any]

_BREAK = re.compile(r"(edge|(bad )?boundary|new segment)(/| boundary|$)", re.IGNORECASE)
_BAD_SPAN = re.compile(r"bad(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Markers:
    """Named points in a recording."""

    positions: Floats  # in samples from the start, perhaps between two; for epochs, the epoch's number
    names: Values  # text or numbers
    columns: Mapping[str, Values] = field(default_factory=dict)  # more values for each marker
    is_trigger: bool = False
    is_held: bool = False  # the trigger never returns to zero between them
    glitches: int = 0  # trigger codes left out as too short


@dataclass
class Recording:
    signal: Values  # (channels, samples), or (epochs, channels, samples); of any numeric type
    rate_hz: float | None = None
    channels: list[str] | None = None  # None where the file names none
    microvolts: float | None = None  # in one unit of `signal`, where the file says
    not_eeg: set[str] = field(default_factory=set)  # by the file's own word
    series: dict[str, Callable[[], Values]] = field(default_factory=dict)  # a value for each sample or epoch
    triggers: list[str] = field(default_factory=list)  # the channels or series that the file calls triggers
    trigger_mask: int | None = None
    annotations: dict[str, Markers] = field(default_factory=dict)  # by stream
    breaks: list[int] = field(default_factory=list)  # samples that do not follow on from the one before
    bad_spans: list[tuple[int, int]] = field(default_factory=list)
    stamps_s: Floats | None = None  # the time of each sample on the file's own clock, or of each epoch
    start_s: float | None = None  # of an epoch's first sample, from its flash
    low_pass_hz: float | None = None
    axes_guessed: bool = False  # each epoch was one row, and nothing said in which order
    speller: Speller | None = None
    positions: dict[str, tuple[float, float, float]] = field(default_factory=dict)
    letters: tuple[tuple[int, int], ...] = ()
    targets: tuple[str, ...] = ()
    first_sample: int = 0
    run: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def is_epoched(self) -> bool:
        return self.signal.ndim == 3

    @property
    def names(self) -> list[str]:
        return self.channels or [f"Ch{number + 1}" for number in range(self.signal.shape[-2])]

    @property
    def rate(self) -> float:
        if self.rate_hz is None:
            raise InputError('the file does not state its sampling rate. Set "rate_hz" in the manifest.')
        return self.rate_hz

    def noting(self, *notes: str) -> Self:
        """A copy with more notes."""
        return replace(self, notes=[*self.notes, *notes])

    def with_faults(self, positions: Floats, durations_s: Floats, names: Values) -> Self:
        """A copy that has the breaks and the bad spans among some markers."""
        is_break = _named(_BREAK, names)
        is_bad = _named(_BAD_SPAN, names) & ~is_break
        breaks = np.ceil(positions[is_break] - 0.01).astype(int).tolist()
        bad = zip(positions[is_bad], np.nan_to_num(durations_s[is_bad], posinf=1e9), strict=True)
        spans = [(round(at), max(round(at) + 1, round(at + length_s * self.rate))) for at, length_s in bad]
        return replace(self, breaks=[*self.breaks, *breaks], bad_spans=[*self.bad_spans, *spans])

    def take_faults(self, positions: Floats, durations_s: Floats, names: Values) -> None:
        vars(self).update(vars(self.with_faults(positions, durations_s, names)))

    def values_of(self, name: str) -> Values | None:
        """A series or a channel, by name."""
        if (found := find_name(name, list(self.series))) is not None:
            return self.series[found]()
        if not self.is_epoched and (found := find_name(name, self.names)) is not None:
            values = np.asarray(self.signal[self.names.index(found)])
            if self.microvolts == 1e6 and found not in self.triggers and np.abs(values).max() < 0.1:
                return values * 1e6  # a trigger stored like EEG, which MNE has turned into volts
            return values
        return None


def is_fault(names: Values) -> Booleans:
    """Which of some markers' names mean a break or a bad span."""
    return _named(_BREAK, names) | _named(_BAD_SPAN, names)


def _named(pattern: re.Pattern[str], names: Values) -> Booleans:
    return np.isin(names, list(filter(pattern.match, np.unique(names).astype(str))))


def find_name(name: str, names: list[str]) -> str | None:
    """The entry that `name` means: itself in any letter case, or a struct's field of that name."""
    key = channel_key(name)
    keys = {other: channel_key(other) for other in names if key in other.casefold()}
    for fitting in (
        [other for other in names if other == name],
        [other for other in keys if keys[other] == key],
        [other for other in keys if keys[other].endswith(f".{key}")],
    ):
        if len(fitting) > 1:
            raise InputError(f'"{name}" could mean any of {listed(fitting)}.')
        if fitting:
            return fitting[0]
    return None


def first_named(wanted: tuple[str, ...], names: list[str]) -> str | None:
    """The first of the conventional names `wanted` that is among `names`, and only once."""
    for name in wanted:
        with suppress(InputError):
            if found := find_name(name, names):
                return found
    return None
