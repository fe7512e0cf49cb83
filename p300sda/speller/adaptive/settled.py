"""The selections that the search has left behind."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from p300sda.arrays import Floats
from p300sda.speller.adaptive.record import Record
from p300sda.speller.language import Context

_REVISED = 10  # at each update, in turn, so that it takes no longer as the text grows


@dataclass(eq=False)
class Settled:
    context: Context  # after the last of them
    records: list[Record] = field(default_factory=list)
    contrast: Floats | float = 0.0  # the sums of what they teach
    size: float = 0.0
    _turn: int = 0

    def add(self, record: Record) -> None:
        self.records.append(record)
        self.context = record.following(self.context)
        self._count(record, 1)

    def revise(self, weights: Floats, gap: float, silence: float) -> None:
        """By the weights of a flash's log-odds, and the gap that they put between targets and the rest."""
        for _ in range(min(_REVISED, len(self.records))):
            self._turn = (self._turn + 1) % len(self.records)
            record = self.records[self._turn]
            self._count(record, -1)
            record.judge(np.tensordot(record.contrasts, weights), record.sizes * gap)
            # A response that is found later is no sign that the user attended then.
            record.idle_share = max(record.idle_share, record.silence / 2)
            record.silence = min(record.silence, silence)
            self._count(record, 1)

    def _count(self, record: Record, sign: int) -> None:
        if record.silence < 0.5:
            contrast, size = record.lesson()
            self.contrast, self.size = self.contrast + sign * contrast, self.size + sign * size
