"""One run's arrays, and what their conventional names state."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from p300sda.errors import InputError
from p300sda.recordings.recording import Values, find_name, first_named
from p300sda.settings.wording import listed

Arrays = Mapping[str, Values]  # a struct's field is named "struct.field"

_SAMPLE_RATES = ("sampling_rate", "samplingrate", "sample_rate", "samplerate", "samplingrate.numericvalue")
_RATES = ("fs", "sfreq", "srate", "fsample", "rate_hz", *_SAMPLE_RATES)
_CHANNEL_NAMES = ("ch_names", "channel_names", "channelnames", "channelnames.value", "channels")
_TOOLBOX_CHANNEL_NAMES = ("chanlocs.labels", "clab", "label")  # EEGLAB, BBCI and FieldTrip
_CHANNEL_COUNTS = ("n_channels", "nchannels", "nbchannel", "nbchan")


@dataclass(frozen=True)
class Variables:
    """The arrays beside the signal."""

    arrays: Arrays

    @cached_property
    def vectors(self) -> dict[str, Values]:
        shaped = self.arrays.items()
        return {name: value.ravel() for name, value in shaped if value.size == max(value.shape, default=1)}

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        return {
            name: [text.strip() for text in value.astype(str).tolist()]
            for name, value in self.vectors.items()
            if value.dtype.kind in "US"
        }

    @property
    def rate_hz(self) -> float | None:
        return self.number(_RATES)

    @cached_property
    def channel_names(self) -> list[str]:
        distinct = [name for name, texts in self.texts.items() if len(set(texts)) == len(texts)]
        name = first_named(_CHANNEL_NAMES + _TOOLBOX_CHANNEL_NAMES, distinct)
        return self.texts[name] if name else []

    @property
    def n_channels(self) -> int | None:
        return len(self.channel_names) or int(self.number(_CHANNEL_COUNTS) or 0) or None

    def number(self, wanted: tuple[str, ...]) -> float | None:
        """The first of `wanted` that is one number. A struct array repeats it for each of its items."""
        numeric = {name: value for name, value in self.vectors.items() if value.dtype.kind in "iuf"}
        constant = [name for name, value in numeric.items() if value.size and (value == value[0]).all()]
        name = first_named(wanted, constant)
        return float(numeric[name][0]) if name else None

    def vector(self, name: str, key: str) -> Values:
        """The numbers that the manifest names under `key`."""
        if (found := find_name(name, list(self.vectors))) is None:
            raise InputError(
                f'no vector "{name}" (found {listed(list(self.vectors))}). Set "{key}" in the manifest.'
            )
        return self.vectors[found].astype(float)
