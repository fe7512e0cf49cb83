"""Make a prior by fitting AutoSDA to each of its subjects."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from p300sda.classifiers.autosda.estimator import AutoSDA
from p300sda.classifiers.autosda.prior import Prior, join_priors
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError


def fit_prior(subjects: Iterable[tuple[ArrayLike, ArrayLike]]) -> Prior:
    """A prior for `AutoSDA`, from each subject's (X, y), taken one at a time.

    All need the same channels and times, in the same order. The greater label is the target's.
    """
    summaries: list[Prior] = []
    channels = None
    for number, (X, y) in enumerate(subjects, 1):
        try:
            model = AutoSDA().fit(X, y)
        except ValueError as error:
            raise InputError(f"subject {number} of the prior: {error}") from error
        channels = channels or model.channels_
        if model.channels_ not in (None, channels):
            raise InputError(f"subject {number} of the prior has channels {model.channels_}, not {channels}")
        first = summaries[0] if summaries else _summary(model)
        if model.trial_shape_ == first.coefs.shape[1:] and model.layout_ != first.trial_shape:
            model.fit(np.reshape(X, (-1, *first.trial_shape)), y)  # flat rows are all read in one way
        summaries.append(_summary(model))
    return join_priors(summaries)


def summarise_subject(training: TrainingSet) -> Prior:
    """The prior from one subject. Pooling these is cheap, so that each subject can be left out in turn."""
    return _summary(AutoSDA().fit_on(training))


def _summary(model: AutoSDA) -> Prior:
    return Prior(model.response_[None], model.coef_, model.intercept_)
