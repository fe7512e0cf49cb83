"""The linear classifiers that P300 studies compare with."""

from functools import cache

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import fdtrc

from p300sda import limits
from p300sda.arrays import Floats
from p300sda.classifiers.base import Classifier
from p300sda.classifiers.baselines.lda import NEGLIGIBLE, lda, lda_along, shrinkage_lda, shrunk_covariance
from p300sda.classifiers.covariance import block_toeplitz, spread
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError


class ShrinkageLDA(Classifier):
    """LDA on the pooled covariance of standardised features, shrunk by Ledoit and Wolf's formula.

    Attributes
    ----------
    coef_, intercept_ : array
        The log-odds of the second class, in the trials' unit.

    Examples
    --------
    >>> import p300sda
    >>> from p300sda.classifiers import ShrinkageLDA
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> ShrinkageLDA().fit(trials.data, trials.flashes["label"]).coef_.shape
    (1, 320)
    """

    def _learn(self, training: TrainingSet) -> Scorer:
        return shrinkage_lda(training)


class ToeplitzLDA(Classifier):
    """Shrinkage LDA whose covariance is stationary in time (Sosulski and Tangermann 2022).

    Trials given as (trials, features) have no time axis, and get shrinkage LDA.

    Attributes
    ----------
    coef_, intercept_ : array
        The log-odds of the second class, in the trials' unit.

    Examples
    --------
    >>> import p300sda
    >>> from p300sda.classifiers import ToeplitzLDA
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> ToeplitzLDA().fit(trials.data, trials.flashes["label"]).coef_.shape
    (1, 320)
    """

    def _learn(self, training: TrainingSet) -> Scorer:
        limits.require(training.all_trials.shape[1], limits.TOEPLITZ_FEATURES, "features for Toeplitz LDA")
        return lda(training, block_toeplitz(shrunk_covariance(training), training.trial_shape[0]))


class BayesianLDA(Classifier):
    """Ridge regression on the labels, with the penalty that maximises the evidence (Hoffmann et al. 2008).

    Attributes
    ----------
    coef_, intercept_ : array
        The log-odds of the second class, in the trials' unit.
    ridge_ : float
        The penalty, on standardised features.

    Examples
    --------
    >>> import p300sda
    >>> from p300sda.classifiers import BayesianLDA
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> BayesianLDA().fit(trials.data, trials.flashes["label"]).coef_.shape
    (1, 320)
    """

    def _learn(self, training: TrainingSet) -> Scorer:
        scale = spread(training)
        target = training.labels - training.labels.mean()
        if training.n < len(scale):
            standard = (training.X - training.mean) / scale
            eigenvalues, vectors = np.linalg.eigh(standard @ standard.T)
            eigenvalues = eigenvalues.clip(0)
            projected = vectors.T @ target
            self.ridge_ = _evidence_ridge(eigenvalues, eigenvalues * projected**2, target)
            weights = standard.T @ (vectors @ (projected / (eigenvalues + self.ridge_)))
        else:
            eigenvalues, vectors = np.linalg.eigh(training.scatter / np.outer(scale, scale))
            eigenvalues = eigenvalues.clip(0)
            projected = vectors.T @ (training.difference / scale) * (target @ target)
            self.ridge_ = _evidence_ridge(eigenvalues, projected**2, target)
            weights = vectors @ (projected / (eigenvalues + self.ridge_))
        return lda_along(training, weights / scale)


class StepwiseLDA(Classifier):
    """Least squares on features chosen by forward and backward F tests, with BCI2000's thresholds.

    Parameters
    ----------
    p_enter : float
        A feature enters if its p-value is below this.
    p_remove : float
        A feature leaves if its p-value rises above this.
    max_features : int
        The most features to keep.

    Attributes
    ----------
    coef_, intercept_ : array
        The log-odds of the second class, in the trials' unit.

    Examples
    --------
    >>> import p300sda
    >>> from p300sda.classifiers import StepwiseLDA
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> StepwiseLDA().fit(trials.data, trials.flashes["label"]).coef_.shape
    (1, 320)
    """

    def __init__(self, p_enter: float = 0.10, p_remove: float = 0.15, max_features: int = 60) -> None:
        self.p_enter = p_enter
        self.p_remove = p_remove
        self.max_features = max_features

    def _learn(self, training: TrainingSet) -> Scorer:
        if not 0 < self.p_enter <= self.p_remove <= 1 or self.max_features < 1:
            raise InputError("stepwise LDA needs 0 < p_enter <= p_remove <= 1 and max_features >= 1")
        length = spread(training) * np.sqrt(training.n)
        correlation = training.difference / length * np.sqrt(training.counts.prod() / training.n)
        centred = training.X - training.mean if training.wide else None

        @cache
        def gram_row(feature: int) -> Floats:
            row = training.scatter[feature] if centred is None else centred[:, feature] @ centred
            return row / (length * length[feature])

        kept: list[int] = []
        seen = set()
        while True:
            rows = np.reshape([gram_row(feature) for feature in kept], (len(kept), len(length)))
            if frozenset(kept) in seen:
                break
            seen.add(frozenset(kept))
            kept = self._step(rows, correlation, kept, training.n)
        weights = np.zeros(len(length))
        weights[kept] = np.linalg.solve(rows[:, kept], correlation[kept])
        return lda_along(training, weights / length)

    def _step(self, rows: Floats, correlation: Floats, kept: list[int], n: int) -> list[int]:
        """Drop the weakest feature if it fails its test, or else add the strongest if it passes.

        `rows` holds the kept features' correlations with all the features.
        """
        inverse = np.linalg.inv(rows[:, kept])
        weights = inverse @ correlation[kept]
        rss = max(1 - weights @ correlation[kept], NEGLIGIBLE)
        df = n - 1 - len(kept)
        if len(kept) > 1:
            loss = weights**2 / np.diag(inverse)
            if fdtrc(1, df, loss.min() / rss * df) > self.p_remove:
                return [feature for feature in kept if feature != kept[loss.argmin()]]
        unexplained = 1 - np.einsum("kp,kp->p", inverse @ rows, rows)
        gain = (correlation - weights @ rows) ** 2 / np.where(unexplained > NEGLIGIBLE, unexplained, np.inf)
        best = int(gain.argmax())
        if gain[best] <= NEGLIGIBLE or len(kept) >= self.max_features:
            return kept
        # The first feature enters untested: an empty model would give every trial the same score.
        f = gain[best] / max(rss - gain[best], NEGLIGIBLE) * (df - 1)
        return [*kept, best] if not kept or fdtrc(1, df - 1, f) < self.p_enter else kept


def _evidence_ridge(eigenvalues: Floats, projected_squares: Floats, target: Floats) -> float:
    """(precision of the weights) / (precision of the noise), where the evidence is greatest.

    Artefacts give the evidence a second peak, at which nothing is learnt. So a grid comes before the search.
    """
    total, n = target @ target, len(target)

    def deviance(log_ridge: float) -> float:
        ridge = np.exp(log_ridge)
        unexplained = max(total - np.sum(projected_squares / (eigenvalues + ridge)), NEGLIGIBLE * total)
        return float((n - 1) * np.log(unexplained) + np.log1p(eigenvalues / ridge).sum())

    start = min(np.log(n) + np.arange(-20, 21), key=deviance)
    return float(np.exp(minimize_scalar(deviance, bounds=(start - 1, start + 1)).x))
