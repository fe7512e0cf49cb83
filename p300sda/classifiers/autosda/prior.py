"""What other subjects tell about a new one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from p300sda.arrays import Floats
from p300sda.classifiers.epochs import pick
from p300sda.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Prior:
    """The AutoSDA fits of some subjects, from `fit_prior`. It holds none of their trials.

    Attributes
    ----------
    responses : array, (subjects, channels, times)
        Each subject's difference between the classes, whitened by that subject's noise, so without unit.
    coefs : array, (subjects, features)
        Each subject's weights, in the unit of that subject's trials.
    intercepts : array, (subjects,)
        Each subject's intercept.
    channels, times_s : array or None
        The channels' names and the samples' times, if the prior came from `mne.Epochs`. Epochs that are
        used with it must have them too.

    Examples
    --------
    >>> import p300sda
    >>> trials = p300sda.load_trials(p300sda.load_manifest("lab").subjects()[0])
    >>> p300sda.fit_prior([(trials.data, trials.flashes["label"])])
    <Prior: 1 subject, 10 channels x 32 times>
    """

    responses: Floats
    coefs: Floats
    intercepts: Floats
    channels: Any = None
    times_s: Floats | None = None

    def __repr__(self) -> str:
        count, channels, times = self.responses.shape
        return f"<Prior: {count} subject{'s' * (count != 1)}, {channels} channels x {times} times>"

    @property
    def trial_shape(self) -> tuple[int, ...]:
        """(channels, times)."""
        return self.responses.shape[1:]

    def scorer(self, X: ArrayLike) -> Floats:
        """Score a new subject's trials with no calibration, by the mean of the prior's models.

        Parameters
        ----------
        X : array or mne.Epochs
            (trials, channels, times) or (trials, features), in the unit of the prior's subjects.

        Returns
        -------
        array, (trials,)
            The log-odds of a target.

        Examples
        --------
        >>> import p300sda
        >>> other, new = map(p300sda.load_trials, p300sda.load_manifest("lab").subjects())
        >>> p300sda.fit_prior([(other.data, other.flashes["label"])]).scorer(new.data).shape
        (360,)
        """
        trials = np.asarray(pick(X, self.channels, self.times_s, "the prior").trials, dtype=np.float64)
        layout_under(self, trials.shape[1:])
        if not np.isfinite(trials).all():
            raise InputError("the trials hold NaN or infinite values")
        return trials.reshape(-1, self.coefs.shape[1]) @ self.coefs.mean(axis=0) + self.intercepts.mean()


def layout_under(prior: Prior, trial_shape: tuple[int, ...]) -> tuple[int, int]:
    """The (channels, times) to read trials as, or an error if they cannot be the prior's."""
    channels, times = prior.trial_shape
    if trial_shape not in ((channels, times), (channels * times,)):
        raise InputError(
            f"a trial has shape {trial_shape}, but the prior's had {(channels, times)}. "
            "Use the same channels and preprocessing for both."
        )
    return channels, times


def join_priors(subjects: Sequence[Prior]) -> Prior:
    """The prior of all these subjects. The caller has seen to it that their channels and times agree."""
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
