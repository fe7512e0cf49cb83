"""The channels and times of trials that arrive as flat rows."""

import numpy as np

from p300sda.classifiers.covariance import spread
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError


def layout(training: TrainingSet) -> tuple[int, int]:
    """(channels, times). Flat rows get the layout whose separable covariance has the best BIC."""
    match training.trial_shape:
        case (channels, times):
            return channels, times
        case (size,):
            layouts = [(size // times, times) for times in range(1, max(size, 2)) if size % times == 0]
            return min(layouts, key=lambda shape: _bic(training, shape))
    raise InputError(f"a trial must have shape (channels, times) or (features,), not {training.trial_shape}")


def _bic(training: TrainingSet, shape: tuple[int, int]) -> float:
    channels, times = shape
    if max(shape) > min(shape) * training.n / 2 and np.prod(shape) > 1:
        return np.inf  # too few trials for the larger covariance
    scale = spread(training)
    blocks = (training.scatter / np.outer(scale, scale) / training.n).reshape(*shape, *shape)
    spatial = np.trace(blocks, 0, 1, 3) / times + 1e-9 * np.eye(channels)
    temporal = np.einsum("ctdu,cd->tu", blocks, np.linalg.inv(spatial)) / channels + 1e-9 * np.eye(times)
    log_det = times * np.linalg.slogdet(spatial)[1] + channels * np.linalg.slogdet(temporal)[1]
    # EEG is only nearly separable, so with enough trials plain BIC would give up the time axis.
    parameters = (channels**2 + times**2) / 2 * (10 if times == 1 else 1)
    return training.n * log_det + np.log(training.n) * parameters
