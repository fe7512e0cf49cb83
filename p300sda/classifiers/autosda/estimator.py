"""Sparse discriminant analysis with nothing to tune."""

from __future__ import annotations

from numpy.typing import ArrayLike

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.fit import fit_autosda
from p300sda.classifiers.autosda.prior import Prior
from p300sda.classifiers.base import Classifier
from p300sda.classifiers.epochs import Picked, pick
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError


class AutoSDA(Classifier):
    """A sparse discriminant for two classes that sets itself from the training trials.

    It whitens the trials with a robust, structured covariance, estimates the difference between the classes
    by empirical Bayes, and follows the lasso path until the sparse weights match that estimate to within its
    own uncertainty. `decision_function` gives log-odds, in which a noisy trial counts for less.

    Parameters
    ----------
    prior : Prior, optional
        From `fit_prior`: what other subjects with the same channels and times have shown. It shortens
        calibration.

    Attributes
    ----------
    coef_ : array, (1, features)
        The weights, in the trials' unit. They are zero for the features left out.
    intercept_ : array, (1,)
        With `coef_`, it gives the log-odds of a trial of median power.
    latency_sd_ : float
        In samples: how much the response's latency differs between trials, or 0 if that does not show. If it
        does, the log-odds are averaged over the latencies, and `coef_` is only the best fixed weights.
    layout_ : tuple or None
        The (channels, times) that the trials were read as. None if flat rows showed no such structure, in
        which case the model is shrinkage LDA.
    response_ : array, (channels, times), or None
        The whitened difference between the classes.
    classes_ : array, (2,)
        The labels, sorted. The log-odds are those of the second.
    channels_, times_s_ : list and array, or None
        Those of the `mne.Epochs` or the prior of the fit. Later epochs must have them too.

    Examples
    --------
    >>> import p300sda
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> X, y = trials.data, trials.flashes["label"]
    >>> model = p300sda.AutoSDA().fit(X[:240], y[:240])
    >>> model.predict_proba(X[240:]).shape
    (120, 2)
    """

    def __init__(self, prior: Prior | None = None) -> None:
        self.prior = prior

    def _pick_for_fit(self, X: ArrayLike) -> Picked:
        if self.prior is None:
            return super()._pick_for_fit(X)
        if not isinstance(self.prior, Prior):
            raise InputError(f"prior must come from fit_prior; this is a {type(self.prior).__name__}")
        return pick(X, self.prior.channels, self.prior.times_s, "the prior")

    def _learn(self, training: TrainingSet) -> Scorer:
        fit = fit_autosda(training, self.prior)
        self.response_: Floats | None = fit.response
        self.layout_ = None if fit.response is None else fit.response.shape
        self.latency_sd_ = fit.latency_sd
        return fit.scorer
