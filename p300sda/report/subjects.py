"""Each subject's arrays, read once for both the averages and the subjects' own views."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from p300sda.report.text.rows import by_subject
from p300sda.study.results import Fit, Overview, Results


@dataclass(frozen=True, eq=False)
class Analysed:
    """One subject. Both dicts are by method, and lack those that failed."""

    name: str
    group: str
    recording: Overview
    rows: dict[str, Any]  # of the table `subjects`
    fits: dict[str, Fit]

    def first_of(self, methods: Sequence[str]) -> str | None:
        return next((method for method in methods if method in self.fits), None)

    def axes(self, method: str | None = None) -> tuple[pd.Index, pd.Index]:
        """The channels and seconds of a method's maps, or else of the recording's."""
        channels, times_s = self.recording.channels, self.recording.times_s
        if method and (fit := self.fits[method]).channels and fit.times_s:
            return pd.Index(fit.channels), pd.Index(np.round(fit.times_s, 6))
        return pd.Index(channels), pd.Index(times_s.round(6))


def read_subjects(results: Results, dataset: str, only: str | None = None) -> list[Analysed]:
    return [
        Analysed(
            name,
            rows[0].group,
            results.recording(dataset, name),
            {row.method: row for row in rows},
            {row.method: results.fit(dataset, name, row.method) for row in rows},
        )
        for name, rows in by_subject(results.subjects, dataset).items()
        if only in (None, name)
    ]
