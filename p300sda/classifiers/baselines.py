"""The linear classifiers that P300 studies compare with."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import fdtrc

from p300sda.arrays import Floats
from p300sda.classifiers.base import Classifier
from p300sda.classifiers.covariance import block_toeplitz, ledoit_wolf, spread
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet, once
from p300sda.errors import InputError

# Of a feature's variance: what is left below this is rounding error.
_NEGLIGIBLE = 1e-10


class ShrinkageLDA(Classifier):
    """LDA on the pooled covariance of standardised features, shrunk by Ledoit and Wolf's formula."""

    def _learn(self, training: TrainingSet) -> Scorer:
        return _lda(training, _shrunk_covariance(training))


class ToeplitzLDA(Classifier):
    """Shrinkage LDA whose covariance is stationary in time (Sosulski and Tangermann 2022).

    Trials given as (trials, features) have no time axis, and get shrinkage LDA.
    """

    def _learn(self, training: TrainingSet) -> Scorer:
        return _lda(training, block_toeplitz(_shrunk_covariance(training), training.trial_shape[0]))


class BayesianLDA(Classifier):
    """Ridge regression on the labels, with the penalty that maximises the evidence (Hoffmann et al. 2008)."""

    def _learn(self, training: TrainingSet) -> Scorer:
        scale = spread(training)
        target = training.labels - training.labels.mean()
        standard = (training.X - training.mean) / scale
        if training.n < len(scale):
            eigenvalues, vectors = np.linalg.eigh(standard @ standard.T)
            eigenvalues = eigenvalues.clip(0)
            projected = vectors.T @ target
            self.ridge_ = _evidence_ridge(eigenvalues, eigenvalues * projected**2, target)
            weights = standard.T @ (vectors @ (projected / (eigenvalues + self.ridge_)))
        else:
            eigenvalues, vectors = np.linalg.eigh(training.scatter / np.outer(scale, scale))
            eigenvalues = eigenvalues.clip(0)
            projected = vectors.T @ (target @ standard)
            self.ridge_ = _evidence_ridge(eigenvalues, projected**2, target)
            weights = vectors @ (projected / (eigenvalues + self.ridge_))
        return _along(training, weights / scale)


class StepwiseLDA(Classifier):
    """Least squares on features chosen by forward and backward F tests, with BCI2000's thresholds."""

    def __init__(self, p_enter: float = 0.10, p_remove: float = 0.15, max_features: int = 60) -> None:
        self.p_enter = p_enter
        self.p_remove = p_remove
        self.max_features = max_features

    def _learn(self, training: TrainingSet) -> Scorer:
        if not 0 < self.p_enter <= self.p_remove <= 1 or self.max_features < 1:
            raise InputError("stepwise LDA needs 0 < p_enter <= p_remove <= 1 and max_features >= 1")
        length = spread(training) * np.sqrt(training.n)
        gram = training.scatter / np.outer(length, length)
        difference = training.class_means[1] - training.class_means[0]
        correlation = difference / length * np.sqrt(training.counts.prod() / training.n)
        kept: list[int] = []
        weights = np.zeros(len(gram))
        seen = set()
        while frozenset(kept) not in seen:
            seen.add(frozenset(kept))
            kept = self._step(gram, correlation, kept, training.n)
        weights[kept] = np.linalg.solve(gram[np.ix_(kept, kept)], correlation[kept])
        return _along(training, weights / length)

    def _step(self, gram: Floats, correlation: Floats, kept: list[int], n: int) -> list[int]:
        """Drop the weakest feature if it fails its test, or else add the strongest if it passes."""
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
        weights = inverse @ correlation[kept]
        rss = max(1 - weights @ correlation[kept], _NEGLIGIBLE)
        df = n - 1 - len(kept)
        if len(kept) > 1:
            loss = weights**2 / np.diag(inverse)
            if fdtrc(1, df, loss.min() / rss * df) > self.p_remove:
                return [feature for feature in kept if feature != kept[loss.argmin()]]
        rows = gram[kept]
        unexplained = np.diag(gram) - np.einsum("kp,kp->p", inverse @ rows, rows)
        gain = (correlation - weights @ rows) ** 2 / np.where(unexplained > _NEGLIGIBLE, unexplained, np.inf)
        best = int(gain.argmax())
        if gain[best] <= _NEGLIGIBLE or len(kept) >= self.max_features:
            return kept
        # The first feature enters untested: an empty model would give every trial the same score.
        f = gain[best] / max(rss - gain[best], _NEGLIGIBLE) * (df - 1)
        return [*kept, best] if not kept or fdtrc(1, df - 1, f) < self.p_enter else kept


@once
def _shrunk_covariance(training: TrainingSet) -> Floats:
    return ledoit_wolf(
        training.X - training.class_means[training.labels], training.within_scatter, spread(training)
    )


def _evidence_ridge(eigenvalues: Floats, projected_squares: Floats, target: Floats) -> float:
    """MacKay's fixed point for (precision of the weights) / (precision of the noise)."""
    total, n = target @ target, len(target)
    ridge = float(n)
    for _ in range(500):
        df = np.sum(eigenvalues / (eigenvalues + ridge))
        norm = np.sum(projected_squares / (eigenvalues + ridge) ** 2)
        if norm == 0:
            break
        rss = total - np.sum(projected_squares / (eigenvalues + ridge)) - ridge * norm
        previous, ridge = ridge, float(np.clip(df / norm * rss / (n - 1 - df), 1e-9 * n, 1e9 * n))
        if abs(ridge - previous) <= 1e-7 * previous:
            break
    return ridge


def _lda(training: TrainingSet, covariance: Floats) -> Scorer:
    difference = training.class_means[1] - training.class_means[0]
    return _midway(training, cho_solve(cho_factor(covariance), difference))


def _along(training: TrainingSet, direction: Floats) -> Scorer:
    """A one-dimensional LDA on the trials' projections, which makes log-odds of them."""
    gap = (training.class_means[1] - training.class_means[0]) @ direction
    if gap == 0:
        return _midway(training, np.zeros_like(direction))
    variance = direction @ training.within_scatter @ direction / training.n
    return _midway(training, direction * gap / max(variance, _NEGLIGIBLE * gap**2))


def _midway(training: TrainingSet, weights: Floats) -> Scorer:
    intercept = np.log(training.counts[1] / training.counts[0]) - weights @ training.class_means.mean(axis=0)
    return Scorer(weights[None], np.array([intercept]))
