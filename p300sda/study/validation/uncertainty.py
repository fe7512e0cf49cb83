"""How sure a subject's cross-validated AUC is: its interval, and the test of chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr, stdtrit

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.metrics import auc, share_below

LEVEL = 0.95

# Where folds train on each other, a chance likeness of two folds raises the AUC of both. For a linear model
# that doubles the variance at chance; the rest allows for the tail, which is heavier than a normal one.
_CROSSED_VARIANCE = 2.25
# Beyond this squared z-score the excess fades, as the weights owe more to the response than to the noise.
_FADING_Z2 = 30


class SubjectAuc(NamedTuple):
    auc: float  # the mean over folds
    auc_low: float
    auc_high: float
    p_chance: float  # one-sided, for an AUC above 0.5


def subject_auc(
    scores: Floats,
    labels: Integers,
    folds: Sequence[Integers],
    blocks: Sequence[Integers],
    crossed: bool = True,
) -> SubjectAuc:
    """From the out-of-fold scores alone, so that it serves any method and costs no fit.

    Only `blocks` of flashes are taken to be independent. `crossed` says that the folds trained each other.
    """
    aucs = np.array([auc(scores[rows], labels[rows]) for rows in folds])
    mean = float(aucs.mean())
    # Few rotations say little, so the variance over all shuffles is a floor.
    at_chance = np.sum([_variances_at_chance(scores[rows], labels[rows]) for rows in folds], axis=0).max()
    at_chance /= len(folds) ** 2
    z = (mean - 0.5) / np.sqrt(at_chance) if at_chance > 0 else 0.0
    p_chance = float(ndtr(-z / np.sqrt(_CROSSED_VARIANCE if crossed else 1)))
    if mean in (0, 1):  # no spread to go by: bound the chance that every flash of the rarer class falls right
        bound = ((1 - LEVEL) / 2) ** (1 / np.bincount(labels[np.concatenate(folds)]).min())
        return SubjectAuc(mean, mean * bound, 1.0 if mean else 1 - bound, p_chance)
    if len(blocks) < 2:
        return SubjectAuc(mean, np.nan, np.nan, p_chance)

    influence = _influence(scores, labels, folds, aucs)
    seen = len(blocks) * np.var([influence[rows].sum() for rows in blocks], ddof=1)
    unseen = 0.0
    if crossed:  # what the blocks have in common does not show in their spread
        fading = (4 * mean * (1 - mean)) ** 1.5 / np.sqrt(1 + max(z, 0) ** 2 / _FADING_Z2)
        unseen = (_CROSSED_VARIANCE - 1) * at_chance * fading
    freedom = (len(blocks) - 1) * (1 + unseen / seen) ** 2 if seen > 0 else np.inf  # Satterthwaite's
    margin = stdtrit(min(freedom, 1e6), (1 + LEVEL) / 2) * np.sqrt(seen + unseen) / (mean * (1 - mean))
    return SubjectAuc(mean, float(expit(logit(mean) - margin)), float(expit(logit(mean) + margin)), p_chance)


def _variances_at_chance(scores: Floats, labels: Integers) -> tuple[float, float]:
    """Of one fold's AUC: over all rotations of its labels, which keep design and drift; and all shuffles."""
    ranks = share_below(scores, scores)
    contrast = np.where(labels == 1, 1 / np.sum(labels == 1), -1 / np.sum(labels == 0))
    departures = np.fft.irfft(np.fft.rfft(ranks) * np.fft.rfft(contrast).conj(), len(ranks))
    return float(np.mean(departures[1:] ** 2)), float(ranks.var(ddof=1) * (contrast @ contrast))


def _influence(scores: Floats, labels: Integers, folds: Sequence[Integers], aucs: Floats) -> Floats:
    """Each flash's share of the mean AUC's error (DeLong's placement). A block bootstrap would sum these."""
    influence = np.zeros(len(scores))
    for rows, fold_auc in zip(folds, aucs, strict=True):
        centre = (fold_auc + aucs.mean()) / 2  # each class carries half of its fold's departure from the mean
        for label, sign in ((1, 1), (0, -1)):
            own, others = rows[labels[rows] == label], rows[labels[rows] != label]
            influence[own] = (share_below(sign * scores[own], sign * scores[others]) - centre) / len(own)
    return influence / len(folds)
