"""The channels and times of trials that arrive as flat rows, if they have any."""

import numpy as np

from p300sda import limits
from p300sda.arrays import Floats
from p300sda.classifiers.autosda.whitening import whiten
from p300sda.classifiers.covariance import ledoit_wolf, spread
from p300sda.classifiers.scorer import power
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError

_TRIALS = 300
_MARGIN = 0.1  # in -2 log likelihood for each feature: by so much must a layout beat a table
_BEYOND_CHANCE = 40  # a squared t
_ALONE = 4  # times a neighbour's squared t


def layout(training: TrainingSet) -> tuple[int, int] | None:
    """(channels, times), or None for a table."""
    match training.trial_shape:
        case (_, 1):
            return None
        case (channels, times):
            limits.require_autosda(channels, times)
            return channels, times
        case (size,):
            return _likeliest(training, size)
    raise InputError(f"a trial must have shape (channels, times) or (features,), not {training.trial_shape}")


def _likeliest(training: TrainingSet, size: int) -> tuple[int, int] | None:
    """The layout whose separable covariance best predicts held-out rows.

    It must clearly beat the shrunk covariance, which assumes nothing about the order of the columns.
    """
    most = min(training.n, _TRIALS) / 8  # times as long as the other can an axis be estimated
    shapes = [(size // times, times) for times in range(2, size // 2 + 1) if size % times == 0]
    shapes = [shape for shape in shapes if max(shape) <= min(most * min(shape), limits.AUTOSDA_AXIS)]
    if not shapes or _has_lone_column(training):
        return None
    fitted, held_out = _halves(training)
    loss, shape = min((_separable_loss(fitted, held_out, shape), shape) for shape in shapes)
    return shape if loss < _table_loss(fitted, held_out) - _MARGIN else None


def _has_lone_column(training: TrainingSet) -> bool:
    """Whether the most telling column is far more so than those beside it, as no sample of a response is."""
    explained = (training.difference / spread(training)) ** 2 * training.counts.prod() / training.n**2
    t_squared = np.pad(training.n * explained / (1 - explained).clip(1e-9), 1)
    best = t_squared.argmax()
    return bool(t_squared[best] > max(_BEYOND_CHANCE, _ALONE * t_squared[[best - 1, best + 1]].max()))


def _halves(training: TrainingSet) -> tuple[Floats, Floats]:
    """Two samples of centred rows."""
    rows = training.all_trials[training.rows[:: max(training.n // _TRIALS, 1)]]
    rows -= np.median(rows, axis=0)
    sizes = np.abs(rows).sum(axis=1)
    rows -= rows[sizes <= 3 * np.median(sizes)].mean(axis=0)  # artefacts aside
    scale = np.abs(rows).mean(axis=0)
    # Noise is added, since a flat or repeated feature would be infinitely likely under any covariance.
    noise = np.where(scale > 0, 1e-4 * scale, scale.mean() or 1)
    rows += noise * np.random.default_rng(0).standard_normal(rows.shape)
    return rows[::2], rows[1::2]


def _separable_loss(fitted: Floats, held_out: Floats, shape: tuple[int, int]) -> float:
    """-2 log likelihood for each value of the median held-out row, so that artefacts decide nothing."""
    whitening = whiten(fitted.reshape(-1, *shape))[0]
    axes = whitening.spatial, whitening.temporal
    if any(axis.rank < len(axis.forward) for axis in axes):
        return np.inf
    log_det = sum(-2 * np.linalg.slogdet(axis.forward)[1] / axis.rank for axis in axes)
    return float(
        log_det + np.log(np.median(power(whitening(held_out.reshape(-1, *shape)))) / fitted.shape[1])
    )


def _table_loss(fitted: Floats, held_out: Floats) -> float:
    """The same loss under Ledoit and Wolf's covariance, from the fitted rows' singular vectors."""
    (n, size), scale = fitted.shape, np.abs(np.concatenate([fitted, held_out])).mean(axis=0)
    fitted, held_out = fitted / scale, held_out / scale
    fitted /= np.sqrt(np.mean(fitted**2, axis=1, keepdims=True))
    _, singular, vectors = np.linalg.svd(fitted / np.sqrt(n), full_matrices=False)
    shrinkage, level = ledoit_wolf(np.diag(singular**2), np.full(n, float(size)), size)
    excess = (1 - shrinkage) * singular**2 / (shrinkage * level)
    distances = np.sum(held_out**2, axis=1) - (held_out @ vectors.T) ** 2 @ (excess / (1 + excess))
    return float(
        np.log1p(excess).sum() / size + 2 * np.log(scale).mean() + np.log(np.median(distances) / size)
    )
