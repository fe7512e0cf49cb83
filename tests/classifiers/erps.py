"""Simulated trials whose true response and covariance are known."""

import numpy as np


def covariance(channels, times):
    spatial = 0.7 ** np.abs(np.subtract.outer(np.arange(channels), np.arange(channels)))
    temporal = 0.6 ** np.abs(np.subtract.outer(np.arange(times), np.arange(times)))
    return spatial, temporal


def response(channels, times, peak=0.4):
    course = np.exp(-0.5 * ((np.arange(times) - peak * times) / (times / 12)) ** 2)
    return 1.5 * np.outer(np.cos(np.linspace(0, 2, channels)), course)


def simulated(n=600, channels=5, times=16, seed=0, peak=0.4):
    rng = np.random.default_rng(seed)
    spatial, temporal = map(np.linalg.cholesky, covariance(channels, times))
    y = (np.arange(n) % 5 == 0).astype(int)
    noise = spatial @ rng.normal(size=(n, channels, times)) @ temporal.T
    return noise + y[:, None, None] * response(channels, times, peak), y


def best_scores(X):
    """Of the classifier that knows the truth."""
    weights = np.linalg.solve(np.kron(*covariance(*X.shape[1:])), response(*X.shape[1:]).ravel())
    return X.reshape(len(X), -1) @ weights
