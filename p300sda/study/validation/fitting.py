"""Fit a pipeline's methods on some of the trials: the one place where a study learns anything."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.methods import fit_method, parameters_of
from p300sda.classifiers.scorer import Scorer, clipped
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError
from p300sda.recordings.trials import UNLABELLED, Trials
from p300sda.study.method import Artefacts, Method
from p300sda.study.validation.artefacts import acceptable, winsorising_limits
from p300sda.study.validation.estimators import fit_estimator, fresh_copy

if TYPE_CHECKING:
    from p300sda.classifiers import Prior


@dataclass(frozen=True, eq=False)
class Fitted:
    """One method after one fit."""

    scorer: Any
    limits: Floats | None = None
    columns: dict[str, Any] = field(default_factory=dict)  # for the table of folds
    surface: Any = None
    channels: Integers | None = None  # chosen by `best_channels`; the scorer and the limits are for these

    def score(self, trials: Floats) -> Floats:
        trials = trials if self.channels is None else trials[:, self.channels]
        return self.scorer(clipped(trials, self.limits))

    def over_all(self, channels: int, times: int) -> Any:
        """For maps: the scorer's weights on every channel, 0 on those that were not chosen."""
        if self.channels is None or not isinstance(self.scorer, Scorer):
            return self.scorer
        weights = np.zeros((channels, times))
        weights[self.channels] = self.scorer.coef.reshape(-1, times)
        return Scorer(weights.reshape(1, -1), self.scorer.intercept)


class Trainer:
    """Trials to train on. Fits on its subsets share their moments."""

    def __init__(self, data: Floats, labels: Integers, unit: str, artefacts: Artefacts) -> None:
        if artefacts.reject_uv is not None and unit != "uV":
            raise InputError(
                'the pipeline sets "reject_uv", but the recording does not state its unit. Set "unit" in the '
                'manifest, or use "reject_sd".'
            )
        labelled = labels != UNLABELLED
        self.data = data if labelled.all() else data[labelled]
        self.whole = TrainingSet.of(self.data, labels[labelled])
        self._position = np.cumsum(labelled) - 1
        self.artefacts = artefacts
        rejecting = artefacts.reject_uv or artefacts.reject_sd
        self._peak_to_peak = np.ptp(self.data, axis=2) if rejecting else None

    @classmethod
    def of(cls, trials: Trials, artefacts: Artefacts) -> Trainer:
        return cls(trials.data, trials.flashes["label"].to_numpy(np.int64), trials.unit, artefacts)

    def training_set(self, rows: Integers) -> tuple[TrainingSet, Floats | None]:
        """The flashes at `rows`, cleaned by limits of their own, and the limits to clip test trials to."""
        rows = self._position[rows]
        if self._peak_to_peak is not None:
            rows = rows[acceptable(self._peak_to_peak[rows], self.artefacts)]
            if len(np.unique(self.whole.all_labels[rows])) < 2:
                raise InputError(
                    f"amplitude rejection leaves {len(rows)} training flashes, without both classes. Raise "
                    '"reject_uv" or "reject_sd" in the pipeline.'
                )
        if self.artefacts.winsorise_percent is None:
            return self.whole.subset(rows), None
        limits = winsorising_limits(trials := self.data[rows], self.artefacts.winsorise_percent)
        return TrainingSet.of(clipped(trials, limits), self.whole.all_labels[rows]), limits

    def fitter(self, rows: Integers, prior: Prior | None = None) -> Callable[[Method], Fitted]:
        """Fits methods on the flashes at `rows`. What one computes from them, the next finds ready."""
        training, limits = self.training_set(rows)
        counts = {"n_train": training.n}
        if self._peak_to_peak is not None:
            counts["n_rejected"] = len(rows) - training.n
        return partial(fit_on, training, limits, prior, counts)

    def fit(self, rows: Integers, methods: Sequence[Method], prior: Prior | None = None) -> dict[str, Fitted]:
        """Each method by name."""
        fit = self.fitter(rows, prior)
        return {method.name: fit(method) for method in methods}


def fit_on(
    training: TrainingSet, limits: Floats | None, prior: Prior | None, counts: dict[str, int], method: Method
) -> Fitted:
    """`training` is already clipped to `limits`. `counts` start the fit's columns."""
    started, channels = perf_counter(), None
    if method.best_channels:
        from p300sda.classifiers.autosda.channels import best_channels

        channels = best_channels(training, method.best_channels)
        training, limits = training.with_channels(channels), None if limits is None else limits[:, channels]
    if method.estimator is None:
        fit = fit_method(method.method, training, **method.parameters | ({"prior": prior} if prior else {}))
        scorer, columns, surface = fit.scorer, fit.columns, fit.surface
    else:
        scorer = cast(Scorer, fit_estimator(method.estimator, method.parameters, training))
        columns, surface = {"features": int(np.prod(training.trial_shape))}, None
    return Fitted(
        scorer, limits, {**counts, "seconds": perf_counter() - started, **columns}, surface, channels
    )


def check_methods(methods: Sequence[Method]) -> None:
    """Refuse a bad parameter or a missing library once, instead of once for every subject."""
    for method in methods:
        try:
            if method.estimator is not None:
                fresh_copy(method.estimator, method.parameters)
            elif method.parameters or method.method == "xdawn_tangent":
                _try_out(method)
        except InputError as error:
            raise InputError(f"method {method.name}: {error}") from error


def _try_out(method: Method) -> None:
    known = parameters_of(method.method)
    if unknown := method.parameters.keys() - known:
        raise InputError(f'no parameter "{min(unknown)}" (it takes {", ".join(sorted(known)) or "none"})')
    labels = np.arange(120) % 2
    trials = np.random.default_rng(0).normal(size=(120, 4, 8)) + labels[:, None, None]
    fit_method(method.method, TrainingSet.of(trials, labels), **method.parameters)
