"""What the whitened response to a target may look like: a matrix-normal distribution, as in AutoSDA."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from p300sda.arrays import Floats
from p300sda.classifiers.autosda.response import Covariance, lent_response, own_covariances, unit_mean
from p300sda.classifiers.covariance import bell

_USUAL_POWER = 10  # the response's sum of squares, where the noise has variance 1
# Its power over time is a bell on a log scale: it rises fast and falls slowly.
_PEAK_S, _LOG_WIDTH, _POWER_ELSEWHERE = 0.24, 0.42, 0.02
_FINEST_S, _COARSEST_S = 0.025, 0.12  # the time scales of its waves
_SPATIAL_EXPONENT = 0.35  # sources show more where the EEG is strong, but not in proportion
_MOST_OWN_SHARE = 0.9  # the rest lets it escape from a wrong text
_HALF_OWN_SIZE = 30  # the contrasts' size at which the user's own covariances get half of that share


@dataclass(frozen=True, eq=False)
class Expectation:
    mean: Floats  # (channels, times)
    spatial: Covariance
    temporal: Covariance

    @classmethod
    def usual(cls, times_s: Floats, strong: Floats) -> Expectation:
        """Of anyone, with any channels. `strong` is the root of the channels' correlation matrix."""
        eeg = Covariance.of(strong)
        spatial = unit_mean((eeg.vectors * eeg.values**_SPATIAL_EXPONENT) @ eeg.vectors.T)
        envelope = np.sqrt(bell(np.log(times_s.clip(1e-3) / _PEAK_S), _LOG_WIDTH) + _POWER_ELSEWHERE)
        lags_s = np.subtract.outer(times_s, times_s)
        waves = bell(lags_s, _FINEST_S) - _FINEST_S / _COARSEST_S * bell(lags_s, _COARSEST_S)
        mean = np.zeros((len(strong), len(times_s)))
        temporal = unit_mean(waves * np.outer(envelope, envelope)) * _USUAL_POWER / mean.size
        return cls(mean, Covariance.of(spatial), Covariance.of(temporal))

    def like(self, others: Floats) -> Expectation:
        """Drawn towards the (subjects, channels, times) responses of other people."""
        return self._drawn_to(*lent_response(others))

    def shaped_by(self, contrast: Floats, size: float, strong: Floats) -> Expectation:
        """Drawn towards the sources and moments of a contrast: `size` times the response, plus noise.

        Only the covariances learn from it, so that the search does not count it twice.
        """
        if size < 1:
            return self
        spatial, temporal = own_covariances((contrast - size * self.mean) / np.sqrt(size), unit_mean(strong))
        share = _MOST_OWN_SHARE * size / (size + _HALF_OWN_SIZE)
        return self._drawn_to(self.mean, spatial.matrix, temporal.matrix / size, share)

    def _drawn_to(self, mean: Floats, spatial: Floats, temporal: Floats, share: float) -> Expectation:
        return Expectation(
            mean,
            Covariance.of((1 - share) * self.spatial.matrix + share * spatial),
            Covariance.of((1 - share) * self.temporal.matrix + share * temporal),
        )

    @property
    def variances(self) -> Floats:
        """Of the response's coordinates, which are independent."""
        return np.outer(self.spatial.values, self.temporal.values).ravel()

    def coordinates(self, white: Floats) -> Floats:
        """(..., features) from (..., channels, times)."""
        return (self.spatial.vectors.T @ white @ self.temporal.vectors).reshape(*white.shape[:-2], -1)

    def response_at(self, coordinates: Floats) -> Floats:
        return self.spatial.vectors @ coordinates.reshape(self.mean.shape) @ self.temporal.vectors.T
