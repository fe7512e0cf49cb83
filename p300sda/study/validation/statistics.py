"""Tests over subjects: between methods, conditions and groups."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.metrics import share_below
from p300sda.study.validation.uncertainty import LEVEL

EXACT_UP_TO = 50  # pairs; beyond, the normal approximation of the signed-rank statistic is as good


def _t_quantile(count: int) -> float:
    return stdtrit(count - 1, (1 + LEVEL) / 2)


@dataclass(frozen=True)
class PairedTest:
    subjects: int
    difference: float  # the mean, with Student's interval
    difference_low: float
    difference_high: float
    effect_size: float  # rank-biserial correlation: +1 if every difference is positive
    p: float  # Wilcoxon's signed-rank test, two-sided


def paired_test(differences: Floats) -> PairedTest:
    """Exact under ties too, where SciPy's test resorts to permutations that take a second a pair."""
    count, mean = len(differences), differences.mean()
    margin = _t_quantile(count) * differences.std(ddof=1) / np.sqrt(count) if count > 1 else np.nan
    signed = differences.round(12)  # AUCs that differ by rounding alone are tied
    signed = signed[signed != 0]
    if len(signed) == 0:
        return PairedTest(count, mean, mean - margin, mean + margin, 0.0, 1.0)
    doubled_ranks = (
        np.rint(2 * len(signed) * share_below(np.abs(signed), np.abs(signed))).astype(np.int64) + 1
    )
    positive, total = doubled_ranks[signed > 0].sum(), doubled_ranks.sum()
    p = 2 * _signed_rank_tail(doubled_ranks, min(positive, total - positive))
    return PairedTest(count, mean, mean - margin, mean + margin, 2 * positive / total - 1, min(p, 1.0))


def _signed_rank_tail(ranks: Integers, observed: int) -> float:
    """The chance that a random half of `ranks` sums to `observed` or less."""
    if len(ranks) > EXACT_UP_TO:
        return ndtr((2 * observed - ranks.sum()) / np.linalg.norm(ranks))
    chance = np.zeros(ranks.sum() + 1)
    chance[0] = 1
    for rank in ranks:
        chance = (chance + np.roll(chance, rank)) / 2
    return chance[: observed + 1].sum()


class MeanTest(NamedTuple):
    difference: float
    difference_low: float
    difference_high: float
    effect_size: float  # Cohen's d: of the differences if paired, else in the groups' mean variance
    p: float  # two-sided


def t_test(first: Floats, second: Floats, paired: bool) -> MeanTest:
    """Student's for pairs, or Welch's. Unlike a rank test, it agrees with its interval at any size."""
    samples = [first - second] if paired else [first, second]
    difference = float(first.mean() - second.mean())
    if min(map(len, samples)) < 2 or not any(np.ptp(sample) for sample in samples):
        return MeanTest(difference, np.nan, np.nan, np.nan, np.nan)
    counts, variances = np.array([(len(sample), sample.var(ddof=1)) for sample in samples]).T
    error = np.sqrt(np.sum(variances / counts))
    freedom = error**4 / np.sum((variances / counts) ** 2 / (counts - 1))
    margin = stdtrit(freedom, (1 + LEVEL) / 2) * error
    size, p = difference / np.sqrt(variances.mean()), 2 * stdtr(freedom, -abs(difference) / error)
    return MeanTest(difference, difference - margin, difference + margin, size, p)
