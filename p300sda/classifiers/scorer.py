"""What is left of a classifier once it is fitted: plain arrays, which a saved model can hold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Floats
from p300sda.classifiers.training import blocks_of


@dataclass(frozen=True, eq=False)
class Scorer:
    """Log-odds of the second class or, with more than two, each class's log-probability plus a constant.

    With the optional fields, `coef` and `intercept` are those for a trial of median power. A noisier trial's
    log-odds are drawn towards `base_log_odds`, and a quieter trial's pushed away from it.
    """

    coef: Floats  # (1 or classes, features), in the trials' units
    intercept: Floats
    base_log_odds: Floats | None = None  # (1,): of the classes' shares in training
    centre: Floats | None = None  # (channels, times)
    spatial: Floats | None = None  # (channels, channels) and
    temporal: Floats | None = None  # (times, times): they whiten a centred trial, to a median power of 1

    @property
    def features(self) -> int:
        """How many have a weight."""
        return int(self.coef.any(axis=0).sum())

    def __call__(self, trials: Floats) -> Floats:
        scores = trials.reshape(len(trials), -1) @ self.coef.T + self.intercept
        if self.base_log_odds is None:
            return scores[:, 0] if len(self.coef) == 1 else scores
        return self.base_log_odds + (scores[:, 0] - self.base_log_odds) * self._trial_weights(trials)

    def _trial_weights(self, trials: Floats) -> Floats:
        if self.centre is None or self.spatial is None or self.temporal is None:
            raise ValueError("the scorer has no whitening")
        trials, powers = trials.reshape(-1, *self.centre.shape), np.empty(len(trials))
        for block in blocks_of(len(trials), self.centre.size):
            powers[block] = power(transform(self.spatial, trials[block] - self.centre, self.temporal))
        return trial_weight(powers)


@dataclass(frozen=True, eq=False, kw_only=True)
class LatencyScorer(Scorer):
    """It averages a trial's likelihood ratio over the latencies that a response may have.

    `coef` and `intercept` take no part. They are the best fixed weights, for maps and for other programs.
    """

    latency_coef: Floats  # (latencies, features) and
    latency_intercept: Floats  # (latencies,): the log of the ratio at each, for a trial of median power
    log_shares: Floats  # (latencies,): of the targets that have each
    mimics: Floats  # (): the share of non-targets that look like targets

    @property
    def features(self) -> int:
        return int(self.latency_coef.any(axis=0).sum())

    def __call__(self, trials: Floats) -> Floats:
        return self.log_odds(trials, self.mimics)

    def log_odds(self, trials: Floats, mimics: Floats) -> Floats:
        """If this share of the non-targets look like targets. A column of shares gives a row for each."""
        at_each = trials.reshape(len(trials), -1) @ self.latency_coef.T + self.latency_intercept
        evidence = np.logaddexp.reduce(at_each * self._trial_weights(trials)[:, None] + self.log_shares, 1)
        return self.base_log_odds - np.logaddexp(np.log1p(-mimics) - evidence, np.log(mimics))


def transform(spatial: NDArray[np.floating], trials: Floats, temporal: NDArray[np.floating]) -> Floats:
    """spatial @ trial @ temporal.T for each (channels, times) trial."""
    return ((spatial @ trials).reshape(-1, len(temporal)) @ temporal.T).reshape(trials.shape)


def power(trials: Floats) -> Floats:
    """Each trial's sum of squares."""
    rows = trials.reshape(len(trials), -1)
    return np.vecdot(rows, rows)


def trial_weight(relative_power: Floats) -> Floats:
    """A trial's precision under Student-t noise with half as many degrees of freedom as features."""
    return 1.5 / (0.5 + relative_power)


def clipped(trials: Floats, limits: Floats | None) -> Floats:
    return trials if limits is None else np.clip(trials, *limits)
