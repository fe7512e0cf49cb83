"""The `preprocessing` block of a pipeline."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from p300sda import limits
from p300sda.arrays import Floats
from p300sda.settings.validation import Settings


class Preprocessing(Settings):
    """How a continuous recording becomes epochs. The defaults are those of Peterson et al."""

    low_hz: float | None = Field(default=0.1, ge=0.001)  # None: no high-pass
    high_hz: float = Field(default=12.0, ge=0.5)
    filter_order: int = Field(default=4, ge=1, le=8)
    tmin_s: float = Field(default=0.0, ge=-60)
    tmax_s: float = Field(default=1.0, le=60)  # not included
    rate_hz: float = Field(default=32.0, gt=0)
    reference: Literal["average"] | tuple[str, ...] | None = None
    baseline_s: tuple[float, float] | None = None
    fault_ratio: float | None = Field(default=50.0, gt=1)  # times the usual swing

    @property
    def n_times(self) -> int:
        return math.ceil((self.tmax_s - self.tmin_s) * self.rate_hz - 1e-9)

    @property
    def times_s(self) -> Floats:
        return self.tmin_s + np.arange(self.n_times) / self.rate_hz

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
