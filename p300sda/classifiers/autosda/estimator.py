"""Sparse discriminant analysis with nothing to tune."""

from __future__ import annotations

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.layout import layout
from p300sda.classifiers.autosda.noise import Noise, fit_noise
from p300sda.classifiers.autosda.prior import Prior
from p300sda.classifiers.autosda.response import estimate_response
from p300sda.classifiers.base import Classifier
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError
from p300sda.regularization import lars_en

# The sparse weights may stray from the dense ones by this share of the dense ones' own expected error.
_TOLERANCE = 0.2
# EEG drifts: on later flashes, log-odds hold about this share of what the model expects.
_CONFIDENCE = 0.85


class AutoSDA(Classifier):
    """A sparse discriminant for two classes that sets itself from the training trials.

    It whitens the trials with a robust, structured covariance, estimates the difference between the classes
    by empirical Bayes, and follows the lasso path until the sparse weights match that estimate to within its
    own uncertainty. `decision_function` gives log-odds, in which a noisy trial counts for less.

    `prior`, from `fit_prior`, brings what other subjects with the same channels and times have shown.

    After a fit, `coef_` and `intercept_` give the log-odds of a trial of median power, `layout_` is the
    (channels, times) that trials were read as, and `response_` is the whitened difference of the classes.
    """

    def __init__(self, prior: Prior | None = None) -> None:
        self.prior = prior

    def _learn(self, training: TrainingSet) -> Scorer:
        self.layout_ = self._layout(training)
        noise = fit_noise(training, self.layout_)
        others = None if self.prior is None else self.prior.responses
        response = estimate_response(noise.difference, noise.difference_variance, noise.spatial.root, others)
        self.response_ = response.mean
        dense, covariance = noise.weights_for(response.mean), noise.covariance()
        difference = covariance @ dense
        weights = _sparse(covariance, difference, dense, response.uncertainty)
        gap, variance = float(weights @ difference), float(weights @ covariance @ weights)
        return _calibrated(training, noise, weights, gap, variance)

    def _layout(self, training: TrainingSet) -> tuple[int, int]:
        if self.prior is None:
            return layout(training)
        if not hasattr(self.prior, "responses"):
            raise InputError(f"prior must come from fit_prior; this is a {type(self.prior).__name__}")
        channels, times = self.prior.trial_shape
        if training.trial_shape not in ((channels, times), (channels * times,)):
            raise InputError(
                f"a trial has shape {training.trial_shape}, but the prior's had {(channels, times)}. "
                "Use the same channels and preprocessing for both."
            )
        return channels, times


def _sparse(covariance: Floats, difference: Floats, dense: Floats, uncertainty: float) -> Floats:
    """The adaptive lasso's first solution b with (b - dense)' covariance (b - dense) within the tolerance."""
    total = float(dense @ difference)
    if not total > 0:
        return np.zeros_like(dense)
    allowed = _TOLERANCE * min(uncertainty, total)
    deviation = np.sqrt(covariance.diagonal())
    scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
    size = np.abs(dense) * deviation
    path = lars_en(
        covariance * scale * scale[:, None],
        difference * scale,
        l1_weights=1 / np.maximum(size / size.max(), 1e-9),
        until=lambda path: path.rss(total)[-1] <= allowed,
    )
    # Between knots, the squared distance is linear in lambda1 squared.
    return path.coef_at(np.sqrt(np.interp(-allowed, -path.rss(total), path.lambda1**2))) * scale


def _calibrated(training: TrainingSet, noise: Noise, weights: Floats, gap: float, variance: float) -> Scorer:
    """Scale the weights to log-odds, given the gap and variance that the model expects of new trials.

    The gap between the training trials themselves is inflated by the fit, and would make it overconfident.
    """
    slope = _CONFIDENCE * gap / variance if variance > 0 else 0.0
    base = np.log(training.counts[1:] / training.counts[0])
    midpoint = weights @ noise.centre.ravel() + gap * (0.5 - noise.class_weights[1] / training.n)
    spatial = noise.spatial.forward / np.sqrt(noise.median_power)
    return Scorer(
        slope * weights[None], base - slope * midpoint, base, noise.centre, spatial, noise.temporal.forward
    )
