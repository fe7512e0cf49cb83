"""The adaptive lasso that drops the features which dense weights can do without."""

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.remaining import Dense, MatrixFree
from p300sda.regularization import lars_en
from p300sda.regularization.elastic_net.gram import Gram

# The sparse weights may stray from the dense ones by this share of the dense ones' own expected error.
TOLERANCE = 0.2
# A path costs the cube of its features. It runs on so many of the weightiest, and on more if they fall short.
_CANDIDATES = (1024, 2048)


def sparse_weights(covariance: Dense | MatrixFree, dense: Floats, uncertainty: float) -> Floats:
    """The path's first b with (b - dense)' covariance (b - dense) within the tolerance, or else `dense`."""
    difference = covariance.raw_times(dense)
    total = float(dense @ difference)
    if not total > 0:
        return np.zeros_like(dense)
    allowed = TOLERANCE * min(uncertainty, total)
    deviation = np.sqrt(covariance.raw_variances().clip(0))
    size = np.abs(dense) * deviation
    weightiest = np.argsort(-size)[: np.count_nonzero(size)]
    for count in _CANDIDATES:
        features = np.sort(weightiest[:count])
        scale, gram = 1 / deviation[features], covariance.raw_block(features)
        gram *= scale
        gram *= scale[:, None]
        correlation = difference[features] * scale
        if count < len(weightiest) and total - correlation @ Gram(gram).least_squares(correlation) > allowed:
            continue
        path = lars_en(
            gram,
            correlation,
            l1_weights=1 / np.maximum(size[features] / size.max(), 1e-9),
            until=lambda path: path.rss(total)[-1] <= allowed,
        )
        # Between knots, the squared distance is linear in lambda1 squared.
        lambda1 = np.sqrt(np.interp(-allowed, -path.rss(total), path.lambda1**2))
        weights = np.zeros_like(dense)
        weights[features] = path.coef_at(lambda1) * scale
        return weights
    return dense
