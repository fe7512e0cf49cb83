"""AutoSDA's steps, as a plain function: a study that runs no other method never loads scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.layout import layout
from p300sda.classifiers.autosda.noise import Noise, fit_noise
from p300sda.classifiers.autosda.prior import Prior, layout_under
from p300sda.classifiers.autosda.response import estimate_response
from p300sda.classifiers.autosda.sparsity import sparse_weights
from p300sda.classifiers.baselines.lda import shrinkage_lda
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet

# EEG drifts: on later flashes, log-odds hold about this share of what the model expects.
_CONFIDENCE = 0.85


@dataclass(frozen=True, eq=False)
class AutoFit:
    scorer: Scorer
    response: Floats | None = None  # white, (channels, times); None for a table


def fit_autosda(training: TrainingSet, prior: Prior | None = None) -> AutoFit:
    """Two classes. A table, whose columns are not channels x times, has no structure to use, and gets LDA."""
    shape = layout(training) if prior is None else layout_under(prior, training.trial_shape)
    if shape is None:
        return AutoFit(shrinkage_lda(training))
    noise = fit_noise(training, shape)
    strong, others = noise.whitening.spatial.root, None if prior is None else prior.responses
    response = estimate_response(noise.difference, noise.difference_variance, strong, others)
    dense = noise.weights_for(response.mean)
    weights = sparse_weights(noise.remaining, dense, response.uncertainty)
    return AutoFit(_calibrated(training, noise, weights, dense), response.mean)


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
