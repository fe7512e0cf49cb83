"""Sums over blocks of consecutive flashes.

Epochs overlap and noise drifts, so flashes are not independent. Blocks of them nearly are, and every
standard error comes from how the blocks differ.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.study.erp.waves import Waves, signed_r2

MOST_BLOCKS = 40
FEWEST_BLOCKS = 10  # unless there are fewer targets than that
TARGETS_IN_BLOCK = 5
RESAMPLES = 500
LEVEL, Z = 0.95, 1.96  # so often the truth is within so many standard errors


def even_blocks(labels: Integers, rows: Integers, size: int, fewest: int, most: int) -> list[Integers]:
    """Consecutive blocks of `rows` that share out the rarer class evenly, about `size` of it to each."""
    rare = np.flatnonzero(labels[rows] == np.bincount(labels[rows]).argmin())
    number = min(len(rare), max(fewest, min(len(rare) // size, most)))
    firsts = len(rare) * np.arange(1, number) // number
    return np.split(rows, (rare[firsts - 1] + rare[firsts] + 1) // 2)


@dataclass(frozen=True, eq=False)
class Blocks:
    counts: Integers  # (blocks, 2): non-targets, targets
    sums: Floats  # (blocks, 2, channels, times), about `means`
    means: Floats  # (2, channels, times), as are the variances
    variances: Floats

    @classmethod
    def of(cls, data: Floats, labels: Integers, rows: Integers) -> Self:
        """Of the flashes at `rows`, which hold both classes."""
        blocks = even_blocks(labels, rows, TARGETS_IN_BLOCK, FEWEST_BLOCKS, MOST_BLOCKS)
        counts, sums = np.zeros((len(blocks), 2), np.int64), np.zeros((len(blocks), 2, *data.shape[1:]))
        squares, origin = np.zeros(sums.shape[1:]), data[rows[0]].astype(float)  # an offset would cost digits
        for block, own in enumerate(blocks):
            for label in (0, 1):
                epochs = data[own[labels[own] == label]] - origin
                counts[block, label], sums[block, label] = len(epochs), np.einsum("fct->ct", epochs)
                squares[label] += np.einsum("fct,fct->ct", epochs, epochs)
        totals = counts.sum(axis=0)[:, None, None]
        means = sums.sum(axis=0) / totals
        variances = np.maximum(squares / totals - means**2, 0)
        return cls(counts, sums - counts[..., None, None] * means, means + origin, variances)

    @property
    def correction(self) -> float:
        """Of a spread that was measured about the blocks' own mean, and is itself unsure if they are few."""
        from scipy.special import stdtrit  # the report imports this file, and has no need of SciPy

        if (number := len(self.counts)) < 3:
            return np.nan
        return np.sqrt(number / (number - 1)) * stdtrit(number - 1, (1 + LEVEL) / 2) / Z

    def waves(self) -> Waves:
        totals = self.counts.sum(axis=0)
        nontarget, target = (self.sums[:, label] / totals[label] for label in (0, 1))
        errors = self.correction * np.linalg.norm([nontarget, target, target - nontarget], axis=1)
        return Waves(totals, self.means, errors, signed_r2(totals, self.means, self.variances))

    def resampling_weights(self) -> Floats:
        """(resamples, blocks, 2): times `sums`, how a bootstrap of the blocks moves the difference wave."""
        number = len(self.counts)
        drawn = np.random.default_rng(0).multinomial(number, np.full(number, 1 / number), RESAMPLES)
        totals = drawn @ self.counts
        both = totals.all(axis=1)
        return self.correction * drawn[both, :, None] / totals[both, None, :] * [-1, 1]
