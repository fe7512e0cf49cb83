"""Letter decoding that allows for the overlap of responses to neighbouring flashes."""

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Booleans, Floats, Integers


@dataclass(frozen=True, eq=False)
class Overlap:
    """First form: independent Gaussian scores."""

    means: Floats
    variance: Floats

    def log_likelihoods(self, scores: Floats, lit: Booleans, onsets_s: Floats) -> Floats:
        return np.cumsum(
            -((scores[:, None] - self.means[lit.astype(int)]) ** 2) / (2 * self.variance), axis=0
        )


def fit_overlap(scores: Floats, labels: Integers, letters: Integers, onsets_s: Floats) -> Overlap:
    means = np.array([scores[labels == label].mean() for label in (0, 1)])
    return Overlap(means, np.var(scores - means[labels.astype(int)], keepdims=True))
