"""What is left of a classifier once it is fitted: plain arrays, which a saved model can hold."""

from dataclasses import dataclass

from p300sda.arrays import Floats


@dataclass(frozen=True, eq=False)
class Scorer:
    """Log-odds of the second class or, with more than two classes, a log-probability (plus a constant) of each."""

    coef: Floats  # (1 or classes, features), in the trials' units
    intercept: Floats

    def __call__(self, trials: Floats) -> Floats:
        scores = trials.reshape(len(trials), -1) @ self.coef.T + self.intercept
        return scores[:, 0] if len(self.coef) == 1 else scores
