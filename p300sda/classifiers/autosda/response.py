"""Empirical Bayes for the difference between the classes: smooth in time, and carried by few sources.

The whitened difference is a response plus white noise. The response is matrix-normal: its covariance is the
product of a spatial and a temporal one, so every step is entry by entry in their eigenbases.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

from p300sda.arrays import Floats
from p300sda.classifiers.covariance import bell

_ROUNDS = 8
_SHIFT_WIDTH = 2  # samples over which the response's power is smoothed
_SHIFT_SHARES = bell(np.arange(-3 * _SHIFT_WIDTH, 3 * _SHIFT_WIDTH + 1), _SHIFT_WIDTH)
_LAG_WIDTH = 8  # samples over which its values may be correlated
_CHANNELS_AT_HALF_SHRINKAGE = 20  # the more channels, the less their covariance can be learnt
_OWN_SUBJECTS = 2  # beside other subjects' covariances, this subject's own counts as so many
_GAIN_SD = 0.3  # of a subject's response, relative to the mean of many


@dataclass(frozen=True, eq=False)
class Posterior:
    mean: Floats  # (channels, times)
    uncertainty: float  # the expected squared error of `mean`


@dataclass(frozen=True, eq=False)
class Covariance:
    """With its eigenvalues and eigenvectors."""

    matrix: Floats
    values: Floats
    vectors: Floats

    @classmethod
    def of(cls, matrix: Floats) -> Covariance:
        values, vectors = np.linalg.eigh(matrix)
        return cls(matrix, np.maximum(values, 1e-9), vectors)


def estimate_response(
    observed: Floats, variance: float, strong: Floats, others: Floats | None = None
) -> Posterior:
    """The response behind `observed` (channels, times), whose noise has this `variance`.

    Its spatial covariance is drawn towards `strong`, since sources show most where the EEG itself is strong.
    The responses of `others` (subjects, channels, times) give it a mean, and most of its covariance.
    """
    unit = np.sqrt(variance)
    observed = observed / unit
    spatial, temporal = own_covariances(observed, unit_mean(strong))
    expected = np.zeros_like(observed)
    if others is not None:
        expected, spatial, temporal = _informed(observed, others / unit, spatial, temporal)
    mean, spread = _posterior(observed - expected, spatial, temporal)
    response = expected + spatial.vectors @ mean @ temporal.vectors.T
    return Posterior(response * unit, float(spread.sum() * variance))


def _posterior(observed: Floats, rows: Covariance, columns: Covariance) -> tuple[Floats, Floats]:
    """The mean and variance, in the eigenbases, under noise of variance 1."""
    prior = rows.values[:, None] * columns.values
    kept = prior / (prior + 1)
    return kept * (rows.vectors.T @ observed @ columns.vectors), kept


def own_covariances(observed: Floats, strong: Floats) -> tuple[Covariance, Covariance]:
    """EM, with each update smoothed: one matrix of data cannot fix two free covariances."""
    shrinkage = len(strong) / (len(strong) + _CHANNELS_AT_HALF_SHRINKAGE)
    spatial = Covariance.of(strong)
    temporal = Covariance.of(max(np.mean(observed**2) - 1, 0.2) * np.eye(observed.shape[1]))
    for _ in range(_ROUNDS):
        temporal = Covariance.of(_smoothed(_second_moment(observed.T, temporal, spatial)))
        found = unit_mean(_second_moment(observed, spatial, temporal))
        spatial = Covariance.of((1 - shrinkage) * found + shrinkage * strong)
    return spatial, temporal


def _second_moment(observed: Floats, rows: Covariance, columns: Covariance) -> Floats:
    """EM's update of the rows' covariance."""
    mean, spread = _posterior(observed, rows, columns)
    moment = (mean / columns.values) @ mean.T + np.diag(spread @ (1 / columns.values))
    return rows.vectors @ moment @ rows.vectors.T / len(columns.values)


def _smoothed(temporal: Floats) -> Floats:
    """Blur in time, by averaging shifted copies, and in frequency, by a taper. Both keep it a covariance."""
    size, reach = len(temporal), len(_SHIFT_SHARES) // 2
    padded = np.zeros((size + 2 * reach, size + 2 * reach))
    padded[reach:-reach, reach:-reach] = temporal
    shifted = as_strided(padded, (len(_SHIFT_SHARES), size, size), (sum(padded.strides), *padded.strides))
    return np.einsum("stu,s->tu", shifted, _SHIFT_SHARES) * _taper(size)


@lru_cache(maxsize=1)
def _taper(size: int) -> Floats:
    """It also makes up for the shifted copies that fall beyond the epoch's edges."""
    lags = np.arange(size)[:, None] - np.arange(size)
    edge = bell(lags, _SHIFT_WIDTH).sum(axis=1) ** -0.5
    return np.outer(edge, edge) * bell(lags, _LAG_WIDTH)


def lent_response(others: Floats) -> tuple[Floats, Floats, Floats, float]:
    """From other subjects' responses: their common one, the spatial and temporal covariances of a departure
    from it, and the share that those covariances deserve beside a subject's own."""
    count = len(others)
    sizes = np.linalg.norm(others, axis=(1, 2), keepdims=True)
    alike = others * np.divide(sizes.mean(), sizes, out=np.zeros_like(sizes), where=sizes > 0)
    common = alike.sum(axis=0) / (count + 1)
    departures = alike - common
    across = unit_mean(np.tensordot(departures, departures, ((0, 2), (0, 2))))
    along = np.tensordot(departures, departures, ((0, 1), (0, 1))) / (count * len(common))
    return common, across, along, count / (count + _OWN_SUBJECTS)


def _informed(
    observed: Floats, others: Floats, spatial: Covariance, temporal: Covariance
) -> tuple[Floats, Covariance, Covariance]:
    """The response that other subjects lead us to expect, and the covariances of a departure from it."""
    common, across, along, trust = lent_response(others)
    spatial = Covariance.of((1 - trust) * spatial.matrix + trust * across)
    temporal = Covariance.of((1 - trust) * temporal.matrix + trust * along)
    # The gain falls to 0 for a subject who is unlike the others.
    data, template = (spatial.vectors.T @ matrix @ temporal.vectors for matrix in (observed, common))
    weighted = template / (1 + np.outer(spatial.values, temporal.values))
    firmness = 1 / (_GAIN_SD**2 + 1 / len(others))
    gain = (np.vdot(weighted, data) + firmness) / (np.vdot(weighted, template) + firmness)
    return gain * common, spatial, temporal


def unit_mean(covariance: Floats) -> Floats:
    return covariance / (covariance.trace() / len(covariance) or 1.0)
