"""An axis of a chart on the page: its range, its ticks, and where a value falls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from p300sda.arrays import Floats
from p300sda.report.drawing.charts import Axis, named_rows, tick_label

MARGIN = 0.04  # of the range, at each end


@dataclass(frozen=True)
class Scale:
    axis: Axis
    low: float  # of the logarithms, on such an axis
    high: float

    @classmethod
    def fitting(cls, axis: Axis, values: Sequence[ArrayLike] = ()) -> Self:
        known = _transformed(axis, axis.limits or np.concatenate([[], *values]))
        if axis.limits:
            return cls(axis, *known.tolist())
        known = known[np.isfinite(known)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        size = max(abs(low), abs(high))
        room = MARGIN * (high - low if high - low > 1e-9 * size else size or 1)
        return cls(axis, float(low - room), float(high + room))

    def place(self, values: ArrayLike, start: float, end: float) -> Floats:
        return start + (end - start) * (_transformed(self.axis, values) - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> dict[float, str]:
        """Round values, with their labels."""
        if self.axis.names:
            return dict(named_rows(self.axis.names))
        low, high = sorted((self.low, self.high))
        if self.axis.scale == "log":
            if high - low > 0.8:
                decades = range(math.floor(low), math.ceil(high), math.ceil((high - low) / most))
                leads = (
                    (1, 2, 5) if 3 * (high - low) <= most else (1, 3) if 2 * (high - low) <= most else (1,)
                )
                values = [lead * 10.0**decade for decade in decades for lead in leads]
                return {value: tick_label(value) for value in values if low <= math.log10(value) <= high}
            low, high = 10**low, 10**high
        least = max((high - low) / most, self.axis.scale == "count")
        decade = math.floor(math.log10(least))
        step = next(lead * 10.0**decade for lead in (1, 2, 5, 10) if lead * 10.0**decade >= least)
        values = [step * k for k in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
        decimals = -math.floor(math.log10(step) + 1e-9)
        return {value: tick_label(value, decimals=decimals) for value in values}


def _transformed(axis: Axis, values: ArrayLike) -> Floats:
    values = np.asarray(values, float)
    if axis.scale == "log":
        values = np.log10(np.where(values > 0, values, np.nan))
    return np.where(np.isfinite(values), values, np.nan)
