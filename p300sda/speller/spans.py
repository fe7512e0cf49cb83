"""Stretches of one letter's flashes, over which evidence is added up."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from p300sda.arrays import Floats, Integers


class Spans(NamedTuple):
    starts: Integers
    stops: Integers  # not included

    @classmethod
    def growing(cls, flashes: int) -> Spans:
        """The first flash, the first two, and so on."""
        return cls(np.zeros(flashes, np.int64), np.arange(1, flashes + 1))

    def sums(self, values: Floats) -> Floats:
        """(spans, ...) from (flashes, ...)."""
        running = np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])
        return running[self.stops] - running[self.starts]
