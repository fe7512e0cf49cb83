"""What every reader returns: one file's content, before the manifest's choices are applied."""

import re
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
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


class SeveralSignals(InputError):
    """A file holds several arrays that could each be the EEG."""

    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = names


@dataclass(frozen=True, eq=False, repr=False)
class Markers:
    """Named points in a recording, such as its flashes.

    Parameters
    ----------
    positions : array of float
        In samples from the signal's start, perhaps between two. For epochs, the epoch's number from 0.
    names : array of str or int
        What each one is. The manifest's ``events`` refer to these.
    columns : dict of arrays
        More values for each marker, which ``events: labels`` and ``events: codes`` can name.
    is_trigger : bool
        Whether they were found in a trigger channel.
    is_held : bool
        Whether that trigger never returns to zero between them.
    glitches : int
        How many trigger codes were left out as too short.

    Examples
    --------
    >>> from p300sda.recordings import Markers
    >>> Markers([256, 304], ["target", "standard"], {"code": [3, 11]})
    Markers(2: standard, target)
    """

    positions: Floats
    names: Values
    columns: Mapping[str, Values] = field(default_factory=dict)
    is_trigger: bool = False
    is_held: bool = False
    glitches: int = 0

    def __post_init__(self) -> None:
        columns = {name: np.asarray(values) for name, values in self.columns.items()}
        vars(self).update(
            positions=np.asarray(self.positions, float), names=np.asarray(self.names), columns=columns
        )
        if len(shapes := {each.shape for each in (self.positions, self.names, *columns.values())}) > 1:
            raise InputError(
                f"the markers' positions, names and columns differ in shape: {listed(sorted(shapes))}."
            )

    def __repr__(self) -> str:
        return f"Markers({len(self.names)}: {listed(np.unique(self.names.astype(str)).tolist(), 8)})"


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """One run as its file states it, before the manifest's choices are applied.

    A reader fills in what its file states, and leaves the rest. It cannot be changed:
    ``dataclasses.replace`` makes an altered copy.

    Parameters
    ----------
    signal : array
        (channels, samples), or (epochs, channels, samples), of any numeric type.
    rate_hz : float, optional
        The sampling rate.
    channels : list of str, optional
        The channels' names.
    microvolts : float, optional
        How many are in one unit of `signal`.
    not_eeg : set of str
        The channels that are something else, or bad.
    series : dict
        Arrays with a value for each sample or epoch, such as BCI2000's states, or functions of no argument
        that return them. They are kept as functions.
    triggers : list of str
        The channels or series that are triggers.
    trigger_mask : int, optional
        The bits of a trigger that carry its code.
    annotations : dict of Markers
        The lists of markers, by the name that ``events: source`` would give.
    breaks : list of int
        The samples that do not follow on from the one before.
    bad_spans : list of (int, int)
        The first sample of each, and the one after its last.
    stamps_s : array, optional
        The time of each sample, or of each epoch's flash, on the file's own clock.
    start_s : float, optional
        The time of an epoch's first sample, from its flash.
    low_pass_hz : float, optional
        The low-pass that epochs have had.
    axes_guessed : bool
        Whether each epoch was one row, with nothing to say in which order.
    speller : Speller, optional
        The items, and those that each stimulus code lights.
    positions : dict of (x, y, z)
        The electrodes' places on the head, in metres.
    letters : list of (int, int)
        The spans of samples that are one selection each.
    targets : list of str
        The item that was to be chosen in each selection.
    first_sample : int
        The number that event files give to the signal's first sample.
    run : str, optional
        Its name, where a file holds several runs.
    parameters : dict of lists of str
        The parameters of a BCI2000 header, each as its words.
    notes : list of str
        What the user should know.

    Examples
    --------
    >>> import numpy as np
    >>> from p300sda.recordings import Markers, Recording
    >>> flashes = Markers([256, 304], ["target", "standard"])
    >>> Recording(np.zeros((2, 1024)), 256, ["Cz", "Pz"], annotations={"flashes": flashes})
    Recording(2 channels x 1024 samples at 256 Hz, 2 markers)
    """

    signal: Values
    rate_hz: float | None = None
    channels: Sequence[str] | None = None
    microvolts: float | None = None
    not_eeg: Set[str] = frozenset()
    series: Mapping[str, Any] = field(default_factory=dict)
    triggers: Sequence[str] = ()
    trigger_mask: int | None = None
    annotations: Mapping[str, Markers] = field(default_factory=dict)
    breaks: Sequence[int] = ()
    bad_spans: Sequence[tuple[int, int]] = ()
    stamps_s: Floats | None = None
    start_s: float | None = None
    low_pass_hz: float | None = None
    axes_guessed: bool = False
    speller: Speller | None = None
    positions: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)
    letters: Sequence[tuple[int, int]] = ()
    targets: Sequence[str] = ()
    first_sample: int = 0
    run: str | None = None
    parameters: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        fields = vars(self)
        for name in ("channels", "triggers", "breaks", "bad_spans", "letters", "targets", "notes"):
            fields[name] = None if fields[name] is None else tuple(fields[name])
        fields.update(signal=np.asarray(self.signal), not_eeg=frozenset(self.not_eeg))
        fields["series"] = {
            name: each if callable(each) else partial(np.asarray, each) for name, each in self.series.items()
        }
        if not isinstance(self.annotations, Mapping) or not all(
            isinstance(each, Markers) for each in self.annotations.values()
        ):
            raise InputError(
                'the annotations must be Markers by name, as in {"flashes": Markers(onsets, names)}.'
            )
        if self.signal.ndim not in (2, 3) or self.signal.dtype.kind not in "iuf":
            raise InputError(
                "the signal must be numbers, as (channels, samples) or (epochs, channels, samples)."
            )
        if self.channels and len(self.channels) != self.signal.shape[-2]:
            raise InputError(
                f"{len(self.channels)} channels are named, but the signal's shape is {self.signal.shape}. "
                "Channels come before samples."
            )

    def __repr__(self) -> str:
        axes = zip(self.signal.shape, ("epochs", "channels", "samples")[-self.signal.ndim :], strict=True)
        rate = f" at {self.rate_hz:g} Hz" if self.rate_hz else ""
        n_markers = sum(len(markers.names) for markers in self.annotations.values())
        return f"Recording({' x '.join(f'{size} {axis}' for size, axis in axes)}{rate}, {n_markers} markers)"

    @property
    def is_epoched(self) -> bool:
        return self.signal.ndim == 3

    @cached_property
    def names(self) -> list[str]:
        return list(self.channels or (f"Ch{number + 1}" for number in range(self.signal.shape[-2])))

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

    def values_of(self, name: str) -> Values | None:
        """A series or a channel, by name."""
        if (found := find_name(name, list(self.series))) is not None:
            return np.asarray(self.series[found]())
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


def find_name(name: str, names: Sequence[str]) -> str | None:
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


def first_named(wanted: tuple[str, ...], names: Sequence[str]) -> str | None:
    """The first of the conventional names `wanted` that is among `names`, and only once."""
    for name in wanted:
        with suppress(InputError):
            if found := find_name(name, names):
                return found
    return None
