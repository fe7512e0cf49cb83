"""What other subjects tell about a new one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from p300sda.arrays import Floats
from p300sda.classifiers.auto import AutoSDA
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError


@dataclass(frozen=True, eq=False)
class Prior:
    """The AutoSDA fits of some subjects. It holds none of their trials."""

    responses: (
        Floats  # (subjects, channels, times), each whitened by its own subject's noise, so without unit
    )
    coefs: Floats  # (subjects, features)
    intercepts: Floats

    @property
    def trial_shape(self) -> tuple[int, ...]:
        return self.responses.shape[1:]

    @property
    def scorer(self) -> Scorer:
        """The subjects' mean model, for one who has no calibration. Its trials must be in their unit."""
        return Scorer(self.coefs.mean(axis=0, keepdims=True), self.intercepts.mean(keepdims=True))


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
    return pool_subjects(summaries)


def summarise_subject(training: TrainingSet) -> Prior:
    """The prior from one subject. Pooling these is cheap, so that each subject can be left out in turn."""
    return _summary(AutoSDA().fit_on(training))


def pool_subjects(subjects: Sequence[Prior]) -> Prior:
    if not subjects:
        raise InputError("a prior needs at least one other subject")
    if len(shapes := {subject.trial_shape for subject in subjects}) > 1:
        raise InputError(
            f"a prior's subjects need the same channels and times; their trials have shapes {sorted(shapes)}"
        )
    return Prior(
        np.concatenate([subject.responses for subject in subjects]),
        np.concatenate([subject.coefs for subject in subjects]),
        np.concatenate([subject.intercepts for subject in subjects]),
    )


def _summary(model: AutoSDA) -> Prior:
    return Prior(model.response_[None], model.coef_, model.intercept_)
