"""Classification posed as regression: standardised features, and a score for each class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.training import TrainingSet, once
from p300sda.errors import InputError
from p300sda.regularization.elastic_net.gram import Gram, WideGram

_WIDE = 512  # with more features than this, and than twice the trials, X'X is not formed whole


@dataclass(frozen=True, eq=False)
class Standardised:
    """The features that vary, centred and scaled to unit Euclidean length."""

    varying: Integers
    norms: Floats
    gram: Gram
    class_sums: Floats  # (classes, varying): with one score per class, X't = scores @ class_sums


@once
def standardised(training: TrainingSet) -> Standardised:
    low, high = training.extent
    varying = np.flatnonzero(high > low)
    if len(varying) == 0:
        raise InputError("every feature is flat: the training trials are all the same")
    gram: Gram
    if len(varying) > max(_WIDE, 2 * training.n):
        centred = training.all_trials[np.ix_(training.rows, varying)] - training.mean[varying]
        norms = np.sqrt(np.einsum("ij,ij->j", centred, centred))
        gram = WideGram(np.divide(centred, norms, out=centred))
    else:
        scatter = training.scatter if len(varying) == len(low) else training.scatter[np.ix_(varying, varying)]
        norms = np.sqrt(scatter.diagonal())
        matrix = scatter * (1 / norms)
        gram = Gram(np.multiply(matrix, (1 / norms)[:, None], out=matrix))
    class_sums = training.counts[:, None] * (training.class_means - training.mean)[:, varying] / norms
    return Standardised(varying, norms, gram, class_sums)


def best_scores(class_fits: Floats, counts: Integers, earlier: Floats) -> Floats:
    """The class scores that best match the fits, among those of mean 0 and variance 1 unrelated to `earlier`.

    `class_fits` is (classes, any): each class's sum of fitted values. `earlier` is (directions, classes).
    """
    root = np.sqrt(counts / counts.sum())
    taken = np.vstack([root, earlier * root])
    free = np.linalg.svd(taken)[2][len(taken) :]
    matched = free @ (class_fits / root[:, None])
    scores = np.linalg.eigh(matched @ matched.T)[1][:, -1] @ free / root
    return scores if scores[-1] >= 0 else -scores
