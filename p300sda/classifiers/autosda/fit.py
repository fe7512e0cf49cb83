"""AutoSDA's steps, as a plain function: a study that runs no other method never loads scikit-learn."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.latency import Latencies, fit_latencies, seems_to_jitter
from p300sda.classifiers.autosda.layout import layout
from p300sda.classifiers.autosda.noise import Noise, fit_noise
from p300sda.classifiers.autosda.prior import Prior, layout_under
from p300sda.classifiers.autosda.response import Posterior, estimate_response
from p300sda.classifiers.autosda.sparsity import sparse_weights
from p300sda.classifiers.baselines.lda import shrinkage_lda
from p300sda.classifiers.scorer import LatencyScorer, Scorer, power
from p300sda.classifiers.training import TrainingSet

# EEG drifts: on later flashes, log-odds hold about this share of what the model expects.
_CONFIDENCE = 0.85
_MIMICS = np.geomspace(1e-4, 0.5, 30)  # the shares of non-targets that are tried


@dataclass(frozen=True, eq=False)
class AutoFit:
    scorer: Scorer
    response: Floats | None = None  # white, (channels, times); None for a table
    latency_sd: float = 0.0  # samples


def fit_autosda(training: TrainingSet, prior: Prior | None = None) -> AutoFit:
    """Two classes. A table, whose columns are not channels x times, has no structure to use, and gets LDA."""
    shape = layout(training) if prior is None else layout_under(prior, training.trial_shape)
    if shape is None:
        return AutoFit(shrinkage_lda(training))
    noise = fit_noise(training, shape)
    strong, others = noise.whitening.spatial.root, None if prior is None else prior.responses

    def posterior(observed: Floats) -> Posterior:
        return estimate_response(observed, noise.difference_variance, strong, others)

    response = posterior(noise.difference)
    dense = noise.weights_for(response.mean)
    weights = sparse_weights(noise.remaining, dense, response.uncertainty)
    scorer = _calibrated(training, noise, weights, dense)
    if (latencies := _latencies(training, noise, response.mean, posterior)) is None:
        return AutoFit(scorer, response.mean)
    return AutoFit(_over_latencies(training, noise, scorer, latencies), response.mean, latencies.sd)


def _calibrated(training: TrainingSet, noise: Noise, weights: Floats, dense: Floats) -> Scorer:
    """Scale the weights to log-odds, by the gap and variance that the model expects of new trials.

    The gap between the training trials themselves is inflated by the fit, and would make it overconfident.
    """
    gap, variance = np.array([dense, weights]) @ noise.remaining.raw_times(weights)
    slope = _CONFIDENCE * gap / variance if variance > 0 else 0.0
    base = np.log(training.counts[1:] / training.counts[0])
    mean = np.average(noise.class_means, axis=0, weights=noise.class_weights).ravel()
    midpoint = weights @ mean + gap * (0.5 - noise.class_weights[1] / training.n)
    whitening = noise.weighing
    spatial, temporal = (
        whitening.spatial.forward / np.sqrt(whitening.median_power),
        whitening.temporal.forward,
    )
    return Scorer(slope * weights[None], base - slope * midpoint, base, whitening.centre, spatial, temporal)


def _latencies(
    training: TrainingSet, noise: Noise, response: Floats, posterior: Callable[[Floats], Posterior]
) -> Latencies | None:
    if noise.scatters is None or noise.target_weights is None:
        return None
    if not seems_to_jitter(noise.scatters, training.counts, response):
        return None
    targets = training.all_trials[training.rows[training.labels == 1]].reshape(-1, *response.shape)
    return fit_latencies(
        noise.white(targets), noise.target_weights, response, lambda mean: posterior(mean).mean
    )


def _over_latencies(training: TrainingSet, noise: Noise, fixed: Scorer, latencies: Latencies) -> Scorer:
    """Where epochs overlap, a neighbouring target's response can pass for an early or a late one. The share
    of non-targets that so mimic a target is the likeliest in the training trials."""
    weights = noise.weights_for(latencies.responses)
    midpoints = weights @ noise.class_means[0].ravel() + power(latencies.responses) / 2
    scorer = LatencyScorer(
        **vars(fixed),
        latency_coef=_CONFIDENCE * weights,
        latency_intercept=-_CONFIDENCE * midpoints,
        log_shares=latencies.log_shares,
        mimics=_MIMICS[0],
    )
    scores = scorer.log_odds(training.X, _MIMICS[:, None])
    losses = np.logaddexp(0, scores * (1 - 2 * training.labels)).sum(axis=1)
    return replace(scorer, mimics=_MIMICS[losses.argmin()])
