"""AutoSDA's model of the noise, fitted to flashes whose classes are unknown."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.remaining import Dense
from p300sda.classifiers.autosda.whitening import Whitening, whiten
from p300sda.classifiers.scorer import Scorer, transform
from p300sda.speller.adaptive.expectation import Expectation

_LEVEL_FLASHES = 250
_MOST_DENSE_FEATURES = 2048  # beyond it, the noise is taken to be separable


@dataclass(frozen=True, eq=False)
class Background:
    """The EEG's covariance, responses and all. They are too small a part of it to do harm."""

    separable: Whitening
    remaining: Dense | None
    weights: Floats  # each flash's precision, with mean 1
    level: float = 1.0  # the white variance where responses lie: below 1, as these flashes whiten themselves

    @classmethod
    def of(cls, flashes: Floats, times_s: Floats) -> Background:
        """From (flashes, channels, times)."""
        separable, white, weights = whiten(flashes)
        remaining = None
        if white[0].size <= _MOST_DENSE_FEATURES:
            rows = white.reshape(len(white), -1) * np.sqrt(weights / len(white)).astype(np.float32)[:, None]
            remaining = Dense((rows.T @ rows).astype(np.float64), len(white), separable)
        rough = cls(separable, remaining, weights)
        some, usual = (
            slice(None, None, 1 + len(flashes) // _LEVEL_FLASHES),
            Expectation.usual(times_s, rough.strong),
        )
        powers = usual.coordinates(rough.white(flashes[some] - separable.centre)) ** 2
        level = np.average(weights[some] @ powers / len(powers), weights=usual.variances)
        return replace(rough, level=float(level) or 1.0)

    @property
    def strong(self) -> Floats:
        """(channels, channels): large in the directions in which the EEG is."""
        return self.separable.spatial.root

    def white(self, differences: Floats) -> Floats:
        """(..., channels, times) in the flashes' unit, without their mean, to noise of unit covariance."""
        white = transform(self.separable.spatial.forward, differences, self.separable.temporal.forward)
        return white if self.remaining is None else self.remaining.whiten(white)

    def filter_for(self, response: Floats) -> Floats:
        """The (channels, times) weights on a raw flash that give its white form's product with `response`."""
        matched = response if self.remaining is None else self.remaining.whiten(response, transposed=True)
        return self.separable.spatial.forward.T @ matched @ self.separable.temporal.forward

    def scorer(self, weights: Floats, gap: float, target_share: float) -> Scorer:
        """From the weights of a flash's log-odds, and the gap that they put between the classes."""
        share, separable = np.clip(target_share, 1e-6, 1 - 1e-6), self.separable
        base = np.log([share / (1 - share)])
        intercept = base - np.vdot(weights, separable.centre) - gap * (0.5 - share)
        spatial = separable.spatial.forward / np.sqrt(separable.median_power)
        return Scorer(
            weights.reshape(1, -1), intercept, base, separable.centre, spatial, separable.temporal.forward
        )
