"""Fit a pipeline's methods on some of the trials: the one place where a study learns anything."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.classifiers.methods import make_method
from p300sda.classifiers.scorer import clipped
from p300sda.classifiers.training import TrainingSet
from p300sda.errors import InputError
from p300sda.recordings.trials import UNLABELLED, Trials
from p300sda.study.pipeline import Artefacts, Method
from p300sda.study.validation.artefacts import acceptable, winsorising_limits

if TYPE_CHECKING:
    from p300sda.classifiers import Prior


@dataclass(frozen=True, eq=False)
class Fitted:
    """One method after one fit."""

    scorer: Any
    limits: Floats | None = None
    columns: dict[str, Any] = field(default_factory=dict)  # for the table of folds
    surface: Any = None

    def score(self, trials: Floats) -> Floats:
        return self.scorer(clipped(trials, self.limits))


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
        self._artefacts = artefacts
        rejecting = artefacts.reject_uv or artefacts.reject_sd
        self._peak_to_peak = np.ptp(self.data, axis=2) if rejecting else None

    @classmethod
    def of(cls, trials: Trials, artefacts: Artefacts) -> Trainer:
        return cls(trials.data, trials.flashes["label"].to_numpy(np.int64), trials.unit, artefacts)

    def training_set(self, rows: Integers) -> tuple[TrainingSet, Floats | None]:
        """The flashes at `rows`, cleaned by limits of their own, and the limits to clip test trials to."""
        rows = self._position[rows]
        if self._peak_to_peak is not None:
            rows = rows[acceptable(self._peak_to_peak[rows], self._artefacts)]
            if len(np.unique(self.whole.all_labels[rows])) < 2:
                raise InputError(
                    f"amplitude rejection leaves {len(rows)} training flashes, without both classes. Raise "
                    '"reject_uv" or "reject_sd" in the pipeline.'
                )
        if self._artefacts.winsorise_percent is None:
            return self.whole.subset(rows), None
        limits = winsorising_limits(trials := self.data[rows], self._artefacts.winsorise_percent)
        return TrainingSet.of(clipped(trials, limits), self.whole.all_labels[rows]), limits

    def fit(self, rows: Integers, methods: Sequence[Method], prior: Prior | None = None) -> dict[str, Fitted]:
        """Each method by name."""
        training, limits = self.training_set(rows)
        counts = {"n_train": training.n}
        if self._peak_to_peak is not None:
            counts["n_rejected"] = len(rows) - training.n
        fitted = {}
        for method in methods:
            started = perf_counter()
            parameters = method.parameters | ({"prior": prior} if prior else {})
            try:
                model = make_method(method.method, **parameters).fit_on(training)
            except InputError as error:
                raise InputError(f"method {method.name}: {error}") from error
            columns = counts | {"seconds": perf_counter() - started} | model.summary()
            fitted[method.name] = Fitted(model.scorer_, limits, columns, getattr(model, "surface_", None))
        return fitted


def check_methods(methods: Sequence[Method]) -> None:
    """Refuse a bad parameter or a missing library once, by a tiny fit, instead of once for every subject."""
    random = np.random.default_rng(0)
    labels = np.arange(120) % 2
    trainer = Trainer(random.normal(size=(120, 4, 8)) + labels[:, None, None], labels, "", Artefacts())
    for method in methods:
        known = make_method(method.method).get_params().keys() - {"prior"}
        if unknown := method.parameters.keys() - known:
            takes = ", ".join(sorted(known)) or "none"
            raise InputError(f'method {method.name}: no parameter "{min(unknown)}" (it takes {takes})')
        trainer.fit(np.arange(len(labels)), [method])
