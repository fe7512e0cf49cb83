"""The flashes of one selection."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.speller.spans import Spans


@dataclass(frozen=True, eq=False)
class Letter:
    """The flashes that were shown while the user chose one item, as far as they have epochs."""

    number: int  # from 1
    rows: Integers
    lit: Booleans  # (flashes, items)
    onsets_s: Floats
    sequence_length: int  # the flashes that it takes to show every stimulus once
    labelled: bool
    target: int | None  # the one item that the labels point to
    idle: bool = False  # the labels say that no item was attended
    new_word: bool = False
    shown: Integers | None = None  # at each flash, how many had been shown, with those that have no epoch

    @property
    def elapsed(self) -> Integers:
        """The flashes that the user has sat through by the end of each of ours."""
        return np.arange(1, len(self.rows) + 1) if self.shown is None else self.shown

    @property
    def sequences(self) -> int:
        """Rounded, so that a lost flash does not cost a sequence."""
        return max(1, round(self.elapsed[-1] / self.sequence_length))

    @property
    def unseen(self) -> int:
        """The flashes after our last that it takes to complete the sequences."""
        return max(0, self.sequences * self.sequence_length - int(self.elapsed[-1]))

    def first(self, sequences: int) -> Letter:
        """As if it had ended after so many."""
        kept = self.elapsed <= sequences * self.sequence_length
        return replace(
            self,
            rows=self.rows[kept],
            lit=self.lit[kept],
            onsets_s=self.onsets_s[kept],
            shown=self.elapsed[kept],
        )

    def groups(self) -> tuple[list[tuple[int, int]], Spans]:
        """Every disjoint group of 1, 2, ... sequences: its (sequences, place from 0), and its flashes."""
        total = self.sequences
        groups = [(count, place) for count in range(1, total + 1) for place in range(total // count)]
        bounds = [(count * place, count * (place + 1)) for count, place in groups]
        found = np.searchsorted(self.elapsed, np.multiply(bounds, self.sequence_length), side="right")
        return groups, Spans(*found.T)
