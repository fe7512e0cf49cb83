"""Make a prior by fitting AutoSDA to each of its subjects."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from p300sda.classifiers.autosda.fit import fit_autosda
from p300sda.classifiers.autosda.prior import Prior, join_priors
from p300sda.classifiers.blas import scipy_on_one_thread
from p300sda.classifiers.epochs import Picked, pick
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError


def fit_prior(subjects: Iterable[tuple[ArrayLike, ArrayLike]]) -> Prior:
    """Learn from other subjects what to expect of a new one.

    Parameters
    ----------
    subjects : iterable of (X, y)
        Each subject's trials and labels, as for `AutoSDA.fit`, taken one at a time. The greater label is the
        target's. Arrays need the same channels and times, in the same order. Of `mne.Epochs`, the first
        subject's good EEG channels are taken, by name, and the times are checked.

    Returns
    -------
    Prior
        For ``AutoSDA(prior=...)``.

    Examples
    --------
    >>> import p300sda
    >>> other, new = map(p300sda.load_trials, p300sda.load_manifest("lab").subjects())
    >>> prior = p300sda.fit_prior([(other.data, other.flashes["label"])])
    >>> model = p300sda.AutoSDA(prior=prior).fit(new.data[:60], new.flashes["label"][:60])
    """
    from sklearn.utils import check_X_y

    summaries: list[Prior] = []
    picked = Picked(None, None, None)
    for number, (X, y) in enumerate(subjects, 1):
        try:
            picked = pick(X, picked.channels, picked.times_s, "the earlier subjects")
            trials, labels = check_X_y(picked.trials, y, allow_nd=True)
            if summaries and trials.shape[1:] == summaries[0].coefs.shape[1:]:
                trials = trials.reshape(-1, *summaries[0].trial_shape)  # flat rows are all read in one way
            summaries.append(summarise_subject(TrainingSet.of(trials, labels)))
        except ValueError as error:
            raise InputError(f"subject {number} of the prior: {error}") from error
    channels = None if picked.channels is None else np.array(picked.channels)
    return replace(join_priors(summaries), channels=channels, times_s=picked.times_s)


def summarise_subject(training: TrainingSet) -> Prior:
    """The prior from one subject. Joining these is cheap, so that each subject can be left out in turn."""
    if len(training.classes) != 2:
        raise InputError(f"a prior needs two classes, not {len(training.classes)}")
    with scipy_on_one_thread():
        fit = fit_autosda(training)
    if fit.response is None:
        raise InputError("a prior needs trials of shape (trials, channels, times); these look like a table")
    return Prior(fit.response[None], fit.scorer.coef, fit.scorer.intercept)
