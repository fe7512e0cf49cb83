"""The scikit-learn interface that every classifier here shares."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from p300sda.arrays import Floats
from p300sda.classifiers.blas import scipy_on_one_thread
from p300sda.classifiers.epochs import Picked, pick
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """Takes (trials, features), (trials, channels, times) or `mne.Epochs`. A subclass writes `_learn`."""

    binary_only = True

    @abstractmethod
    def _learn(self, training: TrainingSet) -> Scorer: ...

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from labelled trials.

        Parameters
        ----------
        X : array or mne.Epochs
            (trials, channels, times) or (trials, features), in any unit. Of epochs, the good EEG channels
            are taken.
        y : array, (trials,)
            Each trial's class. With two, the greater label is the target's.

        Returns
        -------
        self
        """
        picked = self._pick_for_fit(X)
        trials, labels = validate_data(
            self, picked.trials, y, allow_nd=True, dtype=np.float64, ensure_all_finite=False
        )
        if labels.dtype.kind not in "biu":
            check_classification_targets(labels)
        return self.fit_on(TrainingSet.of(trials, labels), picked.channels, picked.times_s)

    def _pick_for_fit(self, X: ArrayLike) -> Picked:
        return pick(X, None, None, "the fit")

    def fit_on(
        self, training: TrainingSet, channels: list[str] | None = None, times_s: Floats | None = None
    ) -> Self:
        """Fit on trials already checked, reusing whatever other fits have computed from them.

        Parameters
        ----------
        training : TrainingSet
            The trials and their labels.
        channels, times_s : list and array, optional
            What later `mne.Epochs` must have.

        Returns
        -------
        self
        """
        if self.binary_only and len(training.classes) > 2:
            raise InputError(
                f"Only binary classification is supported. {type(self).__name__} was given "
                f"{len(training.classes)} classes; SDA and GSDA take any number."
            )
        self.classes_, self.channels_, self.times_s_ = training.classes, channels, times_s
        self.trial_shape_ = training.trial_shape
        self.n_features_in_ = training.trial_shape[0]  # scikit-learn's meaning: the size of the second axis
        with scipy_on_one_thread():
            self.scorer_ = self._learn(training)
        return self

    @property
    def coef_(self) -> Floats:
        """(1 or classes, features): the weights, in the trials' unit."""
        return self.scorer_.coef

    @property
    def intercept_(self) -> Floats:
        """(1 or classes,)."""
        return self.scorer_.intercept

    def summary(self) -> dict[str, float | str]:
        """What the fit chose.

        Returns
        -------
        dict
            Columns for a table of folds, such as the number of `features` kept.
        """
        return {"features": self.scorer_.features}

    def decision_function(self, X: ArrayLike) -> Floats:
        """Score trials.

        Parameters
        ----------
        X : array or mne.Epochs
            Trials like those of the fit. The channels of epochs are matched by name, and their times checked.

        Returns
        -------
        array
            (trials,) log-odds of the second class or, with more than two classes, (trials, classes)
            log-probabilities, up to a constant for each trial.
        """
        trials = self._checked(X)
        return self.scorer_(trials)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, for the classes' shares in training.

        Parameters
        ----------
        X : array or mne.Epochs
            As for `decision_function`.

        Returns
        -------
        array, (trials, classes)
        """
        return softmax(self._class_scores(X), axis=1)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each trial's likeliest class.

        Parameters
        ----------
        X : array or mne.Epochs
            As for `decision_function`.

        Returns
        -------
        array, (trials,)
        """
        best = self._class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def _class_scores(self, X: ArrayLike) -> Floats:
        scores = self.decision_function(X)
        return np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "scorer_")
        picked = pick(X, self.channels_, self.times_s_, "the fit")
        trials = validate_data(self, picked.trials, reset=False, allow_nd=True, dtype=np.float64)
        if trials.shape[1:] != self.trial_shape_:
            raise InputError(
                f"a trial has shape {trials.shape[1:]}; those of the fit had {self.trial_shape_}"
            )
        return trials

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.classifier_tags.multi_class = not self.binary_only
        return tags
