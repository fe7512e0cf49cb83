"""The `preprocessing` block of a pipeline."""

import math
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from p300sda import limits
from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.settings.validation import Settings
from p300sda.settings.wording import listed

FILTER_KEYS = ("low_hz", "high_hz", "filter_order", "causal")


class Preprocessing(Settings):
    """How a recording becomes epochs. The defaults are those of Peterson et al.

    Parameters
    ----------
    low_hz : float or None
        The lower edge of the pass band. None means no high-pass.
    high_hz : float
        The upper edge. It must be below half of `rate_hz`.
    filter_order : int
        Of the Butterworth filter, from 1 to 8.
    causal : bool
        False runs the filter forward and backward, which delays nothing. With True, no sample after an
        epoch's end bears on that epoch, so that a model can score a live stream.
    tmin_s, tmax_s : float
        The epoch, in seconds from the flash. `tmax_s` is not included.
    rate_hz : float
        The sampling rate of the epochs.
    reference : "average", list of str or None
        What is subtracted from every channel: the mean of the feature channels, or of the channels named.
    baseline_s : (float, float) or None
        A span, in seconds from the flash, whose mean is subtracted from the epoch.
    fault_ratio : float or None
        A channel that swings this many times its usual swing has a fault, and the flashes there are dropped.
        None turns that search off.

    Examples
    --------
    >>> from p300sda.recordings import Preprocessing
    >>> settings = Preprocessing(tmax_s=0.75, causal=True)
    >>> settings
    Preprocessing(causal=True, tmax_s=0.75)
    >>> settings.n_times
    24
    """

    low_hz: float | None = Field(default=0.1, ge=0.001)  # None: no high-pass
    high_hz: float = Field(default=12.0, ge=0.5)
    filter_order: int = Field(default=4, ge=1, le=8)
    causal: bool = False
    tmin_s: float = Field(default=0.0, ge=-60)
    tmax_s: float = Field(default=1.0, le=60)  # not included
    rate_hz: float = Field(default=32.0, gt=0)
    reference: Literal["average"] | tuple[str, ...] | None = None
    baseline_s: tuple[float, float] | None = None
    fault_ratio: float | None = Field(default=50.0, gt=1)  # times the usual swing

    mends_transients: ClassVar[bool] = True

    @property
    def n_times(self) -> int:
        return math.ceil((self.tmax_s - self.tmin_s) * self.rate_hz - 1e-9)

    @property
    def times_s(self) -> Floats:
        return self.tmin_s + np.arange(self.n_times) / self.rate_hz

    @property
    def sampled_s(self) -> Floats:
        """The epoch's times, and then the baseline's."""
        from_s, to_s = self.baseline_s or (0.0, 0.0)
        return np.r_[self.times_s, np.arange(from_s, to_s - 1e-9, 1 / self.rate_hz)]

    @property
    def changed(self) -> dict[str, Any]:
        """The keys that differ from their defaults. A file that spells out a default has set nothing."""
        return self.model_dump(exclude_defaults=True)

    def require_no_filter(self, low_pass_hz: float | None) -> None:
        """Refuse a filter that was asked for, as epochs that arrive ready cut are too short to be filtered.

        `low_pass_hz` is the one that those epochs have had, if that is known.
        """
        usual_hz = Preprocessing.model_fields["high_hz"].default
        # A low rate forces the user to lower high_hz, and bringing epochs to that rate smooths them so.
        follows_rate = self.rate_hz / 4 <= self.high_hz and self.rate_hz / 2 <= usual_hz
        met = {
            "low_hz": self.low_hz is None,
            "high_hz": follows_rate or self.high_hz >= (low_pass_hz or np.inf),
        }
        if asked := [f'"{key}"' for key in FILTER_KEYS if key in self.changed and not met.get(key)]:
            raise InputError(
                f"the pipeline sets {listed(asked)}, but this file holds ready-cut epochs, which cannot be "
                'filtered. Remove that from "preprocessing", or use the continuous recordings.'
            )

    def __repr_args__(self) -> Any:
        return self.changed.items()

    @field_validator("reference", mode="before")
    @classmethod
    def _allow_one_name(cls, given: Any) -> Any:
        if isinstance(given, str):
            return "average" if given.casefold() == "average" else (given,)
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.low_hz is not None and self.low_hz >= self.high_hz:
            raise ValueError(f"low_hz ({self.low_hz:g}) must be below high_hz ({self.high_hz:g})")
        if self.high_hz >= self.rate_hz / 2:
            raise ValueError(
                f"high_hz ({self.high_hz:g}) must be below half of rate_hz ({self.rate_hz:g}), or the epochs "
                "alias. Lower high_hz or raise rate_hz"
            )
        if self.n_times < 1:
            raise ValueError(f"tmin_s ({self.tmin_s:g}) must be below tmax_s ({self.tmax_s:g})")
        limits.require(self.n_times, limits.FEATURES, "samples in an epoch")
        if self.baseline_s and not -60 <= self.baseline_s[0] < self.baseline_s[1] - 1e-6 <= 60:
            raise ValueError("baseline_s is [start, end] in seconds from the flash, such as [-0.2, 0]")
        if self.reference == ():
            raise ValueError('reference is "average" or a list of channels')
        return self


class Unmended(Preprocessing):
    """Transients stay in the epochs, as they did in those that models of version 1 were trained on."""

    mends_transients: ClassVar[bool] = False


class BlockMeans(Unmended):
    """No filter: each value is the mean of so many samples, from its own time on, as in BCI2000."""

    block_samples: int

    @classmethod
    def of(cls, length: int, rate_hz: float, first: int, count: int) -> Self:
        """`count` blocks of `length` samples, from sample `first` after the flash."""
        return cls.model_construct(
            block_samples=length,
            tmin_s=first / rate_hz,
            tmax_s=(first + count * length) / rate_hz,
            rate_hz=rate_hz / length,
            fault_ratio=None,  # BCI2000 scores every flash, so every one must count
        )
