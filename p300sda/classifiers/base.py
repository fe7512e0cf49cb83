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
from p300sda.classifiers.scorer import Scorer
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError


class Classifier(ClassifierMixin, BaseEstimator, ABC):
    """Takes (trials, features), (trials, channels, times) or `mne.Epochs`. A subclass writes `_learn`."""

    binary_only = True

    @abstractmethod
    def _learn(self, training: TrainingSet) -> Scorer: ...

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.channels_ = _eeg_channels(X)
        X, y = validate_data(self, self._as_array(X), y, allow_nd=True, dtype=np.float64)
        check_classification_targets(y)
        return self.fit_on(TrainingSet.of(X, y))

    def fit_on(self, training: TrainingSet) -> Self:
        """Fit on trials already checked, reusing whatever other fits have computed from them."""
        if self.binary_only and len(training.classes) > 2:
            raise InputError(
                f"Only binary classification is supported. {type(self).__name__} was given "
                f"{len(training.classes)} classes; SDA and GSDA take any number."
            )
        self.classes_ = training.classes
        self.trial_shape_ = training.trial_shape
        self.n_features_in_ = training.trial_shape[0]  # scikit-learn's meaning: the size of the second axis
        self.scorer_ = self._learn(training)
        return self

    @property
    def coef_(self) -> Floats:
        return self.scorer_.coef

    @property
    def intercept_(self) -> Floats:
        return self.scorer_.intercept

    def summary(self) -> dict[str, float | str]:
        """What the fit chose, as columns for a table of folds."""
        return {"features": int(self.coef_.any(axis=0).sum())}

    def decision_function(self, X: ArrayLike) -> Floats:
        trials = self._checked(X)
        return self.scorer_(trials)

    def predict_proba(self, X: ArrayLike) -> Floats:
        return softmax(self._class_scores(X), axis=1)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self._class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def _class_scores(self, X: ArrayLike) -> Floats:
        scores = self.decision_function(X)
        return np.column_stack([np.zeros_like(scores), scores]) if scores.ndim == 1 else scores

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "scorer_")
        trials = validate_data(self, self._as_array(X), reset=False, allow_nd=True, dtype=np.float64)
        if trials.shape[1:] != self.trial_shape_:
            raise InputError(
                f"a trial has shape {trials.shape[1:]}; those of the fit had {self.trial_shape_}"
            )
        return trials

    def _as_array(self, X: Any) -> ArrayLike:
        """Epochs give the EEG channels of the fit, matched by name."""
        found = _eeg_channels(X)
        if found is None:
            return X
        wanted = getattr(self, "channels_", None) or found
        if missing := [name for name in wanted if name not in X.ch_names]:
            raise InputError(
                f"no channel {', '.join(missing)} in these epochs (found {', '.join(X.ch_names)})"
            )
        return X.get_data(picks=wanted, verbose="error")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.classifier_tags.multi_class = not self.binary_only
        return tags


def _eeg_channels(X: Any) -> list[str] | None:
    """The good EEG channels of `mne.Epochs`: a trigger among the features would give a false AUC of 1."""
    if not hasattr(X, "get_channel_types"):
        return None
    kinds = zip(X.ch_names, X.get_channel_types(), strict=True)
    names = [name for name, kind in kinds if kind == "eeg" and name not in X.info["bads"]]
    if not names:
        raise InputError("these epochs hold no good EEG channel; pass epochs.get_data(picks=...) instead")
    return names
