"""GSDA's penalty weights, from how each feature's class distributions differ (Peterson et al. 2017)."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Booleans, Floats
from p300sda.classifiers.sda.regression import standardised
from p300sda.classifiers.training import TrainingSet, once

BINS = 100
_EPS = np.finfo(float).eps
_LEAST_OVERLAP = 0.1  # share of the trials that must lie in shared bins for a histogram to be believed
_ROUNDING = 1e-12
_MAX_DIVERGENCE = 1e3


@once
def kl_divergence(training: TrainingSet) -> Floats:
    """Each feature's symmetric Kullback-Leibler divergence, averaged over the pairs of classes.

    Histograms say nothing where the classes share almost no bin, or just one. That happens to the best
    features (which separate the classes) as to the worst (one huge outlier), so there a Gaussian estimate
    stands in, no lower than the least divergence measured. A flat feature gets that least value.
    """
    from p300sda.classifiers.passes import tally  # numba is slow to import

    low, high = training.extent
    # Slightly narrow bins: quantised values that sit on an edge then fall on the same side in any unit.
    per_unit = BINS * (1 + _ROUNDING) / np.where(high > low, high - low, np.inf)
    counts = np.zeros((len(training.classes), len(low), BINS), np.int32)  # small enough to stay in cache
    places = np.empty(len(low), np.uint32)
    for label, of_class in enumerate(counts):
        tally(training.all_trials, training.rows[training.labels == label], low, per_unit, of_class, places)
    by_pair = []
    for pair in combinations(range(len(counts)), 2):
        divergence, overlap = _shared_bin_divergence(counts[list(pair)])
        measured = (divergence > _ROUNDING) & (overlap >= _LEAST_OVERLAP * training.counts[list(pair)].sum())
        if not measured.all():
            least = divergence[measured].min() if measured.any() else _ROUNDING
            stand_in = _gaussian_divergence(training, pair, ~measured)
            divergence[~measured] = stand_in.clip(least, _MAX_DIVERGENCE)
        by_pair.append(divergence)
    return np.mean(by_pair, axis=0)


def _shared_bin_divergence(counts: NDArray[np.int32]) -> tuple[Floats, Floats]:
    """From (2, features, bins): the divergence over the bins that both classes occupy, and the trials there.

    Renormalising over those bins shifts every log ratio alike, which cancels in the symmetric sum.
    """
    counts = counts * counts.all(axis=0)
    totals = counts.sum(axis=2)
    first, second = np.einsum("kfb,fb->kf", counts, np.log(np.divide(*counts.clip(1)))) / totals.clip(1)
    return (first - second) / 2, totals.sum(axis=0)


def _gaussian_divergence(training: TrainingSet, pair: tuple[int, int], features: Booleans) -> Floats:
    """Half the squared distance between the class means, in pooled variances."""
    values = training.all_trials[np.ix_(training.rows, features)] - training.mean[features]
    first, second = (values[training.labels == label] for label in pair)
    variance = np.average([first.var(axis=0), second.var(axis=0)], axis=0, weights=[len(first), len(second)])
    distance = (first.mean(axis=0) - second.mean(axis=0)) ** 2 / 2
    return np.divide(distance, variance + _EPS * distance, out=np.zeros_like(distance), where=distance > 0)


@once
def penalty_weights(training: TrainingSet) -> tuple[Floats, Floats]:
    """d1 and d2 of the features that vary: the further apart the classes, the lighter the penalty."""
    shifted = kl_divergence(training)[standardised(training).varying] + _EPS
    d2 = np.exp(np.log(shifted).mean()) / shifted
    spread = np.ptp(d2)
    share = (d2.max() - d2) / spread if spread > _ROUNDING else np.zeros_like(d2)
    return 1 - share + share * d2, d2
