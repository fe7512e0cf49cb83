"""The labelled flashes by which a subject's runs are judged."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.recordings.audit.contrast import Contrast
from p300sda.recordings.audit.separation import Classes, are_enough, evenly_chosen
from p300sda.recordings.epochs.cutting import USED
from p300sda.recordings.epochs.run_epochs import RunEpochs
from p300sda.recordings.trials import TARGET

_MOST, _MOST_IN_RUN = 300, 40  # flashes of each class: a fault that matters shows in so many
_BEFORE_SHARE = 0.7  # of the largest d' in the epochs


@dataclass(frozen=True, eq=False)
class Sample:
    classes: Classes
    run_of: Integers  # for each flash
    channels: list[str]
    times_s: Floats
    contrasts: dict[int, Contrast]  # by run

    @classmethod
    def of(cls, runs: list[RunEpochs]) -> Self | None:
        """None if there are too few labels."""
        labels = [run.labels[run.fate == USED] for run in runs]
        most = max(_MOST_IN_RUN, _MOST // len(runs))
        chosen = {run: evenly_chosen(each, most) for run, each in enumerate(labels)}
        # A run of one class would let what differs between runs pass for a difference between the classes.
        chosen = {run: rows for run, rows in chosen.items() if len(set(labels[run][rows])) == 2} or chosen
        is_target = np.concatenate([labels[run][rows] == TARGET for run, rows in chosen.items()])
        if not are_enough(is_target):
            return None
        channels = runs[0].channels
        return cls(
            Classes.of(np.concatenate([runs[run].data[rows] for run, rows in chosen.items()]), is_target),
            np.repeat(list(chosen), [len(rows) for rows in chosen.values()]),
            channels,
            runs[0].times_s,
            {index: run.contrast for index, run in enumerate(runs) if run.contrast},
        )

    @cached_property
    def rows_by_run(self) -> dict[int, slice]:
        """Of the runs that can be judged by themselves, if there are several."""
        runs, starts, counts = np.unique(self.run_of, return_index=True, return_counts=True)
        rows = {
            int(run): slice(start, start + count)
            for run, start, count in zip(runs, starts, counts, strict=True)
        }
        return {
            run: each
            for run, each in rows.items()
            if len(rows) > 1 and are_enough(self.classes.is_target[each])
        }

    @cached_property
    def by_run(self) -> dict[int, Classes]:
        return {run: self.classes[rows] for run, rows in self.rows_by_run.items()}

    @property
    def differs_before_flash(self) -> bool:
        """By more than the responses to neighbouring flashes explain."""
        least = _BEFORE_SHARE * self.classes.course.max()
        befores = [contrast.before for contrast in self.contrasts.values() if contrast.before]
        return 2 * sum(each.course.max() > least and each.differ() for each in befores) >= max(
            len(befores), 1
        )

    def without(self, left_out: Booleans) -> Self:
        channels = [name for name, is_out in zip(self.channels, left_out, strict=True) if not is_out]
        return replace(self, classes=self.classes.without(left_out), channels=channels)
