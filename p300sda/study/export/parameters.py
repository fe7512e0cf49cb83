"""A linear classifier as a fragment of a BCI2000 parameter file."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.models import storage
from p300sda.recordings.readers.bci2000.parameters import quantity

_WAITED_FOR = ("StimulusDuration", "ISIMinDuration", "PostSequenceDuration")  # after a letter's last flash
_MARK = "// written by p300sda"
_FIRST_LINE = f"Filtering:SpatialFilter int SpatialFilterType= 0 2 0 3 {_MARK}"


@dataclass(frozen=True, eq=False)
class SampleWeights:
    """A flash's score is the sum of these times the unfiltered samples from its onset on."""

    weights: Floats  # (channels, samples)
    numbers: tuple[int, ...]  # of those channels among the amplifier's, from 1
    names: tuple[str, ...]
    rate_hz: float

    @property
    def epoch_ms(self) -> int:
        return epoch_ms(self.weights.shape[1], self.rate_hz)

    def parameters(self) -> str:
        """One to a line. Weights keep every digit, or those of a channel would not add up to zero."""
        channels, samples = np.nonzero(self.weights)
        values = self.weights[channels, samples].tolist()
        rows = [f"{c + 1} {s + 1} 1 {value!r}" for c, s, value in zip(channels, samples, values, strict=True)]
        columns = "{ input%20channel input%20element%20(bin) output%20channel weight }"
        transmitted = " ".join(map(str, (len(self.numbers), *self.numbers)))
        lines = [
            _FIRST_LINE,
            f"Filtering:LinearClassifier matrix Classifier= {len(rows)} {columns} {' '.join(rows)}",
            f"Filtering:P3TemporalFilter int EpochLength= {self.epoch_ms}ms 500ms 0 %",
            f"Source:Online%20Processing list TransmitChList= {transmitted} 1 1 {max(128, *self.numbers)}",
            "Source:Alignment int AlignChannels= 0 0 0 1",
        ]
        return "".join(f"{line}\r\n" for line in lines)

    def save(self, path: Path) -> None:
        require_replaceable(path)
        with storage.replacing(path) as file:
            file.write(self.parameters().encode("ascii"))


def epoch_ms(n_samples: int, rate_hz: float) -> int:
    """The least EpochLength that holds so many samples."""
    return math.ceil(1000 * n_samples / rate_hz - 1e-9)


def longest_epoch_s(parameters: Mapping[str, Sequence[str]], rate_hz: float) -> float:
    """That BCI2000 accepts with a header's timing. Infinite if that is not stated."""
    try:
        block_s = int(parameters["SampleBlockSize"][0]) / rate_hz
        durations = [quantity(parameters[name][0], name, "s", block_s) for name in _WAITED_FOR]
        # It counts each duration in whole blocks of samples.
        return block_s * sum(
            math.floor(number * (unit_s or math.nan) / block_s + 1e-6) for number, unit_s in durations
        )
    except (LookupError, ValueError, ArithmeticError, InputError):
        return math.inf


def require_replaceable(path: Path) -> None:
    """A lab's own parameter files have the same ending, and hold much more than a classifier."""
    if path.exists():
        with storage.reading(path, "classifier"), path.open("rb") as file:
            if file.readline(200).rstrip() != _FIRST_LINE.encode():
                raise InputError(f"{path} exists and was not written by p300sda, so it is left as it is")
