"""What is left of a classifier once it is fitted: plain arrays, which a saved model can hold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from p300sda.arrays import Floats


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
        if self.base_log_odds is None or self.centre is None or self.spatial is None or self.temporal is None:
            return scores[:, 0] if len(self.coef) == 1 else scores
        white = transform(self.spatial, trials.reshape(-1, *self.centre.shape) - self.centre, self.temporal)
        return self.base_log_odds + (scores[:, 0] - self.base_log_odds) * trial_weight(power(white))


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
