"""The within-class covariance that remains after separable whitening.

It mixes the sample covariance, its stationary part and the identity, as far as the number of trials allows.
`Dense` holds that matrix. `MatrixFree` holds its terms, for when the matrix would be larger than the trials.
Both take and give (channels, times) arrays.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.linalg import cholesky, eigh_tridiagonal, solve_triangular

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.autosda.whitening import Whitening
from p300sda.classifiers.covariance import bell, block_toeplitz, lagged_covariances
from p300sda.classifiers.scorer import transform
from p300sda.classifiers.training import blocks_of

_LAG_WIDTH = 6  # samples
# An estimate gets half of the weight when there are this many trials for each of its dimensions.
_TRIALS_PER_DIMENSION = 5
_LANCZOS_TOLERANCE = 1e-3
_MOST_LANCZOS_STEPS = 300


def _shares(n: int, channels: int, times: int) -> tuple[float, float, float]:
    """Of the sample covariance, its stationary part and the identity."""
    free = n / (n + _TRIALS_PER_DIMENSION * channels * times)
    stationary = (1 - free) * n / (n + _TRIALS_PER_DIMENSION * channels)
    return free, stationary, 1 - free - stationary


def _level(trace: float, whitening: Whitening) -> float:
    return max(trace / max(whitening.spatial.rank * whitening.temporal.rank, 1), 1e-6)


class Dense:
    def __init__(self, sample: Floats, n: int, whitening: Whitening) -> None:
        """`sample` is the covariance of `n` white trials, and is overwritten."""
        spatial, temporal, shape = whitening.spatial, whitening.temporal, whitening.centre.shape
        level, size = _level(np.trace(sample), whitening), len(sample)
        if spatial.rank * temporal.rank < size:
            # Empty directions get a usual variance, or the factor would turn the response into them.
            sample -= np.kron(
                level * spatial.forward @ spatial.backward, temporal.forward @ temporal.backward
            )
            sample.flat[:: size + 1] += level
        free, stationary, identity = _shares(n, *shape)
        mixed = block_toeplitz(sample, shape[0], stationary * bell(np.arange(shape[1]), _LAG_WIDTH))
        sample *= free
        sample += mixed
        sample.flat[:: size + 1] += identity * level
        # Taken time after time, the factor is a causal filter: the response keeps its place and its shape.
        by_time = sample.reshape(*shape, *shape).transpose(1, 0, 3, 2).reshape(size, size)
        self._raw = congruent(spatial.backward, sample, temporal.backward)
        self._factor = cholesky(by_time.T, lower=True, overwrite_a=True, check_finite=False)

    def whiten(self, array: Floats, transposed: bool = False) -> Floats:
        """Multiply (..., channels, times) by a matrix W for which W'W is the inverse covariance, or by W'."""
        columns = array.mT.reshape(-1, len(self._factor)).T
        columns = solve_triangular(self._factor, columns, int(transposed), lower=True, check_finite=False)
        return columns.T.reshape(array.mT.shape).mT

    def raw_times(self, weights: Floats) -> Floats:
        """The covariance in the trials' own units, times a vector."""
        return self._raw @ weights

    def raw_variances(self) -> Floats:
        return self._raw.diagonal()

    def raw_block(self, features: Integers) -> Floats:
        """The covariance of some features, in ascending order, as a new array."""
        return self._raw.copy() if len(features) == len(self._raw) else self._raw[np.ix_(features, features)]


class MatrixFree:
    """Its methods are those of `Dense`. Its W is symmetric, which also leaves a response in its place."""

    def __init__(self, residuals: Floats, whitening: Whitening) -> None:
        """`residuals` are white trials, scaled so that their products sum to the covariance."""
        n, channels, times = residuals.shape
        self._free, stationary, identity = _shares(n, channels, times)
        self._reach = reach = min(times - 1, 5 * _LAG_WIDTH)
        self._residuals = residuals
        self._spatial, self._temporal = whitening.spatial.backward, whitening.temporal.backward
        self._lagged = lagged_covariances(residuals, reach)  # (channels, lags, channels)
        level = _level(times * float(np.trace(self._lagged[:, reach])), whitening)
        self._lagged *= stationary * bell(np.arange(-reach, reach + 1), _LAG_WIDTH)[:, None]
        self._lagged[:, reach] += identity * level * np.eye(channels)

    def whiten(self, array: Floats, transposed: bool = False) -> Floats:
        each = [inverse_root_times(self._times, one) for one in array.reshape(-1, *array.shape[-2:])]
        return np.reshape(each, array.shape)

    def raw_times(self, weights: Floats) -> Floats:
        white = self._spatial.T @ weights.reshape(self._residuals.shape[1:]) @ self._temporal
        return (self._spatial @ self._times(white) @ self._temporal.T).ravel()

    def raw_variances(self) -> Floats:
        """Those of the separable part, which is near enough to rank and scale the features."""
        return np.outer(np.sum(self._spatial**2, axis=1), np.sum(self._temporal**2, axis=1)).ravel()

    def raw_block(self, features: Integers) -> Floats:
        n, size = len(self._residuals), self._residuals[0].size
        channel, time = np.divmod(features, len(self._temporal))
        raw = np.empty((n, len(features)))
        for rows in blocks_of(n, size):
            trials = transform(self._spatial, self._residuals[rows], self._temporal)
            raw[rows] = trials.reshape(-1, size)[:, features]
        block = self._free * (raw.T @ raw)
        # The stationary part is a sum over the lags of (a spatial matrix) x (a temporal one).
        used, channel = np.unique(channel, return_inverse=True)
        mixing = self._spatial[used]
        spatial = np.stack([mixing @ lagged @ mixing.T for lagged in self._lagged.swapaxes(0, 1)], axis=-1)
        for moment in np.unique(time):
            temporal = self._shifted(self._temporal[moment])[::-1] @ self._temporal.T
            block[time == moment] += (spatial[channel[time == moment]] @ temporal)[:, channel, time]
        return block

    def _times(self, array: Floats) -> Floats:
        scale = np.abs(array).max() or 1.0
        single, residuals = (array / scale).astype(np.float32), self._residuals.reshape(-1, array.size)
        free = ((residuals @ single.ravel()) @ residuals).reshape(array.shape)
        shifted = self._shifted(single).swapaxes(0, 1).reshape(-1, array.shape[1])
        return (self._free * free + self._lagged.reshape(len(array), -1) @ shifted).astype(np.float64) * scale

    def _shifted(self, series: NDArray[np.floating]) -> Floats:
        """(..., lags, times): the value from -reach to reach samples later, or 0 beyond the epoch."""
        padded = np.pad(series, [(0, 0)] * (series.ndim - 1) + [(self._reach, self._reach)])
        return sliding_window_view(padded, series.shape[-1], axis=-1)


def congruent(spatial: Floats, covariance: Floats, temporal: Floats) -> Floats:
    """The covariance of spatial @ trial @ temporal.T, from that of the trials."""
    size = len(covariance)
    rows = transform(spatial, covariance.reshape(size, len(spatial), len(temporal)), temporal)
    rows = temporal @ rows.reshape(len(spatial), len(temporal), size)
    return (spatial @ rows.reshape(len(spatial), -1)).reshape(size, size)


def inverse_root_times(times: Callable[[Floats], Floats], vector: Floats) -> Floats:
    """M^(-1/2) @ vector by Lanczos's method, where `times` multiplies by the positive definite M."""
    if not (length := np.linalg.norm(vector)) > 0:
        return vector
    basis, shares = vector.reshape(1, -1) / length, np.zeros(0)
    diagonal: list[float] = []
    beside: list[float] = []
    while True:
        product = times(basis[-1].reshape(vector.shape)).ravel()
        along = basis @ product
        diagonal.append(along[-1])
        values, vectors = eigh_tridiagonal(diagonal, beside)
        earlier, shares = np.append(shares, 0), vectors @ (vectors[0] / np.sqrt(values))
        product -= along @ basis
        beside.append(float(np.linalg.norm(product)))
        settled = np.linalg.norm(shares - earlier) < _LANCZOS_TOLERANCE * np.linalg.norm(shares)
        if settled or beside[-1] < 1e-6 * values[-1] or len(basis) == _MOST_LANCZOS_STEPS:
            return length * (shares @ basis).reshape(vector.shape)
        basis = np.vstack([basis, product / beside[-1]])
