"""AutoSDA's model of background EEG: heavy-tailed, nearly separable in space and time, nearly stationary."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.pooling import pooled_moments
from p300sda.classifiers.autosda.remaining import Dense, MatrixFree, congruent
from p300sda.classifiers.autosda.whitening import Whitening, whiten, whiteners_of
from p300sda.classifiers.training import TrainingSet

# Where the whiteners come from the whole covariance, the first whitening only has to weigh the trials.
_ROUGH_TRIALS = 300


@dataclass(frozen=True, eq=False)
class Noise:
    """The weighted moments of training trials. "White" arrays have noise of unit covariance."""

    whitening: Whitening
    weighing: Whitening  # the one by whose power the trials were weighted
    remaining: Dense | MatrixFree
    class_weights: Floats  # the sum of each class's trial weights
    class_means: Floats  # (2, channels, times), in the trials' units

    @property
    def difference(self) -> Floats:
        """White, (channels, times): the second class's mean less the first's."""
        raw = self.class_means[1] - self.class_means[0]
        return self.remaining.whiten(self.whitening.spatial.forward @ raw @ self.whitening.temporal.forward.T)

    @property
    def difference_variance(self) -> float:
        """Of the error in each entry of `difference`."""
        return float(np.sum(1 / self.class_weights))

    def weights_for(self, white: Floats) -> Floats:
        """The weights on a raw trial that give its white form's inner product with `white`."""
        separable = self.remaining.whiten(white, transposed=True)
        return (self.whitening.spatial.forward.T @ separable @ self.whitening.temporal.forward).ravel()


def fit_noise(training: TrainingSet, shape: tuple[int, int]) -> Noise:
    """For trials read as `shape` = (channels, times)."""
    if training.all_subjects is not None and not training.wide:
        moments = pooled_moments(training, shape)
        means = moments.class_means.reshape(2, *shape)
        return _from_covariance(moments.within_covariance, means, moments.class_weights, training.n)

    n, labels, trials = training.n, training.labels, training.all_trials.reshape(-1, *shape)
    whitening, white, weights = whiten(trials, training.rows, None if training.wide else _ROUGH_TRIALS)
    spatial, temporal = whitening.spatial.backward, whitening.temporal.backward
    members, residuals = (labels == [[0], [1]]) * weights, white.reshape(n, -1)
    class_weights = members.sum(axis=1)
    white_means = (members / class_weights[:, None]).astype(np.float32) @ residuals
    means = whitening.centre + spatial @ white_means.reshape(2, *shape) @ temporal.T
    residuals -= white_means[0]
    residuals[labels == 1] -= white_means[1] - white_means[0]
    residuals *= np.sqrt(weights / n).astype(np.float32)[:, None]
    if training.wide:
        return Noise(whitening, whitening, MatrixFree(white, whitening), class_weights, means)
    noise = _from_covariance(congruent(spatial, residuals.T @ residuals, temporal), means, class_weights, n)
    return replace(noise, weighing=whitening)


def _from_covariance(within: Floats, means: Floats, class_weights: Floats, n: int) -> Noise:
    spatial, temporal = whiteners_of(within, means.shape[1:], n)
    centre = means[0] + (means[1] - means[0]) * class_weights[1] / class_weights.sum()
    whitening = Whitening(spatial, temporal, centre, max(spatial.rank * temporal.rank, 1))
    remaining = Dense(congruent(spatial.forward, within, temporal.forward), n, whitening)
    return Noise(whitening, whitening, remaining, class_weights, means)
