"""A response whose latency differs from trial to trial, which no fixed weights can follow.

Each target is then one response, shifted by a hidden, normally distributed number of samples.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.covariance import bell
from p300sda.classifiers.scorer import power

_ROUNDS = 5
_FIRST_SD = 0.1  # of the epoch's length
_LEAST_SD = 1.0  # samples; fixed weights follow less
# The targets' variance must be so many times the others', and so many standard errors above it.
_LEAST_RATIO, _LEAST_ERRORS = 1.4, 2.0


@dataclass(frozen=True, eq=False)
class Latencies:
    responses: Floats  # white, (shifts, channels, times)
    log_shares: Floats  # of the targets that have each shift
    sd: float  # samples


def seems_to_jitter(scatters: list[Floats], counts: Integers, response: Floats) -> bool:
    """A cheap test: whether the targets vary more than the others along shifted copies of the response.

    `scatters` are those of each class's white trials. Only the response's strongest source is looked at.
    """
    pattern = np.linalg.eigh(response @ response.T)[1][:, -1].astype(np.float32)
    course, (channels, times) = pattern @ response, response.shape
    if counts.min() < 2 or not course.any():
        return False
    course /= np.linalg.norm(course)
    copies = _shifted(course)
    copies = copies - np.outer(copies @ course, course)  # a response that only varies in size is no jitter
    copies *= bell(_shifts(course), 2 * _FIRST_SD * times)[:, None]
    of_source = [
        pattern @ (pattern @ each.reshape(channels, -1)).reshape(times, channels, -1) for each in scatters
    ]
    others, targets = copies @ of_source @ copies.T / (counts[:, None, None] - 1)
    error = np.linalg.norm(others) * np.sqrt(np.sum(2 / counts))
    return bool(targets.trace() > max(_LEAST_RATIO * others.trace(), others.trace() + _LEAST_ERRORS * error))


def fit_latencies(
    targets: Floats, weights: Floats, response: Floats, denoised: Callable[[Floats], Floats]
) -> Latencies | None:
    """EM, from the targets' mean `response`. None if their latencies turn out to be alike.

    `targets` are white trials less the non-targets' mean. `denoised` gives the response behind their mean.
    """
    shifts, rows = _shifts(response), targets.reshape(len(targets), -1)
    sd = _FIRST_SD * response.shape[1]
    for _ in range(_ROUNDS):
        copies = _shifted(response).reshape(len(shifts), -1)
        log_odds = weights[:, None] * (rows @ copies.T - power(copies) / 2) + _log_shares(shifts, sd)
        chances = np.exp(log_odds - np.logaddexp.reduce(log_odds, axis=1, keepdims=True))
        if (sd := float(np.sqrt(chances.mean(axis=0) @ shifts**2))) < _LEAST_SD:
            return None
        by_shift = np.tensordot(chances.T * weights / weights.sum(), targets, 1)
        response = denoised(np.einsum("ssct->ct", _shifted(by_shift)[::-1]))  # each is shifted back
    return Latencies(_shifted(response), _log_shares(shifts, sd), sd)


def _shifts(series: Floats) -> Integers:
    reach = series.shape[-1] // 3
    return np.arange(-reach, reach + 1)


def _shifted(series: Floats) -> Floats:
    """(shifts, ..., times): a view of the series delayed by each of `_shifts`, with 0 beyond the epoch."""
    margin = np.zeros((*series.shape[:-1], _shifts(series)[-1]))
    padded = np.concatenate([margin, series, margin], axis=-1)
    return np.moveaxis(sliding_window_view(padded, series.shape[-1], axis=-1), -2, 0)[::-1]


def _log_shares(shifts: Integers, sd: float) -> Floats:
    return -0.5 * (shifts / sd) ** 2 - np.log(bell(shifts, sd).sum())
