"""AUC with its interval, and paired tests between methods."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, ndtr, stdtrit

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.metrics import auc, share_below

LEVEL = 0.95
EXACT_UP_TO = 50  # pairs; beyond, the normal approximation of the signed-rank statistic is as good


def auc_interval(
    scores: Floats, labels: Integers, folds: Sequence[Integers], blocks: Sequence[Integers]
) -> tuple[float, float]:
    """An interval for the mean of the folds' AUCs, taking only `blocks` of flashes to be independent.

    Each flash's share of the AUC's error (DeLong's placement) is summed within its block, and the variance
    comes from the spread of those sums. It is what a block bootstrap converges to, without the resampling.
    """
    aucs = np.array([auc(scores[rows], labels[rows]) for rows in folds])
    mean, influence = aucs.mean(), np.zeros(len(scores))
    for rows, fold_auc in zip(folds, aucs, strict=True):
        targets, nontargets = rows[labels[rows] == 1], rows[labels[rows] == 0]
        # Each class carries half of its fold's departure from the mean.
        centre = (fold_auc + mean) / 2
        influence[targets] = (share_below(scores[targets], scores[nontargets]) - centre) / len(targets)
        influence[nontargets] = (share_below(-scores[nontargets], -scores[targets]) - centre) / len(
            nontargets
        )
    if mean in (0, 1):  # no spread to go by: bound the chance that every flash of the rarer class falls right
        bound = ((1 - LEVEL) / 2) ** (1 / min(np.sum(labels == 0), np.sum(labels == 1)))
        return (bound, 1.0) if mean else (0.0, 1 - bound)
    if len(blocks) < 2:
        return np.nan, np.nan
    sums = np.array([influence[rows].sum() for rows in blocks]) / len(folds)
    margin = _t_quantile(len(sums)) * np.sqrt(len(sums) * sums.var(ddof=1)) / (mean * (1 - mean))
    return float(expit(logit(mean) - margin)), float(expit(logit(mean) + margin))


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


def holm(p: Floats) -> Floats:
    """Holm's adjustment of a family of p-values."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
